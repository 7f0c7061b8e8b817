package model

import (
	"fmt"
	"maps"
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
	return append([]Signal{RPS}, slices.Sorted(maps.Keys(read))...)
}

// gauge reads one signal from trials.
type gauge struct {
	read func(Point) (float64, bool)
	show func(float64) string
	// idle is a reading too low to be what limits a replica.
	idle float64
}

func (p Profile) gauge(s Signal) gauge {
	g := gauge{read: func(point Point) (float64, bool) { v, ok := point.Signals[s]; return v, ok }, show: s.Format}
	switch _, known := p.SignalAt(s, 0); {
	case s == RPS:
		g.read = func(point Point) (float64, bool) { return float64(point.Rate), true }
	case s == CPU && known:
		g.idle = 25
	case s == CPU: // with no request, it can still be judged in cores
		g.read = func(point Point) (float64, bool) { return float64(point.CPU), point.CPU > 0 }
		g.show, g.idle = func(v float64) string { return units.Cores(v).String() }, 0.1
	}
	return g
}

// Checks puts a signal to each test for which the profile has evidence.
func (p Profile) Checks(s Signal) (all []Check) {
	g, capacity := p.gauge(s), p.Capacity.Low
	at := func(share units.Rate) float64 { v, _ := p.along(s, g.read, share*capacity); return v }
	full, known := p.along(s, g.read, capacity)
	if !known {
		return nil
	}
	check := func(test Test, passed bool, other float64, where string) {
		all = append(all, Check{test, passed, fmt.Sprintf("it reads %s at capacity (%s) and %s %s", g.show(full), capacity, g.show(other), where)})
	}
	if full < g.idle {
		all = append(all, Check{Rises, false, fmt.Sprintf("it reads only %s at capacity (%s), so a replica is limited by something else", g.show(full), capacity)})
	} else {
		check(Rises, full > 1.5*at(0.25), at(0.25), "at a quarter of that")
	}
	// In proportion it would gain 50%.
	check(Moves, full > 1.18*at(2./3), at(2./3), "at two thirds of that")
	if p.Pair != nil {
		if each, ok := g.read(*p.Pair); ok {
			alone := at(2 * p.Pair.Rate / capacity)
			all = append(all, Check{Halves, each < 0.75*alone, fmt.Sprintf("it reads %s on one replica at %s and %s on each of two", g.show(alone), 2*p.Pair.Rate, g.show(each))})
		}
	}
	if o := p.Overload; o != nil {
		if v, ok := g.read(o.Point); ok {
			check(InOverload, v >= 0.9*full, v, fmt.Sprintf("at %s, of which %s was rejected", o.Rate, o.Rejected))
		}
	}
	if o := p.Outage; o != nil && o.Rejected > 0.5 {
		if v, ok := g.read(o.Point); ok {
			check(InOutage, v >= 0.7*at(o.Rate/capacity), v, fmt.Sprintf("at %s with the database refusing it", o.Rate))
		}
	}
	return all
}

// Flaw says why a signal would not follow the load, and is empty when it would.
// Falling in an outage is a risk to guard against, not a flaw.
func (p Profile) Flaw(s Signal) string {
	for _, c := range p.Checks(s) {
		if !c.Passed && c.Test != InOutage {
			return c.Evidence
		}
	}
	return ""
}

// Flat reports whether 30% more load, around a rate, moves a signal by less than
// a dead band of 10%.
func (p Profile) Flat(s Signal, rate units.Rate) bool {
	lower, _ := p.SignalAt(s, rate/1.14)
	higher, _ := p.SignalAt(s, rate*1.14)
	return higher < 1.1*lower
}
