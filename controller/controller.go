// Package controller decides how many replicas to run. It reads no clock: the
// caller passes the time in.
package controller

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
)

// Controller is an autoscaler. Observe is called at every step of a run, and
// Decide once a Period.
type Controller interface {
	Period() time.Duration
	Observe(now time.Duration, o Observation)
	Decide(now time.Duration) Decision
}

// Observation is the fleet at one moment.
type Observation struct {
	// Replicas has one entry for each that is desired, started or not.
	Replicas []Replica
	// Offered is the rate at the balancer since the last observation.
	Offered *units.Rate
}

// Replica is one replica as a controller sees it.
type Replica struct {
	// Age counts from launch, and is zero until then.
	Age   time.Duration
	Ready bool
	// Readings lacks a signal that could not be read. Request rate is not here:
	// it is counted at the balancer.
	Readings map[profile.Signal]float64
}

// Decision is a replica count and the reason for it.
type Decision struct {
	Replicas int
	Reason   string
}
