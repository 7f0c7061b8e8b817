package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// problem is what the settings are worked out from.
type problem struct {
	*spec.Spec
	profile model.Profile
	loads   []spec.Load
	size    size

	// signal is the one being tried, and traits are the platform's on it.
	signal model.Signal
	traits controller.Traits
	// reaction is the longest from a rise until added replicas are useful.
	reaction time.Duration
	// fewest is the lowest min allowed, and fewestWhy what sets it.
	fewest    int
	fewestWhy string
}

// demand is the rate that a load asks the fleet to serve.
func (pr problem) demand(l spec.Load) loadgen.Shape { return score.Demand(l.Shape, pr.SLO) }

func (pr problem) worstReaction() time.Duration {
	return pr.traits.Detection + pr.Autoscaler.Supply.Longest(pr.profile.Boot()) + pr.profile.Startup()
}

// rule is the arithmetic's answer on one signal.
type rule struct {
	problem
	plan plan
}

// rules has one for each signal that follows the load: the scenario's own, and then
// the platform's. Concurrency is measured too roughly to be offered unasked, unless
// nothing else will do.
func rules(s spec.Spec, p model.Profile, loads []spec.Load) (all []rule, err error) {
	pr := problem{Spec: &s, profile: p, loads: withEveryday(loads)}
	pr.size = pr.sized()
	base, own := s.Autoscaler.Base, s.Autoscaler.Signals
	offered, cheap := base.Traits().Signals, []model.Signal{model.RPS, model.CPU}
	if s.SLO.Queue && base.Traits().ScalesOn(model.Backlog) {
		offered, cheap = []model.Signal{model.Backlog}, []model.Signal{model.Backlog}
	}
	if s.Autoscaler.Real {
		offered = []model.Signal{model.CPU}
	}
	var tried []model.Signal
	var flaws []string
	for _, signal := range slices.Concat(own, offered) {
		if slices.Contains(tried, signal) || len(all) > 0 && !slices.Contains(cheap, signal) {
			continue
		}
		settings := base.Settings()
		settings.SetTargets([]model.Target{{Signal: signal, Value: 1}})
		pr.signal, pr.traits, tried = signal, base.With(settings).Traits(), append(tried, signal)
		pr.reaction = pr.worstReaction()
		pr.fewest, pr.fewestWhy = pr.fewestAllowed()
		pl := pr.cheapest()
		if flaw := pr.flaw(signal, pl); flaw != "" {
			flaws = append(flaws, fmt.Sprintf("%s (%s)", signal, flaw))
		} else {
			all = append(all, rule{pr, pl})
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("this config cannot scale on any signal that follows the load: %s. Move it to autoscaling/v2, or give the profile CPU readings", strings.Join(flaws, ", "))
	}
	return all, nil
}

func (pr problem) signalCaveats(pl plan) (all []string) {
	for _, s := range pr.Autoscaler.Signals {
		if flaw := pr.flaw(s, pl); flaw != "" {
			all = append(all, fmt.Sprintf("The scenario's signal %s is not recommended: %s.", s, flaw))
		}
	}
	for _, c := range pr.profile.Checks(pr.signal) {
		if !c.Passed && pr.signal != model.RPS {
			all = append(all, fmt.Sprintf("On %s alone the fleet would shrink during an outage: %s. Add request rate as a second signal.", pr.signal, c.Evidence))
		}
	}
	return slices.Compact(all)
}

// settings have the plan's target on its signal, and the like of it on the file's other
// sound ones. An unsound one stays in the file, so its target is put out of the way.
func (pr problem) settings(pl plan) model.Settings {
	s := pr.Autoscaler.Base.Settings()
	targets := []model.Target{{Signal: pr.signal, Value: pr.target(pr.signal, pl)}}
	for _, t := range s.Targets() {
		switch full, _ := pr.profile.SignalAt(t.Signal, pr.profile.Capacity.Low); {
		case t.Signal == pr.signal || pr.traits.OneSignal:
		case pr.flaw(t.Signal, pl) == "":
			targets = append(targets, model.Target{Signal: t.Signal, Value: pr.target(t.Signal, pl)})
		case full > t.Value:
			targets = append(targets, model.Target{Signal: t.Signal, Value: units.Round(1.05*full, 2)})
		}
	}
	s.SetTargets(targets)
	s.Min, s.Max, s.Warmup = pl.min, pr.most(pl), wholeSeconds(pr.profile.Startup()+pr.traits.Stale)
	if pr.traits.Has(controller.ScaleInWindow) {
		s.ScaleInWindow = max(s.ScaleInWindow, wholeSeconds(pr.reaction))
	}
	return s
}

// withEveryday takes all the loads as everyday ones when none is.
func withEveryday(loads []spec.Load) []spec.Load {
	if slices.ContainsFunc(loads, func(l spec.Load) bool { return l.Everyday }) {
		return loads
	}
	loads = slices.Clone(loads)
	for i := range loads {
		loads[i].Everyday = true
	}
	return loads
}

// flaw says why the plan could not be kept to on a signal, and is empty if it could.
func (pr problem) flaw(s model.Signal, pl plan) string {
	p := pr.profile
	if s == model.RPS || s == model.Backlog && pr.SLO.Queue {
		return ""
	}
	if v, _ := p.SignalAt(s, p.Capacity.Low); v == 0 {
		return "the profile has no readings of it above zero"
	}
	if flaw := p.Flaw(s); flaw != "" || !p.Flat(s, min(pl.top, p.Capacity.Low/1.14)) {
		return flaw
	}
	return fmt.Sprintf("it hardly moves around %s, where its target would be", pl.top)
}

// target puts the top of the dead band at the plan's rate, and rounds down to two
// digits for a person to type.
func (pr problem) target(s model.Signal, pl plan) float64 {
	target := units.RoundDown(pr.reading(s, pl)/float64(1+pr.traits.Tolerance), 2)
	if s == model.Backlog { // KEDA takes only whole jobs
		return max(1, math.Floor(target))
	}
	return target
}

// most is the fleet that keeps the peak at the target, as far as that is safe.
func (pr problem) most(pl plan) int {
	return max(pl.min, min(max(pr.size.need, pr.atTarget(pr.size.peak, pl)), pr.size.bound.replicas))
}

func (pr problem) atTarget(rate units.Rate, pl plan) int {
	return units.Ceil(float64(rate) / pr.target(model.RPS, pl))
}

func wholeSeconds(d time.Duration) units.Seconds { return units.Seconds(controller.Whole(d)) }
