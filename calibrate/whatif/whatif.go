// Package whatif answers questions about a result on the twin, each within a bounded effort.
package whatif

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// longestLoad is a stated limit.
const longestLoad = 7 * 24 * time.Hour

// Subject is what the questions are about. It is safe for concurrent use.
type Subject struct {
	// Task is the one that the result was tuned for.
	tune.Task
	Recommended controller.Config
	// Write gives the file that tune would write for a config.
	Write func(controller.Config) model.File
	// HeldInProduction reports whether the history had some settings, and met the SLO.
	HeldInProduction func(model.Settings) bool
	Notes            []string
}

// posed is a question that has been checked.
type posed struct {
	Subject
	dials *dials
	// base is what the dials change, and load the one to show. Task has the start-up and the spike that were asked for.
	base controller.Config
	load spec.Load
}

func (p posed) config() controller.Config { return p.base.With(p.dials.settings(p.base)) }

// pose fills in the part of an answer that needs no simulation. An error is for the one who asked.
func (s Subject) pose(q result.Question, a *result.Answer) (posed, error) {
	p := posed{Subject: s}
	shown, err := p.chooseLoad(q, a)
	if err != nil {
		return p, err
	}
	from := s.Recommended
	if q.From == result.Current && s.hasToday() {
		from = s.Current
	} else if q.From != "" {
		return p, fmt.Errorf("there are no %.40q settings to start from", q.From)
	}
	if err := s.choosePlatform(q, from, a); err != nil {
		return p, err
	}
	if err := s.chooseSignal(q, from, a); err != nil {
		return p, err
	}
	p.base = s.baseConfig(from, a.Platform, a.Signal)
	p.dials = s.newDials(p.base, p.Loads[shown], a.Signal, q)
	if err := p.dials.check(); err != nil {
		return p, err
	}
	p.Loads[shown].Shape = spiked(p.Loads[shown].Shape, p.dials.get(model.DialSpike))
	p.load = p.Loads[shown]
	p.Profile = withStartup(s.Profile, units.Seconds(p.dials.get(model.DialStartup)))
	return p, nil
}

// hasToday is false for settings that have no target to move.
func (s Subject) hasToday() bool { return s.Current != nil && s.Current.Settings().Target > 0 }

// Answer plays a question, and judges it as a report would.
func (s Subject) Answer(ctx context.Context, q result.Question) (*result.Answer, error) {
	a := &result.Answer{
		Name: s.Spec.Name, SLO: s.Spec.SLO,
		Objective: text.SLO(s.Spec.SLO), Advice: text.Settings(s.Recommended.Settings()),
		Notes: slices.Clone(s.Notes), Thrash: s.Thrash(), HasToday: s.hasToday(),
	}
	p, err := s.pose(q, a)
	if err != nil {
		return nil, err
	}
	config := p.config()
	a.Settings = text.Settings(config.Settings())
	a.Config = s.Write(config)
	if err := p.playShown(ctx, config, a); err != nil {
		return nil, err
	}
	var why string
	a.Test, why, err = tune.Test(ctx, p.Task, config)
	if err != nil {
		return nil, err
	}
	var cured bool
	if a.Thrashes {
		cured = p.findCures(ctx, a.Tried)
	}
	a.Dials = p.dials.all
	a.Outcome = text.WhatIfOutcome(a, why, cured)
	return a, context.Cause(ctx)
}

// Tune gives the dials of the cheapest settings that pass, on a question's platform, signal, start-up and spike.
func (s Subject) Tune(ctx context.Context, q result.Question) (map[string]float64, error) {
	a := new(result.Answer)
	q.From = ""
	p, err := s.pose(q, a)
	if err != nil {
		return nil, err
	}
	task := p.Task
	task.Spec.Autoscaler.Base = p.base
	task.Spec.Autoscaler.Signals = []model.Signal{a.Signal}
	task.Spec.Limits.OwnMax = new(p.base.Settings().Max)
	found, err := tune.Cheapest(ctx, task)
	switch {
	case err != nil:
		return nil, err
	case len(found.Obstacles) > 0:
		return nil, fmt.Errorf("no settings pass here. %s", found.Obstacles[0].Message)
	case found.Signal != a.Signal:
		return nil, fmt.Errorf("no settings pass on %s: choose the signal %s", a.Signal, found.Signal)
	}
	return p.dials.of(found.Config.Settings(), p.base), nil
}

// chooseLoad takes the one named, or else the first everyday one. It cuts each long one to its busiest week.
func (p *posed) chooseLoad(q result.Question, a *result.Answer) (int, error) {
	p.Loads = slices.Clone(p.Loads)
	for i, l := range p.Loads {
		a.Loads = append(a.Loads, l.Name)
		if l.Shape.Duration() > longestLoad {
			l = l.Busiest(longestLoad)
			l.Shape = l.Shape.Shortened(min(l.Shape.Duration(), longestLoad))
			p.Loads[i] = l
			a.Notes = append(a.Notes, text.WhatIfLoadCut(l.Name))
		}
	}
	everyday := max(0, slices.IndexFunc(p.Loads, func(l spec.Load) bool { return l.Everyday }))
	a.Load = cmp.Or(q.Load, a.Loads[everyday])
	i := slices.Index(a.Loads, a.Load)
	if i < 0 {
		return 0, fmt.Errorf("there is no load named %.80q: want one of %q", q.Load, a.Loads)
	}
	return i, nil
}
