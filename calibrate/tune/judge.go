package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/setpoint/setpoint/internal/parallel"

	"github.com/setpoint/setpoint/internal/model"
)

// anyCost is the bound on cost that every point is within.
var anyCost = math.Inf(1)

// judged is a point and how it did.
type judged struct {
	point
	failures
	// cost is the mean number of replicas on the everyday loads, and infinite if it did not pass.
	cost float64
}

func (j judged) passed() bool { return !math.IsInf(j.cost, 1) }

func notPassed(p point) judged { return judged{point: p, cost: math.Inf(1)} }

// judge stops at the first miss, or as soon as the cost is known to be over maxCost.
func (s *searcher) judge(p point, maxCost float64) judged {
	j := s.judgeCandidate(s.candidate(p), maxCost)
	j.point = p
	return j
}

func (s *searcher) judgeCandidate(c *candidate, maxCost float64) judged {
	var seconds, cost float64
	for _, t := range s.active {
		if t.costs {
			seconds += t.Shape.Duration().Seconds()
		}
	}
	j := notPassed(point{})
	for _, t := range s.active {
		o := s.outcome(c, t)
		j.miss = o.miss
		j.oscillation = cmp.Or(j.oscillation, o.oscillation)
		if t.costs {
			cost += o.replicaSeconds / seconds
		}
		if j.miss != nil || cost > maxCost {
			return j
		}
	}
	if j.oscillation == nil {
		j.cost = cost
	}
	return j
}

// These two are assumed. They trade the work of confirming against that of searching again.
const (
	confirmBatch  = 4 * seeds // trials that are run at a time
	mostActivated = 2         // failed trials that the search then takes on
)

// confirm puts a point to every trial, and has the search take on the first few that it fails.
func (s *searcher) confirm(p point) (passed bool) {
	failed := s.failedTrials(s.candidate(p))
	s.active = slices.Concat(s.active, failed)
	return len(failed) == 0
}

// test is the one that the winner and all beside it pass or fail by. It gives the reason for a failure.
func (s *searcher) test(c *candidate) *model.Reason {
	if failure := s.judgeCandidate(c, anyCost).failure(); failure != nil {
		return failure
	}
	if failed := s.failedTrials(c); len(failed) > 0 {
		return s.outcome(c, failed[0]).failure()
	}
	return nil
}

// failedTrials are the first few of all the trials, and none if it passes.
func (s *searcher) failedTrials(c *candidate) []*trial {
	for batch := range slices.Chunk(s.trials, confirmBatch) {
		outcomes := parallel.Map(batch, func(t *trial) outcome { return s.outcome(c, t) })
		var failed []*trial
		for i, o := range outcomes {
			if o.failure() != nil && len(failed) < mostActivated {
				failed = append(failed, batch[i])
			}
		}
		if len(failed) > 0 {
			return failed
		}
	}
	return nil
}
