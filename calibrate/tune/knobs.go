package tune

import (
	"slices"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

const (
	// mostKnobs leaves room in a point for every model.TunedSetting.
	mostKnobs = 8
	// ruleValue is the index of the rule's own among a knob's values.
	ruleValue = 0
)

// knob is a setting besides target and min, with the values to try for it.
type knob struct {
	setting model.TunedSetting
	values  []float64
}

// newKnob puts the rule's value first, and the others in rising order.
func newKnob(setting model.TunedSetting, own float64, others ...float64) knob {
	others = slices.DeleteFunc(sortedDistinct(others), func(v float64) bool { return v == own })
	return knob{setting: setting, values: append([]float64{own}, others...)}
}

// scaleInWindows are round numbers of seconds, up to the hour that an HPA allows.
var scaleInWindows = []units.Seconds{10, 30, 60, 120, 180, 300, 600, 900, 1800, 3600}

// knobsToTry are those that the platform has. Their values are assumed: a few that a person might try, far apart.
func (r rule) knobsToTry() (all []knob) {
	own := r.settings(r.plan)
	has, scalesIn := r.traits.Has, !r.traits.NoScaleIn
	if has(controller.ScaleInWindow) && scalesIn {
		all = append(all, newKnob(model.TunedScaleInWindow, float64(own.ScaleInWindow), r.windowsToTry()...))
	}
	if has(controller.ScaleInStep) && scalesIn {
		halfOfMax := float64(max(2, own.Max/2))
		all = append(all, newKnob(model.TunedScaleInStep, float64(own.ScaleInStep), 1, 2, halfOfMax))
	}
	if has(controller.ScaleOutStep) {
		step := float64(own.ScaleOutStep)
		aboutMax := max(step, units.Round(float64(own.Max), 1))
		all = append(all, newKnob(model.TunedScaleOutStep, step, 2*step, 4*step, 10*step, aboutMax))
	}
	if has(controller.Warmup) && r.profile.Warmup != nil {
		startup := float64(wholeSeconds(r.profile.Startup()))
		all = append(all, newKnob(model.TunedWarmup, float64(own.Warmup), startup, startup+float64(own.Warmup)))
	}
	// These are factors. Max is never lowered to save money: a fleet that sits at it every day has no answer to growth.
	all = append(all, newKnob(model.TunedMax, 1, 1.5, 2))
	if p := own.Pacing; p != nil {
		all = append(all, newKnob(model.TunedWindow, float64(p.Window), float64(p.Period), 3*float64(p.Window)))
		all = append(all, newKnob(model.TunedSustain, float64(p.Sustain), 0))
	}
	return slices.DeleteFunc(all, func(k knob) bool { return len(k.values) == 1 })
}

// windowsToTry never gives a replica up for less time than it takes to get one back, or than its job takes.
func (pr problem) windowsToTry() (seconds []float64) {
	for _, w := range scaleInWindows {
		if w.Duration() >= pr.reaction && (!pr.SLO.Queue || w >= pr.profile.LongestJob()) {
			seconds = append(seconds, float64(w))
		}
	}
	return seconds
}

// set gives a setting one of its knob's values.
func (s *space) set(settings *model.Settings, setting model.TunedSetting, value float64) {
	switch setting {
	case model.TunedScaleInWindow:
		settings.ScaleInWindow = units.Seconds(value)
	case model.TunedScaleInStep:
		settings.ScaleInStep = int(value)
	case model.TunedScaleOutStep:
		settings.ScaleOutStep = int(value)
	case model.TunedWarmup:
		settings.Warmup = units.Seconds(value)
	case model.TunedMax:
		raised := min(units.Ceil(value*float64(settings.Max)), s.size.bound.Replicas)
		settings.Max = max(settings.Max, raised)
	case model.TunedWindow:
		settings.Window = units.Seconds(value)
	case model.TunedSustain:
		settings.Sustain = units.Seconds(value)
	}
}
