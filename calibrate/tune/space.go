package tune

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// space is the settings that a platform has on one signal, in values that a person would type.
type space struct {
	rule
	// tops has, for each target in rising order, the rate at the top of its dead band.
	tops        []units.Rate
	least, most int // of min
	knobs       []knob
	// origin is the rule's point.
	origin point
	// everyday samples those loads, for a floor under the cost.
	everyday []sample
}

type sample struct {
	rate    units.Rate
	seconds float64
}

// point is one set of settings. Target and knobs are indexes, and a knob's first value is the rule's.
type point struct {
	target, min int
	knobs       [8]uint8
}

func (p point) turned(knob, value int) point {
	p.knobs[knob] = uint8(value)
	return p
}

// knob is a setting besides target and min.
type knob struct {
	name   string
	values []float64
	set    func(*model.Settings, float64)
	show   func(model.Settings) string
}

// The knobs that a report has a place for.
const (
	maxKnob     = "Max"
	warmupKnob  = "Warm-up"
	scaleInKnob = "Scale-in"
)

func newSpace(r rule) *space {
	s := &space{rule: r, least: min(r.fewest, MostReplicas(r.profile, r.Limits))}
	// A peak that lasts is held with a margin only by more than the fewest that serve it.
	s.most = max(s.least, min(MostReplicas(r.profile, r.Limits), r.size.need*3/2+1))
	s.ladder()
	s.turnable(r.settings(r.plan))
	for _, l := range r.loads {
		const points = 500
		step, demand := l.Shape.Duration()/points, r.demand(l)
		for t := step / 2; l.Everyday && t < l.Shape.Duration(); t += step {
			s.everyday = append(s.everyday, sample{min(demand.Rate(t), demand.Rate(t-2*r.reaction)), step.Seconds()})
		}
	}
	return s
}

// ladder lists the targets at least 1.5% apart, from capacity down to far under the rule's.
func (s *space) ladder() {
	const apart = 1.015
	own, last := s.target(s.signal, s.plan), 0.0
	s.tops = []units.Rate{s.plan.top}
	lowest := min(s.plan.top/3, s.profile.Capacity.Low/8)
	if s.onBacklog() {
		lowest /= 3
	}
	for top := lowest; top < s.profile.Capacity.Low*1.002; top *= 1.002 {
		pl := plan{top: min(top, s.profile.Capacity.Low)}
		if target := s.target(s.signal, pl); target >= last*apart && target != own && s.flaw(s.signal, pl) == "" {
			s.tops, last = append(s.tops, pl.top), target
		}
	}
	slices.Sort(s.tops)
	s.origin = point{target: slices.Index(s.tops, s.plan.top), min: s.plan.min}
}

func (s *space) turnable(own model.Settings) {
	add := func(has bool, name string, values []float64, set func(*model.Settings, float64), show func(model.Settings) string) {
		rest := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values[1:]))), func(v float64) bool { return v == values[0] })
		if has && len(rest) > 0 {
			s.knobs = append(s.knobs, knob{name, append(values[:1:1], rest...), set, show})
		}
	}
	has, shrinks := s.traits.Has, !s.traits.NoScaleIn
	// A replica is not given up for less time than it takes to get one back.
	windows := []float64{float64(own.ScaleInWindow)}
	for _, w := range []time.Duration{10, 30, 60, 120, 180, 300, 600, 900, 1800, 3600} {
		if w*time.Second >= s.reaction {
			windows = append(windows, float64(w))
		}
	}
	add(has(controller.ScaleInWindow) && shrinks, scaleInKnob, windows,
		func(c *model.Settings, v float64) { c.ScaleInWindow = units.Seconds(v) }, func(c model.Settings) string { return c.ScaleInWindow.String() })
	add(has(controller.ScaleInStep) && shrinks, "Scale-in step", []float64{float64(own.ScaleInStep), 1, 2, float64(max(2, own.Max/2))},
		func(c *model.Settings, v float64) { c.ScaleInStep = int(v) }, func(c model.Settings) string { return strings.TrimLeft(strconv.Itoa(c.ScaleInStep), "0") })
	out := float64(own.ScaleOutStep)
	add(has(controller.ScaleOutStep), "Scale-out step", []float64{out, 2 * out, 4 * out, 10 * out, max(out, units.Round(float64(own.Max), 1))},
		func(c *model.Settings, v float64) { c.ScaleOutStep = int(v) }, func(c model.Settings) string { return strconv.Itoa(c.ScaleOutStep) })
	add(has(controller.Warmup), warmupKnob, []float64{float64(own.Warmup), float64(wholeSeconds(s.profile.Startup())), 2 * float64(own.Warmup)},
		func(c *model.Settings, v float64) { c.Warmup = units.Seconds(v) }, func(c model.Settings) string { return c.Warmup.String() })
	// Max is never lowered to save money: a fleet that sits at it every day has no answer to growth.
	add(true, maxKnob, []float64{1, 1.5, 2},
		func(c *model.Settings, v float64) {
			c.Max = max(c.Max, min(units.Ceil(v*float64(c.Max)), s.size.bound.replicas))
		},
		func(c model.Settings) string { return strconv.Itoa(c.Max) })
	if p := own.Pacing; p != nil {
		add(true, "Window", []float64{float64(p.Window), float64(p.Period), 3 * float64(p.Window)},
			func(c *model.Settings, v float64) { c.Window = units.Seconds(v) }, func(c model.Settings) string { return c.Window.String() })
		add(true, "Sustain", []float64{float64(p.Sustain), 0},
			func(c *model.Settings, v float64) { c.Sustain = units.Seconds(v) }, func(c model.Settings) string { return c.Sustain.String() })
	}
}

func (s *space) planAt(p point) plan { return plan{min: p.min, top: s.tops[p.target]} }

func (s *space) settingsAt(p point) model.Settings {
	settings := s.settings(s.planAt(p))
	if settings.Pacing != nil {
		settings.Pacing = new(*settings.Pacing)
	}
	for i, k := range s.knobs {
		k.set(&settings, k.values[p.knobs[i]])
	}
	return settings
}

func (s *space) configAt(p point) controller.Config { return s.Autoscaler.Base.With(s.settingsAt(p)) }

// floor is under the mean fleet at a point: that of one that is always at the top of its dead band.
func (s *space) floor(p point) float64 {
	var replicaSeconds, seconds float64
	for _, sample := range s.everyday {
		needed := min(units.Ceil(0.97*float64(sample.rate/s.tops[p.target])), s.size.bound.replicas)
		if s.onBacklog() {
			needed = min(int(sample.rate/max(s.profile.Saturation, s.profile.Capacity.High)), s.size.bound.replicas)
		}
		replicaSeconds, seconds = replicaSeconds+float64(max(p.min, needed))*sample.seconds, seconds+sample.seconds
	}
	return replicaSeconds / seconds
}

func (s *space) distance(p point) int { return max(p.target-s.origin.target, s.origin.target-p.target) }

func (s *space) describe(p point) string {
	c := s.settingsAt(p)
	return fmt.Sprintf("target %s and min %d", s.signal.Format(c.Target), c.Min)
}
