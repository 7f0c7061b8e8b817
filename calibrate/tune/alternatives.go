package tune

import (
	"math"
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

// rival is a config to set beside the winner.
type rival struct {
	kind result.Kind
	controller.Config
}

// alternatives sets the winner beside what else a team might run.
func (b *bench) alternatives(winner, current controller.Config) []result.Alternative {
	rivals := []rival{{result.Winner, winner}}
	if current != nil {
		rivals = append(rivals, rival{result.Own, current})
	}
	rivals = append(rivals, rival{result.Rule, b.configAt(b.origin)}, rival{result.Defaults, b.defaults(winner.Settings())}, rival{result.Fixed, b.fixed()})
	ideal := result.Alternative{Kind: result.Ideal}
	for _, l := range b.loads {
		if l.Everyday {
			ideal.ReplicaHours += hours(b.twin.Scorer(l).Ideal())
		}
	}
	return append(inParallel(rivals, b.assess), ideal)
}

func hours(s units.Seconds) float64 { return units.Round(float64(s)/3600, 5) }

// assess plays the whole of each load as `simulate` does, on a seed that the search did not use.
func (b *bench) assess(r rival) result.Alternative {
	likely := twin.New(*b.Spec, b.profile, twin.Likely)
	a := result.Alternative{Kind: r.kind, Settings: new(b.shown(r.Config)), Verdict: result.Passed, Spike: b.largestSpike(r.Config)}
	if r.kind == result.OnFrontier && a.Spike == 0 {
		return a // it is left out
	}
	for _, l := range b.loads {
		record, err := likely.Play(b.ctx, likely.Trial(l, l.Begin(), r.Config, b.seed))
		if err != nil {
			break
		}
		run := likely.Scorer(l).Run(record)
		a.Verdict, a.Breach, a.Reversals = a.Verdict.Worse(run.Verdict), a.Breach+run.Breach, a.Reversals+run.Reversals
		if l.Everyday {
			a.ReplicaHours += hours(run.ReplicaSeconds + run.Standby)
		}
	}
	return a
}

// defaults are the platform's, with the winner's max, and its target where the
// platform has none that the profile has readings for.
func (b *bench) defaults(winner model.Settings) controller.Config {
	stock := platforms.Default(winner.Platform)
	if winner.Pacing != nil {
		stock = builtin.Default(winner.Period.Duration())
	}
	with := func(targets ...result.Target) controller.Config {
		s := stock.Settings()
		s.SetTargets(targets)
		s.Min, s.Max = max(1, s.Min), winner.Max
		return stock.With(s)
	}
	if target, has := platforms.Target(winner.Platform); has && len(b.twin.Unread(with(target))) == 0 {
		return with(target)
	}
	return with(slices.DeleteFunc(winner.Targets(), func(t model.Target) bool { return t.Signal != b.signal })...)
}

// fixed is the smallest fixed fleet that passes what the winner must, or else the one for the peak.
func (b *bench) fixed() controller.Config {
	of := func(n int) controller.Config {
		c := builtin.Default(time.Minute)
		s := c.Settings()
		s.Min, s.Max = n, n
		return c.With(s)
	}
	least := min(b.most, max(b.least, b.size.need))
	more := sort.Search(b.most-least+1, func(more int) bool {
		return b.judgeCandidate(&candidate{Config: of(least + more)}, math.Inf(1)).passed()
	})
	return of(least + more%(b.most-least+1))
}

// frontier is what lower and higher targets cost, and the spike that each holds.
func (b *bench) frontier(winner point) []result.Alternative {
	var targets []int
	for _, share := range []units.Rate{1.3, 1.15, 1, 0.85, 0.7, 0.55, 0.42, 0.3} {
		target, _ := slices.BinarySearch(b.tops, share*b.tops[winner.target])
		targets = append(targets, min(target, len(b.tops)-1))
	}
	all := inParallel(slices.Compact(targets), func(target int) result.Alternative {
		return b.assess(rival{result.OnFrontier, b.configAt(point{target, winner.min, winner.knobs})})
	})
	return slices.DeleteFunc(all, func(a result.Alternative) bool { return a.Spike == 0 })
}

// leastBad is the rule's settings, unless a higher min has clearly fewer bad requests.
func (b *bench) leastBad() point {
	most := max(b.origin.min, min(b.most, b.size.need))
	mins := slices.Compact([]int{b.origin.min, (b.origin.min + most) / 2, most})
	bad := inParallel(mins, func(n int) (share units.Share) {
		for _, t := range b.trials {
			if t.screening && t.surging == nil {
				run, _ := b.run(b.twin.Trial(t.Load, t.start, b.configAt(point{target: b.origin.target, min: n}), t.seed), t.scorer)
				share += run.Bad
			}
		}
		return share
	})
	least := slices.IndexFunc(bad, func(share units.Share) bool { return share <= 1.1*slices.Min(bad)+b.SLO.AllowedBad()/2 })
	return point{target: b.origin.target, min: mins[least]}
}
