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

// rising sorts the knots and averages neighbours until no y falls, which is
// isotonic regression: noise between trials must not make a signal dip.
func rising(knots []knot) []knot {
	slices.SortFunc(knots, byX)
	var out []knot
	for _, k := range knots {
		for len(out) > 0 && (out[len(out)-1].y > k.y || out[len(out)-1].x == k.x) {
			k = out[len(out)-1].with(k)
			out = out[:len(out)-1]
		}
		out = append(out, k)
	}
	return out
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
