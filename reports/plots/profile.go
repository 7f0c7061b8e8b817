package plots

import (
	"image/color"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

func sloLevel(p *panel, slo model.SLO) {
	p.add("SLO "+slo.Latency.String(), level{seconds(slo.Latency), dashed(red)})
}

func delayPanel(slo model.SLO) *panel { return newPanel(slo.Rank() + " " + slo.Work().Delay) }

// Capacity is latency and CPU against rate. It reports false when no trial was run.
func Capacity(r *result.Result) (Figure, bool) {
	var met, missed, used plotter.XYs
	top := float64(r.Profile.Saturation)
	for _, point := range r.Profile.Curve {
		x := float64(point.Rate)
		top = max(top, x)
		if point.CPU > 0 {
			used = append(used, plotter.XY{X: x, Y: 1000 * float64(point.CPU)})
		}
		switch at := (plotter.XY{X: x, Y: seconds(point.Latency)}); {
		case point.Bad == nil || point.Failed == nil:
		case r.SLO.Met(*point.Bad, *point.Failed):
			met = append(met, at)
		default:
			missed = append(missed, at)
		}
	}
	if len(met)+len(missed) == 0 {
		return Figure{}, false
	}

	latency, cpu := delayPanel(r.SLO), newPanel("CPU, millicores")
	if c := r.Profile.Capacity; c != nil {
		top = max(top, float64(c.High))
		latency.add("capacity", band{float64(c.Low), float64(c.High), paleBlue})
		cpu.add("", band{float64(c.Low), float64(c.High), paleBlue})
	}
	if rec := r.Recommendation; rec != nil && rec.Signal == model.RPS {
		latency.add("target", upright{rec.Target, solid(green)})
		cpu.add("", upright{rec.Target, solid(green)})
	}
	if s := r.Profile.Saturation; s > 0 {
		latency.add("saturation", upright{float64(s), dashed(muted)})
		cpu.add("", upright{float64(s), dashed(muted)})
	}
	sloLevel(latency, r.SLO)
	latency.dots("met", met, blue, draw.CircleGlyph{})
	latency.dots("missed", missed, red, draw.PyramidGlyph{})
	f := Figure{
		Title: r.Name + ": one replica", xLabel: r.SLO.Unit() + "s a second", xMax: 1.06 * top, xTicks: numberTicks,
		panels: []*panel{latency.logLatency()},
	}
	if len(used) > 0 {
		cpu.dots("used", used, blue, draw.CircleGlyph{})
		if limit := r.Service.CPULimit; limit > 0 {
			label := "limit"
			if r.Service.Runtime == result.Processes {
				label = "limit, not enforced"
			}
			cpu.add(label, level{1000 * float64(limit), dashed(orange)})
		}
		f.panels = append(f.panels, cpu.fromZero(numberTicks))
	}
	return f, true
}

// Scaling is throughput against replicas, over what the dependencies used.
func Scaling(r *result.Result) (Figure, bool) {
	s := r.Profile.Scaling
	if s == nil {
		return Figure{}, false
	}
	var served plotter.XYs
	var names []string
	shares := map[string]plotter.XYs{}
	for _, f := range s.Fleets {
		x := float64(f.Replicas)
		served = append(served, plotter.XY{X: x, Y: float64(f.Saturation)})
		share := func(name string, used, limit float64) {
			if limit > 0 && used > 0 {
				if shares[name] == nil {
					names = append(names, name)
				}
				shares[name] = append(shares[name], plotter.XY{X: x, Y: 100 * used / limit})
			}
		}
		share("this machine's CPU", float64(f.HostCPU), 1)
		for _, d := range f.Dependencies {
			share(d.Name+" CPU", float64(d.CPU), float64(d.CPULimit))
			if d.Connections != nil {
				share(d.Name+" connections", float64(*d.Connections), float64(d.ConnectionLimit))
			}
		}
	}

	throughput := newPanel("Most completed a second")
	first, last := served[0], served[len(served)-1]
	throughput.line("if replicas added up", plotter.XYs{{}, {X: last.X, Y: last.X * first.Y / first.X}}, dashed(grey))
	if c := r.Profile.Reached(); c != nil {
		throughput.add("ceiling "+c.RPS.String(), level{float64(c.RPS), dashed(red)})
	}
	if l := s.Law; l != nil {
		var fitted plotter.XYs
		for n := first.X; n <= last.X; n += (last.X - first.X) / 64 {
			fitted = append(fitted, plotter.XY{X: n, Y: float64(l.Single) * l.Worth(n)})
		}
		throughput.line("scalability law", fitted, dashed(green))
	}
	throughput.line("", served, solid(blue))
	throughput.dots(string(s.Source), served, blue, draw.CircleGlyph{})
	f := Figure{
		Title: r.Name + ": throughput against replicas", xLabel: "replicas", xMax: last.X + 0.3, xTicks: countTicks,
		panels: []*panel{throughput.fromZero(numberTicks)},
	}
	if len(names) > 0 {
		usage := newPanel("Use, % of limit")
		usage.add("", level{100, dashed(red)})
		colors := []color.Color{grey, orange, green, blue, ink}
		for i, name := range names {
			usage.line(name, shares[name], solid(colors[i%len(colors)]))
			usage.dots("", shares[name], colors[i%len(colors)], draw.CircleGlyph{})
		}
		f.panels = append(f.panels, usage.fromZero(numberTicks))
	}
	return f, true
}

// Warmup is the latency of new replicas from launch.
func Warmup(r *result.Result) (Figure, bool) {
	w := r.Profile.Warmup
	if w == nil || len(w.Starts) == 0 || r.SLO.Queue {
		return Figure{}, false
	}
	p := delayPanel(r.SLO)
	p.add("booting", band{0, float64(w.Ready), pale})
	if w.Useful > w.Ready {
		p.add("ready but cold", band{float64(w.Ready), float64(w.Useful), paleAmber})
	}
	p.add("useful", upright{float64(w.Useful), solid(green)})
	sloLevel(p, r.SLO)
	end := float64(w.UsefulHigh)
	for _, start := range w.Starts {
		var points plotter.XYs
		for _, l := range start.Latency {
			points, end = append(points, plotter.XY{X: float64(l.T), Y: seconds(l.Value)}), max(end, float64(l.T))
		}
		p.line("each start", points, draw.LineStyle{Color: blue, Width: 1})
	}
	unit, marks := timeAxis(end)
	return Figure{Title: r.Name + ": warm-up", xLabel: unit + " from launch", xMax: max(end, 1), xTicks: marks, panels: []*panel{p.logLatency()}}, true
}
