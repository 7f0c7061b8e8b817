package controller

import (
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/internal/model"
)

// Decision is a replica count and the reason for it.
type Decision struct {
	Replicas int
	// Pool is how many replicas to keep prepared beside them.
	Pool   int
	Reason Reason
}

// ByRule is a decision that rests on no reading.
func ByRule(replicas int, rule string) Decision {
	return Decision{Replicas: replicas, Reason: Reason{Rule: rule}}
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
	r.Rule = rule
	r.N = n
	return r
}

// Missing is the reason to hold when a signal could not be read.
func Missing(s model.Signal) Reason { return Reason{Signal: s, Value: -1} }

func (r Reason) String() string {
	rule := r.Rule
	if strings.Contains(rule, "%d") {
		rule = fmt.Sprintf(rule, r.N)
	}
	if r.Signal == "" {
		return rule
	}
	if r.Value < 0 {
		return strings.TrimSuffix(fmt.Sprintf("%s is missing: %s", r.Signal, rule), ": ")
	}
	value := r.Signal.Format(r.Value)
	switch {
	case r.Signal.OfFleet():
		return fmt.Sprintf("%s is %s, over its limit of %s: %s", r.Signal, value, r.Signal.Format(r.Target), rule)
	case r.Target == 0:
		return fmt.Sprintf("%s is %s a replica: %s", r.Signal, value, rule)
	}
	target := r.Signal.Format(r.Target)
	return fmt.Sprintf("%s is %s a replica against a target of %s: %s", r.Signal, value, target, rule)
}

// Bounded keeps a decision within bounds. A max of zero is no bound.
func (d Decision) Bounded(least, most int) Decision {
	switch {
	case most > 0 && d.Replicas > most:
		d.Reason = d.Reason.So("needs %d, capped at max", d.Replicas)
		d.Replicas = most
	case d.Replicas < least:
		d.Reason = d.Reason.So("needs %d, kept at min", d.Replicas)
		d.Replicas = least
	}
	return d
}

// AtLeast raises a decision to a floor that a rule, with its %d, sets.
func (d Decision) AtLeast(floor int, rule string) Decision {
	if floor > d.Replicas {
		d.Reason = d.Reason.So(rule, floor)
		d.Replicas = floor
	}
	return d
}
