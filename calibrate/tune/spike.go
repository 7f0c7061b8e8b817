package tune

import (
	"math"
	"slices"

	"github.com/setpoint/setpoint/internal/units"
)

// The largest spike is found in steps of 5%, up to ten times the load. All are stated limits.
const (
	spikeStep      = 0.05
	mostSpikeSteps = 180
	// spikeDays are the busiest of a trace, beside those that the search took on.
	spikeDays = 7
)

func spikeFactor(steps int) float64 { return 1 + spikeStep*float64(steps) }

// spikeUnder is the largest step that is less than a surge.
func spikeUnder(surge units.Share) float64 {
	return units.Round(spikeFactor(units.Ceil(float64(surge)/spikeStep)-1), 3)
}

// largestSpike is the most by which the everyday loads can rise at any hour and be
// held. It is zero if they are not held at all.
func (s *searcher) largestSpike(c *candidate, everySeed bool) float64 {
	held := mostSpikeSteps
	for _, t := range s.spikeTrials(everySeed) {
		if !t.Everyday {
			continue
		}
		held = s.spikeStepsHeld(c, t, held)
		if held < 0 {
			return 0
		}
	}
	return units.Round(spikeFactor(held), 3)
}

// spikeStepsHeld is the most, up to a number, that one trial holds. It is -1 if even the load as it is is not held.
func (s *searcher) spikeStepsHeld(c *candidate, t *trial, most int) int {
	moments, held := s.weakestIfHeld(c, t)
	if !held {
		return -1
	}
	low, high := -1, most+1
	// The answer so far is tried first. Most are small, so the halving is by ratio.
	next := most
	for low+1 < high {
		next = min(max(next, low+1), high-1)
		test := surgeTest{factor: spikeFactor(next), maxBreach: s.SLO.MaxBreach}
		if s.surgeMiss(c.Config, t, moments, test) == nil {
			low = next
		} else {
			high = next
		}
		between := math.Sqrt(spikeFactor(low) * spikeFactor(high))
		next = int((between - 1) / spikeStep)
	}
	return low
}

// weakestIfHeld plays the trial again if it failed the search's test, which is stricter than the SLO.
func (s *searcher) weakestIfHeld(c *candidate, t *trial) (_ []moment, held bool) {
	if o := s.outcome(c, t); o.miss == nil {
		return o.weakest, true
	}
	played := s.twinTrial(c.Config, t)
	if t.grows() {
		played.Patience = patienceFor(s.SLO.MaxBreach)
	}
	run, record := s.run(t, played, t.scorer)
	if t.grows() && !run.Held {
		return nil, false
	}
	return s.weakest(c.Config, t.segment, record), true
}

// spikeTrials are on the first few of each load's segments, and on any other that the search took on.
func (s *searcher) spikeTrials(everySeed bool) (all []*trial) {
	seen := map[string]int{}
	for _, t := range s.trials {
		first := t.seed == s.firstSeed()
		if t.isSurge() || !first && !everySeed {
			continue
		}
		if first {
			seen[t.Name]++
		}
		takenOn := slices.ContainsFunc(s.active, func(a *trial) bool { return a.segment == t.segment })
		if seen[t.Name] <= spikeDays || takenOn {
			all = append(all, t)
		}
	}
	return all
}
