package tune

import (
	"slices"
	"sort"
)

// A lower target or a higher min is safer and costs more, so for each min the cheapest
// target is found by halving. The other knobs are turned one at a time.

// worthTurning is the saving for which a knob leaves the rule's value.
const worthTurning = 0.005

// solve finds the cheapest point, from a start, that passes every trial. Unless all
// is set, it moves only target and min.
func (b *bench) solve(start point, bound float64, all bool) judged {
	for {
		best := b.better(b.judge(start, bound), b.judge(b.origin, bound))
		if !best.passed() {
			best.point = start
		}
		best = b.sweep(best, bound)
		for pass := 0; all && pass < 3; pass++ {
			turned := b.turn(best, bound)
			if turned.point == best.point {
				break
			}
			best = b.sweep(turned, bound)
		}
		// A knob that was turned on the way goes back if it no longer pays.
		for i := range b.knobs {
			if back := b.judge(best.turned(i, 0), bound); all && back.passed() && back.fleet <= 1.001*best.fleet {
				best = back
			}
		}
		if !best.passed() || b.confirms(b.candidate(best.point)) {
			return best
		}
		start = best.point
	}
}

// better prefers the cheaper, and of two that cost the same the nearer to the rule.
func (b *bench) better(one, other judged) judged {
	const same = 1.001
	if other.fleet*same < one.fleet || other.passed() && other.fleet <= one.fleet && b.distance(other.point) < b.distance(one.point) {
		return other
	}
	return one
}

// sweep tries mins across their range, and then ever nearer to the best.
func (b *bench) sweep(best judged, bound float64) judged {
	try := func(mins ...int) {
		var points []point
		for _, n := range slices.Compact(slices.Sorted(slices.Values(mins))) {
			if b.least <= n && n <= b.most {
				points = append(points, point{best.target, n, best.knobs})
			}
		}
		under := min(bound, best.fleet)
		for _, found := range inParallel(points, func(p point) judged { return b.climb(p, under) }) {
			best = b.better(best, found)
		}
	}
	try(best.min, b.least)
	gap := max(1, (b.most-b.least+9)/10)
	across := []int{b.most, b.origin.min}
	for n := b.least + gap; n < b.most; n += gap {
		across = append(across, n)
	}
	for try(across...); gap > 1; {
		gap = (gap + 1) / 2
		try(best.min-gap, best.min+gap)
	}
	return best
}

// turn tries each knob's other values, with the lower mins that they might allow.
func (b *bench) turn(best judged, bound float64) judged {
	for i, k := range b.knobs {
		var points []point
		for value := range k.values {
			mins := []int{b.least, max(b.least, best.min-max(1, best.min/10)), best.min, b.origin.min}
			for _, n := range slices.Compact(slices.Sorted(slices.Values(mins))) {
				if value != int(best.knobs[i]) {
					points = append(points, point{best.target, n, best.knobs}.turned(i, value))
				}
			}
		}
		under := min(bound, best.fleet*(1-worthTurning))
		for _, found := range inParallel(points, func(p point) judged { return b.climb(p, under) }) {
			if found.fleet < best.fleet*(1-worthTurning) {
				best = found
			}
		}
	}
	return best
}

// climb finds the cheapest target under a bound for a point's min and knobs, starting from its own.
func (b *bench) climb(p point, bound float64) judged {
	at := func(target int) point { return point{target, p.min, p.knobs} }
	best := unjudged(p)
	holds := func(target int) bool {
		j := b.judge(at(target), bound)
		best = b.better(best, j)
		return j.miss == ""
	}
	lowest := sort.Search(len(b.tops), func(target int) bool { return b.floor(at(target)) <= bound })
	good, bad := lowest-1, len(b.tops)
	for next, stride := p.target, 1; good+1 < bad; stride *= 2 {
		if next = min(max(next, good+1), bad-1); holds(next) {
			good, next = next, next+stride
		} else {
			bad, next = next, next-stride
		}
		if good >= lowest && bad < len(b.tops) {
			next = (good + bad) / 2
		}
	}
	// Whether a fleet oscillates depends on where its steps fall, so a lower target may not.
	const further = 6
	for target := good; target > max(lowest, good-further) && b.judge(at(target), bound).oscillation != ""; target-- {
		holds(target - 1)
	}
	return best
}
