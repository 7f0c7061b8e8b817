package plots

import (
	"image/color"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

func sloLevel(p *panel, slo model.SLO) {
	p.level("SLO "+slo.Latency.String(), seconds(slo.Latency), dashed(red))
}

func delayPanel(slo model.SLO) *panel { return newPanel(slo.Rank() + " " + slo.Work().Delay) }

// Capacity is latency and CPU against rate. It reports false when no trial was run.
func Capacity(r *result.Result) (Figure, bool) {
	met, missed := trialLatencies(r)
	if len(met)+len(missed) == 0 {
		return Figure{}, false
	}
	latency := delayPanel(r.SLO)
	markRates(latency, r)
	sloLevel(latency, r.SLO)
	latency.dots("met", met, blue, draw.CircleGlyph{})
	latency.dots("missed", missed, red, draw.PyramidGlyph{})
	panels := []*panel{latency.logLatency()}
	if cpu := trialCPU(r); cpu != nil {
		panels = append(panels, cpu)
	}
	return Figure{
		Title:  r.Name + ": one replica",
		xLabel: r.SLO.Unit() + "s a second",
		xMax:   pastData * highestRate(r.Profile),
		xTicks: numberTicks,
		panels: panels,
	}, true
}

// trialLatencies leaves out the saturated trials, which have none.
func trialLatencies(r *result.Result) (met, missed plotter.XYs) {
	for _, trial := range r.Profile.Curve {
		if trial.Bad == nil || trial.Failed == nil {
			continue
		}
		at := plotter.XY{X: float64(trial.Rate), Y: seconds(trial.Latency)}
		if r.SLO.Met(*trial.Bad, *trial.Failed) {
			met = append(met, at)
		} else {
			missed = append(missed, at)
		}
	}
	return met, missed
}

// trialCPU is nil if no trial read it.
func trialCPU(r *result.Result) *panel {
	var used plotter.XYs
	for _, trial := range r.Profile.Curve {
		if trial.CPU > 0 {
			used = append(used, plotter.XY{X: float64(trial.Rate), Y: 1000 * float64(trial.CPU)})
		}
	}
	if len(used) == 0 {
		return nil
	}
	p := newPanel("CPU, millicores")
	p.unlabelled(func(p *panel) { markRates(p, r) })
	p.dots("used", used, blue, draw.CircleGlyph{})
	if limit := r.Service.CPULimit; limit > 0 {
		label := "limit"
		if r.Service.Runtime == result.Processes {
			label = "limit, not enforced"
		}
		p.level(label, 1000*float64(limit), dashed(orange))
	}
	return p.fromZero(numberTicks)
}

// markRates shows where capacity, the target and saturation are.
func markRates(p *panel, r *result.Result) {
	if c := r.Profile.Capacity; c != nil {
		p.band("capacity", float64(c.Low), float64(c.High), paleBlue)
	}
	if rec := r.Recommendation; rec != nil && rec.Signal == model.RPS {
		p.upright("target", rec.Target, solid(green))
	}
	if s := r.Profile.Saturation; s > 0 {
		p.upright("flat out", float64(s), dashed(muted))
	}
}

func highestRate(p model.Profile) float64 {
	highest := p.Saturation
	for _, trial := range p.Curve {
		highest = max(highest, trial.Rate)
	}
	if p.Capacity != nil {
		highest = max(highest, p.Capacity.High)
	}
	return float64(highest)
}

// Scaling is throughput against replicas, over what the dependencies used.
func Scaling(r *result.Result) (Figure, bool) {
	s := r.Profile.Scaling
	if s == nil || len(s.Fleets) < 2 {
		return Figure{}, false
	}
	panels := []*panel{fleetThroughput(s, r.Profile.Reached())}
	if usage := fleetUsage(s.Fleets); usage != nil {
		panels = append(panels, usage)
	}
	last := s.Fleets[len(s.Fleets)-1]
	return Figure{
		Title:  r.Name + ": throughput against replicas",
		xLabel: "replicas",
		xMax:   float64(last.Replicas) + 0.3,
		xTicks: countTicks,
		panels: panels,
	}, true
}

func fleetThroughput(s *model.Scaling, ceiling *model.Ceiling) *panel {
	var served plotter.XYs
	for _, f := range s.Fleets {
		served = append(served, plotter.XY{X: float64(f.Replicas), Y: float64(f.Saturation)})
	}
	first, last := served[0], served[len(served)-1]
	linear := plotter.XYs{{X: 0, Y: 0}, {X: last.X, Y: last.X * first.Y / first.X}}

	p := newPanel("Most completed a second")
	p.line("if replicas added up", linear, dashed(grey))
	if ceiling != nil {
		p.level("limit "+ceiling.RPS.String(), float64(ceiling.RPS), dashed(red))
	}
	if law := s.Law; law != nil {
		const segments = 64
		var fitted plotter.XYs
		for i := range segments + 1 {
			n := first.X + (last.X-first.X)*float64(i)/segments
			fitted = append(fitted, plotter.XY{X: n, Y: float64(law.Single) * law.Worth(n)})
		}
		p.line("scalability law", fitted, dashed(green))
	}
	p.line("", served, solid(blue))
	p.dots(string(s.Source), served, blue, draw.CircleGlyph{})
	return p.fromZero(numberTicks)
}

// fleetUsage has a line for each resource with a limit, and is nil if there is none.
func fleetUsage(fleets []model.Fleet) *panel {
	var names []string
	lines := map[string]plotter.XYs{}
	add := func(name string, replicas int, used, limit float64) {
		if limit <= 0 || used <= 0 {
			return
		}
		if lines[name] == nil {
			names = append(names, name)
		}
		lines[name] = append(lines[name], plotter.XY{X: float64(replicas), Y: 100 * used / limit})
	}
	for _, f := range fleets {
		add("this machine's CPU", f.Replicas, float64(f.HostCPU), 1)
		for _, d := range f.Dependencies {
			add(d.Name+" CPU", f.Replicas, float64(d.CPU), float64(d.CPULimit))
			if d.Connections != nil {
				add(d.Name+" connections", f.Replicas, float64(*d.Connections), float64(d.ConnectionLimit))
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	p := newPanel("Use, % of limit")
	p.level("", 100, dashed(red))
	colors := []color.Color{grey, orange, green, blue, ink}
	for i, name := range names {
		c := colors[i%len(colors)]
		p.line(name, lines[name], solid(c))
		p.dots("", lines[name], c, draw.CircleGlyph{})
	}
	return p.fromZero(numberTicks)
}

// Warmup is the latency of new replicas from launch. Workers have none.
func Warmup(r *result.Result) (Figure, bool) {
	w := r.Profile.Warmup
	if w == nil || len(w.Starts) == 0 || r.SLO.Queue {
		return Figure{}, false
	}
	p := delayPanel(r.SLO)
	p.band("booting", 0, float64(w.Ready), pale)
	if w.Useful > w.Ready {
		p.band("ready but cold", float64(w.Ready), float64(w.Useful), paleAmber)
	}
	p.upright("serves well", float64(w.Useful), solid(green))
	sloLevel(p, r.SLO)
	end := float64(w.UsefulHigh)
	for _, start := range w.Starts {
		var points plotter.XYs
		for _, l := range start.Latency {
			points = append(points, plotter.XY{X: float64(l.T), Y: seconds(l.Value)})
			end = max(end, float64(l.T))
		}
		p.line("each start", points, stroke(blue, 1))
	}
	unit, marks := timeAxis(end)
	return Figure{
		Title:  r.Name + ": warm-up",
		xLabel: unit + " from launch",
		xMax:   max(end, 1),
		xTicks: marks,
		panels: []*panel{p.logLatency()},
	}, true
}
