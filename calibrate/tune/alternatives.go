package tune

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/internal/parallel"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/builtin"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// row is one way to run the service, and how it did.
type row struct {
	result.Alternative
	*candidate
	// point is set if it is one of the search's.
	point *point
}

func (r *row) passed() bool { return r != nil && r.Verdict == result.Passed }

// unproven reports whether it fails only by a load that history does not show, one way or the other.
func (r *row) unproven() bool { return r != nil && r.Verdict == result.Inconclusive }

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
	all := slices.Compact([]*row{f.winner, f.plain, f.own, f.mended, f.rule, f.defaults, f.fixed})
	parallel.Map(slices.DeleteFunc(all, func(r *row) bool { return r == nil }), s.assess)
	if winner.passed() && !s.profile.FromHistory() {
		f.frontier = s.frontier(f.winner)
	}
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
		switch {
		case !r.passed() || !chosen.passed():
		case r.ReplicaHours < chosen.ReplicaHours:
			a.Barred = cmp.Or(s.bar(r), text.BarredAsWithinError(s.twinError()))
		case r == f.own && r != chosen: // it may cost no more, and be changed all the same
			a.Barred = s.bar(r)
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

const hoursDigits = 5

func hours(s units.Seconds) float64 { return units.Round(float64(s)/3600, hoursDigits) }

// assess puts a row to the search's own test. Its figures are those of the whole of each load as
// `simulate` plays it, on a seed that the search did not use.
func (s *searcher) assess(r *row) *row {
	s.record(r, everyTrial)
	if r.passed() || r.Kind == result.Own || r.Kind == result.Winner {
		s.addFigures(r, s.loads)
	} else {
		s.addFigures(r, firstWeeks(s.loads)) // one that fails is slow to play, and nothing rests on its figures
	}
	return r
}

// rigour is which trials a row is put to.
type rigour bool

// everyTrial is the whole test. Short of it, a row is put only to those that the search used.
const everyTrial rigour = true

// decide gives a row its verdict, and returns the failure behind that.
func (s *searcher) decide(r *row, trials rigour) *model.Reason {
	failure := s.judgeCandidate(r.candidate, anyCost).failure()
	if trials == everyTrial {
		failure = s.test(r.candidate)
	}
	r.Verdict = result.Passed
	if failure != nil {
		r.Verdict = result.Failed
		r.Why = text.SearchFailure(failure)
	}
	if failure != nil && failure.Code != model.SearchOscillates && s.profile.FromHistory() {
		s.reconsider(r)
	}
	return failure
}

func (s *searcher) record(r *row, trials rigour) {
	failure := s.decide(r, trials)
	r.Settings = new(s.shown(r.Config))
	// A row that passed has been played on every seed already, and a short load costs little to play again.
	r.Spike = s.largestSpike(r.candidate, trials == everyTrial && r.passed() || s.isShort())
	if failure != nil && failure.Code == model.SearchSurgeBreach {
		r.Spike = min(r.Spike, spikeUnder(s.Surge))
	}
}

// reconsider is for a row that has failed by what history shows. That is proven only if it also fails with a replica
// that takes all that it was not seen to fail at. The search's own rows must pass as they are.
func (s *searcher) reconsider(r *row) {
	r.Why = text.HotterThanSeen
	if r.point != nil {
		return
	}
	hopeful := s.variant(twin.New(*s.Spec, s.profile, twin.Optimistic), s.build)
	if miss := hopeful.judgeCandidate(&candidate{Config: r.Config}, anyCost).miss; miss != nil {
		r.Why = text.SearchFailure(miss)
	} else {
		r.Verdict = result.Inconclusive
	}
}

func (pr problem) isShort() bool {
	return !slices.ContainsFunc(pr.loads, func(l spec.Load) bool { return l.Shape.Duration() > costDays*day })
}

// addFigures plays the loads, or a part of each whose figures are then extrapolated.
func (s *searcher) addFigures(r *row, loads []spec.Load) {
	likely := twin.New(*s.Spec, s.profile, twin.Likely)
	var least, most float64
	for i, l := range loads {
		record, err := likely.Play(s.ctx, likely.Trial(l, l.Begin(), r.Config, s.seed))
		if err != nil {
			return
		}
		run := likely.Scorer(l).Run(record)
		times := float64(s.loads[i].Shape.Duration()) / float64(l.Shape.Duration())
		r.Breach += units.Seconds(times) * run.Breach
		r.Reversals += int(times * float64(run.Reversals))
		if !l.Everyday {
			continue
		}
		r.ReplicaHours += hours(units.Seconds(times) * (run.ReplicaSeconds + run.Standby))
		if m := likely.MemoryCost(s.ctx, l, r.Config, s.seed, run); m != nil && m.Source != model.Measured {
			least += times * hours(m.Without)
			most += times * hours(m.AtMax)
			r.Range = []float64{least, most}
		}
	}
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
