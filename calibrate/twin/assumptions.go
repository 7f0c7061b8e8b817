package twin

import (
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
)

// Assumptions says what the twin takes for granted where the profile is silent.
func (t *Twin) Assumptions() []string {
	all := slices.Concat(
		t.variant.saturationAssumptions(t),
		t.replicaAssumptions(),
		t.variant.queueAssumptions(t),
		t.fleetAssumptions(),
		t.faultAssumptions(),
	)
	if t.spec.Balance != model.Random && t.spec.Clients.Count == 0 {
		all = append(all, text.TwinAssumesRandomBalance(t.spec.Balance))
	}
	return all
}

func (t *Twin) replicaAssumptions() (all []string) {
	p := t.profile
	if p.FromHistory() {
		all = append(all, text.TwinAssumesLateBeyondSeen)
	}
	if len(p.Curve) == 1 {
		for _, c := range t.signals.own {
			all = append(all, text.TwinAssumesProportional(c.signal, c.overload))
		}
	}
	switch {
	case p.Warmup == nil:
		all = append(all, text.TwinAssumesInstantStart)
	case len(p.Warmup.Starts) == 0 && p.Warming() > 0:
		all = append(all, text.TwinAssumesColdSpeed(coldSpeed))
	}
	return all
}

func (t *Twin) fleetAssumptions() (all []string) {
	p, s := t.profile, t.spec
	checked := s.Checks.Liveness != nil || s.HasService && s.Checks.Readiness != nil
	if checked && p.Overload == nil {
		all = append(all, text.TwinAssumesHealthy)
	}
	if p.Scaling == nil && p.Ceiling == nil {
		all = append(all, text.TwinAssumesNoCeiling)
	}
	measuredOnCluster := p.Warmup != nil && p.Warmup.Scheduled > 0
	switch supply := s.Autoscaler.Supply; {
	case measuredOnCluster && supply.Nodes == nil:
		all = append(all, text.TwinAssumesFreeNodes)
	case !measuredOnCluster && supply.Provisioning == 0:
		all = append(all, text.TwinAssumesNoProvisioning)
	}
	return all
}

func (t *Twin) faultAssumptions() (all []string) {
	for _, l := range t.spec.Loads(t.profile.Capacity.RPS) {
		for _, f := range l.Faults {
			switch {
			case f.Kind == model.Pause:
				all = append(all, text.TwinAssumesAllWait(t.spec.SLO.Work(), f.Dependency))
			case f.Kind == model.Slow && !t.knows(f.Dependency):
				all = append(all, text.TwinAssumesBottleneck(f.Dependency))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
