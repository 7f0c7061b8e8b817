// Package controller says what an autoscaler is, and holds the mechanisms that
// several share. Its subpackages model one platform each. None reads a clock: the
// caller passes the time in.
package controller

import "time"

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
