package tune

import (
	"slices"

	"github.com/setpoint/setpoint/internal/parallel"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// obstaclesTo lists what keeps the search's winner from being recommended.
func (s *searcher) obstaclesTo(winner judged) []result.Finding {
	if obstacles := s.obstacles(); len(obstacles) > 0 || winner.passed() {
		return obstacles
	}
	return []result.Finding{s.whyNonePassed()}
}

// obstacles are those that no search could get round.
func (pr problem) obstacles() []result.Finding {
	all := pr.boundObstacles()
	if caps := pr.traits.Caps; len(caps) > 0 && slices.Max(caps) < pr.size.need {
		all = append(all, result.Finding{Code: result.MaxReached, Message: text.PeakOverScheduledMax(pr.size.need, caps)})
	}
	return all
}

// boundObstacles has one if the largest fleet allowed is too small for the peak, or for the scenario's min.
func (pr problem) boundObstacles() []result.Finding {
	bound := pr.size.bound
	// A fleet that the ceiling holds back is not cured by lifting another bound.
	if c := pr.profile.Ceiling; c != nil && pr.profile.BestCapacity(c.Replicas) < pr.size.peak {
		bound = ceilingBound(c, pr.Limits)
	}
	var message string
	switch {
	case pr.size.served < pr.size.peak*(1-rounding):
		message = text.PeakOverBound(pr.peakDemand(), bound, pr.profile.BestCapacity(max(1, bound.Replicas)))
	case pr.size.bound.Replicas < pr.Limits.MinReplicas && pr.Limits.LowerMin == 0:
		message = text.MinOverBound(pr.Limits.MinReplicas, bound)
	default:
		return nil
	}
	return []result.Finding{{Code: findingFor(bound), Message: message}}
}

func findingFor(b model.ReplicaBound) result.Code {
	switch {
	case b.OfConnections():
		return result.ConnectionLimit
	case b.Kind == model.BoundByPartitions:
		return result.TooFewPartitions
	case b.Kind == model.BoundByCeiling:
		return result.DownstreamBottleneck
	}
	return result.MaxReached
}

// whyNonePassed goes by how the safest settings fail: the lowest target with the highest min.
func (s *searcher) whyNonePassed() result.Finding {
	safest := s.judge(point{min: s.highestMin}, anyCost)
	failed := text.FailedSearch{Safest: s.settingsAt(safest.point), Failure: safest.failure()}
	switch {
	case safest.miss == nil:
		return result.Finding{Code: result.Oscillation, Message: failed.ByOscillation()}
	case s.missesOnlyWithFaults(safest.point):
		return result.Finding{Code: result.FaultBreaksSLO, Message: failed.ByFaults(s.SLO.Work())}
	case s.highestMin >= s.size.bound.Replicas:
		return result.Finding{Code: findingFor(s.size.bound), Message: failed.ByBound(s.size.bound)}
	}
	return result.Finding{Code: result.SpikeOutrunsScaling, Message: failed.BySlowReaction(s.reaction)}
}

// missesOnlyWithFaults is asked of a point that is known to miss.
func (s *searcher) missesOnlyWithFaults(p point) bool {
	// A surge is played without its load's faults.
	hasFaults := func(t *trial) bool { return len(t.Faults) > 0 && !t.isSurge() }
	faultless := slices.DeleteFunc(slices.Clone(s.trials), hasFaults)
	return len(faultless) < len(s.trials) && s.withTrials(faultless).judge(p, anyCost).miss == nil
}

// aboutAsBad is the factor within which one share of bad requests is not clearly above another. Assumed.
const aboutAsBad = 1.1

// leastBad is the rule's settings, unless a higher min has clearly fewer bad requests.
func (s *searcher) leastBad() point {
	most := max(s.origin.min, min(s.highestMin, s.size.need))
	mins := slices.Compact([]int{s.origin.min, (s.origin.min + most) / 2, most})
	bad := parallel.Map(mins, func(n int) units.Share { return s.badShare(point{target: s.origin.target, min: n}) })
	acceptable := aboutAsBad*slices.Min(bad) + s.SLO.AllowedBad()/2
	first := slices.IndexFunc(bad, func(share units.Share) bool { return share <= acceptable })
	return point{target: s.origin.target, min: mins[first]}
}

// badShare is summed over the screening trials, each played to its end.
func (s *searcher) badShare(p point) (sum units.Share) {
	for _, t := range s.trials {
		if t.screening && !t.isSurge() {
			run, _ := s.run(t, s.twinTrial(s.configAt(p), t), t.scorer)
			sum += run.Bad
		}
	}
	return sum
}
