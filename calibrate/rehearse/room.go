package rehearse

import (
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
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

// RoomIn is what some resources can run of a service. liveReplicas, if set, is a further limit.
func RoomIn(has spec.Resources, p model.Profile, work model.Work, liveReplicas int) Room {
	if has.Cores > 0 {
		return onOneMachine(has, p, work, liveReplicas)
	}
	// Generators that balance by themselves cannot send a stand-in its share.
	sending := generatorRate * units.Rate(has.Generators)
	replicas := atMost(has.Replicas, liveReplicas)
	return Room{Replicas: replicas, Rate: min(sending, p.BestCapacity(replicas)), Sending: sending}
}

// onOneMachine works from the largest measured fleet, or else from one replica's CPU.
func onOneMachine(has spec.Resources, p model.Profile, work model.Work, liveReplicas int) Room {
	r := Room{Replicas: mostReplicas, Sending: generatorRate, Booting: mostReplicas}
	perRequest := float64(p.CPURequest) / float64(p.Capacity.RPS)
	if at := p.AtCapacity; at != nil {
		perRequest = float64(at.CPU) / float64(at.Rate)
		if at.Memory > 0 {
			r.Replicas = max(1, min(r.Replicas, int(usable*float64(has.FreeMemory)/float64(at.Memory))))
		}
	}
	r.Rate = units.Rate(usable * float64(has.Cores) / (perRequest + sendingCPU))
	if s := p.Scaling; s != nil && s.Largest().HostCPU > 0 {
		r.Rate = s.Largest().Saturation * units.Rate(usable/s.Largest().HostCPU)
	}
	r.Rate = max(r.Rate, p.Capacity.Low)
	r.Replicas = atMost(r.Replicas, liveReplicas)
	if w := p.Warmup; w != nil && w.BootCPU > 0 {
		// Half of the machine is assumed to be free for starting replicas.
		r.Booting = max(1, int(float64(has.Cores)/2/float64(w.BootCPU/w.Ready)))
	}
	if !work.SharedQueue { // otherwise no replica has a share of its own to be sent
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
