package text

import (
	"fmt"
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// FixedFleetWillDo is the remark on loads that hardly vary.
func FixedFleetWillDo(lowest, peak units.Rate, fixed int, costsMore units.Share) string {
	return fmt.Sprintf("The load stays between %s and %s, so a fixed fleet of %d will do, for %s more replica-hours. "+
		"Autoscale only as a guard against what these loads leave out.", lowest, peak, fixed, costsMore)
}

// MinNearPeak begins the remark on a min that leaves little to scale.
func MinNearPeak(least, needed int, fixedCostsMore units.Share) string {
	return fmt.Sprintf("Min (%d) is near the %d that the peak needs, so a fixed fleet costs only %s more. ",
		least, needed, fixedCostsMore)
}

// MinStopsReversals ends it for a min that keeps the fleet steady.
const MinStopsReversals = "It is set by reversals: a smaller fleet keeps adding and removing replicas, " +
	"and no setting that was tried stops that."

// MinHoldsRises ends it for one that holds the load.
func MinHoldsRises(reaction time.Duration) string {
	return fmt.Sprintf("Added replicas take up to %s to be useful, and only running ones hold a sharp rise: "+
		"schedule it, start faster, or expect it to recover.", units.InSeconds(reaction))
}

// TargetFlaw says why a signal of a profile cannot be given a target.
func TargetFlaw(flaw *model.Reason, p model.Profile) string {
	switch flaw.Code {
	case model.TargetHasNoReadings:
		return "the profile has no readings of it above zero"
	case model.TargetOnPlateau:
		return fmt.Sprintf("it hardly moves around %s, where its target would be", flaw.Seen.Rate)
	}
	return p.Flaw(flaw.Signal)
}

// The caveats on a recommendation that have no number to give.
const (
	CaveatStartupUnknown = "Start-up time is unknown and was assumed to be zero, so the target may be too high: " +
		"give profile.useful, or measure it."
	CaveatDefaultLoads = "The loads are defaults, sized to ten replicas at capacity or to the ceiling: " +
		"give your own for a min and max that fit them."
)

// CaveatFlawedSignal is for a signal that the scenario names and that has a flaw.
func CaveatFlawedSignal(flaw *model.Reason, p model.Profile) string {
	return fmt.Sprintf("The scenario's signal %s is not recommended: %s.", flaw.Signal, TargetFlaw(flaw, p))
}

// CaveatShrinksInOutage is for a recommended signal that failed a check.
func CaveatShrinksInOutage(s model.Signal, failed model.Check) string {
	return fmt.Sprintf("On %s alone the fleet would shrink during an outage: %s. Add request rate as a second signal.",
		s, failed.Evidence)
}

// CaveatScheduledMax is for the values that scheduled actions give max.
func CaveatScheduledMax(caps []int) string {
	return fmt.Sprintf("Your scheduled actions set max to %v, and are left as they are: "+
		"check that each covers its hours and is safe for the dependencies.", caps)
}

// CaveatUnreadSignal is for a signal of the config that the twin cannot read.
func CaveatUnreadSignal(s model.Signal) string {
	return fmt.Sprintf("Your config also scales on %s, which is left as it is and was simulated as idle.", s)
}

// CaveatMaxExtrapolated is for a max above the largest fleet known.
func CaveatMaxExtrapolated(known, most int) string {
	return fmt.Sprintf("Max is extrapolated: the largest fleet known is %d, and a ceiling may lie between that and %d.",
		known, most)
}

// CaveatUnlimitedDependency is for a dependency whose CPU at the peak has no limit to be checked against.
func CaveatUnlimitedDependency(name string, atPeak units.Cores) string {
	return fmt.Sprintf("At the peak, %s would use about %.2g cores. Give it production's limit "+
		"(dependencies.%[1]s.cpu) to have that checked.", name, float64(atPeak))
}

// FixedFleetIsCheapest is the remark on a fixed fleet that costs less than any autoscaling that passes.
func FixedFleetIsCheapest(replicas int, hours float64, recommended bool) string {
	remark := fmt.Sprintf("A fixed fleet of %d is cheapest, at %s replica-hours.", replicas, units.Number(hours))
	if recommended {
		return remark + " It has no answer to more than these loads, so raise max if they may be outgrown."
	}
	return remark + fmt.Sprintf(" It has no answer to more than these loads. To have it, set min and max to %d.", replicas)
}

// CaveatHPAAtZero is for a recommendation that keeps a min of zero.
const CaveatHPAAtZero = "An HPA with a min of 0 needs Kubernetes 1.37, or the feature gate HPAScaleToZero."

// CaveatPartitionsUnknown is for a topic whose partitions are in no file.
func CaveatPartitionsUnknown(needed int) string {
	return fmt.Sprintf("The peak needs %d consumers, and so at least %[1]d partitions. No file says how many there are: "+
		"max must not pass them, so give their number as limits.maxReplicas.", needed)
}

// CaveatGraceUnknown is for jobs that outlast the usual grace period.
func CaveatGraceUnknown(job units.Seconds) string {
	return fmt.Sprintf("A job takes %s, and the grace period is unknown. If it is shorter, each scale-in loses work.", job)
}

// CaveatMaxOverExtrapolated is for a max that is kept above a ceiling that was only worked out.
func CaveatMaxOverExtrapolated(ceiling int) string {
	return fmt.Sprintf("Your max is kept, though more than about %d replicas may not help: "+
		"that ceiling is extrapolated, and was not reached.", ceiling)
}

// Saving says what a recommendation saves or costs against the user's own settings.
func Saving(s result.Saving) string {
	hours, percent := units.Number(math.Abs(s.ReplicaHours)), units.Round(100*math.Abs(float64(s.Share)), 2)
	switch {
	case s.ReplicaHours > 0:
		return fmt.Sprintf("That saves %s replica-hours, or %v%%, against today's settings.", hours, percent)
	case s.ReplicaHours < 0:
		return fmt.Sprintf("That costs %s replica-hours, or %v%%, more than today's settings.", hours, percent)
	}
	if s.Error != nil {
		return "That costs the same as today's settings, to within the simulation's error."
	}
	return "That costs the same as today's settings."
}

// KeepThem is for settings that cannot be bettered.
const KeepThem = "They pass, and no others that pass save more than the simulation's own error."

// LowerMinOffer is for a min under the user's own.
func LowerMinOffer(l result.LowerMin) string {
	offer := fmt.Sprintf("optional, if your min stands for no zones or promise: "+
		"with a target of %s it passes too, and saves a further %s", l.Signal.Format(l.Target), l.Saving.Share)
	if l.Diff != "" {
		offer += "; apply config/lower-min.diff after the other"
	}
	return offer
}
