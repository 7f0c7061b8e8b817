package plots

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot/vg/draw"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// Pair is one load under today's settings and the recommended ones, or under whichever of those a result has.
type Pair struct {
	Runs []result.Run
	// Names go with the runs.
	Names []string
}

// PairOf takes the load that shows most: the first that today's settings fail, or else the first everyday one.
func PairOf(r *result.Result) (best Pair, found bool) {
	bestRank := -1
	for _, run := range r.Runs {
		if run.Mode != result.Simulated || len(run.Timeline) == 0 || run.Duration <= 0 {
			continue
		}
		var rank int
		switch {
		case run.Verdict == result.Failed:
			rank = 2
		case r.IsEveryday(run.Load):
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = pairOn(r, run), rank
		}
	}
	return best, bestRank >= 0
}

func pairOn(r *result.Result, like result.Run) (p Pair) {
	for _, config := range []result.Config{result.Current, result.Recommended} {
		run := r.Find(like.Load, config, result.Simulated)
		if run != nil && run.Duration == like.Duration && len(run.Timeline) > 0 {
			p.Runs = append(p.Runs, *run)
			p.Names = append(p.Names, configName(r, config))
		}
	}
	return p
}

// Caption says what is shown.
func (p Pair) Caption() string {
	run := p.Runs[0]
	return fmt.Sprintf("Traffic and replicas over %s of the load \"%s\", simulated", run.Duration, run.Load)
}

// configName is a config's in a key.
func configName(r *result.Result, c result.Config) string {
	if rec := r.Recommendation; c == result.Current || rec != nil && rec.Keep {
		return KindName(r.Recommendation, result.Own)
	}
	return KindName(r.Recommendation, result.Winner)
}

var configStyles = map[result.Config]struct {
	line draw.LineStyle
	miss color.Color
}{
	result.Current:     {line: stroke(orange, 2.6), miss: missedToday},
	result.Recommended: {line: stroke(blue, 1.4), miss: paleRed},
}

// Change is the fleets of a result's pair, under the traffic that they had.
func Change(r *result.Result) (Figure, bool) {
	pair, found := PairOf(r)
	if !found {
		return Figure{}, false
	}
	first := timeline{pair.Runs[0]}
	traffic := newPanel("Traffic, " + r.SLO.Unit() + "s a second")
	traffic.line("", first.rateCurve(func(i int) units.Rate { return first.Timeline[i].Offered }), solid(muted))

	fleets := newPanel("Replicas")
	needed := first.counts(func(i int) int { return first.Timeline[i].Needed })
	fleets.steps("the least that the traffic needs", needed, draw.LineStyle{}, pale)
	for n, played := range pair.Runs {
		run, name, style := timeline{played}, pair.Names[n], configStyles[played.Config]
		fleets.steps(name, run.counts(func(i int) int { return run.Timeline[i].Ready }), style.line, nil)
		for _, b := range run.Breaches {
			fleets.band(name+": SLO missed", float64(b.Start), float64(b.End), style.miss)
		}
	}
	unit, marks := timeAxis(float64(first.Duration))
	return Figure{
		Title:  r.Name + ": " + pair.Caption(),
		xLabel: unit,
		xMax:   float64(first.Duration),
		xTicks: marks,
		panels: []*panel{fleets.fromZero(countTicks), traffic.fromZero(numberTicks)},
		low:    true,
	}, true
}
