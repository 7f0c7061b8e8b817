package tune

import (
	"math"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
)

// The largest spike is found in steps of 5%, up to ten times the load. Both are stated limits.
const (
	spikeStep      = 0.05
	mostSpikeSteps = 180
)

func spikeFactor(steps int) float64 { return 1 + spikeStep*float64(steps) }

// largestSpike is the most by which the everyday loads can rise at any hour and be
// held. It is zero if they are not held at all.
func (s *searcher) largestSpike(c controller.Config) float64 {
	held := mostSpikeSteps
	for _, t := range s.trials {
		if !t.Everyday || t.seed != s.firstSeed() || t.isSurge() {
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
func (s *searcher) spikeStepsHeld(c controller.Config, t *trial, most int) int {
	played := s.twinTrial(c, t)
	if t.grows() {
		played.Patience = patienceFor(s.SLO.MaxBreach)
	}
	run, record := s.run(played, t.scorer)
	if t.grows() && !run.Held {
		return -1
	}
	moments := s.weakest(c, t.segment, record)
	low, high := -1, most+1
	// The answer so far is tried first. Most are small, so the halving is by ratio.
	next := most
	for low+1 < high {
		next = min(max(next, low+1), high-1)
		test := surgeTest{factor: spikeFactor(next), maxBreach: s.SLO.MaxBreach}
		if s.surgeMiss(c, t, moments, test) == nil {
			low = next
		} else {
			high = next
		}
		between := math.Sqrt(spikeFactor(low) * spikeFactor(high))
		next = int((between - 1) / spikeStep)
	}
	return low
}
