package controller

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// Observation is the fleet at the end of a step.
type Observation struct {
	// Groups holds every desired replica, started or not.
	Groups []Group
	// Totals are counted outside the replicas: the rate offered and the requests in
	// flight at the balancer, a queue's backlog, latency, and the dependencies' usage.
	Totals Readings
}

// Group is replicas that a controller could not tell apart.
type Group struct {
	Count           int
	Launched, Ready bool
	// Age counts from launch.
	Age, ReadyFor time.Duration
	// UnreadyFor is set for replicas that were ready, and have since failed their readiness check.
	UnreadyFor time.Duration
	// Readings are for each replica. Their request rate is the one answered.
	Readings Readings
}

// Settled is the age of a replica that was there before the run. It is assumed to outlast any warm-up.
const Settled = 48 * time.Hour

// Readings lacks a signal that could not be read.
type Readings []Reading

// Reading is a signal's mean over a step.
type Reading struct {
	Signal model.Signal
	Value  float64
}

// Get finds a signal.
func (r Readings) Get(s model.Signal) (float64, bool) {
	for _, reading := range r {
		if reading.Signal == s {
			return reading.Value, true
		}
	}
	return 0, false
}

// Blind takes every reading away, and leaves what the platform knows of its replicas.
func (o *Observation) Blind() {
	o.Totals = nil
	for i := range o.Groups {
		o.Groups[i].Readings = nil
	}
}

// Desired counts all the replicas.
func (o Observation) Desired() (n int) {
	for _, g := range o.Groups {
		n += g.Count
	}
	return n
}

// Warm counts the ready replicas of at least an age.
func (o Observation) Warm(age time.Duration) (n int) {
	for _, g := range o.Groups {
		if g.Ready && g.Age >= age {
			n += g.Count
		}
	}
	return n
}

// Launched counts the replicas of at least an age, ready or not.
func (o Observation) Launched(age time.Duration) (n int) {
	for _, g := range o.Groups {
		if g.Launched && g.Age >= age {
			n += g.Count
		}
	}
	return n
}

// Total is a signal's total if it has one, and otherwise its Sum.
func (o Observation) Total(s model.Signal, age time.Duration) (total float64, complete bool) {
	if v, ok := o.Totals.Get(s); ok {
		return v, true
	}
	return o.Sum(s, age)
}

// Sum adds a signal up over the ready replicas of at least an age. It is incomplete,
// and so a lower bound, if there are none or one was not read.
func (o Observation) Sum(s model.Signal, age time.Duration) (sum float64, complete bool) {
	var read, unread bool
	for _, g := range o.Groups {
		if !g.Ready || g.Age < age {
			continue
		}
		v, ok := g.Readings.Get(s)
		if !ok {
			unread = true
			continue
		}
		read = true
		sum += v * float64(g.Count)
	}
	return sum, read && !unread
}

// Each is a signal's mean over the ready replicas of at least an age. A total is
// shared by all the ready ones.
func (o Observation) Each(s model.Signal, age time.Duration) (mean float64, complete bool) {
	if v, ok := o.Totals.Get(s); ok {
		ready := o.Warm(0)
		return v / float64(max(1, ready)), ready > 0 || s == model.Backlog
	}
	sum, complete := o.Sum(s, age)
	return sum / float64(max(1, o.Warm(age))), complete
}
