// Package tune works out the recommended settings from a profile, by arithmetic
// that it also writes down. It starts nothing.
package tune

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// problem is what the settings are worked out from.
type problem struct {
	*scenarios.Scenario
	profile profile.Profile
	loads   []scenarios.Load
	size    size

	// signal is the one being tried, and traits are the platform's on it.
	signal profile.Signal
	traits controller.Traits
	// reaction is the longest from a rise until added replicas are useful.
	reaction time.Duration
}

// Recommend gives the cheapest settings under which every load does what it
// expects, or the least bad ones. The profile must have a capacity.
func Recommend(s *scenarios.Scenario, p profile.Profile, loads []scenarios.Load) (*result.Recommendation, controller.Config, error) {
	pr := problem{Scenario: s, profile: p, loads: withEveryday(loads)}
	pr.size = pr.sized()
	plan, caveats, err := pr.choose()
	if err != nil {
		return nil, nil, err
	}
	c := pr.config(plan)
	if caps := pr.traits.Caps; len(caps) > 0 && slices.Max(caps) < pr.size.need {
		pr.size.obstacles = append(pr.size.obstacles, result.Finding{Code: result.MaxReached, Message: fmt.Sprintf(
			"The peak needs %d replicas, but your scheduled actions set max to %v, whatever the config's own is. Raise those, or leave max out of them.", pr.size.need, caps)})
	} else if len(caps) > 0 {
		caveats = append(caveats, fmt.Sprintf("Your scheduled actions set max to %v, and are left as they are: check that each covers its hours and is safe for the dependencies.", caps))
	}
	r := &result.Recommendation{Feasible: len(pr.size.obstacles) == 0, Obstacles: pr.size.obstacles, Settings: c.Settings()}
	targets := r.Targets()
	first := max(0, slices.IndexFunc(targets, func(t result.Target) bool { return t.Signal == pr.signal }))
	targets[0], targets[first] = targets[first], targets[0]
	if r.SetTargets(targets); !pr.traits.Has(controller.Warmup) {
		r.Warmup = wholeSeconds(p.Startup())
	}
	r.SetBy, r.Arithmetic = pr.explain(plan, r.Settings)
	r.Caveats = slices.Concat(caveats, pr.caveats(plan, r.Settings))
	for _, other := range p.Signals() {
		if other != pr.signal && pr.flaw(other, plan) == "" {
			r.Equivalents = append(r.Equivalents, result.Target{Signal: other, Value: pr.target(other, plan)})
		}
	}
	if r.Feasible {
		r.Prices = pr.prices()
	}
	return r, c, nil
}

// choose settles on the first signal that follows the load: of the scenario's own,
// and then of the platform's.
func (pr *problem) choose() (pl plan, caveats []string, err error) {
	base, own := pr.Autoscaler.Base, pr.Autoscaler.Signals
	var flaws []string
	for _, signal := range slices.Concat(own, base.Traits().Signals) {
		settings := base.Settings()
		settings.SetTargets([]result.Target{{Signal: signal, Value: 1}})
		pr.signal, pr.traits = signal, base.With(settings).Traits()
		pr.reaction = pr.traits.Detection + pr.Autoscaler.Supply.Longest(pr.profile.Boot()) + pr.profile.Startup()
		pl = pr.cheapest(pr.loads)
		flaw := pr.flaw(signal, pl)
		if flaw == "" {
			return pl, pr.signalCaveats(pl), nil
		}
		flaws = append(flaws, fmt.Sprintf("%s (%s)", signal, flaw))
	}
	return pl, nil, fmt.Errorf("this config cannot scale on any signal that follows the load: %s. Move it to autoscaling/v2, or give the profile CPU readings", strings.Join(slices.Compact(flaws), ", "))
}

func (pr problem) signalCaveats(pl plan) (all []string) {
	for _, s := range pr.Autoscaler.Signals {
		if flaw := pr.flaw(s, pl); flaw != "" {
			all = append(all, fmt.Sprintf("The scenario's signal %s is not recommended: %s.", s, flaw))
		}
	}
	for _, c := range pr.profile.Checks(pr.signal) {
		if !c.Passed && pr.signal != profile.RPS {
			all = append(all, fmt.Sprintf("On %s alone the fleet would shrink during an outage: %s. Add request rate as a second signal.", pr.signal, c.Evidence))
		}
	}
	return slices.Compact(all)
}

