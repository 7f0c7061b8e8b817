package text

import (
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The notes on a result that have no numbers.
const (
	ProfileOfAnotherService = "The profile was measured with another service, dependencies or requests " +
		"than this scenario has now."
	ProfileOfAnotherProgram = "The service's executable, or a file in its command, has changed since the profile " +
		"was measured, so these figures may no longer hold: run `setpoint measure` again."
	ProfileOfAnotherMachine = "The profile was measured on another machine, " +
		"and rates do not carry from one CPU to another."
	DiffLacksBounds = "The diff leaves out min and max, which are in some other file."
	DiurnalRepeats  = "A diurnal load is taken to have repeated on the days before."
)

// The notes on what the explorer starts from.
const (
	ExploringLeastBad   = "No setting serves every load, so the recommendation is only the least bad."
	ExploringPlan       = "The recommendation is that of the plan's month 0."
	ExploringArithmetic = "This result has no recommendation that can be replayed, " +
		"so the arithmetic rule's settings stand in for one."
)

// The notes on a comparison, and the reasons that it could not be made.
const (
	ComparedQuickly          = "Capacity, the ceiling and the loads were not compared: they need --effort normal."
	SidesLoadsDiffer         = "The two sides' loads differ, and the base's were played on both."
	SidesShareGivenConfig    = "The loads were played on both sides with the one autoscaler that is given."
	SidesShareRecommendation = "The loads were played on both sides with the base's recommendation."
	SidesShareArithmetic     = "The loads were played on both sides with the arithmetic rule's settings for the base."
	SidesSendOtherRequests   = "they send different requests"
	SidesShareAProfile       = "the service has changed, but both sides point at one profile, which cannot show it: " +
		"leave profile out, so that they are measured"
)

// AndMore ends a list that was cut short.
func AndMore(more int) string { return fmt.Sprintf("and %d more", more) }

// MeasuredWithLessCPU explains a profile that is extrapolated to the replica's own limit.
func MeasuredWithLessCPU(r model.Reduction) string {
	return fmt.Sprintf("A replica was too fast for this machine to load, so it ran with %s of CPU once it was ready. "+
		"Its rates are extrapolated in proportion to %s, and its warm-up is taken to be no quicker.", r.CPU, r.Usable)
}

// RescaledToProduction explains a profile that is carried to another CPU.
func RescaledToProduction(r model.Rescaling) string {
	return fmt.Sprintf("The profile is rescaled from one production reading, %s at %s: "+
		"rates ×%s and CPU ×%s of those measured. The dependencies are assumed to be as they are here.",
		r.CPU, r.Rate, units.Number(r.Rates), units.Number(r.Usage))
}

// LimitsUnenforced lists those of local processes.
func LimitsUnenforced(limits []string) string {
	return fmt.Sprintf("Limits cannot be enforced on local processes, so these were not: %s.", strings.Join(limits, ", "))
}

// PodsPending gives the first few of a cluster's reasons.
func PodsPending(reasons []string) string {
	first := strings.Join(reasons[:min(3, len(reasons))], "; ")
	return fmt.Sprintf("Pods were left Pending, which counts in their start-up time: %s.", first)
}

// ReplicasCrashed counts them, and gives the first one's cause.
func ReplicasCrashed(crashes []error) string {
	return fmt.Sprintf("%s ended unasked and had to be replaced; the first time, %s.",
		units.Count(len(crashes), "replica"), Shareable(crashes[0]))
}

// Shareable is the first line of an error. What a program logged or answered comes after that, and
// may hold a secret in any spelling, so it goes only to the terminal.
func Shareable(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}

// EmulatedDependency is for one whose image is of another architecture.
func EmulatedDependency(name string) string {
	return fmt.Sprintf("The image of %s is for another architecture, so it ran emulated, and slower than it would.", name)
}

// NotAllRemoved is for a clean-up that failed.
func NotAllRemoved(err error) string {
	return fmt.Sprintf("Not everything could be removed, so run `setpoint clean`: %s", Shareable(err))
}

// OwnConfigNotSimulated says why.
func OwnConfigNotSimulated(err error) string {
	return fmt.Sprintf("Your own config is not simulated, because %v.", err)
}

// CannotPredict is for a recommendation that drops predictive scaling.
func CannotPredict(p model.Platform, s model.Signal) string {
	return fmt.Sprintf("Prediction is left out, because %s cannot predict on %s.", p, s)
}

// NotRewritten is for a config that has no diff.
func NotRewritten(err error) string {
	return fmt.Sprintf("Your own config could not be rewritten (%v), so config/ has only a new one.", err)
}

// SizeMissesSLO is for a size of replica that is too small.
func SizeMissesSLO(evidence string) string { return "it misses the SLO: " + evidence }

// SizeUnmeasurable is for one that is too large.
func SizeUnmeasurable(evidence string) string { return "this machine cannot measure it: " + evidence }

// SizeNearCeiling is for one that a dependency holds back.
func SizeNearCeiling(ceiling units.Rate) string {
	return fmt.Sprintf("one replica is near the ceiling of %s, so its own capacity is unknown", ceiling)
}

// ContainersInjected lists those that a cluster adds to pods.
func ContainersInjected(added []string) string {
	return fmt.Sprintf("The cluster adds containers, whose delay is in the figures: %s. A generator's can be "+
		"turned off with service.kubernetes.generators.labels or annotations. Unless it is a native sidecar, "+
		"it also keeps a killed run from removing itself: use `setpoint clean`.", strings.Join(added, ", "))
}
