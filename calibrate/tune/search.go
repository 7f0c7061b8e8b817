package tune

import (
	"cmp"
	"slices"
	"sort"

	"github.com/setpoint/setpoint/internal/parallel"
)

// A lower target or a higher min is safer and costs more, so for each min the cheapest
// target is found by halving. The knobs are changed one at a time.

// All of these are assumed.
const (
	// worthAChange is the saving for which a knob leaves the rule's value, a lever counts, or a lower min is offered.
	worthAChange = 0.01
	// sameCost is the factor within which two costs count as equal.
	sameCost = 1.001
	// targetStep is the factor on the cost that the next lower target may bring.
	targetStep = 1.03
	// knobPasses is the most times that all the knobs are gone through.
	knobPasses = 3
	// minDivisions is the number of parts into which a range of mins is first divided.
	minDivisions = 10
	// belowOscillation is how many lower targets are tried after one that oscillates.
	belowOscillation = 6
)

// scope is what a search may change.
type scope int

const (
	// targetAndLowerMin is for a change that can only make a fleet quicker, and so tries few mins.
	targetAndLowerMin scope = iota
	targetAndMin
	allSettings
)

// solve finds the cheapest point, from a start, that passes every trial.
func (s *searcher) solve(start point, maxCost float64, moves scope) judged {
	best := s.solveActive(start, maxCost, moves)
	least := best.cost
	for best.passed() && !s.confirm(best.point) {
		// More trials make nothing cheaper, so if a step of the target will do, nothing else can do much better.
		if lowered := s.searchTarget(best.point, min(maxCost, least*targetStep)); lowered.passed() {
			best = lowered
			continue
		}
		best = s.solveActive(best.point, maxCost, moves)
		least = best.cost
	}
	return best
}

// solveActive finds the cheapest that passes the active trials.
func (s *searcher) solveActive(start point, maxCost float64, moves scope) judged {
	best := s.better(s.judge(start, maxCost), s.judge(s.origin, maxCost))
	if !best.passed() {
		best.point = start
	}
	if moves == targetAndLowerMin {
		return s.tryMins(best, maxCost, best.min, (best.min+s.lowestMin)/2, s.lowestMin)
	}
	best = s.searchMin(best, maxCost)
	if moves == allSettings {
		best = s.searchKnobs(best, maxCost)
	}
	// A knob that was changed on the way goes back if it no longer pays.
	for i := range s.knobs {
		back := s.judge(best.withKnob(i, ruleValue), maxCost)
		if moves == allSettings && back.passed() && back.cost*(1-worthAChange) <= best.cost {
			best = back
		}
	}
	return best
}

// better prefers the cheaper, and of two that cost the same the nearer to the rule.
func (s *searcher) better(one, other judged) judged {
	cheaper := other.cost*sameCost < one.cost
	noDearer := other.passed() && other.cost <= one.cost
	if cheaper || noDearer && s.distance(other.point) < s.distance(one.point) {
		return other
	}
	return one
}

// searchMin tries mins across their range, and then ever nearer to the best.
func (s *searcher) searchMin(best judged, maxCost float64) judged {
	best = s.tryMins(best, maxCost, best.min, s.lowestMin)

	gap := max(1, (s.highestMin-s.lowestMin+minDivisions-1)/minDivisions)
	across := []int{s.highestMin, s.origin.min}
	for n := s.lowestMin + gap; n < s.highestMin; n += gap {
		across = append(across, n)
	}
	best = s.tryMins(best, maxCost, across...)

	for gap > 1 {
		gap = (gap + 1) / 2
		best = s.tryMins(best, maxCost, best.min-gap, best.min+gap)
	}
	return best
}

func (s *searcher) tryMins(best judged, maxCost float64, mins ...int) judged {
	var points []point
	for _, n := range sortedDistinct(mins) {
		if n < s.lowestMin || n > s.highestMin {
			continue
		}
		points = append(points, best.withMin(n))
		// A target so high that this min never scales out can then pass, where those in between do not.
		if s.scaleOutHurts() {
			points = append(points, best.withMin(n).withTarget(len(s.tops)-1))
		}
	}
	for _, found := range s.searchTargets(points, min(maxCost, best.cost)) {
		best = s.better(best, found)
	}
	return best
}

// searchKnobs goes through the knobs, and then the mins again, until that changes nothing.
func (s *searcher) searchKnobs(best judged, maxCost float64) judged {
	for range knobPasses {
		changed := best
		for i := range s.knobs {
			changed = s.tryKnob(changed, i, maxCost)
		}
		if changed.point == best.point {
			break
		}
		best = s.searchMin(changed, maxCost)
	}
	return best
}

// tryKnob tries a knob's other values, with the lower mins that they might allow.
func (s *searcher) tryKnob(best judged, knob int, maxCost float64) judged {
	littleLower := max(s.lowestMin, best.min-max(1, best.min/minDivisions))
	mins := sortedDistinct([]int{s.lowestMin, littleLower, best.min, s.origin.min})
	var points []point
	for value := range s.knobs[knob].values {
		if value == int(best.knobs[knob]) {
			continue
		}
		for _, n := range mins {
			points = append(points, best.withMin(n).withKnob(knob, value))
		}
	}
	for _, found := range s.searchTargets(points, min(maxCost, best.cost*(1-worthAChange))) {
		if found.cost < best.cost*(1-worthAChange) {
			best = found
		}
	}
	return best
}

func (s *searcher) searchTargets(points []point, maxCost float64) []judged {
	return parallel.Map(points, func(p point) judged { return s.searchTarget(p, maxCost) })
}

// searchTarget finds the cheapest target for a point's min and knobs. It goes from the point's own in
// strides that double, until it has one target that holds and one that does not, and then halves.
func (s *searcher) searchTarget(p point, maxCost float64) judged {
	best := notPassed(p)
	try := func(target int) judged {
		j := s.judge(p.withTarget(target), maxCost)
		best = s.better(best, j)
		return j
	}
	lowest := sort.Search(len(s.tops), func(target int) bool { return s.leastCost(p.withTarget(target)) <= maxCost })
	good, bad := lowest-1, len(s.tops)
	next := p.target
	for stride := 1; good+1 < bad; stride *= 2 {
		next = min(max(next, good+1), bad-1)
		if try(next).miss == nil {
			good = next
			next += stride
		} else {
			bad = next
			next -= stride
		}
		if good >= lowest && bad < len(s.tops) {
			next = (good + bad) / 2
		}
	}
	// Whether a fleet oscillates depends on where its steps fall, so a lower target may not.
	for target := good; target > max(lowest, good-belowOscillation); target-- {
		if s.judge(p.withTarget(target), maxCost).oscillation == nil {
			break
		}
		try(target - 1)
	}
	return best
}

func sortedDistinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
