package tune

import (
	"slices"

	"github.com/setpoint/setpoint/internal/parallel"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// frontierShares are the targets that the frontier shows, as shares of the winner's. Assumed.
var frontierShares = []units.Rate{1.3, 1.15, 1, 0.85, 0.7, 0.55, 0.42, 0.3}

// frontier is what lower and higher targets cost, and the spike that each holds. Of a long trace it plays
// a week, and scales the cost as the winner's is scaled.
func (s *searcher) frontier(winner *row) []*row {
	var targets []int
	for _, share := range frontierShares {
		target, _ := slices.BinarySearch(s.tops, share*s.tops[winner.point.target])
		targets = append(targets, min(target, len(s.tops)-1))
	}
	loads := firstWeeks(s.loads)
	all := parallel.Map(slices.Compact(targets), func(target int) *row {
		r := s.rowAt(result.OnFrontier, winner.point.withTarget(target))
		// A lower target could not be recommended in the winner's place, so on a long trace it is spared the other seeds.
		s.record(r, rigour(target >= winner.point.target || s.isShort()))
		if r.Spike > 0 || r.passed() {
			s.addFigures(r, loads)
		}
		return r
	})
	own := all[slices.IndexFunc(all, func(r *row) bool { return *r.point == *winner.point })]
	if own.ReplicaHours > 0 && own.ReplicaHours != winner.ReplicaHours {
		scale := winner.ReplicaHours / own.ReplicaHours
		for _, r := range all {
			r.ReplicaHours = units.Round(scale*r.ReplicaHours, hoursDigits)
		}
	}
	return all
}

func firstWeeks(loads []spec.Load) []spec.Load {
	loads = slices.Clone(loads)
	for i, l := range loads {
		if trace, recorded := l.Shape.(loadgen.Recorded); recorded && trace.Duration() > 2*weekDays*day {
			loads[i] = l.Part(0, int(weekDays*day/trace.Step))
		}
	}
	return loads
}
