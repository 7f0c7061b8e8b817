package whatif

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// For carrying a target over to another signal. All are assumed.
const (
	// busyOnBacklog is the share of its capacity that a worker is taken to use, whatever its backlog target.
	busyOnBacklog = 0.8
	// leastTarget keeps a signal that reads nothing from getting a target of zero.
	leastTarget = 0.01
	// targetDigits is how many a person would type.
	targetDigits = 2
)

// choosePlatform takes the one named, or else that of the config to start from.
func (s Subject) choosePlatform(q result.Question, from controller.Config, a *result.Answer) error {
	unfit := func(p model.Platform) bool { return !platforms.Scales(p, s.Spec.SLO.Work()) }
	a.Platforms = slices.DeleteFunc(platforms.All(), unfit)
	a.Platform = cmp.Or(q.Platform, from.Settings().Platform)
	if !slices.Contains(a.Platforms, a.Platform) {
		return fmt.Errorf("there is no platform %.80q here: want one of %s", q.Platform, a.Platforms)
	}
	return nil
}

// chooseSignal takes the one named, or else that config's if the platform has it, or else its first.
func (s Subject) chooseSignal(q result.Question, from controller.Config, a *result.Answer) error {
	a.Signals = s.signals(a.Platform)
	a.Signal = cmp.Or(q.Signal, from.Settings().Signal)
	if slices.Contains(a.Signals, a.Signal) {
		return nil
	}
	if len(a.Signals) == 0 {
		return fmt.Errorf("%s cannot be simulated with this profile, which has none of its signals", a.Platform)
	}
	if q.Signal != "" {
		return fmt.Errorf("%s cannot be simulated on %.80q with this profile: want one of %s",
			a.Platform, a.Signal, a.Signals)
	}
	a.Signal = a.Signals[0]
	return nil
}

// signals are those that a platform can scale on and the twin can read.
func (s Subject) signals(p model.Platform) []model.Signal {
	known := slices.DeleteFunc(s.Profile.Signals(), func(signal model.Signal) bool { return signal == model.Memory })
	if s.Spec.SLO.Queue {
		known = slices.Insert(known, 0, model.Backlog)
	}
	traits := platforms.Default(p).Traits()
	return slices.DeleteFunc(known, func(signal model.Signal) bool { return !traits.ScalesOn(signal) })
}

// baseConfig is what the dials change: the config to start from, or else a platform's defaults with the like of it.
func (s Subject) baseConfig(from controller.Config, p model.Platform, signal model.Signal) controller.Config {
	own := from.Settings()
	if p == own.Platform && signal == own.Signal {
		return from
	}
	targets := []model.Target{{Signal: signal, Value: s.equivalentTarget(own, signal)}}
	if p == own.Platform {
		isMemory := func(t model.Target) bool { return t.Signal == model.Memory }
		if i := slices.IndexFunc(own.Also, isMemory); i >= 0 {
			targets = append(targets, own.Also[i])
		}
		own.SetTargets(targets)
		return from.With(own)
	}
	defaults := platforms.Default(p)
	settings := defaults.Settings()
	settings.Min, settings.Max = max(1, own.Min), own.Max
	settings.SetTargets(targets)
	settings.Warmup = units.Seconds(controller.Whole(s.Profile.Startup() + defaults.Traits().Stale))
	return defaults.With(settings)
}

// equivalentTarget is the one on a signal that keeps a replica as busy as some settings do.
func (s Subject) equivalentTarget(own model.Settings, signal model.Signal) float64 {
	if signal == own.Signal {
		return own.Target
	}
	rate := busyOnBacklog * s.Profile.Capacity.Low
	if own.Signal != model.Backlog {
		rate = s.Profile.RateAt(own.Signal, own.Target)
	}
	target, _ := s.Profile.SignalAt(signal, rate)
	if signal == model.Backlog {
		halfTheWait := s.Spec.SLO.Latency.Duration() / 2
		target = max(1, rate.Count(halfTheWait))
	}
	return units.RoundDown(max(target, leastTarget), targetDigits)
}
