package tune

import (
	"cmp"
	"reflect"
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
	"github.com/setpoint/setpoint/reports/text"
)

// frontierShares are the targets that the frontier shows, as shares of the winner's. Assumed.
var frontierShares = []units.Rate{1.3, 1.15, 1, 0.85, 0.7, 0.55, 0.42, 0.3}

// row is one way to run the service, and how it did.
type row struct {
	result.Alternative
	*candidate
	// point is set if it is one of the search's.
	point *point
}

func (r *row) passed() bool { return r != nil && r.Verdict == result.Passed }

// field is the search's winner, and what else a team might run.
type field struct {
	winner, rule, defaults, fixed *row
	// own is nil if the user's settings are unknown. mended is the same but for what the evidence forbids.
	own, mended *row
	// plain is the winner with no setting changed but target and min.
	plain    *row
	frontier []*row
}

func (s *searcher) field(winner judged, current controller.Config) (f field) {
	f.winner = s.rowAt(result.Winner, winner.point)
	f.plain = f.winner
	if plain := (point{target: winner.target, min: winner.min}); plain != winner.point {
		f.plain = s.rowAt(result.Winner, plain)
	}
	f.rule = s.rowAt(result.Rule, s.origin)
	f.defaults = rowOf(result.Defaults, s.defaults(f.winner.Config.Settings()))
	f.fixed = rowOf(result.Fixed, s.fixedFleet())
	if current != nil {
		f.own = rowOf(result.Own, current)
		f.mended = f.own
		if mended := s.mended(current.Settings()); !reflect.DeepEqual(mended, current.Settings()) {
			f.mended = rowOf(result.Own, current.With(mended))
		}
	}
	if winner.passed() {
		f.frontier = s.frontier(winner.point)
	}
	all := slices.Compact(append([]*row{f.winner, f.plain, f.own, f.mended, f.rule, f.defaults, f.fixed}, f.frontier...))
	inParallel(slices.DeleteFunc(all, func(r *row) bool { return r == nil }), s.assess)
	return f
}

func (s *searcher) rowAt(kind result.Kind, p point) *row {
	return &row{Alternative: result.Alternative{Kind: kind}, candidate: s.candidate(p), point: &p}
}

func rowOf(kind result.Kind, c controller.Config) *row {
	return &row{Alternative: result.Alternative{Kind: kind}, candidate: &candidate{Config: c}}
}

// table has the chosen one first, and says why any that passed for less was not chosen.
func (s *searcher) table(f field, chosen *row) (alternatives, frontier []result.Alternative) {
	shown := func(r *row) result.Alternative {
		a := r.Alternative
		if r.passed() && chosen.passed() && r.ReplicaHours < chosen.ReplicaHours {
			a.Barred = cmp.Or(s.bar(r), text.BarredAsWithinError(twinError))
		}
		return a
	}
	alternatives = []result.Alternative{chosen.Alternative}
	alternatives[0].Kind = result.Winner
	for _, r := range []*row{f.own, f.rule, f.defaults, f.fixed} {
		if r != nil {
			alternatives = append(alternatives, shown(r))
		}
	}
	for _, r := range f.frontier {
		if r.Spike > 0 {
			frontier = append(frontier, shown(r))
		}
	}
	ideal := result.Alternative{Kind: result.Ideal}
	for _, l := range s.loads {
		if l.Everyday {
			ideal.ReplicaHours += hours(s.twin.Scorer(l).Ideal())
		}
	}
	return append(alternatives, ideal), frontier
}

func hours(s units.Seconds) float64 { return units.Round(float64(s)/3600, 5) }

// assess puts a row to the search's own test. Its figures are those of the whole of each load as
// `simulate` plays it, on a seed that the search did not use.
func (s *searcher) assess(r *row) *row {
	r.Alternative.Settings = new(s.shown(r.Config))
	r.Verdict = result.Passed
	if failure := s.test(r.candidate); failure != nil {
		r.Verdict = result.Failed
		r.Why = text.SearchFailure(failure)
	}
	r.Spike = s.largestSpike(r.Config)
	if r.Kind == result.OnFrontier && r.Spike == 0 && !r.passed() {
		return r // it is left out
	}
	likely := twin.New(*s.Spec, s.profile, twin.Likely)
	var least, most float64
	for _, l := range s.loads {
		record, err := likely.Play(s.ctx, likely.Trial(l, l.Begin(), r.Config, s.seed))
		if err != nil {
			break
		}
		run := likely.Scorer(l).Run(record)
		r.Breach += run.Breach
		r.Reversals += run.Reversals
		if !l.Everyday {
			continue
		}
		r.ReplicaHours += hours(run.ReplicaSeconds + run.Standby)
		if m := likely.MemoryCost(s.ctx, l, r.Config, s.seed, run); m != nil && m.Source != model.Measured {
			least += hours(m.Without)
			most += hours(m.AtMax)
			r.Range = []float64{least, most}
		}
	}
	return r
}

// defaults are the platform's, with the floor, the winner's max, and its target where the
// platform has none that the profile has readings for.
func (s *searcher) defaults(winner model.Settings) controller.Config {
	stock := platforms.Default(winner.Platform)
	if winner.Pacing != nil {
		stock = builtin.Default(winner.Period.Duration())
	}
	with := func(targets ...model.Target) controller.Config {
		settings := stock.Settings()
		settings.SetTargets(targets)
		settings.Min = max(1, s.lowestMin)
		settings.Grace = winner.Grace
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
	for ; more < sizes; more++ {
		if fixed := fixedAt(forPeak + more); s.test(&candidate{Config: fixed}) == nil {
			return fixed
		}
	}
	return fixedAt(forPeak)
}

func fixedAt(replicas int) controller.Config {
	c := builtin.Default(time.Minute)
	settings := c.Settings()
	settings.Min, settings.Max = replicas, replicas
	return c.With(settings)
}

// frontier is what lower and higher targets cost, and the spike that each holds.
func (s *searcher) frontier(winner point) (all []*row) {
	var targets []int
	for _, share := range frontierShares {
		target, _ := slices.BinarySearch(s.tops, share*s.tops[winner.target])
		targets = append(targets, min(target, len(s.tops)-1))
	}
	for _, target := range slices.Compact(targets) {
		all = append(all, s.rowAt(result.OnFrontier, winner.withTarget(target)))
	}
	return all
}
