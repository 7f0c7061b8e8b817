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
	"github.com/setpoint/setpoint/internal/units"
)

// Run is the rate, the replicas and the latency of one run, with its breaches shaded
// and any prediction drawn over it.
func Run(r *result.Result, played result.Run) (Figure, bool) {
	run := timeline{played}
	if len(run.Timeline) == 0 || run.Duration <= 0 {
		return Figure{}, false
	}
	panels := []*panel{run.rates(r.SLO.Unit()), run.replicas()}
	if run.Jobs != nil {
		panels = append(panels, run.backlog())
	}
	panels = append(panels, run.delays(r.SLO))
	if usage := run.usage(); usage != nil {
		panels = append(panels, usage)
	}
	unit, marks := timeAxis(float64(run.Duration))
	if run.Rehearsal != nil {
		unit += " of the scaled-down run"
	}
	return Figure{
		Title:  fmt.Sprintf("%s: %s, %s, %s", r.Name, run.Name(), configName(r, run.Config), run.Mode),
		xLabel: unit,
		xMax:   float64(run.Duration),
		xTicks: marks,
		panels: panels,
	}, true
}

// timeline is a run to be drawn. Its curves read by the index of a tick, which is the same in its prediction.
type timeline struct{ result.Run }

// curve has a point in the middle of each tick that has a value.
func (run timeline) curve(value func(i int) (float64, bool)) (points plotter.XYs) {
	for i, t := range run.Timeline {
		end := run.Duration
		if i+1 < len(run.Timeline) {
			end = run.Timeline[i+1].T
		}
		if y, has := value(i); has {
			points = append(points, plotter.XY{X: float64(t.T+end) / 2, Y: y})
		}
	}
	return points
}

func (run timeline) rateCurve(rate func(i int) units.Rate) plotter.XYs {
	return run.curve(func(i int) (float64, bool) { return float64(rate(i)), true })
}

// waitResolution is a stated limit: a wait is known only to a tenth of a second.
const waitResolution = 0.1

// delayCurve leaves out a tick that has no latency. A wait is often none, and is always drawn.
func (run timeline) delayCurve(work model.Work, delay func(i int) units.Seconds) plotter.XYs {
	if work.SharedQueue {
		return run.curve(func(i int) (float64, bool) { return max(waitResolution, float64(delay(i))), true })
	}
	return run.curve(func(i int) (float64, bool) { return seconds(delay(i)), delay(i) > 0 })
}

// counts has a point at the start of each tick, and one at the end of the last.
func (run timeline) counts(count func(i int) int) (points plotter.XYs) {
	for i, t := range run.Timeline {
		points = append(points, plotter.XY{X: float64(t.T), Y: float64(count(i))})
	}
	return append(points, plotter.XY{X: float64(run.Duration), Y: points[len(points)-1].Y})
}

// markEvents draws the breaches and the faults, behind whatever is added next.
func (run timeline) markEvents(p *panel) {
	for _, b := range run.Breaches {
		p.band("SLO missed", float64(b.Start), float64(b.End), paleRed)
	}
	for _, f := range run.Faults {
		p.upright("fault", float64(f.At), dashed(orange))
		p.upright("", float64(f.End()), dashed(orange))
	}
	if run.Prediction != nil && run.Prediction.Parted != nil {
		p.upright("prediction goes wrong", float64(*run.Prediction.Parted), solid(ink))
	}
}

func (run timeline) rates(unit string) *panel {
	played := run.Timeline
	p := newPanel(strings.ToUpper(unit[:1]) + unit[1:] + "s a second")
	p.unlabelled(run.markEvents)
	if run.Retried > 0 {
		withRetries := run.rateCurve(func(i int) units.Rate { return played[i].Offered + played[i].Retried })
		p.line("with retries", withRetries, solid(red))
	}
	p.line("sent", run.rateCurve(func(i int) units.Rate { return played[i].Offered }), stroke(grey, 2.6))
	p.line("served", run.rateCurve(func(i int) units.Rate { return played[i].Served }), stroke(blue, 1.1))
	if twin := run.Prediction; twin != nil {
		served := run.rateCurve(func(i int) units.Rate { return twin.Timeline[i].Served })
		p.line("predicted", served, dashed(green))
	}
	return p.fromZero(numberTicks)
}

func (run timeline) replicas() *panel {
	played := run.Timeline
	twin := run.Prediction
	p := newPanel("Replicas")
	p.steps("needed", run.counts(func(i int) int { return played[i].Needed }), draw.LineStyle{}, pale)
	if twin != nil {
		fewest := run.counts(func(i int) int { return twin.Timeline[i].Fewest })
		most := run.counts(func(i int) int { return twin.Timeline[i].Most })
		p.between("predicted range", fewest, most, float64(run.Duration), paleGreen)
	}
	p.unlabelled(run.markEvents)
	p.steps("asked for", run.counts(func(i int) int { return played[i].Desired }), stroke(amber, 4), nil)
	p.steps("ready", run.counts(func(i int) int { return played[i].Ready }), solid(blue), nil)
	if twin != nil {
		p.steps("predicted", run.counts(func(i int) int { return twin.Timeline[i].Ready }), dashed(green), nil)
	}
	return p.fromZero(countTicks)
}

func (run timeline) delays(slo model.SLO) *panel {
	p := delayPanel(slo)
	run.markEvents(p)
	if run.Rehearsal != nil {
		slo.Latency = cmp.Or(run.Rehearsal.Wait, slo.Latency)
	}
	sloLevel(p, slo)
	played := run.delayCurve(slo.Work(), func(i int) units.Seconds { return run.Timeline[i].Latency })
	p.line("", played, solid(blue))
	if twin := run.Prediction; twin != nil {
		predicted := run.delayCurve(slo.Work(), func(i int) units.Seconds { return twin.Timeline[i].Latency })
		p.line("predicted", predicted, dashed(green))
	}
	return p.logLatency()
}

func (run timeline) backlog() *panel {
	waiting := run.curve(func(i int) (float64, bool) {
		if jobs := run.Timeline[i].Backlog; jobs != nil {
			return float64(*jobs), true
		}
		return 0, true
	})
	p := newPanel("Jobs waiting")
	p.unlabelled(run.markEvents)
	p.line("", waiting, solid(blue))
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
	p := newPanel("Use, %")
	p.unlabelled(run.markEvents)
	p.level("", 100, dashed(red))
	colors := []color.Color{blue, orange, green, ink, grey}
	for i, signal := range slices.Sorted(maps.Keys(read)) {
		used := run.curve(func(tick int) (float64, bool) {
			v, has := run.Timeline[tick].Usage[signal]
			return v, has
		})
		p.line(string(signal), used, solid(colors[i%len(colors)]))
	}
	return p.fromZero(numberTicks)
}
