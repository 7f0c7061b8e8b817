package measure

import (
	"cmp"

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

// InvalidReason says how the generator or the host made a trial or a run invalid, and is nil
// if neither did. It matters only when the service seemed to fall short.
func InvalidReason(w loadgen.Window, u targets.Usage, slo model.SLO, cpuLimit units.Cores) *model.Reason {
	return cmp.Or(Lagging(w, slo), Starved(u, cpuLimit))
}

// Lagging says how the generator failed to send what was planned, if it did.
func Lagging(w loadgen.Window, slo model.SLO) *model.Reason {
	const leastLagged = 0.02 // assumed to be more than timers explain
	switch {
	case w.GeneratorFailure != nil:
		return w.GeneratorFailure
	case w.Failures[loadgen.OutOfSockets] > 0:
		return &model.Reason{Code: model.OutOfSockets}
	case units.Of(w.Lagged, w.Offered-w.Unsent) > max(slo.AllowedBad(), leastLagged):
		late := model.Amounts{Share: units.Of(w.Lagged, w.Offered), Rate: w.OfferedRate()}
		return &model.Reason{Code: model.GeneratorLate, Seen: late}
	}
	return nil
}

// unsent is the reason, if any, that a trial was held back by the generator and not by the service. Mere
// lateness does not count where the service had more than it could take, or where the load was light.
func unsent(w loadgen.Window, plan Plan, slo model.SLO) *model.Reason {
	reason := Lagging(w, slo)
	onlyLate := reason != nil && reason.Code == model.GeneratorLate
	if onlyLate && (plan.InFlight == 0 || units.Of(w.Unsent, w.Offered) > 1-fellBehind) {
		return nil
	}
	return reason
}

// Starved says how the host kept CPU from the replicas, if it did.
func Starved(u targets.Usage, cpuLimit units.Cores) *model.Reason {
	switch {
	case u.HostOurs <= needsCPU, atOwnLimit(u.Replicas, cpuLimit):
		return nil
	case u.HostStolen > stolen:
		return &model.Reason{Code: model.CPUStolen, Seen: model.Amounts{Share: u.HostStolen}}
	case u.HostBusy > hostFull:
		return &model.Reason{Code: model.HostFull, Seen: model.Amounts{Share: u.HostBusy}}
	}
	return nil
}

// atOwnLimit reports whether the busy replicas were held back by their own CPU limit. One that the
// kernel throttles in most periods got its quota in them, so it did not want for a core.
func atOwnLimit(replicas []targets.ReplicaUsage, limit units.Cores) bool {
	const mostPeriods = 0.5 // assumed
	var limited int
	for _, r := range replicas {
		if starting := r.Ready.IsZero() && !r.Ordered.IsZero(); starting {
			continue
		}
		if heldBack := r.Throttled > mostPeriods || usesQuota(r, limit); !heldBack {
			return false
		}
		limited++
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
	const unenforced = 1.1 // assumed: a replica that uses this much of its limit is not being held to it
	return limit > 0 && r.CPU != nil && *r.CPU >= model.Near*limit && *r.CPU <= unenforced*limit
}
