package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// prices sets holding each of the first few steps and spikes against recovering from it.
func (b *bench) prices(winner judged) (all []result.Price) {
	const most = 4
	option := func(j judged) result.Option {
		return result.Option{Min: j.min, Target: b.settingsAt(j.point).Target, MeanReplicas: units.Round(j.fleet, 3)}
	}
	for _, l := range b.loads {
		if _, sharp := l.Shape.Rise(); !sharp || len(all) == most {
			continue
		}
		was := l.Expect
		if l.Expect = model.Hold; was == model.Hold {
			l.Expect = model.Recover
		}
		other := b.on(append(b.without(l), b.trialsOf(l)...)).solve(winner.point, math.Inf(1), false)
		switch {
		case !other.passed():
		case was == model.Hold:
			all = append(all, result.Price{Load: l.Name, Hold: option(winner), Recover: option(other)})
		default:
			all = append(all, result.Price{Load: l.Name, Hold: option(other), Recover: option(winner)})
		}
	}
	return all
}

func (b *bench) without(loads ...spec.Load) []*trial {
	return slices.DeleteFunc(slices.Clone(b.trials), func(t *trial) bool {
		return slices.ContainsFunc(loads, func(l spec.Load) bool { return l.Name == t.Name })
	})
}

// levers says what would help most. Each is judged by tuning target and min for it.
func (b *bench) levers(winner judged) []result.Lever {
	all := []result.Lever{b.fasterStart(winner), b.warmPool(winner), b.announced(winner)}
	if later, ok := b.heldOut(winner); ok {
		all = append(all, later.schedule(), later.prediction())
	} else if b.traits.Has(controller.Predictive) && !b.Autoscaler.Base.Settings().Predictive {
		all = append(all, result.Lever{Name: "Prediction", Detail: "It needs a trace of two days or more: some to learn from, and others to be judged on."})
	}
	all = slices.DeleteFunc(all, func(l result.Lever) bool { return l.Name == "" })
	saving := func(l result.Lever) units.Share { return *cmp.Or(l.Saving, new(units.Share(-1))) }
	slices.SortStableFunc(all, func(a, b result.Lever) int { return cmp.Compare(saving(b), saving(a)) })
	return all
}

// lever tunes a changed bench, and sets what it finds against a baseline.
func (b *bench) lever(name, what string, baseline judged) result.Lever {
	found := b.solve(baseline.point, baseline.fleet*(1-worthTurning), false)
	if !found.passed() {
		return result.Lever{Name: name, Saving: new(units.Share(0)), Detail: what + "."}
	}
	return result.Lever{Name: name, Saving: new(units.Share(1 - found.fleet/baseline.fleet)), Detail: fmt.Sprintf("%s: it allows %s.", what, b.describe(found.point))}
}

func (b *bench) fasterStart(winner judged) result.Lever {
	start := units.InSeconds(b.reaction - b.traits.Detection)
	if start == 0 {
		return result.Lever{}
	}
	return b.with(b.twin.Quicker(0.5), b.build).lever("A faster start", fmt.Sprintf("From order to useful in %s, in place of %s", start/2, start), winner)
}

func (b *bench) changed(change func(*model.Settings)) *bench {
	return b.with(b.twin, func(p point) controller.Config {
		s := b.settingsAt(p)
		change(&s)
		return b.Autoscaler.Base.With(s)
	})
}

func (b *bench) warmPool(winner judged) result.Lever {
	if !b.traits.Has(controller.WarmPool) || b.Autoscaler.Base.Settings().WarmPool > 0 {
		return result.Lever{}
	}
	// One that is kept running is paid for, so it holds only a surge's worth.
	size, kind := b.size.need, "stopped, and their disks not counted"
	if b.traits.Booted {
		size, kind = units.Ceil(float64(b.Surge)*winner.fleet/2+0.1), "running, and so counted"
	}
	return b.changed(func(s *model.Settings) { s.WarmPool = size }).lever("A warm pool", fmt.Sprintf("A pool of %d, kept %s", size, kind), winner)
}