// config has the plan's target on its signal, and the like of it on the file's other sound ones.
func (pr problem) config(pl plan) controller.Config {
	s := pr.Autoscaler.Base.Settings()
	targets := []result.Target{{Signal: pr.signal, Value: pr.target(pr.signal, pl)}}
	for _, t := range s.Targets() {
		if t.Signal != pr.signal && pr.flaw(t.Signal, pl) == "" && !pr.traits.OneSignal {
			targets = append(targets, result.Target{Signal: t.Signal, Value: pr.target(t.Signal, pl)})
		}
	}
	s.SetTargets(targets)
	s.Min, s.Max, s.Warmup = pl.min, pr.most(pl), wholeSeconds(pr.profile.Startup()+pr.traits.Stale)
	if pr.traits.Has(controller.ScaleInWindow) {
		s.ScaleInWindow = max(s.ScaleInWindow, wholeSeconds(pr.reaction))
	}
	return pr.Autoscaler.Base.With(s)
}

// withEveryday takes all the loads as everyday ones when none is.
func withEveryday(loads []scenarios.Load) []scenarios.Load {
	if slices.ContainsFunc(loads, func(l scenarios.Load) bool { return l.Everyday }) {
		return loads
	}
	loads = slices.Clone(loads)
	for i := range loads {
		loads[i].Everyday = true
	}
	return loads
}

// flaw says why the plan could not be kept to on a signal, and is empty if it could.
func (pr problem) flaw(s profile.Signal, pl plan) string {
	p := pr.profile
	switch v, _ := p.SignalAt(s, p.Capacity.Low); {
	case s == profile.RPS:
		return ""
	case v == 0:
		return "the profile has no readings of it above zero"
	case p.Flaw(s) == "" && p.Flat(s, pl.top):
		return fmt.Sprintf("it hardly moves around %s, where its target would be", pl.top)
	}
	return p.Flaw(s)
}

// target puts the top of the dead band at the plan's rate, and rounds down to two
// digits for a person to type.
func (pr problem) target(s profile.Signal, pl plan) float64 {
	top, _ := pr.profile.SignalAt(s, pl.top)
	return units.RoundDown(top/float64(1+pr.traits.Tolerance), 2)
}

// most is the fleet that keeps the peak at the target, as far as that is safe.
func (pr problem) most(pl plan) int {
	return max(pl.min, min(pr.atTarget(pr.size.peak, pl), pr.size.bound.replicas))
}

func (pr problem) atTarget(rate units.Rate, pl plan) int {
	return units.Ceil(float64(rate) / pr.target(profile.RPS, pl))
}

func (pr problem) caveats(pl plan, c result.Settings) (all []string) {
	p := pr.profile
	if p.Warmup == nil {
		all = append(all, "Start-up time is unknown and was assumed to be zero, so the target may be too high: give profile.useful, or measure it.")
	}
	if pr.Autoscaler.Supply.Provisioning == 0 {
		all = append(all, "Scheduling, image pull and VM boot were assumed to take no time: set autoscaler.provisioning.")
	}
	switch {
	case p.Ceiling != nil:
	case p.Scaling == nil:
		all = append(all, fmt.Sprintf("No fleet was measured, so it is assumed that %d replicas serve %d times what one does.", c.Max, c.Max))
	case c.Max > p.Scaling.Largest().Replicas:
		all = append(all, fmt.Sprintf("Max is extrapolated: the largest fleet known is %d, and a ceiling may lie between that and %d.", p.Scaling.Largest().Replicas, c.Max))
	}
	if pl.min > pr.Limits.MinReplicas && 5*pl.min >= 4*pr.size.need {
		all = append(all, fmt.Sprintf("Min (%d) is near the %d that the peak needs, so autoscaling saves little: only running replicas hold a sharp rise.", pl.min, pr.size.need))
	}
	if !pr.HasLoads() {
		all = append(all, "The loads are defaults, sized to this machine: give your own for a min and max that fit them.")
	}
	return all
}

func wholeSeconds(d time.Duration) units.Seconds { return units.Seconds(controller.Whole(d)) }
