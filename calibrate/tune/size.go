package tune

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// bound is a limit on the number of replicas.
type bound struct {
	replicas int
	code     result.Code
	// name and working say what the limit is, and advice how to lift it.
	name, working, advice string
}

// bounds lists the limits that apply. The last always does.
func bounds(p model.Profile, limits spec.Limits) (all []bound) {
	if c := p.Ceiling; c != nil {
		b := bound{
			max(c.Replicas, limits.MinReplicas), result.DownstreamBottleneck, "the ceiling",
			fmt.Sprintf("throughput stops at %s with %s: %s", c.RPS, units.Count(c.Replicas, "replica"), c.Explain()),
			"More replicas will not help: give the dependency more, or ask less of it",
		}
		if c.Cause == model.DatabaseConnections {
			b.code, b.advice = result.ConnectionLimit, connectionAdvice
		}
		all = append(all, b)
	}
	if c := p.Connections; c != nil {
		all = append(all, bound{
			c.Room(), result.ConnectionLimit, "the connection limit",
			fmt.Sprintf("%d connections on %s hold %d pools of the %d seen, and a rolling deploy runs a quarter more replicas",
				c.Limit, c.Dependency, c.Limit/c.PerReplica, c.PerReplica),
			connectionAdvice,
		})
	}
	if limits.MaxReplicas > 0 {
		return append(all, bound{limits.MaxReplicas, result.MaxReached, "limits.maxReplicas", "as the scenario says", "Raise it, or make each replica serve more"})
	}
	return append(all, bound{spec.MostReplicas, result.MaxReached, "the largest fleet that Setpoint plans", "", "Make each replica serve more"})
}

const connectionAdvice = "Shrink each replica's pool, raise max_connections, or add a pooler"

func tightest(all []bound) bound {
	least := all[0]
	for _, b := range all {
		if b.replicas < least.replicas {
			least = b
		}
	}
	return least
}

// MostReplicas is the largest fleet that the dependencies and the limits allow.
func MostReplicas(p model.Profile, limits spec.Limits) int {
	return max(1, tightest(bounds(p, limits)).replicas)
}

// size is how large the fleet must be, and may be.
type size struct {
	// peak is the highest rate to serve, with the surge where peakLoad must hold one.
	peak     units.Rate
	peakLoad spec.Load
	bound    bound
	// need is the fewest replicas that serve the peak, or else the most that help.
	need int
	// each is what one replica serves at the SLO in a fleet of up to that size.
	each      units.Rate
	obstacles []result.Finding
}

func (pr problem) sized() (s size) {
	for _, l := range pr.loads {
		peak := loadgen.Peak(pr.demand(l))
		if l.Everyday {
			peak *= units.Rate(1 + pr.Surge)
		}
		if peak > s.peak {
			s.peak, s.peakLoad = peak, l
		}
	}
	s.bound = tightest(bounds(pr.profile, pr.Limits))
	most := MostReplicas(pr.profile, pr.Limits)
	served := min(s.peak, pr.profile.BestCapacity(most))
	s.each = pr.profile.Capacity.Low
	for s.need = 1; s.need < most && pr.profile.FleetCapacity(s.need) < served*(1-1e-9); {
		s.need++
	}
	s.each = min(s.each, pr.profile.FleetCapacity(s.need)/units.Rate(s.need))

	// A fleet that the ceiling holds back is not cured by lifting another bound.
	b := s.bound
	if c := pr.profile.Ceiling; c != nil && pr.profile.BestCapacity(c.Replicas) < s.peak {
		b = bounds(pr.profile, pr.Limits)[0]
	}
	switch {
	case served < s.peak*(1-1e-9):
		s.obstacles = append(s.obstacles, result.Finding{Code: b.code, Message: fmt.Sprintf(
			"%s needs %s, but %s allows %s, which serve %s at the SLO (%s). %s.", s.peakLoad.Name, pr.peakText(s), b.name,
			units.Count(b.replicas, "replica"), pr.profile.BestCapacity(max(1, b.replicas)), b.working, b.advice)})
	case s.bound.replicas < pr.Limits.MinReplicas:
		s.obstacles = append(s.obstacles, result.Finding{Code: b.code, Message: fmt.Sprintf(
			"limits.minReplicas is %d, but %s allows %d (%s). %s.", pr.Limits.MinReplicas, b.name, b.replicas, b.working, b.advice)})
	}
	return s
}

func (pr problem) peakText(s size) string {
	if s.peakLoad.Everyday && pr.Surge > 0 {
		return fmt.Sprintf("%s (%s and a %s surge)", s.peak, s.peak/units.Rate(1+pr.Surge), pr.Surge)
	}
	return s.peak.String()
}
