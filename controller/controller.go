// Package controller says what an autoscaler is, and holds the mechanisms that
// several share. Its subpackages model one platform each. None reads a clock: the
// caller passes the time in.
package controller

import (
	"fmt"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// Controller is a running autoscaler.
type Controller interface {
	// Step is called at every step of a run, and reports whether it decided in this
	// one. It must not keep the observation.
	Step(now time.Duration, o Observation) (Decision, bool)
}

// Start is how a run begins.
type Start struct {
	// Phase, from 0 up to 1, is how far the controller is into its first period.
	Phase float64
	// Scraped, if set, is the same for the scrapes of its metrics, where they have a clock of their own.
	Scraped float64
	Calendar
	// Past is the rate at a time before the run, as far back as History.
	Past    func(time.Duration) float64
	History time.Duration
}

// Later is the start of a run that begins some way into this one's load.
func (s Start) Later(by time.Duration) Start {
	later := s
	later.Epoch = s.Epoch.Add(by)
	if s.Past != nil {
		later.Past = func(t time.Duration) float64 { return s.Past(by + t) }
		later.History = max(0, s.History+by)
	}
	return later
}

// Calendar dates a run.
type Calendar struct {
	Epoch time.Time
	// LoadSpeed is how much faster than the controller's clock the load's own runs.
	// Zero means 1.
	LoadSpeed float64
}

// Elapsed is how far into its load a run is.
func (c Calendar) Elapsed(now time.Duration) time.Duration {
	return time.Duration(float64(now) * max(1, c.LoadSpeed))
}

// Date is the date at a moment of the run.
func (c Calendar) Date(now time.Duration) time.Time { return c.Epoch.Add(c.Elapsed(now)) }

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

// Settled is the age of a replica that was there before the run.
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
		if g.Ready && g.Age >= age {
			v, ok := g.Readings.Get(s)
			sum, read, unread = sum+v*float64(g.Count), read || ok, unread || !ok
		}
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

// Decision is a replica count and the reason for it.
type Decision struct {
	Replicas int
	// Pool is how many replicas to keep prepared beside them.
	Pool   int
	Reason Reason
}

// Reason is put into words only when asked, since a search makes millions.
type Reason struct {
	// Signal, if set, read Value on each replica against a Target, if there is one.
	Signal        model.Signal
	Value, Target float64
	// Rule may have a %d, which is N.
	Rule string
	N    int
}

// So gives the same reading another rule.
func (r Reason) So(rule string, n int) Reason {
	r.Rule, r.N = rule, n
	return r
}

// Missing is the reason to hold when a signal could not be read.
func Missing(s model.Signal) Reason { return Reason{Signal: s, Value: -1} }

func (r Reason) String() string {
	rule := r.Rule
	if strings.Contains(rule, "%d") {
		rule = fmt.Sprintf(rule, r.N)
	}
	switch {
	case r.Signal == "":
		return rule
	case r.Value < 0:
		return strings.TrimSuffix(fmt.Sprintf("%s is missing: %s", r.Signal, rule), ": ")
	case r.Signal.OfFleet():
		return fmt.Sprintf("%s is %s, over its limit of %s: %s", r.Signal, r.Signal.Format(r.Value), r.Signal.Format(r.Target), rule)
	case r.Target == 0:
		return fmt.Sprintf("%s is %s a replica: %s", r.Signal, r.Signal.Format(r.Value), rule)
	}
	return fmt.Sprintf("%s is %s a replica against a target of %s: %s", r.Signal, r.Signal.Format(r.Value), r.Signal.Format(r.Target), rule)
}

// Bounded keeps a decision within bounds. A max of zero is no bound.
func (d Decision) Bounded(least, most int) Decision {
	switch {
	case most > 0 && d.Replicas > most:
		d.Replicas, d.Reason = most, d.Reason.So("needs %d, capped at max", d.Replicas)
	case d.Replicas < least:
		d.Replicas, d.Reason = least, d.Reason.So("needs %d, kept at min", d.Replicas)
	}
	return d
}

// AtLeast raises a decision to a floor that a rule, with its %d, sets.
func (d Decision) AtLeast(floor int, rule string) Decision {
	if floor > d.Replicas {
		d.Replicas, d.Reason = floor, d.Reason.So(rule, floor)
	}
	return d
}
