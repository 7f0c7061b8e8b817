// Package tune works out the recommended settings from a profile, by arithmetic
// that it also writes down. It starts nothing.
package tune

import (
	"fmt"
	"math"
	"slices"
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
	// reaction is the longest from a rise until added replicas are useful.
	reaction time.Duration
	size     size
}

// Recommend gives the cheapest settings under which every load does what it
// expects, or the least bad ones. The profile must have a capacity.
func Recommend(s *scenarios.Scenario, p profile.Profile, loads []scenarios.Load) (*result.Recommendation, controller.Config) {
	pr := problem{Scenario: s, profile: p, loads: withEveryday(loads)}
	pr.reaction = s.Autoscaler.Detection() + s.Autoscaler.Provisioning + p.Startup()
	pr.size = pr.sized()
	plan := pr.cheapest(pr.loads)
	signal, caveats := pr.signal(plan)

	c := controller.Config{
		Targets: []result.Target{{Signal: signal, Value: pr.target(signal, plan)}},
		Min:     plan.min, Max: pr.most(plan), Warmup: wholeSeconds(p.Startup()), Pacing: s.Autoscaler.Pacing,
	}
	c.ScaleInWindow = max(c.ScaleInWindow, wholeSeconds(pr.reaction))

	r := &result.Recommendation{Feasible: len(pr.size.obstacles) == 0, Obstacles: pr.size.obstacles, Settings: c.Settings(s.Autoscaler.Provisioning)}
	r.SetBy, r.Arithmetic = pr.explain(plan, r.Settings)
	r.Caveats = slices.Concat(caveats, pr.caveats(plan, c))
	for _, other := range p.Signals() {
		if other != signal && pr.flaw(other, plan) == "" {
			r.Equivalents = append(r.Equivalents, result.Target{Signal: other, Value: pr.target(other, plan)})
		}
	}
	if r.Feasible {
		r.Prices = pr.prices(signal)
	}
	return r, c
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

// signal is the scenario's first that follows load. Request rate always does.
func (pr problem) signal(pl plan) (profile.Signal, []string) {
	var caveats []string
	for _, t := range pr.Autoscaler.Targets {
		if flaw := pr.flaw(t.Signal, pl); flaw != "" {
			caveats = append(caveats, fmt.Sprintf("The scenario's signal %s is not recommended: %s.", t.Signal, flaw))
			continue
		}
		for _, c := range pr.profile.Checks(t.Signal) {
			if !c.Passed {
				caveats = append(caveats, fmt.Sprintf("On %s alone the fleet would shrink during an outage: %s. Add request rate as a second signal.", t.Signal, c.Evidence))
			}
		}
		return t.Signal, caveats
	}
	return profile.RPS, caveats
}

// target puts the top of the dead band at the plan's rate, and rounds down to two
// digits for a person to type.
func (pr problem) target(s profile.Signal, pl plan) float64 {
	top, _ := pr.profile.SignalAt(s, pl.top)
	v := top / float64(1+pr.Autoscaler.Tolerance)
	scale := math.Pow(10, 1-math.Floor(math.Log10(v)))
	return math.Floor(v*scale+1e-9) / scale
}

// most is the fleet that keeps the peak at the target, as far as that is safe.
func (pr problem) most(pl plan) int {
	return max(pl.min, min(pr.atTarget(pr.size.peak, pl), pr.size.bound.replicas))
}

func (pr problem) atTarget(rate units.Rate, pl plan) int {
	return units.Ceil(float64(rate) / pr.target(profile.RPS, pl))
}

func (pr problem) caveats(pl plan, c controller.Config) (all []string) {
	p := pr.profile
	if p.Warmup == nil {
		all = append(all, "Start-up time is unknown and was assumed to be zero, so the target may be too high: give profile.useful, or measure it.")
	}
	if pr.Autoscaler.Provisioning == 0 {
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

func wholeSeconds(d time.Duration) time.Duration {
	return time.Duration(units.Ceil(d.Seconds())) * time.Second
}
