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
	TargetSetByCapacity  = "Any higher, and a replica could be over its capacity before the autoscaler acts."
	TargetSetByPlateau   = "The signal rises little above this in overload, so a higher target might never add replicas."
	TargetSetByPlatform  = "It is the highest that this config can hold."
	MinSetBySlowWorkers  = "New workers would come too late for a sudden rise."
	MaxSetByMin          = "Min already covers the peak."
	ScaleInSetByPlatform = "That is as the autoscaler has it now."
	ScaleInSetByReaction = "That is as long as it takes to get a replica back."
	ScaleInSwitchedOff   = "Your config has scale-in switched off, and that is left as it is."
	ScaleInHasNoSetting  = "This config has no field for it."
)

// TargetSetBySurge is for a target that leaves room for a surge.
func TargetSetBySurge(surge units.Share, reaction time.Duration) string {
	return targetLeavesRoom(fmt.Sprintf("a sudden rise of %s", surge), reaction)
}

// TargetSetByLoad is for one that leaves room for a load's own rise.
func TargetSetByLoad(load string, reaction time.Duration) string {
	return targetLeavesRoom("the load "+Load(load), reaction)
}

func targetLeavesRoom(rise string, reaction time.Duration) string {
	return fmt.Sprintf("It leaves room for %s in the %s that added replicas take to help.",
		rise, units.InSeconds(reaction))
}

// MinSetByLowest is for a min that is the lowest allowed.
func MinSetByLowest(r model.Reason) string {
	switch r.Code {
	case model.MinFromLimits:
		return "It is the lowest that limits.minReplicas allows."
	case model.MinIsOwn:
		return "Your own min is kept, since it may be there to survive a failure. limits.minReplicas can allow less."
	case model.MinCannotWake:
		return "It is not zero, since this config would not start a replica from zero in time."
	case model.MinColdStartUnknown:
		return "It is not zero, since the time of a cold start is unknown."
	}
	coldStart := fmt.Sprintf("a cold start takes up to %s with polling, and a job may wait %s.",
		r.Seen.Time, r.Limit.Time)
	if r.Code == model.MinColdStartTooSlow {
		return "It is not zero, since " + coldStart
	}
	return "It can be zero, since " + coldStart
}

// MinSetByRises is for a min that holds sharp rises up to a rate.
func MinSetByRises(held units.Rate) string {
	return fmt.Sprintf("It holds sharp rises up to %s more cheaply than a lower target would.", held)
}

// MinSetByLeastBad is for the min of settings that do not pass.
func MinSetByLeastBad(work model.Work) string {
	return fmt.Sprintf("It leaves the fewest %ss late or failed.", work.Unit)
}

// SetByBound is for a min or a max that a limit holds down.
func SetByBound(b model.ReplicaBound) string {
	if b.Kind == model.BoundByCeiling {
		return fmt.Sprintf("More replicas would not help, since %s.", boundWorking(b))
	}
	return fmt.Sprintf("It is the most that %s allows.", BoundName(b))
}

// MaxSetByPeak is for a max that keeps the peak at the target.
func MaxSetByPeak(peak units.Rate) string {
	return fmt.Sprintf("It takes this many to stay at the target at the peak, which is %s with any sudden rise.", peak)
}

// MaxSetByPeakAndDrain is the same for a fleet that tracks its backlog.
func MaxSetByPeakAndDrain(peak units.Rate) string {
	return fmt.Sprintf("It serves the peak of %s, with a fifth to spare for clearing a backlog.", peak)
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
	startup := "It is the longest that a new replica takes to serve well"
	if !w.Known {
		startup = "The time that a start takes is unknown, and is assumed to be zero"
	}
	switch {
	case !w.HasSetting:
		return startup + ". This autoscaler has no setting for it."
	case !w.Known && w.Own:
		return "Your own is kept, since the time that a start takes is unknown."
	case w.Stale > 0:
		return fmt.Sprintf("%s, plus %s for metrics to catch up.", startup, units.InSeconds(w.Stale))
	}
	return startup + "."
}

// NextValueFails is for a setting whose next value fails a trial.
func NextValueFails(value string, failure *model.Reason) string {
	return fmt.Sprintf("With %s instead, %s.", value, SearchFailure(failure))
}

// NextValueCostsMore is for one whose next value passes at a higher cost.
func NextValueCostsMore(value string, more units.Share) string {
	return fmt.Sprintf("With %s instead, the fleet costs %s.", value, MoreOrLess(more))
}

// NextValueSavesNothing is for one whose next value does about as well.
func NextValueSavesNothing(value string) string {
	return fmt.Sprintf("With %s instead, nothing more is saved.", value)
}

// ShowTuned names a setting, and shows its value in some settings.
func ShowTuned(setting model.TunedSetting, s model.Settings) (name, value string) {
	switch setting {
	case model.TunedScaleInWindow:
		return "Scale-in delay", s.ScaleInWindow.String()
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
		return "Metric window", s.Window.String()
	case model.TunedSustain:
		return "Scale-out delay", s.Sustain.String()
	}
	return "", ""
}

// MaxSetByOwn is for a max that is higher than the loads need.
func MaxSetByOwn(needed int) string {
	return fmt.Sprintf("Your own max is kept, since nothing measured calls for a lower one. A max of %d would do.", needed)
}

// SetByRow is for settings that did not come from the search.
func SetByRow(k result.Kind) string {
	switch k {
	case result.Own:
		return "It stays as it is today."
	case result.Fixed:
		return "A fixed fleet is cheapest."
	}
	return "The platform's defaults are cheapest."
}

// GraceStep is for a grace period that was raised.
func GraceStep(grace units.Seconds) result.Step {
	const working = "A replica that is stopped gets the time to finish its work, and half as much again."
	return result.Step{Name: "Grace period", Value: grace.String(), Working: working}
}

// ActivationStep is for an activation threshold that was removed.
var ActivationStep = result.Step{Name: "Activation", Value: "0", Working: "Any work now starts a replica."}

// The rules that keep a row that passed for less from being recommended.
const (
	BarredAsLowerMax     = "it would lower your max, and nothing measured calls for that"
	BarredByPlateau      = "its target is where the signal has stopped rising with the load"
	BarredAsFewerSignals = "it would drop a signal that you scale on"
)

// BarredByFloor is for a row whose min is too low.
func BarredByFloor(floor int) string {
	return fmt.Sprintf("its min is under the lowest allowed, which is %d", floor)
}

// BarredByBound is for one whose max is too high.
func BarredByBound(b model.ReplicaBound) string {
	return fmt.Sprintf("its max is over the %d that %s allows", b.Replicas, BoundName(b))
}

// BarredAsWithinError is for one that saves too little to be believed.
func BarredAsWithinError(twinError units.Share) string {
	return fmt.Sprintf("it saves less than the simulation's own error of %s", twinError)
}
