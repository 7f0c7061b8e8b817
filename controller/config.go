package controller

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// Config sets up the built-in controller.
type Config struct {
	// Targets are per replica. With several, the one that needs most replicas wins.
	Targets  []result.Target
	Min, Max int
	// Warmup is how long after launch a replica's readings are left out. The
	// fleet does not shrink while it has such a replica.
	Warmup time.Duration
	Pacing
}

// Pacing is how eagerly the built-in controller acts.
type Pacing struct {
	Period time.Duration
	// Window is the span over which a signal is averaged.
	Window time.Duration
	// Tolerance is the dead band on each side of a target.
	Tolerance units.Share
	// Sustain is how long a signal must stay above the band before a scale-out.
	Sustain time.Duration
	// ScaleOutCooldown runs from the last scale-out, and ScaleInCooldown from
	// the last change in either direction.
	ScaleOutCooldown, ScaleInCooldown time.Duration
	// ScaleInWindow is how long the fleet keeps the most replicas it needed.
	ScaleInWindow time.Duration
	// ScaleInStep is the most replicas removed at once. Zero means a quarter of Max.
	ScaleInStep int
}

// DefaultPeriod is the period of a scenario that sets none.
const DefaultPeriod = 10 * time.Second

// DefaultPacing derives the other times from the period.
func DefaultPacing(period time.Duration) Pacing {
	return Pacing{
		Period:           period,
		Window:           2 * period,
		Tolerance:        0.1,
		Sustain:          period,
		ScaleOutCooldown: 2 * period,
		ScaleInCooldown:  3 * period,
		ScaleInWindow:    9 * period,
	}
}

// Detection is the longest that a lasting rise takes to be acted on in full:
// it must fill the window, wait for a decision, and be sustained.
func (p Pacing) Detection() time.Duration {
	sustain := time.Duration(units.Ceil(float64(p.Sustain)/float64(p.Period))) * p.Period
	return p.Window + p.Period + sustain
}

func (c Config) scaleInStep() int {
	if c.ScaleInStep > 0 {
		return c.ScaleInStep
	}
	return units.Ceil(float64(c.Max) / 4)
}

// Settings is the config as a result stores it.
func (c Config) Settings(provisioning time.Duration) result.Settings {
	return result.Settings{
		Signal: c.Targets[0].Signal, Target: c.Targets[0].Value, Also: c.Targets[1:],
		Min: c.Min, Max: c.Max, Warmup: units.InSeconds(c.Warmup),
		Period:           units.InSeconds(c.Period),
		Window:           units.InSeconds(c.Window),
		Tolerance:        c.Tolerance,
		Sustain:          units.InSeconds(c.Sustain),
		ScaleOutCooldown: units.InSeconds(c.ScaleOutCooldown),
		ScaleInCooldown:  units.InSeconds(c.ScaleInCooldown),
		ScaleInWindow:    units.InSeconds(c.ScaleInWindow),
		ScaleInStep:      c.scaleInStep(),
		Provisioning:     units.InSeconds(provisioning),
	}
}
