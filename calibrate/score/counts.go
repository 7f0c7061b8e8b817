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
	return append(c, change{at, n})
}

// grain is how finely a fleet is followed. A replacement within it is no change.
const grain = time.Second

// Desired counts the replicas that have been ordered and have not left.
func Desired(lives []loop.Life) Counts {
	return census(lives, func(l loop.Life) time.Duration { return l.Ordered }, grain)
}

// census counts the replicas that have reached a moment of their life, and not left.
func census(lives []loop.Life, moment func(loop.Life) time.Duration, grain time.Duration) (c Counts) {
	events := append(make([]change, 0, 2*len(lives)+1), change{})
	for _, l := range lives {
		if from := moment(l); from < min(l.Left, loop.Never) {
			events = append(events, change{max(0, from).Round(grain), +1}, change{max(0, l.Left).Round(grain), -1})
		}
	}
	slices.SortFunc(events, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	var n int
	for i, e := range events {
		if n += e.n; i+1 == len(events) || events[i+1].at > e.at {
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
func (c Counts) swings() (n int) {
	far := func(high, low int) bool { return high-low > max(2, high/3) }
	high, low, heading := c[0].n, c[0].n, 0
	for _, next := range c {
		high, low = max(high, next.n), min(low, next.n)
		switch {
		case heading <= 0 && far(next.n, low):
			n, high, heading = n-heading, next.n, +1
		case heading >= 0 && far(high, next.n):
			n, low, heading = n+heading, next.n, -1
		}
	}
	return n
}

// total is the replica time up to an end, before which all the changes are.
func (c Counts) total(end time.Duration) (seconds float64) {
	for _, change := range slices.Backward(c) {
		seconds, end = seconds+float64(change.n)*(end-change.at).Seconds(), change.at
	}
	return seconds
}

// against sets a supply beside a demand, up to an end before which all their changes are.
func against(demand, supply Counts, end time.Duration) []Step {
	steps := make([]Step, 0, len(demand)+len(supply))
	for now := time.Duration(0); now < end; {
		next := end
		for _, c := range []*Counts{&demand, &supply} {
			if len(*c) > 1 && (*c)[1].at <= now {
				*c = (*c)[1:]
			}
			if len(*c) > 1 {
				next = min(next, (*c)[1].at)
			}
		}
		steps, now = append(steps, Step{next - now, demand[0].n, supply[0].n}), next
	}
	return steps
}
