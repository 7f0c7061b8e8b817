package tune

import (
	"math"
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/reports/text"
)

// signalsFor has those that the platform offers, and those worth trying once one has been found that will do.
// Concurrency is measured too roughly to be among the latter.
func signalsFor(s spec.Spec) (offered, preferred []model.Signal) {
	traits := s.Autoscaler.Base.Traits()
	offered, preferred = traits.Signals, model.Requests.Signals
	if s.SLO.Queue && traits.ScalesOn(model.Backlog) {
		offered, preferred = model.Jobs.Signals, model.Jobs.Signals
	}
	if s.Autoscaler.Real {
		offered = []model.Signal{model.CPU}
	}
	return offered, preferred
}

// flaw is why the plan could not be kept to on a signal, and is nil if it could.
func (pr problem) flaw(s model.Signal, pl plan) *model.Reason {
	// These count the work itself, so they follow the load whatever the profile says.
	if s == model.RPS || s == pr.SLO.Work().Signals[0] {
		return nil
	}
	p := pr.profile
	atCapacity, _ := p.SignalAt(s, p.Capacity.Low)
	_, failsCheck := p.FailedCheck(s)
	switch {
	case atCapacity == 0:
		return &model.Reason{Code: model.TargetHasNoReadings, Signal: s}
	case p.FromHistory(): // production is scaled on it, and shows nothing of it near capacity
		return nil
	case failsCheck:
		return &model.Reason{Code: model.TargetFailsCheck, Signal: s}
	case p.Flat(s, min(pl.top, p.Capacity.Low/model.FlatSpan)):
		return &model.Reason{Code: model.TargetOnPlateau, Signal: s, Seen: model.Amounts{Rate: pl.top}}
	}
	return nil
}

// plateau is the reading from which a signal has too little left to rise for an autoscaler to see how short it is.
func (pr problem) plateau(s model.Signal) float64 {
	const leftToRise = 1.1 // assumed: one more dead band
	p := pr.profile
	_, scraped := s.Selector()
	if s != model.CPU && !scraped || p.Saturation == 0 {
		return math.Inf(1)
	}
	highest, _ := p.SignalAt(s, p.Saturation)
	if len(p.Curve) == 1 { // a typed-in curve goes straight on
		highest *= float64(p.Saturation / p.Curve[0].Rate)
	}
	if p.Overload != nil {
		highest = max(highest, p.Overload.Signals[s])
	}
	return highest / leftToRise
}

// equivalents are the targets on the profile's other sound signals that leave a plan's headroom.
func (pr problem) equivalents(pl plan) (all []model.Target) {
	if pr.onBacklog() {
		return nil
	}
	for _, other := range pr.profile.Signals() {
		if other != pr.signal && pr.flaw(other, pl) == nil {
			all = append(all, model.Target{Signal: other, Value: pr.target(other, pl)})
		}
	}
	return all
}

func (pr problem) signalCaveats(pl plan) (all []string) {
	for _, s := range pr.Autoscaler.Signals {
		unread := slices.Contains(pr.traits.Builtin, s) && !slices.Contains(pr.profile.Signals(), s)
		if flaw := pr.flaw(s, pl); flaw != nil && s != model.Memory && !unread {
			all = append(all, text.CaveatFlawedSignal(flaw, pr.profile))
		}
	}
	for _, c := range pr.profile.Checks(pr.signal) {
		if !c.Passed && pr.signal != model.RPS {
			all = append(all, text.CaveatShrinksInOutage(pr.signal, c))
		}
	}
	return slices.Compact(all)
}
