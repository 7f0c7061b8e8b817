// Package tune finds the recommended settings from a profile. Arithmetic gives a safe
// start and its explanation, and a search on the twin the cheapest that passes. It starts nothing.
//
// Each of its main types embeds the one before:
//
//   - a problem is the inputs and the size of fleet that they call for, on one signal;
//   - a rule is the arithmetic's answer to it;
//   - a space is all the settings that may be tried, each of which is a point;
//   - a searcher puts points to trials on the twin.
package tune

import (
	"context"
	"slices"
	"sync"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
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
	// Error, if set, is the twin's in replica-seconds on this service's own history.
	Error *units.Share
	Say   func(format string, args ...any)
}

// worthSwitching is the saving for which the platform's usual signal is left, since
// another may need an adapter. Assumed.
const worthSwitching = 0.05

// Recommend gives the cheapest settings under which every load does what it
// expects, or the least bad ones.
func Recommend(ctx context.Context, t Task) (*result.Recommendation, controller.Config, error) {
	s, winner, err := search(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	r := &result.Recommendation{Obstacles: s.obstaclesTo(winner)}
	if len(r.Obstacles) > 0 {
		winner = notPassed(s.leastBad())
	}
	r.Search = &result.Search{
		Settings: int(s.count.settings.Load()), Runs: int(s.count.runs.Load()), Seeds: int(s.seedCount()),
	}
	t.Say("%s", text.SearchEnded(r.Search.Settings, r.Search.Runs))

	// Each of these searches on a copy of its own, so they can run beside the rest.
	var extras sync.WaitGroup
	// History shows too little of a replica for them.
	if winner.passed() && !t.Profile.FromHistory() {
		t.Say("%s", text.SearchIsPricing)
		extras.Go(func() { r.Prices = s.prices(winner) })
		extras.Go(func() { r.Levers = s.levers(winner) })
	}
	field := s.field(winner, t.Current)
	chosen := s.choose(field, len(s.obstacles()) == 0)
	r.Unproven = chosen.unproven()
	if chosen.passed() && len(s.obstacles()) == 0 || r.Unproven {
		r.Obstacles = nil
	}
	r.Feasible = len(r.Obstacles) == 0
	s.describe(r, field, chosen)
	if s.SLO.Queue {
		r.Burst = s.burst(chosen.Config)
	}
	if r.Feasible && !r.Unproven {
		r.LowerMin = s.lowerMin(winner, chosen)
		r.Remarks = s.remarks(r, winner)
	}
	extras.Wait()
	return r, chosen.Config, context.Cause(ctx)
}

// describe gives a recommendation its settings, what set them, and the rows beside them.
func (s *searcher) describe(r *result.Recommendation, f field, chosen *row) {
	r.Settings = *chosen.Settings
	r.Keep = chosen == f.own
	r.Fixed = r.Min == r.Max && chosen.Kind == result.Fixed
	r.SetBy, r.Arithmetic = s.explain(s.shown(s.configAt(s.origin)))
	pl := s.plan
	if chosen.point != nil {
		s.explainWinner(&r.SetBy, s.judgedAt(*chosen.point, chosen.passed()))
		pl = s.planAt(*chosen.point)
		r.Equivalents = s.equivalents(pl)
	} else {
		r.SetBy = s.explainRow(chosen, r.SetBy)
	}
	s.explainSafety(&r.SetBy, r.Settings)
	r.Caveats = slices.Concat(s.signalCaveats(pl), s.caveats(chosen.Config))
	r.Alternatives, r.Frontier = s.table(f, chosen)
	for _, l := range s.loads {
		if l.Everyday {
			r.Hours += hours(units.InSeconds(l.Shape.Duration()))
		}
	}
	if f.own != nil {
		r.Saving = new(s.claimed(saving(f.own, chosen)))
	}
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
func search(ctx context.Context, t Task) (chosen *searcher, winner judged, err error) {
	all, err := rules(t.Spec, t.Profile, t.Loads)
	if err != nil {
		return nil, winner, model.NewInputError("%w", err)
	}
	count := new(counts)
	for _, r := range all {
		if chosen != nil && winner.passed() && slices.Contains(t.Spec.Autoscaler.Signals, chosen.signal) {
			break
		}
		s := newSearcher(ctx, newSpace(r), t.Seed, count)
		s.backtestError = t.Error
		if len(s.obstacles()) > 0 {
			return s, notPassed(s.origin), nil
		}
		t.Say("%s", text.SearchStarts(s.settingsAt(s.origin)))
		maxCost := anyCost
		if chosen != nil {
			maxCost = winner.cost * (1 - worthSwitching)
		}
		found := s.solve(s.origin, maxCost, allSettings)
		if chosen == nil || found.passed() {
			chosen, winner = s, found
		}
	}
	return chosen, winner, context.Cause(ctx)
}

// shown has the signal that was tuned first, and a warm-up even where probes carry it.
func (pr problem) shown(c controller.Config) model.Settings {
	settings := c.Settings()
	targets := settings.Targets()
	if tuned := slices.IndexFunc(targets, pr.onSignal); tuned > 0 {
		targets[0], targets[tuned] = targets[tuned], targets[0]
		settings.SetTargets(targets)
	}
	if !c.Traits().Has(controller.Warmup) {
		settings.Warmup = wholeSeconds(pr.profile.Startup())
	}
	return settings
}
