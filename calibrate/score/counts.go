package score

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
)

// Counts is a number of replicas through a run, as the moments at which it changes.
// The first is the start.
type Counts []change

type change struct {
	at time.Duration
	n  int
}

func (c Counts) then(at time.Duration, n int) Counts {
	if len(c) > 0 && c[len(c)-1].n == n {
		return c
	}
	return append(c, change{at: at, n: n})
}

// resolution is how finely a fleet is followed, derived from how often it is observed. A replacement
// within it is no change.
const resolution = loop.Step

// Desired counts the replicas that have been ordered and have not left.
func Desired(lives []loop.Life) Counts {
	return census(lives, func(l loop.Life) time.Duration { return l.Ordered }, resolution)
}

// Ready counts those that have turned ready and have not left.
func Ready(lives []loop.Life) Counts {
	return census(lives, func(l loop.Life) time.Duration { return l.Ready }, resolution)
}

// All yields each count with the moment from which it holds.
func (c Counts) All(yield func(time.Duration, int) bool) {
	for _, change := range c {
		if !yield(change.at, change.n) {
			return
		}
	}
}

// census counts the replicas that have reached a moment of their life, and not left.
func census(lives []loop.Life, moment func(loop.Life) time.Duration, roundTo time.Duration) (c Counts) {
	events := make([]change, 1, 2*len(lives)+1) // the first is the start
	for _, l := range lives {
		if from := moment(l); from < min(l.Left, loop.Never) {
			came := change{at: max(0, from).Round(roundTo), n: +1}
			left := change{at: max(0, l.Left).Round(roundTo), n: -1}
			events = append(events, came, left)
		}
	}
	slices.SortFunc(events, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	var n int
	for i, e := range events {
		n += e.n
		if i+1 == len(events) || events[i+1].at > e.at {
			c = c.then(e.at, n)
		}
	}
	return c
}

// At is the count at a moment.
func (c Counts) At(t time.Duration) int { return c[len(c.before(t+1))-1].n }

func (c Counts) before(end time.Duration) Counts {
	return c[:max(1, sort.Search(len(c), func(i int) bool { return c[i].at >= end }))]
}

func (c Counts) most() int { return slices.MaxFunc(c, func(a, b change) int { return a.n - b.n }).n }

// turns counts the changes of direction.
func (c Counts) turns() (n int) {
	for i := 2; i < len(c); i++ {
		if (c[i].n > c[i-1].n) != (c[i-1].n > c[i-2].n) {
			n++
		}
	}
	return n
}

// swings counts the changes of direction that undo over a third of the larger count, and over two.
// Less than that is assumed to be a queue's ordinary ripple.
func (c Counts) swings() (n int) {
	const ripple, ripplesInAFleet = 2, 3
	const falling, level, rising = -1, 0, +1
	far := func(high, low int) bool { return high-low > max(ripple, high/ripplesInAFleet) }
	heading := level
	turn := func(to int) {
		if heading != level {
			n++
		}
		heading = to
	}
	high, low := c[0].n, c[0].n
	for _, next := range c {
		high, low = max(high, next.n), min(low, next.n)
		switch {
		case heading != rising && far(next.n, low):
			turn(rising)
			high = next.n
		case heading != falling && far(high, next.n):
			turn(falling)
			low = next.n
		}
	}
	return n
}

// total is the replica time up to an end, before which all the changes are.
func (c Counts) total(end time.Duration) (seconds float64) {
	for _, change := range slices.Backward(c) {
		seconds += float64(change.n) * (end - change.at).Seconds()
		end = change.at
	}
	return seconds
}

// against sets a supply beside a demand, up to an end before which all their changes are.
func against(demand, supply Counts, end time.Duration) []Step {
	steps := make([]Step, 0, len(demand)+len(supply))
	for now := time.Duration(0); now < end; {
		demand, supply = demand.from(now), supply.from(now)
		next := min(demand.nextChange(end), supply.nextChange(end))
		steps = append(steps, Step{Length: next - now, Demand: demand[0].n, Supply: supply[0].n})
		now = next
	}
	return steps
}

// from drops the first count if the second has begun.
func (c Counts) from(now time.Duration) Counts {
	if len(c) > 1 && c[1].at <= now {
		return c[1:]
	}
	return c
}

// nextChange is when the first count gives way, up to an end.
func (c Counts) nextChange(end time.Duration) time.Duration {
	if len(c) > 1 {
		return min(end, c[1].at)
	}
	return end
}
