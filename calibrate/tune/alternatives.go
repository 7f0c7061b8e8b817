package tune

import (
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/builtin"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// frontierShares are the targets that the frontier shows, as shares of the winner's. Assumed.
var frontierShares = []units.Rate{1.3, 1.15, 1, 0.85, 0.7, 0.55, 0.42, 0.3}

// namedConfig is one to set beside the winner.
type namedConfig struct {
	kind   result.Kind
	config controller.Config
}

// alternatives sets the winner, which comes first, beside what else a team might run.
func (s *searcher) alternatives(winner, current controller.Config) []result.Alternative {
	configs := []namedConfig{{kind: result.Winner, config: winner}}
	if current != nil {
		configs = append(configs, namedConfig{kind: result.Own, config: current})
	}
	configs = append(configs,
		namedConfig{kind: result.Rule, config: s.configAt(s.origin)},
		namedConfig{kind: result.Defaults, config: s.defaults(winner.Settings())},
		namedConfig{kind: result.Fixed, config: s.fixedFleet()},
	)
	ideal := result.Alternative{Kind: result.Ideal}
	for _, l := range s.loads {
		if l.Everyday {
			ideal.ReplicaHours += hours(s.twin.Scorer(l).Ideal())
		}
	}
	return append(inParallel(configs, s.assess), ideal)
}

func hours(s units.Seconds) float64 { return units.Round(float64(s)/3600, 5) }

// assess plays the whole of each load as `simulate` does, on a seed that the search did not use.
func (s *searcher) assess(c namedConfig) result.Alternative {
	a := result.Alternative{
		Kind:     c.kind,
		Settings: new(s.shown(c.config)),
		Verdict:  result.Passed,
		Spike:    s.largestSpike(c.config),
	}
	if c.kind == result.OnFrontier && a.Spike == 0 {
		return a // it is left out
	}
	likely := twin.New(*s.Spec, s.profile, twin.Likely)
	for _, l := range s.loads {
		record, err := likely.Play(s.ctx, likely.Trial(l, l.Begin(), c.config, s.seed))
		if err != nil {
			break
		}
		run := likely.Scorer(l).Run(record)
		a.Verdict = a.Verdict.Worse(run.Verdict)
		a.Breach += run.Breach
		a.Reversals += run.Reversals
		if l.Everyday {
			a.ReplicaHours += hours(run.ReplicaSeconds + run.Standby)
		}
	}
	return a
}

// defaults are the platform's, with the winner's max, and its target where the
// platform has none that the profile has readings for.
func (s *searcher) defaults(winner model.Settings) controller.Config {
	stock := platforms.Default(winner.Platform)
	if winner.Pacing != nil {
		stock = builtin.Default(winner.Period.Duration())
	}
	with := func(targets ...model.Target) controller.Config {
		settings := stock.Settings()
		settings.SetTargets(targets)
		settings.Min = max(1, settings.Min)
		settings.Max = winner.Max
		return stock.With(settings)
	}
	if target, has := platforms.Target(winner.Platform); has && len(s.twin.Unread(with(target))) == 0 {
		return with(target)
	}
	tuned := slices.DeleteFunc(winner.Targets(), func(t model.Target) bool { return !s.onSignal(t) })
	return with(tuned...)
}

// fixedFleet is the smallest that passes what the winner must, or else the one for the peak.
func (s *searcher) fixedFleet() controller.Config {
	forPeak := min(s.highestMin, max(s.lowestMin, s.size.need))
	sizes := s.highestMin - forPeak + 1
	more := sort.Search(sizes, func(more int) bool {
		return s.judgeCandidate(&candidate{Config: fixedAt(forPeak + more)}, anyCost).passed()
	})
	if more == sizes {
		return fixedAt(forPeak)
	}
	return fixedAt(forPeak + more)
}

func fixedAt(replicas int) controller.Config {
	c := builtin.Default(time.Minute)
	settings := c.Settings()
	settings.Min, settings.Max = replicas, replicas
	return c.With(settings)
}

// frontier is what lower and higher targets cost, and the spike that each holds.
func (s *searcher) frontier(winner point) []result.Alternative {
	var targets []int
	for _, share := range frontierShares {
		target, _ := slices.BinarySearch(s.tops, share*s.tops[winner.target])
		targets = append(targets, min(target, len(s.tops)-1))
	}
	all := inParallel(slices.Compact(targets), func(target int) result.Alternative {
		return s.assess(namedConfig{kind: result.OnFrontier, config: s.configAt(winner.withTarget(target))})
	})
	return slices.DeleteFunc(all, func(a result.Alternative) bool { return a.Spike == 0 })
}
