package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// timeline is a run to be drawn.
type timeline struct{ result.Run }

// curve has a point in the middle of each tick that has a value.
func (run timeline) curve(value func(i int, t result.Tick) (float64, bool)) (points plotter.XYs) {
	for i, t := range run.Timeline {
		end := run.Duration
		if i+1 < len(run.Timeline) {
			end = run.Timeline[i+1].T
		}
		if y, has := value(i, t); has {
			points = append(points, plotter.XY{X: float64(t.T+end) / 2, Y: y})
		}
	}
	return points
}

// counts has a point at the start of each tick, and one at the end of the last.
func (run timeline) counts(value func(i int, t result.Tick) int) (points plotter.XYs) {
	for i, t := range run.Timeline {
		points = append(points, plotter.XY{X: float64(t.T), Y: float64(value(i, t))})
	}
	return append(points, plotter.XY{X: float64(run.Duration), Y: points[len(points)-1].Y})
}

// backed is a panel with the run's breaches and faults behind what is to come.
func (run timeline) backed(p *panel, labelled bool) *panel {
	label := func(text string) string {
		if labelled {
			return text
		}
		return ""
	}
	for _, b := range run.Breaches {
		p.add(label("breach"), band{float64(b.Start), float64(b.End), paleRed})
	}
	for _, f := range run.Faults {
		p.add(label("fault"), upright{float64(f.At), dashed(orange)})
		p.add("", upright{float64(f.End()), dashed(orange)})
	}
	if run.Prediction != nil && run.Prediction.Parted != nil {
		p.add(label("parted"), upright{float64(*run.Prediction.Parted), solid(ink)})
	}
	return p
}

func (run timeline) rates(slo model.SLO) *panel {
	p := run.backed(newPanel(strings.ToUpper(slo.Unit()[:1])+slo.Unit()[1:]+"s a second"), false)
	if run.Retried > 0 {
		p.line("with retries", run.curve(func(_ int, t result.Tick) (float64, bool) { return float64(t.Offered + t.Retried), true }), solid(red))
	}
	p.line("offered", run.curve(func(_ int, t result.Tick) (float64, bool) { return float64(t.Offered), true }), draw.LineStyle{Color: grey, Width: 2.6})
	p.line("served", run.curve(func(_ int, t result.Tick) (float64, bool) { return float64(t.Served), true }), draw.LineStyle{Color: blue, Width: 1.1})
	if twin := run.Prediction; twin != nil {
		p.line("twin", run.curve(func(i int, _ result.Tick) (float64, bool) { return float64(twin.Timeline[i].Served), true }), dashed(green))
	}
	return p.fromZero(numberTicks)
}

func (run timeline) replicas() *panel {
	p, twin := newPanel("Replicas"), run.Prediction
	p.steps("needed", run.counts(func(_ int, t result.Tick) int { return t.Needed }), draw.LineStyle{}, pale)
	if twin != nil {
		fewest := run.counts(func(i int, _ result.Tick) int { return twin.Timeline[i].Fewest })
		most := run.counts(func(i int, _ result.Tick) int { return twin.Timeline[i].Most })
		p.between("twin's range", fewest, most, float64(run.Duration), paleGreen)
	}
	run.backed(p, false)
	p.steps("desired", run.counts(func(_ int, t result.Tick) int { return t.Desired }), draw.LineStyle{Color: amber, Width: 4}, nil)
	p.steps("ready", run.counts(func(_ int, t result.Tick) int { return t.Ready }), solid(blue), nil)
	if twin != nil {
		p.steps("twin", run.counts(func(i int, _ result.Tick) int { return twin.Timeline[i].Ready }), dashed(green), nil)
	}
	return p.fromZero(countTicks)
}

func (run timeline) delays(slo model.SLO) *panel {
	p := run.backed(delayPanel(slo), true)
	if run.Rehearsal != nil {
		slo.Latency = cmp.Or(run.Rehearsal.Wait, slo.Latency)
	}
	sloLevel(p, slo)
	// A wait is known only to a tenth of a second, and is often none.
	least := 0.0
	if slo.Queue {
		least = 0.1
	}
	p.line("", run.curve(func(_ int, t result.Tick) (float64, bool) {
		return max(least, seconds(t.Latency)), t.Latency > 0 || slo.Queue
	}), solid(blue))
	if twin := run.Prediction; twin != nil {
		p.line("twin", run.curve(func(i int, _ result.Tick) (float64, bool) {
			return max(least, seconds(twin.Timeline[i].Latency)), twin.Timeline[i].Latency > 0 || slo.Queue
		}), dashed(green))
	}
	return p.logLatency()
}

func (run timeline) backlog() *panel {
	p := run.backed(newPanel("Jobs waiting"), false)
	p.line("", run.curve(func(_ int, t result.Tick) (float64, bool) { return float64(*cmp.Or(t.Backlog, new(0))), true }), solid(blue))
	return p.fromZero(numberTicks)
}

// usage has the dependencies', and the replicas' CPU if they are scaled on it.
func (run timeline) usage() *panel {
	read := map[model.Signal]float64{}
	for _, t := range run.Timeline {
		maps.Copy(read, t.Usage)
	}
	if !slices.Contains(run.Settings.Signals(), model.CPU) {
		delete(read, model.CPU)
	}
	if len(read) == 0 {
		return nil
	}
	p, colors := run.backed(newPanel("Use, %"), false), []color.Color{blue, orange, green, ink, grey}
	p.add("", level{100, dashed(red)})
	for i, s := range slices.Sorted(maps.Keys(read)) {
		p.line(string(s), run.curve(func(_ int, t result.Tick) (float64, bool) { v, has := t.Usage[s]; return v, has }), solid(colors[i%len(colors)]))
	}
	return p.fromZero(numberTicks)
}

// Run is the rate, the replicas and the latency of one run, with its breaches shaded
// and any prediction drawn over it.
func Run(r *result.Result, played result.Run) (Figure, bool) {
	run := timeline{played}
	if len(run.Timeline) == 0 || run.Duration <= 0 {
		return Figure{}, false
	}
	panels := []*panel{run.rates(r.SLO), run.replicas()}
	if run.Jobs != nil {
		panels = append(panels, run.backlog())
	}
	panels = append(panels, run.delays(r.SLO))
	if usage := run.usage(); usage != nil {
		panels = append(panels, usage)
	}
	unit, marks := timeAxis(float64(run.Duration))
	if run.Rehearsal != nil {
		unit += " of the rehearsal"
	}
	return Figure{
		Title: fmt.Sprintf("%s: %s, %s settings, %s", r.Name, run.Name(), run.Config, run.Mode), xLabel: unit, xMax: float64(run.Duration), xTicks: marks, panels: panels,
	}, true
}
