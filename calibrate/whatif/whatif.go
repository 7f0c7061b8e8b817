// Package whatif answers questions about a result on the twin, each within a bounded effort.
package whatif

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// The bounds on one answer.
const (
	longestLoad = 7 * 24 * time.Hour
	mostStarts  = 200_000
	mostChanges = 2000
)

// Subject is what the questions are about. It is safe for concurrent use.
type Subject struct {
	Spec        spec.Spec
	Profile     model.Profile
	Loads       []spec.Load
	Recommended controller.Config
	Workload    controller.Workload
	Notes       []string
}

// Answer plays a question beside the recommendation. An error is for the one who asked.
func (s Subject) Answer(ctx context.Context, q result.Question) (*result.Answer, error) {
	a := &result.Answer{Name: s.Spec.Name, SLO: s.Spec.SLO, Notes: slices.Clone(s.Notes)}
	l, err := s.load(q, a)
	if err != nil {
		return nil, err
	}
	base, err := s.base(q, a)
	if err != nil {
		return nil, err
	}
	d := s.newDials(base, l, a.Signal, q)
	if err := d.check(); err != nil {
		return nil, err
	}
	a.Dials, a.Thrash = d.all, s.Thrash()
	config := base.With(d.settings(base, a.Signal))
	a.Config = config.Export(s.Workload)[0]

	l.Shape = spiked(l.Shape, d.get(spike))
	sim := twin.New(s.Spec, s.starting(units.Seconds(d.get(startup))), twin.Likely)
	done := make(chan error)
	go func() {
		var err error
		a.Recommended, err = play(ctx, sim, l, s.Recommended)
		done <- err
	}()
	a.Tried, err = play(ctx, sim, l, config)
	if err = cmp.Or(<-done, err); errors.Is(err, loop.ErrTooManyStarts) {
		return nil, fmt.Errorf("these settings start over %s: lower max or the spike, or lengthen the scale-in window", units.Count(mostStarts, "replica"))
	}
	a.TriedOscillates, a.RecommendedOscillates = a.Tried.Oscillates(), a.Recommended.Oscillates()
	return a, err
}

func play(ctx context.Context, sim *twin.Twin, l spec.Load, c controller.Config) (result.Run, error) {
	trial := sim.Trial(l, l.Begin(), c, 1)
	trial.MostStarts = mostStarts
	run, err := sim.Report(ctx, l, trial, mostChanges)
	text.Explain(&run)
	return run, err
}

// load is the one named, or else the first everyday one. A long one is cut to its busiest week.
func (s Subject) load(q result.Question, a *result.Answer) (l spec.Load, err error) {
	for _, load := range s.Loads {
		a.Loads = append(a.Loads, load.Name)
	}
	i := max(0, slices.IndexFunc(s.Loads, func(l spec.Load) bool { return l.Everyday }))
	if q.Load != "" {
		if i = slices.Index(a.Loads, q.Load); i < 0 {
			return l, fmt.Errorf("there is no load named %.80q: want one of %q", q.Load, a.Loads)
		}
	}
	if l, a.Load = s.Loads[i], s.Loads[i].Name; l.Shape.Duration() > longestLoad {
		l = l.Busiest(longestLoad)
		l.Shape = l.Shape.Shortened(min(l.Shape.Duration(), longestLoad))
		a.Notes = append(a.Notes, "This load is cut to its busiest week.")
	}
	return l, nil
}

// signals are those that a platform can scale on and the twin can read.
func (s Subject) signals(c controller.Config) []model.Signal {
	known := s.Profile.Signals()
	if s.Spec.SLO.Queue {
		known = slices.Insert(known, 0, model.Backlog)
	}
	return slices.DeleteFunc(known, func(signal model.Signal) bool { return !c.Traits().ScalesOn(signal) })
}