// announced is for the steps and spikes that are known to be coming.
func (b *bench) announced(winner judged) result.Lever {
	var known []spec.Load
	var names []string
	for _, l := range b.loads {
		if !l.Everyday && l.Expect == model.Hold {
			known, names = append(known, l), append(names, l.Name)
		}
	}
	if len(known) == 0 {
		return result.Lever{}
	}
	what := fmt.Sprintf("Min raised to %d ahead of %s, if you know when; those hours are not counted", b.fixed().Settings().Min, strings.Join(names, ", "))
	return b.on(b.without(known...)).lever("A schedule for events", what, winner)
}

// later is a bench on the later days of a trace, with the earlier ones to learn from.
type later struct {
	*bench
	baseline judged
	load     spec.Load
	learnt   time.Duration
	days     string
}

// heldOut splits the longest trace in two, and judges on up to a week of the second half.
func (b *bench) heldOut(winner judged) (l later, ok bool) {
	for _, load := range b.loads {
		if _, recorded := load.Shape.(loadgen.Recorded); recorded && load.Shape.Duration() >= 2*day && (!ok || load.Shape.Duration() > l.load.Shape.Duration()) {
			l.load, ok = load, true
		}
	}
	if !ok {
		return l, false
	}
	whole := l.load.Shape.Duration()
	l.learnt = min((whole/2 + day/2).Truncate(day), 14*day)
	end := min(whole, l.learnt+7*day)
	l.days = fmt.Sprintf("from the first %s of %s, and judged on the next %s", units.Count(int(l.learnt/day), "day"), l.load.Name, units.InSeconds(end-l.learnt))
	l.bench = b.on(append(b.without(l.load), b.seeded(b.part(l.load, l.learnt, end), true)...))
	l.baseline = l.solve(winner.point, math.Inf(1), false)
	return l, l.baseline.passed()
}

func (l later) prediction() result.Lever {
	on := l.changed(func(s *model.Settings) { s.Predictive = true })
	if l.Autoscaler.Base.Settings().Predictive || !l.traits.Has(controller.Predictive) || !on.build(l.baseline.point).Settings().Predictive {
		return result.Lever{}
	}
	return on.lever("Prediction", "Learnt "+l.days, l.baseline)
}

// schedule raises min around the time of day at which the load rose most steeply.
func (l later) schedule() (best result.Lever) {
	shape, steepest := l.load.Shape, time.Duration(0)
	rise := func(t time.Duration) units.Rate { return shape.Highest(t, t+l.reaction) - shape.Rate(t) }
	for t := time.Duration(0); t < l.learnt; t += time.Minute {
		if rise(t) > rise(steepest) {
			steepest = t
		}
	}
	for _, around := range []time.Duration{30 * time.Minute, 3 * time.Hour} {
		const grain = 15 * time.Minute
		from := l.load.Start.Add(steepest - around - l.reaction).UTC().Truncate(grain)
		to := l.load.Start.Add(steepest + around + grain).UTC().Truncate(grain)
		var peak units.Rate
		for t := from.Sub(l.load.Start)%day - day; t < l.learnt; t += day {
			if end := min(l.learnt, t+to.Sub(from)); end > 0 {
				peak = max(peak, shape.Highest(max(0, t), end))
			}
		}
		clock := func(t time.Time) model.TimeOfDay { return model.TimeOfDay(60*t.Hour() + t.Minute()) }
		s := model.Schedule{From: clock(from), To: clock(to), Min: min(l.most, units.Ceil(float64(peak/l.size.each)*float64(1+l.Surge)))}
		scheduled := l.with(l.twin, func(p point) controller.Config { return floored{l.build(p), s} })
		lever := scheduled.lever("A daily schedule", fmt.Sprintf("Min %d from %s to %s UTC, taken %s", s.Min, s.From, s.To, l.days), l.baseline)
		if best.Saving == nil || *lever.Saving > *best.Saving {
			best = lever
		}
	}
	return best
}

// floored adds a schedule to any config, as a job that patches its min would.
type floored struct {
	controller.Config
	schedule model.Schedule
}

func (f floored) Settings() model.Settings {
	s := f.Config.Settings()
	s.Schedules = append(slices.Clip(s.Schedules), f.schedule)
	return s
}

func (f floored) New(start controller.Start) controller.Controller {
	return &flooring{f.Config.New(start), start.Floors(nil, []model.Schedule{f.schedule})}
}

type flooring struct {
	controller.Controller
	floors controller.Floors
}

func (f *flooring) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	d, decided := f.Controller.Step(now, o)
	return d.AtLeast(f.floors.At(now), "a schedule keeps %d"), decided
}
