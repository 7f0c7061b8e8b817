package text

import (
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// FixedFleetWillDo is the remark on loads that hardly vary.
func FixedFleetWillDo(lowest, peak units.Rate, fixed int, costsMore units.Share) string {
	return fmt.Sprintf("The load stays between %s and %s, so a fixed fleet of %d will do, and costs %s. "+
		"Autoscale only as a guard against what these loads leave out.", lowest, peak, fixed, MoreOrLess(costsMore))
}

// MinNearPeak begins the remark on a min that leaves little to scale.
func MinNearPeak(least, needed int, fixedCostsMore units.Share) string {
	return fmt.Sprintf("A min of %d leaves little to scale, since the peak needs %d: a fixed fleet costs %s. ",
		least, needed, MoreOrLess(fixedCostsMore))
}

// MinStopsReversals ends it for a min that keeps the fleet steady.
const MinStopsReversals = "Min is that high because a smaller fleet keeps adding and removing replicas, " +
	"and no setting that was tried stops that."

// MinHoldsRises ends it for one that holds the load.
func MinHoldsRises(reaction time.Duration) string {
	return fmt.Sprintf("Min is that high because added replicas take up to %s to help, and only running ones hold "+
		"a sharp rise. Scale up on a schedule, start faster, or accept a short miss of the SLO.", units.InSeconds(reaction))
}

// TargetFlaw says why a signal of a profile cannot be given a target.
func TargetFlaw(flaw *model.Reason, p model.Profile) string {
	switch flaw.Code {
	case model.TargetHasNoReadings:
		return "no reading of it above zero is known"
	case model.TargetOnPlateau:
		return fmt.Sprintf("it hardly moves around %s, where its target would be", flaw.Seen.Rate)
	}
	return p.Flaw(flaw.Signal)
}

// The caveats on a recommendation that have no number to give.
const (
	CaveatStartupUnknown = "Start-up time is unknown and was assumed to be zero, so the target may be too high: " +
		"give profile.useful, or measure it."
	CaveatDefaultLoads = "The loads are defaults: made-up traffic, sized to ten replicas " +
		"or to what the database allows. " +
		"Give your own loads to get a min and max that fit them."
)

// CaveatFlawedSignal is for a signal that the scenario names and that has a flaw.
func CaveatFlawedSignal(flaw *model.Reason, p model.Profile) string {
	return fmt.Sprintf("The scenario's signal %s is not recommended: %s.", flaw.Signal, TargetFlaw(flaw, p))
}

// CaveatShrinksInOutage is for a recommended signal that failed a check.
func CaveatShrinksInOutage(s model.Signal, failed model.Check) string {
	return fmt.Sprintf("Scaling on %s alone would shrink the fleet during a database outage, since %s. "+
		"Add request rate as a second signal.", Signal(s), failed.Evidence)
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
	return fmt.Sprintf("Max is extrapolated: the largest fleet known has %s. Somewhere between that and %d, "+
		"a shared limit such as the database may stop more replicas from helping.", units.Count(known, "replica"), most)
}

// CaveatUnlimitedDependency is for a dependency whose CPU at the peak has no limit to be checked against.
func CaveatUnlimitedDependency(name string, atPeak units.Cores) string {
	return fmt.Sprintf("At the peak, %s would use about %.2g cores. Give it production's limit "+
		"(dependencies.%[1]s.cpu) to have that checked.", name, float64(atPeak))
}

// FixedFleetIsCheapest is the remark on a fixed fleet that costs less than any autoscaling that passes.
func FixedFleetIsCheapest(replicas int, recommended bool) string {
	remark := fmt.Sprintf("A fixed fleet of %d is cheapest, but it cannot meet more traffic than was tested", replicas)
	if recommended {
		return remark + ". Raise max if the traffic may grow."
	}
	return remark + fmt.Sprintf(". To have it, set min and max to %d.", replicas)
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
		"that limit of a dependency is extrapolated, and was not reached.", ceiling)
}

// LowerMinOffer is for a min under the user's own.
func LowerMinOffer(l result.LowerMin) string {
	offer := fmt.Sprintf("This is optional. If you do not need your min to survive a failure, this one passes too "+
		"with a target of %s, and saves a further %s.", l.Signal.Format(l.Target), Percent(l.Saving.Share))
	if l.Diff != "" {
		offer += " Apply config/lower-min.diff after the other diff."
	}
	return offer
}