// base is the config that the dials change: the recommendation, or else its platform's defaults with the like of it.
func (s Subject) base(q result.Question, a *result.Answer) (controller.Config, error) {
	rec := s.Recommended.Settings()
	a.Platforms = slices.DeleteFunc(platforms.All(), func(p model.Platform) bool { return p == model.Knative && s.Spec.SLO.Queue })
	if a.Platform = cmp.Or(q.Platform, rec.Platform); !slices.Contains(a.Platforms, a.Platform) {
		return nil, fmt.Errorf("there is no platform %.80q here: want one of %s", q.Platform, a.Platforms)
	}
	fresh := platforms.Default(a.Platform)
	a.Signals = s.signals(fresh)
	if a.Signal = cmp.Or(q.Signal, rec.Signal); q.Signal == "" && !slices.Contains(a.Signals, a.Signal) {
		a.Signal = a.Signals[0]
	}
	switch {
	case !slices.Contains(a.Signals, a.Signal):
		return nil, fmt.Errorf("%s cannot be simulated on %.80q with this profile: want one of %s", a.Platform, a.Signal, a.Signals)
	case a.Platform == rec.Platform && a.Signal == rec.Signal:
		return s.Recommended, nil
	}
	settings := fresh.Settings()
	if a.Platform == rec.Platform {
		settings = rec
	}
	settings.Min, settings.Max = max(1, rec.Min), rec.Max
	settings.SetTargets([]model.Target{{Signal: a.Signal, Value: s.like(rec, a.Signal)}})
	settings.Warmup = units.Seconds(controller.Whole(s.Profile.Startup() + fresh.Traits().Stale))
	return fresh.With(settings), nil
}

// like is the target on a signal that keeps a replica as busy as the recommendation does.
func (s Subject) like(rec model.Settings, signal model.Signal) float64 {
	if signal == rec.Signal {
		return rec.Target
	}
	rate := 0.8 * s.Profile.Capacity.Low
	if rec.Signal != model.Backlog {
		rate = s.Profile.RateAt(rec.Signal, rec.Target)
	}
	v, _ := s.Profile.SignalAt(signal, rate)
	if signal == model.Backlog {
		v = max(1, rate.Count(s.Spec.SLO.Latency.Duration()/2))
	}
	return units.RoundDown(max(v, 0.01), 2)
}

// starting is the profile with replicas that take another time to be useful.
func (s Subject) starting(useful units.Seconds) model.Profile {
	p, w := s.Profile, model.Warmup{Ready: useful}
	if own := p.Warmup; own != nil && own.Useful > 0 {
		if useful == startupOf(p) {
			return p
		}
		w.Ready, w.Idle, w.Rate = useful*own.Ready/own.Useful, useful*own.Idle/own.Useful, own.Rate
	}
	w.Useful, w.UsefulLow, w.UsefulHigh = useful, useful, useful
	p.Warmup = &w
	return p
}

func startupOf(p model.Profile) units.Seconds {
	if p.Warmup == nil {
		return 0
	}
	return units.Seconds(units.Ceil(float64(p.Warmup.Useful)))
}

// spiked multiplies the peak of a step or a spike. Any other load gets one of ten minutes at its peak.
func spiked(shape loadgen.Shape, factor float64) loadgen.Shape {
	if factor == 1 {
		return shape
	}
	if _, sharp := shape.Rise(); !sharp {
		hold := min(10*time.Minute, shape.Duration()/4)
		at := min(max(loadgen.PeakTime(shape), hold), shape.Duration()-2*hold)
		return loadgen.Spiked{Shape: shape, By: loadgen.Spike(1, units.Rate(factor), at, min(10*time.Second, hold/4), hold, shape.Duration())}
	}
	ramps := slices.Clone(shape.(loadgen.Ramps))
	first := ramps[0].From
	for i := range ramps {
		ramps[i].Batch *= units.Rate(factor)
		for _, rate := range []*units.Rate{&ramps[i].From, &ramps[i].To} {
			if *rate > first {
				*rate *= units.Rate(factor)
			}
		}
	}
	return ramps
}
