package controller

import (
	"math"
	"strconv"
)

// Change is a kind of adjustment, by its name on AWS.
type Change string

// The kinds of adjustment.
const (
	By      Change = "ChangeInCapacity"
	To      Change = "ExactCapacity"
	Percent Change = "PercentChangeInCapacity"
)

// Adjustment is what a step does to a fleet.
type Adjustment struct {
	Change Change
	Amount int
	// Least is the smallest that a change in percent may be.
	Least int
}

// Apply cuts a percentage towards zero, but never to it.
func (a Adjustment) Apply(replicas int) int {
	switch {
	case a.Change == To:
		return a.Amount
	case a.Change == Percent && a.Amount != 0:
		size := max(1, a.Least, replicas*max(a.Amount, -a.Amount)/100)
		return replicas + int(math.Copysign(float64(size), float64(a.Amount)))
	}
	return replicas + a.Amount
}

// Amount writes the size of a change, which is in replicas or in percent.
func Amount(n int, percent bool) string {
	if percent {
		return strconv.Itoa(n) + "%"
	}
	return strconv.Itoa(n)
}

// Step is an adjustment for readings in a range of offsets from a threshold.
type Step struct {
	Lower, Upper float64
	Adjustment
}

// Match finds the step for an offset. Each includes its bound nearer to the
// threshold, and rising says which side the threshold itself is on.
func Match(steps []Step, offset float64, rising bool) (Adjustment, bool) {
	rising = offset > 0 || offset == 0 && rising
	for _, s := range steps {
		if rising && s.Lower <= offset && offset < s.Upper || !rising && s.Lower < offset && offset <= s.Upper {
			return s.Adjustment, true
		}
	}
	return Adjustment{}, false
}
