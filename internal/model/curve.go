package model

import (
	"cmp"
	"slices"
)

// knot is a point on a curve. Its weight is the number of trials behind it.
type knot struct{ x, y, weight float64 }

// with is the weighted mean of two.
func (k knot) with(other knot) knot {
	weight := k.weight + other.weight
	return knot{
		x:      (k.x*k.weight + other.x*other.weight) / weight,
		y:      (k.y*k.weight + other.y*other.weight) / weight,
		weight: weight,
	}
}

func byX(a, b knot) int { return cmp.Compare(a.x, b.x) }

// pooled averages the trials at about one rate. It suits a curve that has no sharp bend.
func pooled(knots []knot) (out []knot) {
	const alike = 1.15 // assumed: chance moves the rate of a short trial by up to this
	slices.SortFunc(knots, byX)
	var from float64
	for i, k := range knots {
		end := i == len(knots)-1 // the curve is flat after it, so it stays where it is
		if last := len(out) - 1; last >= 0 && k.x <= alike*from && !end {
			out[last] = out[last].with(k)
			continue
		}
		out = append(out, k)
		from = k.x
	}
	return out
}

// rising sorts the knots and averages neighbours until no y falls: noise between trials must not make a signal dip.
func rising(knots []knot) []knot {
	slices.SortFunc(knots, byX)
	rises := func(a, b knot) bool { return a.y <= b.y && a.x != b.x }
	return Isotonic(knots, rises, knot.with)
}

// Isotonic joins neighbours until each pair is in order, which is isotonic regression.
func Isotonic[T any](items []T, inOrder func(a, b T) bool, join func(a, b T) T) (joined []T) {
	for _, item := range items {
		for len(joined) > 0 && !inOrder(joined[len(joined)-1], item) {
			item = join(joined[len(joined)-1], item)
			joined = joined[:len(joined)-1]
		}
		joined = append(joined, item)
	}
	return joined
}

// interpolate joins the origin and the knots with lines, and is flat after them.
func interpolate(knots []knot, x float64) float64 {
	var prev knot
	for _, k := range knots {
		if x <= k.x && k.x > prev.x {
			return prev.y + (k.y-prev.y)*(x-prev.x)/(k.x-prev.x)
		}
		prev = k
	}
	return prev.y
}
