package rehearse

import (
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// Room is the most that can really be run.
type Room struct {
	// Replicas can run at once, and together serve Rate.
	Replicas int
	Rate     units.Rate
	// Sending is the most that the generators are sure to send on time.
	Sending units.Rate
	// Busy is how many replicas can work flat out at once. It is zero where none can stand for others.
	Busy int
	// Booting is how many can start at once beside a fleet under load.
	Booting int
}

const (
	// generatorRate is what one core was measured to send on time, less a wide margin.
	generatorRate units.Rate = 8000
	// usable is the share of a machine that is planned with. It is assumed.
	usable = 0.8
	// sendingCPU is the seconds that the harness was measured to spend on a request at a few hundred a second.
	sendingCPU = 0.0003
	// mostReplicas is assumed to be what an engine starts without slowing each start.
	mostReplicas = 48
)

// OnCluster is what a scenario allows on its cluster.
func OnCluster(c targets.Cluster, p model.Profile, liveReplicas int) Room {
	sending := generatorRate * units.Rate(c.Generators.Count) * units.Rate(min(1, c.Generators.CPU))
	replicas := atMost(c.MaxReplicas, liveReplicas)
	return Room{Replicas: replicas, Rate: min(sending, p.BestCapacity(replicas)), Sending: sending}
}

// Machine is the one that Setpoint runs on.
type Machine struct {
	Cores      units.Cores
	FreeMemory units.Bytes
}

// Local works from the largest measured fleet, or else from one replica's CPU.
func Local(m Machine, p model.Profile, slo model.SLO, liveReplicas int) Room {
	r := Room{Replicas: mostReplicas, Sending: generatorRate, Booting: mostReplicas}
	perRequest := float64(p.CPURequest) / float64(p.Capacity.RPS)
	if at := p.AtCapacity; at != nil {
		perRequest = float64(at.CPU) / float64(at.Rate)
		if at.Memory > 0 {
			r.Replicas = max(1, min(r.Replicas, int(usable*float64(m.FreeMemory)/float64(at.Memory))))
		}
	}
	r.Rate = units.Rate(usable * float64(m.Cores) / (perRequest + sendingCPU))
	if s := p.Scaling; s != nil && s.Largest().HostCPU > 0 {
		r.Rate = s.Largest().Saturation * units.Rate(usable/s.Largest().HostCPU)
	}
	r.Rate = max(r.Rate, p.Capacity.Low)
	r.Replicas = atMost(r.Replicas, liveReplicas)
	if w := p.Warmup; w != nil && w.BootCPU > 0 {
		r.Booting = max(1, int(float64(m.Cores)/2/float64(w.BootCPU/w.Ready)))
	}
	if !slo.Queue { // workers share one queue, so none has a share of its own to be sent
		r.Busy = max(1, min(r.Replicas, int(min(r.Rate, r.Sending)/max(p.Saturation, p.Capacity.RPS))))
	}
	return r
}

// atMost takes zero as no limit.
func atMost(n, limit int) int {
	if limit == 0 {
		return n
	}
	return min(n, limit)
}
