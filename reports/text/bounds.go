package text

import (
	"fmt"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// BoundName is a limit on the fleet, as a recommendation calls it.
func BoundName(b model.ReplicaBound) string {
	switch b.Kind {
	case model.BoundByCeiling:
		return "the shared throughput limit"
	case model.BoundByConnections:
		return "the connection limit"
	case model.BoundByMaxReplicas:
		return "limits.maxReplicas"
	case model.BoundByPartitions:
		return "the number of partitions"
	}
	return "the largest fleet that Setpoint plans"
}

// boundWorking says where the number comes from.
func boundWorking(b model.ReplicaBound) string {
	switch b.Kind {
	case model.BoundByCeiling:
		c := b.Ceiling
		return fmt.Sprintf("throughput stops at %s with %s (%s)", c.RPS, units.Count(c.Replicas, "replica"), c.Explain())
	case model.BoundByConnections:
		c := b.Connections
		return fmt.Sprintf("%d connections on %s hold %d pools of the %d seen, "+
			"and a rolling deploy runs a quarter more replicas", c.Limit, c.Dependency, c.Limit/c.PerReplica, c.PerReplica)
	case model.BoundByMaxReplicas:
		return "as the scenario says"
	case model.BoundByPartitions:
		return fmt.Sprintf("each of the %s feeds only one consumer", units.Count(b.Replicas, "partition"))
	}
	return ""
}

// boundAdvice says how to lift it.
func boundAdvice(b model.ReplicaBound) string {
	switch {
	case b.OfConnections():
		return "Shrink each replica's pool, raise max_connections, or add a pooler"
	case b.Kind == model.BoundByCeiling:
		return "More replicas will not help: give the dependency more, or ask less of it"
	case b.Kind == model.BoundByPartitions:
		return "Add partitions, or make each consumer take more"
	case b.Kind == model.BoundByMaxReplicas:
		return "Raise it, or make each replica serve more"
	}
	return "Make each replica serve more"
}

// PeakDemand is the highest rate that a fleet must serve.
type PeakDemand struct {
	Load string
	Rate units.Rate
	// Surge is set if Rate includes one.
	Surge units.Share
}

func (p PeakDemand) rateAndParts() string {
	if p.Surge > 0 {
		return fmt.Sprintf("%s (%s and a sudden rise of %s)", p.Rate, p.Rate/units.Rate(1+p.Surge), p.Surge)
	}
	return p.Rate.String()
}

// PeakOverBound says that the fleet that a bound allows serves less than the peak.
func PeakOverBound(peak PeakDemand, b model.ReplicaBound, served units.Rate) string {
	return fmt.Sprintf("The load %s needs %s, but %s allows %s, which serve %s within the SLO: %s. %s.",
		Load(peak.Load), peak.rateAndParts(), BoundName(b), units.Count(b.Replicas, "replica"), served,
		boundWorking(b), boundAdvice(b))
}

// MinOverBound says that the scenario asks for more replicas than a bound allows.
func MinOverBound(minReplicas int, b model.ReplicaBound) string {
	return fmt.Sprintf("limits.minReplicas is %d, but %s allows %d: %s. %s.",
		minReplicas, BoundName(b), b.Replicas, boundWorking(b), boundAdvice(b))
}

// PeakOverScheduledMax says that no scheduled action leaves room for the replicas needed.
func PeakOverScheduledMax(needed int, caps []int) string {
	return fmt.Sprintf("The peak needs %d replicas, but your scheduled actions set max to %v, "+
		"whatever the config's own is. Raise those, or leave max out of them.", needed, caps)
}
