// Package tune finds the recommended settings from a profile. Arithmetic gives a safe
// start and its explanation, and a search on the twin the cheapest that passes. It starts nothing.
package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// Task is what to tune.
type Task struct {
	Spec spec.Spec
	// Profile must have a capacity.
	Profile model.Profile
	Loads   []spec.Load
	Seed    uint64
	// Current, if set, is compared with the winner.
	Current controller.Config
	Say     func(format string, args ...any)
}

// worthSwitching is the saving for which the platform's usual signal is left, since
// another may need an adapter.
const worthSwitching = 0.05

// Recommend gives the cheapest settings under which every load does what it
// expects, or the least bad ones.
func Recommend(ctx context.Context, t Task) (*result.Recommendation, controller.Config, error) {
	b, winner, err := search(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	r := &result.Recommendation{Obstacles: b.against(winner)}
	if r.Feasible = len(r.Obstacles) == 0; !r.Feasible {
		winner = unjudged(b.leastBad())
	}
	c := b.configAt(winner.point)
	r.Settings = b.shown(c)
	r.SetBy, r.Arithmetic = b.explain(b.plan, b.shown(b.configAt(b.origin)))
	b.credit(&r.SetBy, winner)
	r.Search = &result.Search{Settings: int(b.count.settings.Load()), Runs: int(b.count.runs.Load()), Seeds: seeds}
	t.Say("tried %s in %s", units.Count(r.Search.Settings, "setting"), units.Count(r.Search.Runs, "run"))

	pl := b.planAt(winner.point)
	r.Caveats = slices.Concat(b.signalCaveats(pl), b.caveats(c))
	for _, other := range b.profile.Signals() {
		if other != b.signal && !b.onBacklog() && b.flaw(other, pl) == "" {
			r.Equivalents = append(r.Equivalents, model.Target{Signal: other, Value: b.target(other, pl)})
		}
	}
	if b.SLO.Queue {
		r.Burst = b.burst(c)
	}
	if r.Alternatives = b.alternatives(c, t.Current); r.Feasible {
		t.Say("pricing headroom, and what else would help")
		r.Frontier, r.Prices, r.Levers = b.frontier(winner.point), b.prices(winner), b.levers(winner)
		r.Remarks = b.remarks(r)
	}
	return r, c, context.Cause(ctx)
}

// against lists what keeps the search's winner from being recommended.
func (b *bench) against(winner judged) []result.Finding {
	if obstacles := b.obstacles(); len(obstacles) > 0 || winner.passed() {
		return obstacles
	}
	return []result.Finding{b.cause()}
}

// ByRule is the arithmetic's config, with no search.
func ByRule(s spec.Spec, p model.Profile, loads []spec.Load) (controller.Config, error) {
	all, err := rules(s, p, loads)
	if err != nil {
		return nil, err
	}
	return s.Autoscaler.Base.With(all[0].settings(all[0].plan)), nil
}

// search keeps to a signal that the scenario names, unless nothing passes on it.
func search(ctx context.Context, t Task) (chosen *bench, winner judged, err error) {
	all, err := rules(t.Spec, t.Profile, t.Loads)
	if err != nil {
		return nil, winner, model.NewInputError("%w", err)
	}
	count := new(counts)
	for _, r := range all {
		if chosen != nil && winner.passed() && slices.Contains(t.Spec.Autoscaler.Signals, chosen.signal) {
			break
		}
		b := newBench(ctx, newSpace(r), t.Seed, count)
		if len(b.obstacles()) > 0 {
			return b, unjudged(b.origin), nil
		}
		t.Say("searching on %s, from %s", r.signal, b.describe(b.origin))
		bound := math.Inf(1)
		if chosen != nil {
			bound = winner.fleet * (1 - worthSwitching)
		}
		if found := b.solve(b.origin, bound, true); chosen == nil || found.passed() {
			chosen, winner = b, found
		}
	}
	return chosen, winner, context.Cause(ctx)
}

// shown has the signal that was tuned first, and a warm-up even where probes carry it.
func (s *space) shown(c controller.Config) model.Settings {
	settings := c.Settings()
	targets := settings.Targets()
	if first := slices.IndexFunc(targets, func(t model.Target) bool { return t.Signal == s.signal }); first > 0 {
		targets[0], targets[first] = targets[first], targets[0]
		settings.SetTargets(targets)
	}
	if !c.Traits().Has(controller.Warmup) {
		settings.Warmup = wholeSeconds(s.profile.Startup())
	}
	return settings
}

// obstacles are those that no search could get round.
func (pr problem) obstacles() []result.Finding {
	caps := pr.traits.Caps
	if len(caps) == 0 || slices.Max(caps) >= pr.size.need {
		return pr.size.obstacles
	}
	return append(slices.Clip(pr.size.obstacles), result.Finding{Code: result.MaxReached, Message: fmt.Sprintf(
		"The peak needs %d replicas, but your scheduled actions set max to %v, whatever the config's own is. Raise those, or leave max out of them.", pr.size.need, caps)})
}

// cause says why nothing passed, from how the safest settings failed.
func (b *bench) cause() result.Finding {
	safest := b.judge(point{min: b.most}, math.Inf(1))
	evidence := fmt.Sprintf("No setting passes with half of the SLO's allowance to spare. Even with %s, %s.", b.describe(safest.point), cmp.Or(safest.miss, safest.oscillation))
	calm := slices.DeleteFunc(slices.Clone(b.trials), func(t *trial) bool { return len(t.Faults) > 0 && t.surging == nil })
	switch limit := b.size.bound; {
	case safest.miss != "" && len(calm) < len(b.trials) && b.on(calm).judge(safest.point, math.Inf(1)).miss == "":
		advice := "shed load, bound the retries"
		if b.SLO.Queue {
			advice = "allow a longer wait"
		}
		return result.Finding{Code: result.FaultBreaksSLO, Message: fmt.Sprintf("%s Replicas cannot make up for that load's faults: %s, or expect it only to recover.", evidence, advice)}
	case safest.miss == "":
		return result.Finding{Code: result.Oscillation, Message: evidence + " Look for a schedule or a step policy that works against the target."}
	case b.most >= limit.replicas:
		return result.Finding{Code: limit.code, Message: fmt.Sprintf("%s No more are allowed by %s (%s). %s.", evidence, limit.name, limit.working, limit.advice)}
	}
	return result.Finding{Code: result.SpikeOutrunsScaling, Message: fmt.Sprintf(
		"%s Added replicas take %s to be useful: start them faster, and check that nothing in the config lowers min.", evidence, units.InSeconds(b.reaction))}
}
