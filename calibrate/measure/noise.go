package measure

import (
	"cmp"
	"fmt"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// These are shares of the machine's CPU, and all assumed.
const (
	// hostFull is that at which programs wait for a core.
	hostFull = 0.93
	// A fleet that uses less than needsCPU is not held back by a lack of it.
	needsCPU = 0.25
	// stolen is what a hypervisor may take without being felt.
	stolen = 0.05
)

// InvalidReason says how the generator or the host spoiled a trial or a run, and is empty
// if neither did. It matters only when the service seemed to fall short.
func InvalidReason(w loadgen.Window, u targets.Usage, slo model.SLO, cpuLimit units.Cores) string {
	return cmp.Or(Lagging(w, slo), Starved(u, cpuLimit))
}

// Lagging says how the generator failed to send what was planned, if it did.
func Lagging(w loadgen.Window, slo model.SLO) string {
	switch {
	case w.GeneratorFailure != "":
		return w.GeneratorFailure
	case w.Failures[loadgen.OutOfSockets] > 0:
		return loadgen.OutOfSockets
	case units.Of(w.Lagged, w.Offered-w.Unsent) > max(slo.AllowedBad(), 0.02):
		return fmt.Sprintf("the generator was late with %s of %s", units.Of(w.Lagged, w.Offered), w.OfferedRate())
	}
	return ""
}

// Starved says how the host kept CPU from the replicas, if it did.
func Starved(u targets.Usage, cpuLimit units.Cores) string {
	switch {
	case u.HostOurs <= needsCPU, atOwnLimit(u.Replicas, cpuLimit):
		return ""
	case u.HostStolen > stolen:
		return fmt.Sprintf("the hypervisor took %s of the machine's CPU", u.HostStolen)
	case u.HostBusy > hostFull:
		return fmt.Sprintf("the machine's CPU was %s busy", u.HostBusy)
	}
	return ""
}

// atOwnLimit reports whether the busy replicas were held back by their own CPU limit. One that the
// kernel throttles in most periods got its quota in them, so it did not want for a core.
func atOwnLimit(replicas []targets.ReplicaUsage, limit units.Cores) bool {
	var limited int
	for _, r := range replicas {
		switch {
		case r.Ready.IsZero() && !r.Ordered.IsZero():
		case r.Throttled > 0.5, usesQuota(r, limit):
			limited++
		default:
			return false
		}
	}
	return limited > 0
}

// atQuota reports whether every replica used all the CPU that it is allowed.
func atQuota(replicas []targets.ReplicaUsage, limit units.Cores) bool {
	for _, r := range replicas {
		if !usesQuota(r, limit) {
			return false
		}
	}
	return len(replicas) > 0
}

func usesQuota(r targets.ReplicaUsage, limit units.Cores) bool {
	return limit > 0 && r.CPU != nil && *r.CPU >= model.Near*limit && *r.CPU <= 1.1*limit
}
