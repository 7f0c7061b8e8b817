package measure

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// weighted is one value of an unknown, and how likely it is.
type weighted struct{ value, weight float64 }

// distribution is the chance of each capacity, in rising order of capacity.
type distribution []weighted

// newDistribution sorts and scales the capacities in place.
func newDistribution(capacities []weighted) distribution {
	slices.SortFunc(capacities, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	var total float64
	for _, c := range capacities {
		total += c.weight
	}
	for i := range capacities {
		capacities[i].weight /= total
	}
	return capacities
}

// lower is the distribution of the smaller of two independent capacities.
func lower(a, b distribution) distribution {
	return newDistribution(append(a.whereBelow(b), b.whereBelow(a)...))
}

// whereBelow weighs each value by the chance that another capacity is at least as high.
func (d distribution) whereBelow(other distribution) []weighted {
	out := make([]weighted, 0, len(d))
	above := 1.0
	for _, c := range d {
		for len(other) > 0 && other[0].value < c.value {
			above -= other[0].weight
			other = other[1:]
		}
		out = append(out, weighted{value: c.value, weight: c.weight * max(above, 0)})
	}
	return out
}

func (d distribution) quantile(q float64) units.Rate {
	for _, c := range d {
		q -= c.weight
		if q <= 0 {
			return units.Rate(c.value)
		}
	}
	return units.Rate(d[len(d)-1].value)
}

func (d distribution) median() units.Rate { return d.quantile(0.5) }

// capacity leans its 90% interval to the low side, on which plans rest.
func (d distribution) capacity() model.Capacity {
	// These are fitted, like the constants in fit.go. The fit's own spread is wider than its
	// errors on known queues, so they hold more than they say.
	const low, high = 0.04, 0.92
	return model.Capacity{Source: model.Measured, RPS: d.median(), Low: d.quantile(low), High: d.quantile(high)}
}
