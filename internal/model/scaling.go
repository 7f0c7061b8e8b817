package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/setpoint/setpoint/internal/units"
)

// Near is the share of a limit that counts as reaching it, given a trial's noise.
const Near = 0.93

// Largest is the fleet that completed the most.
func (s Scaling) Largest() Fleet {
	return slices.MaxFunc(s.Fleets, func(a, b Fleet) int { return cmp.Compare(a.Saturation, b.Saturation) })
}

// sound leaves out the fleets that their database refused.
func (s Scaling) sound() []Fleet {
	return slices.DeleteFunc(slices.Clone(s.Fleets), func(f Fleet) bool { return f.Refused })
}

// unhindered has the sound fleets as they would do on machines of their own. Replicas that each used
// their whole quota lacked nothing that they share, so any shortfall of theirs was this machine's.
func (s Scaling) unhindered() []Fleet {
	fleets := s.sound()
	for i, f := range fleets {
		if f.AtQuota {
			fleets[i].Saturation = fleets[0].Saturation * units.Rate(f.Replicas) / units.Rate(fleets[0].Replicas)
		}
	}
	return fleets
}

// Knee is the smallest fleet that came near the best, and the best.
func (s Scaling) Knee() (first, best Fleet) {
	sound := s.sound()
	best = Scaling{Fleets: sound}.Largest()
	return sound[slices.IndexFunc(sound, func(f Fleet) bool { return f.Saturation >= Near*best.Saturation })], best
}

// Stalled reports whether the last replicas added brought under a quarter of their worth.
func (s Scaling) Stalled() bool {
	if len(s.Fleets) < 2 {
		return false
	}
	first, before, last := s.Fleets[0], s.Fleets[len(s.Fleets)-2], s.Fleets[len(s.Fleets)-1]
	worth := first.Saturation / units.Rate(first.Replicas) * units.Rate(last.Replicas-before.Replicas)
	return last.Refused || !last.AtQuota && last.Saturation-before.Saturation < worth/4
}

// Law is the Universal Scalability Law: n replicas complete
//
//	Single · n / (1 + Contention·(n−1) + Crosstalk·n·(n−1))
type Law struct {
	Single     units.Rate `json:"singleRps"`
	Contention float64    `json:"contention"`
	Crosstalk  float64    `json:"crosstalk"`
	// Peak is the replica count beyond which throughput falls, if the data show a fall.
	Peak float64 `json:"peakReplicas,omitzero"`
}

// Worth is how many single replicas a fleet equals. With no law, they add up.
func (l *Law) Worth(n float64) float64 {
	if l == nil {
		return n
	}
	return n / (1 + l.Contention*(n-1) + l.Crosstalk*n*(n-1))
}

// Fit sets the law. A term is fitted only where the data show its effect beyond
// noise, since any crosstalk at all puts a peak somewhere.
func (s *Scaling) Fit() {
	fleets := s.unhindered()
	if s.Law = nil; len(fleets) < 3 {
		return
	}
	first, last, best := fleets[0], fleets[len(fleets)-1], Scaling{Fleets: fleets}.Largest()
	each := func(f Fleet) float64 { return float64(f.Saturation) / float64(f.Replicas) }
	if s.Law = fit(fleets, 0); each(last) < 0.95*each(first) {
		s.Law = cmp.Or(fit(fleets, 0, 1), s.Law)
	}
	// A sharp knee and a dip fit a peak far beyond the last fleet, where nothing was seen.
	if l := cmp.Or(fit(fleets, 0, 1, 2), fit(fleets, 0, 2)); l != nil && last.Saturation < Near*best.Saturation && l.Peak <= float64(last.Replicas) {
		s.Law = l
	}
}

// fit is nil if one of the terms does not come out positive.
func fit(fleets []Fleet, terms ...int) *Law {
	c := regress(fleets, terms)
	if slices.ContainsFunc(terms, func(term int) bool { return c[term] <= 0 }) {
		return nil
	}
	l := &Law{Single: units.Rate(1 / c[0]), Contention: c[1] / c[0], Crosstalk: c[2] / c[0]}
	if l.Crosstalk > 0 {
		l.Peak = max(1, math.Sqrt(max(0, 1-l.Contention)/l.Crosstalk))
	}
	return l
}

// regress fits some terms of n/X = c₀ + c₁·(n−1) + c₂·n·(n−1), by relative error.
func regress(fleets []Fleet, terms []int) (c [3]float64) {
	a, ones := mat.NewDense(len(fleets), len(terms), nil), mat.NewVecDense(len(fleets), nil)
	for i, f := range fleets {
		n := float64(f.Replicas)
		for j, term := range terms {
			a.Set(i, j, []float64{1, n - 1, n * (n - 1)}[term]*float64(f.Saturation)/n)
		}
		ones.SetVec(i, 1)
	}
	var solved mat.VecDense
	_ = solved.SolveVec(a, ones) // distinct sizes give it full rank
	for j, term := range terms {
		c[term] = solved.AtVec(j)
	}
	return c
}
