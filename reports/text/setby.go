package text

import (
	"fmt"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// What set a recommended value, where there is no number to give.
const (
	TargetSetByCapacity  = "the most that keeps the dead band within capacity"
	TargetSetByPlateau   = "the most that leaves the signal room to rise before it levels off"
	TargetSetByPlatform  = "the most that this config can say"
	MinSetBySlowWorkers  = "new workers would come too late for a surge"
	MaxSetByMin          = "min, which already covers the peak"
	ScaleInSetByPlatform = "the autoscaler's own window"
	ScaleInSetByReaction = "the reaction time, which it takes to get one back"
	ScaleInSwitchedOff   = "but your config has scale-in switched off, and that is left as it is"
	ScaleInHasNoSetting  = "this config has no field for it"
)

// TargetSetBySurge is for a target that leaves room for a surge.
func TargetSetBySurge(surge units.Share, reaction time.Duration) string {
	return TargetSetByLoad(fmt.Sprintf("a %s surge", surge), reaction)
}

// TargetSetByLoad is for one that leaves room for a load's own rise.
func TargetSetByLoad(load string, reaction time.Duration) string {
	return fmt.Sprintf("room for %s during a reaction of %s", load, units.InSeconds(reaction))
}

// MinSetByLowest is for a min that is the lowest allowed.
func MinSetByLowest(r model.Reason) string {
	switch r.Code {
	case model.MinFromLimits:
		return "limits.minReplicas"
	case model.MinIsOwn:
		return "your own min, which is kept as a floor unless limits.minReplicas is lower"
	case model.MinCannotWake:
		return "not zero, since this config would not start a replica from zero in time"
	case model.MinColdStartUnknown:
		return "not zero, since the time of a cold start is unknown"
	}
	coldStart := fmt.Sprintf("a cold start takes up to %s with polling, and a job may wait %s",
		r.Seen.Time, r.Limit.Time)
	if r.Code == model.MinColdStartTooSlow {
		return "not zero, since " + coldStart
	}
	return coldStart
}

// MinSetByRises is for a min that holds sharp rises up to a rate.
func MinSetByRises(held units.Rate) string {
	return fmt.Sprintf("holds sharp rises up to %s more cheaply than a lower target", held)
}

// MinSetByLeastBad is for the min of settings that do not pass.
func MinSetByLeastBad(work model.Work) string {
	return fmt.Sprintf("it leaves the fewest bad %ss", work.Unit)
}

// MaxSetByPeak is for a max that keeps the peak at the target.
func MaxSetByPeak(peak units.Rate) string { return fmt.Sprintf("the peak of %s at the target", peak) }

// MaxSetByPeakAndDrain is the same for a fleet that tracks its backlog.
func MaxSetByPeakAndDrain(peak units.Rate) string {
	return fmt.Sprintf("the peak of %s, with a fifth to spare for draining", peak)
}

// WarmupBasis is what a recommended warm-up rests on.
type WarmupBasis struct {
	// Known is set if the profile has a start-up time, and HasSetting if the platform can be told it.
	Known, HasSetting bool
	// Stale is how old a reading can be when it is acted on.
	Stale time.Duration
	// Own is set if the user has a config.
	Own bool
}

// WarmupSetBy says what the warm-up is made of.
func WarmupSetBy(w WarmupBasis) string {
	startup := "the slowest time from launch to useful"
	if !w.Known {
		startup = "unknown, assumed zero"
	}
	switch {
	case !w.HasSetting:
		return startup + "; this autoscaler has no setting for it"
	case !w.Known && w.Own:
		return "your own, since the time that a start takes is unknown"
	case w.Stale > 0:
		return fmt.Sprintf("%s, and %s for metrics to catch up", startup, units.InSeconds(w.Stale))
	}
	return startup
}

// NextValueFails is for a setting whose next value fails a trial.
func NextValueFails(value string, failure *model.Reason) string {
	return fmt.Sprintf("at %s, %s", value, SearchFailure(failure))
}

// NextValueCostsMore is for one whose next value passes at a higher cost.
func NextValueCostsMore(value string, more units.Share) string {
	return fmt.Sprintf("%s costs %s more", value, more)
}

// NextValueSavesNothing is for one whose next value does about as well.
func NextValueSavesNothing(value string) string { return value + " saves nothing" }

// ShowTuned names a setting, and shows its value in some settings.
func ShowTuned(setting model.TunedSetting, s model.Settings) (name, value string) {
	switch setting {
	case model.TunedScaleInWindow:
		return "Scale-in", s.ScaleInWindow.String()
	case model.TunedScaleInStep:
		if s.ScaleInStep == 0 {
			return "Scale-in step", "the default"
		}
		return "Scale-in step", strconv.Itoa(s.ScaleInStep)
	case model.TunedScaleOutStep:
		return "Scale-out step", strconv.Itoa(s.ScaleOutStep)
	case model.TunedWarmup:
		return "Warm-up", s.Warmup.String()
	case model.TunedMax:
		return "Max", strconv.Itoa(s.Max)
	case model.TunedWindow:
		return "Window", s.Window.String()
	case model.TunedSustain:
		return "Sustain", s.Sustain.String()
	}
	return "", ""
}

// MaxSetByOwn is for a max that is higher than the loads need.
func MaxSetByOwn(needed int) string {
	return fmt.Sprintf("your own, which nothing measured says to lower; the peak needs %d", needed)
}

// SetByRow is for settings that did not come from the search.
func SetByRow(k result.Kind) string {
	switch k {
	case result.Own:
		return "as it is today"
	case result.Fixed:
		return "a fixed fleet is cheapest"
	}
	return "the platform's defaults are cheapest"
}

// GraceStep is for a grace period that was raised.
func GraceStep(grace units.Seconds) result.Step {
	const working = "time to finish the work in hand, and half again"
	return result.Step{Name: "Grace period", Value: grace.String(), Working: working}
}

// ActivationStep is for an activation threshold that was removed.
var ActivationStep = result.Step{Name: "Activation", Value: "0", Working: "so that any work starts a replica"}

// The rules that keep a row that passed for less from being recommended.
const (
	BarredAsLowerMax     = "it would lower your max, and nothing measured calls for that"
	BarredByPlateau      = "its target is where the signal has stopped rising with the load"
	BarredAsFewerSignals = "it would drop a signal that you scale on"
)

// BarredByFloor is for a row whose min is too low.
func BarredByFloor(floor int) string { return fmt.Sprintf("its min is under the floor of %d", floor) }

// BarredByBound is for one whose max is too high.
func BarredByBound(b model.ReplicaBound) string {
	return fmt.Sprintf("its max is over %s, %d", BoundName(b), b.Replicas)
}

// BarredAsWithinError is for one that saves too little to be believed.
func BarredAsWithinError(twinError units.Share) string {
	return fmt.Sprintf("it saves less than the simulation's own error of %s", twinError)
}
