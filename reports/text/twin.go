package text

import (
	"fmt"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// What the twin takes for granted where a profile or a scenario is silent.
const (
	TwinAssumesInstantStart   = "a replica serves well as soon as it is launched (profile.ready and useful)"
	TwinAssumesFIFO           = "jobs are taken first in, first out, and vary in length as exponential ones do"
	TwinAssumesHealthy        = "a replica's health checks pass however long its queue is"
	TwinAssumesNoCeiling      = "replicas add up without limit (profile.ceiling)"
	TwinAssumesFreeNodes      = "the cluster has a node free for every replica (autoscaler.nodes)"
	TwinAssumesNoProvisioning = "scheduling, image pull and VM boot take no time (autoscaler.provisioning)"
)

// TwinAssumesSaturation is for a profile with only a capacity.
func TwinAssumesSaturation(saturation units.Rate) string {
	return fmt.Sprintf("a replica completes %s at most (profile.saturation)", saturation)
}

// TwinAssumesProportional is for a signal with one reading.
func TwinAssumesProportional(s model.Signal, highest float64) string {
	return fmt.Sprintf("%s rises in proportion to the rate, and so never passes %s", Signal(s), s.Format(highest))
}

// TwinAssumesColdSpeed is for a warm-up that was not measured.
func TwinAssumesColdSpeed(speed units.Share) string {
	return fmt.Sprintf("a new replica starts at %s of its speed", speed)
}

// TwinAssumesNoShedding is for a profile with no overload trial.
func TwinAssumesNoShedding(room int) string {
	return "an overloaded replica goes on serving up to " + units.Count(room, "request") + " that nobody waits for"
}

// TwinAssumesAllWait is for a load that pauses a dependency.
func TwinAssumesAllWait(work model.Work, dependency string) string {
	return fmt.Sprintf("every %s needs %s, and waits while it is paused", work.Unit, dependency)
}

// TwinAssumesBottleneck is for a load that slows a dependency whose use of CPU is unknown.
func TwinAssumesBottleneck(dependency string) string {
	return fmt.Sprintf("%s is what limits the fleet, which slows as much as it does", dependency)
}

// TwinAssumesRandomBalance is for a scenario that balances in another way.
func TwinAssumesRandomBalance(actual model.Balance) string {
	return fmt.Sprintf("requests are balanced at random, which does no better than %s", actual)
}
