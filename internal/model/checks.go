package model

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/setpoint/setpoint/internal/units"
)

// Test is something that a signal must do to be scaled on.
type Test string

// The tests.
const (
	Rises      Test = "rises with load"
	Moves      Test = "moves near capacity"
	Halves     Test = "halves with twice the replicas"
	InOverload Test = "stays up in overload"
	InOutage   Test = "stays up when requests fail fast"
)

// Check is a test that a signal was put to.
type Check struct {
	Test     Test   `json:"test"`
	Passed   bool   `json:"passed"`
	Evidence string `json:"evidence"`
}

// Signals lists those that have readings, request rate first.
func (p Profile) Signals() []Signal {
	read := map[Signal]float64{}
	for _, point := range p.Curve {
		maps.Copy(read, point.Signals)
	}
	if p.TypedCPU > 0 {
		read[CPU] = 0
	}
	return append([]Signal{RPS}, slices.Sorted(maps.Keys(read))...)
}

// What a signal must do to pass. All are assumed: each lies between what a signal in proportion to the load
// would read and what a flat one would.
const (
	// leastRise is from a quarter of capacity to capacity. In proportion it would be 4.
	leastRise = 1.5
	// leastMove is from two thirds of capacity to capacity. In proportion it would be 1.5.
	leastMove = 1.18
	// mostWhenShared is the share of its reading that is left with twice the replicas. In proportion it is half.
	mostWhenShared = 0.75
	// leastInOverload is a share of its reading at capacity, and leastInOutage of that at the same rate.
	leastInOverload = 0.9
	leastInOutage   = 0.7
)

// CPU that reads less at capacity is not what limits a replica. Both are assumed.
const (
	idlePercent = 25
	idleCores   = 0.1
)

// failsFast is the share of rejected requests above which an outage tests a signal. Assumed.
const failsFast = 0.5

// gauge reads one signal from trials.
type gauge struct {
	read func(Point) (float64, bool)
	show func(float64) string
	// idle is a reading too low to be what limits a replica.
	idle float64
}

func (p Profile) gauge(s Signal) gauge {
	g := gauge{read: s.readFrom, show: s.Format}
	_, known := p.SignalAt(s, 0)
	switch {
	case s == RPS:
		g.read = func(point Point) (float64, bool) { return float64(point.Rate), true }
	case s == CPU && known:
		g.idle = idlePercent
	case s == CPU: // with no request, it can still be judged in cores
		g.read = readCores
		g.show = func(v float64) string { return units.Cores(v).String() }
		g.idle = idleCores
	}
	return g
}

// Checks puts a signal to each test for which the profile has evidence.
func (p Profile) Checks(s Signal) []Check {
	g := p.gauge(s)
	capacity := p.Capacity.Low
	full, known := p.along(s, g.read, capacity)
	if !known || p.FromHistory() { // the tests are at a capacity that history does not show
		return nil
	}
	at := func(shareOfCapacity units.Rate) float64 {
		v, _ := p.along(s, g.read, shareOfCapacity*capacity)
		return v
	}
	check := func(test Test, passed bool, other float64, where string) Check {
		evidence := fmt.Sprintf("it reads %s at capacity (%s) and %s %s", g.show(full), capacity, g.show(other), where)
		return Check{Test: test, Passed: passed, Evidence: evidence}
	}

	quarter, twoThirds := at(1./4), at(2./3)
	rises := check(Rises, full > leastRise*quarter, quarter, "at a quarter of that")
	if full < g.idle {
		rises.Passed = false
		rises.Evidence = fmt.Sprintf("it reads only %s at capacity (%s), so a replica is limited by something else",
			g.show(full), capacity)
	}
	moves := full*(1+p.scatter(s)) > leastMove*twoThirds
	all := []Check{rises, check(Moves, moves, twoThirds, "at two thirds of that")}
	if p.Pair != nil {
		if each, ok := g.read(*p.Pair); ok {
			both := 2 * p.Pair.Rate
			alone := at(both / capacity)
			evidence := fmt.Sprintf("it reads %s on one replica at %s and %s on each of two",
				g.show(alone), both, g.show(each))
			// Where much of a reading is there at any load, it need only come nearer to that of half the load.
			midway := (alone + at(p.Pair.Rate/capacity)) / 2
			most := min(max(mostWhenShared*alone, midway), 0.9*alone)
			all = append(all, Check{Test: Halves, Passed: each < most, Evidence: evidence})
		}
	}
	if o := p.Overload; o != nil {
		if v, ok := g.read(o.Point); ok {
			where := fmt.Sprintf("at %s, of which %s was rejected", o.Rate, o.Rejected)
			all = append(all, check(InOverload, v >= leastInOverload*full, v, where))
		}
	}
	if o := p.Outage; o != nil && o.Rejected > failsFast {
		if v, ok := g.read(o.Point); ok {
			where := fmt.Sprintf("at %s with the database refusing it", o.Rate)
			all = append(all, check(InOutage, v >= leastInOutage*at(o.Rate/capacity), v, where))
		}
	}
	return all
}

// FailedCheck is the first check to show that a signal would not follow the load.
// Falling in an outage is a risk to guard against, not such a flaw.
func (p Profile) FailedCheck(s Signal) (check Check, failed bool) {
	for _, c := range p.Checks(s) {
		if !c.Passed && c.Test != InOutage {
			return c, true
		}
	}
	return Check{}, false
}

// Flaw is the evidence of the failed check, and is empty when there is none.
func (p Profile) Flaw(s Signal) string {
	check, _ := p.FailedCheck(s)
	return check.Evidence
}

// FlatSpan is how far to each side of a rate Flat looks. It is derived: the square root of 1.3,
// an assumed rise that an autoscaler must notice.
const FlatSpan = 1.14

// Flat reports whether 30% more load, around a rate, moves a signal by less than
// a dead band of 10%.
func (p Profile) Flat(s Signal, rate units.Rate) bool {
	const deadBand = 1.1 // the HPA's default tolerance
	lower, _ := p.SignalAt(s, rate/FlatSpan)
	higher, _ := p.SignalAt(s, rate*FlatSpan)
	return higher*(1+p.scatter(s)) < deadBand*lower
}

// scatter is how far the readings of CPU lie from its curve, as a share. A slope must fall short by more
// than that to count against it, or chance would decide whether a team is told to change its signal.
func (p Profile) scatter(s Signal) float64 {
	if s != CPU {
		return 0
	}
	var squares, readings float64
	for _, point := range p.Curve {
		read, ok := readCores(point)
		fitted, _ := p.along(s, readCores, point.Rate)
		if ok && fitted > 0 {
			squares += (read/fitted - 1) * (read/fitted - 1)
			readings++
		}
	}
	return math.Sqrt(squares / max(1, readings))
}
