package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/setpoint/setpoint/internal/units"
)

// Near is the share of a limit that counts as reaching it, given a trial's noise. Assumed.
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
	i := slices.IndexFunc(sound, func(f Fleet) bool { return f.Saturation >= Near*best.Saturation })
	return sound[i], best
}

// Stalled reports whether the last replicas added brought little of their worth.
func (s Scaling) Stalled() bool {
	const little = 0.25 // assumed
	if len(s.Fleets) < 2 {
		return false
	}
	first, before, last := s.Fleets[0], s.Fleets[len(s.Fleets)-2], s.Fleets[len(s.Fleets)-1]
	worth := first.Saturation / units.Rate(first.Replicas) * units.Rate(last.Replicas-before.Replicas)
	gain := last.Saturation - before.Saturation
	return last.Refused || !last.AtQuota && gain < little*worth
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

// term is one of those in n/X = c₀ + c₁·(n−1) + c₂·n·(n−1), which is the law in a linear form.
type term int

const (
	singleTerm term = iota
	contentionTerm
	crosstalkTerm
)

// at is what the term's coefficient is multiplied by, for n replicas.
func (t term) at(n float64) float64 {
	switch t {
	case contentionTerm:
		return n - 1
	case crosstalkTerm:
		return n * (n - 1)
	}
	return 1
}

// Fit sets the law. A term is fitted only where the data show its effect beyond
// noise, since any crosstalk at all puts a peak somewhere.
func (s *Scaling) Fit() {
	const (
		leastFleets = 3    // derived: one for each term
		withinNoise = 0.95 // assumed: replicas that each keep this share of their rate show no contention
	)
	s.Law = nil
	fleets := s.unhindered()
	if len(fleets) < leastFleets {
		return
	}
	first, last := fleets[0], fleets[len(fleets)-1]
	each := func(f Fleet) float64 { return float64(f.Saturation) / float64(f.Replicas) }
	s.Law = fit(fleets, singleTerm)
	if each(last) < withinNoise*each(first) {
		s.Law = cmp.Or(fit(fleets, singleTerm, contentionTerm), s.Law)
	}
	best := Scaling{Fleets: fleets}.Largest()
	fell := last.Saturation < Near*best.Saturation
	peaked := cmp.Or(fit(fleets, singleTerm, contentionTerm, crosstalkTerm), fit(fleets, singleTerm, crosstalkTerm))
	// A sharp knee and a dip fit a peak far beyond the last fleet, where nothing was seen.
	if fell && peaked != nil && peaked.Peak <= float64(last.Replicas) {
		s.Law = peaked
	}
}

// fit is nil if one of the terms does not come out positive.
func fit(fleets []Fleet, terms ...term) *Law {
	c := regress(fleets, terms)
	if slices.ContainsFunc(terms, func(t term) bool { return c[t] <= 0 }) {
		return nil
	}
	l := &Law{
		Single:     units.Rate(1 / c[singleTerm]),
		Contention: c[contentionTerm] / c[singleTerm],
		Crosstalk:  c[crosstalkTerm] / c[singleTerm],
	}
	if l.Crosstalk > 0 {
		l.Peak = max(1, math.Sqrt(max(0, 1-l.Contention)/l.Crosstalk))
	}
	return l
}

// regress fits the coefficients of some terms, by relative error.
func regress(fleets []Fleet, terms []term) (c [3]float64) {
	a := mat.NewDense(len(fleets), len(terms), nil)
	ones := mat.NewVecDense(len(fleets), nil)
	for i, f := range fleets {
		n := float64(f.Replicas)
		for j, t := range terms {
			a.Set(i, j, t.at(n)*float64(f.Saturation)/n)
		}
		ones.SetVec(i, 1)
	}
	var solved mat.VecDense
	_ = solved.SolveVec(a, ones) // distinct sizes give it full rank
	for j, t := range terms {
		c[t] = solved.AtVec(j)
	}
	return c
}
