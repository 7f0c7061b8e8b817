// Package whatif answers questions about a result on the twin, each within a bounded effort.
package whatif

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// The stated limits on one answer.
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
	l, err := s.chooseLoad(q, a)
	if err != nil {
		return nil, err
	}
	if err := s.choosePlatform(q, a); err != nil {
		return nil, err
	}
	if err := s.chooseSignal(q, a); err != nil {
		return nil, err
	}
	base := s.baseConfig(a.Platform, a.Signal)
	d := s.newDials(base, l, a.Signal, q)
	if err := d.check(); err != nil {
		return nil, err
	}
	config := base.With(d.settings(base))
	a.Dials = d.all
	a.Thrash = s.Thrash()
	a.Config = config.Export(s.Workload)[0]

	l.Shape = spiked(l.Shape, d.get(model.DialSpike))
	profile := withStartup(s.Profile, units.Seconds(d.get(model.DialStartup)))
	a.Tried, a.Recommended, err = playBoth(ctx, twin.New(s.Spec, profile, twin.Likely), l, config, s.Recommended)
	if errors.Is(err, loop.ErrTooManyStarts) {
		return nil, fmt.Errorf("these settings start over %s: lower max or the spike, or lengthen the scale-in window",
			units.Count(mostStarts, "replica"))
	}
	a.TriedOscillates = a.Tried.Oscillates()
	a.RecommendedOscillates = a.Recommended.Oscillates()
	return a, err
}

// playBoth plays two configs at once. If both fail, the error is the second's.
func playBoth(
	ctx context.Context, sim *twin.Twin, l spec.Load, one, other controller.Config,
) (first, second result.Run, err error) {
	var secondErr error
	var playing sync.WaitGroup
	playing.Go(func() { second, secondErr = play(ctx, sim, l, other) })
	first, err = play(ctx, sim, l, one)
	playing.Wait()
	return first, second, cmp.Or(secondErr, err)
}

func play(ctx context.Context, sim *twin.Twin, l spec.Load, c controller.Config) (result.Run, error) {
	trial := sim.Trial(l, l.Begin(), c, 1)
	trial.MostStarts = mostStarts
	run, err := sim.Report(ctx, l, trial, mostChanges)
	text.Explain(&run)
	return run, err
}

// chooseLoad takes the one named, or else the first everyday one. A long one is cut to its busiest week.
func (s Subject) chooseLoad(q result.Question, a *result.Answer) (spec.Load, error) {
	for _, l := range s.Loads {
		a.Loads = append(a.Loads, l.Name)
	}
	i := max(0, slices.IndexFunc(s.Loads, func(l spec.Load) bool { return l.Everyday }))
	if q.Load != "" {
		i = slices.Index(a.Loads, q.Load)
	}
	if i < 0 {
		return spec.Load{}, fmt.Errorf("there is no load named %.80q: want one of %q", q.Load, a.Loads)
	}
	l := s.Loads[i]
	a.Load = l.Name
	if l.Shape.Duration() > longestLoad {
		l = l.Busiest(longestLoad)
		l.Shape = l.Shape.Shortened(min(l.Shape.Duration(), longestLoad))
		a.Notes = append(a.Notes, text.WhatIfLoadCut)
	}
	return l, nil
}
