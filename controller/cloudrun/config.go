// Package cloudrun models the autoscaler of a Google Cloud Run service, from Google's documentation alone.
package cloudrun

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config implements controller.Config.
type Config struct {
	Min, Max int
	// Concurrency is the most requests that an instance is given at once.
	Concurrency int
	// CPU is the share of its CPUs that an instance is kept at, and Busy the share of Concurrency.
	// Each is zero if it is switched off.
	CPU, Busy units.Share
	// fixedShares is set for a file that cannot say those two.
	fixedShares bool

	Period, Window, LongWindow, Linger time.Duration
	Tolerance                          units.Share
}

// Google's documented values.
const (
	defaultMax         = 100
	defaultConcurrency = 80
	mostConcurrency    = 1000

	defaultShare units.Share = 0.6
	leastShare   units.Share = 0.1
	mostCPU      units.Share = 0.9
	mostBusy     units.Share = 0.95

	window     = time.Minute
	longWindow = 10 * time.Minute
	tolerance  = 0.1
)

// The defaults of what Google does not say.
const (
	assumedPeriod = 5 * time.Second
	// assumedLinger is the minute for which a surplus instance must be nearly idle before it is stopped.
	assumedLinger = time.Minute
)

// Default has Google's own targets, which no service is without.
func Default() *Config {
	return &Config{
		Concurrency: defaultConcurrency, CPU: defaultShare, Busy: defaultShare,
		Period: assumedPeriod, Window: window, LongWindow: longWindow, Linger: assumedLinger, Tolerance: tolerance,
	}
}

func (c *Config) targets() (all []model.Target) {
	add := func(s model.Signal, value float64) {
		if value > 0 {
			all = append(all, model.Target{Signal: s, Value: units.Round(value, controller.TargetDigits)})
		}
	}
	add(model.CPU, 100*float64(c.CPU))
	add(model.Concurrency, float64(c.Concurrency)*float64(c.Busy))
	return all
}

// Settings implements controller.Config.
func (c *Config) Settings() model.Settings {
	s := model.Settings{Platform: model.CloudRun, Min: c.Min, Max: c.Max}
	s.SetTargets(c.targets())
	return s
}

// With implements controller.Config.
func (c *Config) With(s model.Settings) controller.Config {
	out := *c
	out.Min, out.Max = s.Min, s.Max
	for _, t := range s.Targets() {
		switch {
		case slices.Contains(c.targets(), t):
		case t.Signal == model.CPU && !c.fixedShares:
			out.CPU = min(max(hundredths(t.Value/100), leastShare), mostCPU)
		case t.Signal == model.Concurrency:
			out.keepAt(t.Value)
		}
	}
	return &out
}

// hundredths rounds a share down, as far as Google takes it.
func hundredths(share float64) units.Share {
	return units.Share(math.Floor(100*share+controller.CountSlack) / 100)
}

// keepAt changes the share if that can give so many requests in flight, and otherwise the limit.
func (c *Config) keepAt(inFlight float64) {
	share := hundredths(inFlight / float64(c.Concurrency))
	if share >= leastShare && !c.fixedShares {
		c.Busy = min(share, mostBusy) // a higher limit is the user's to allow
		return
	}
	c.Busy = cmp.Or(c.Busy, defaultShare)
	c.Concurrency = min(c.Concurrency, max(1, int(inFlight/float64(c.Busy)+controller.CountSlack)))
}

// Traits implements controller.Config.
func (c *Config) Traits() controller.Traits {
	signals := []model.Signal{model.CPU, model.Concurrency}
	return controller.Traits{
		Period:    c.Period,
		Detection: c.Window + c.Period,
		How:       "the metric's window and an evaluation",
		Release:   c.LongWindow + c.Linger,
		Tolerance: c.Tolerance,
		Signals:   signals,
		Builtin:   signals,
		Knobs:     []controller.Knob{controller.Zero},
		Holds:     true,
	}
}

// Assumptions implements controller.Config.
func (c *Config) Assumptions() []controller.Assumption {
	return []controller.Assumption{{
		Key: "period", What: "the time between evaluations",
		Value: controller.Time{Of: &c.Period, Least: time.Second},
	}, {
		Key: "metricWindow", What: "the span over which CPU and concurrency are averaged",
		Value: controller.Time{Of: &c.Window, Least: time.Second},
	}, {
		Key: "longWindow", What: "the second span for concurrency, of which the higher mean counts",
		Value: controller.Time{Of: &c.LongWindow, Least: time.Second},
	}, {
		Key: "tolerance", What: "the dead band",
		Value: controller.Share{Of: &c.Tolerance},
	}, {
		Key: "idleTime", What: "how long an instance that is no longer needed is kept",
		Value: controller.Time{Of: &c.Linger},
	}}
}
