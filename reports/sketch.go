package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/plots"
)

const sketchWidth = 48

var bars = []rune("▁▂▃▄▅▆▇█")

// sketch is the report's first picture, as rows of bars for a terminal.
func sketch(p plots.Pair) string {
	var b strings.Builder
	b.WriteString(p.Caption() + "\n")
	row := func(name, drawn, detail string) { fmt.Fprintf(&b, "  %-12s %s  %s\n", name, drawn, detail) }

	rates := columns(p.Runs[0], func(t result.Tick) float64 { return float64(t.Offered) })
	row("Traffic", barsUpTo(rates, slices.Max(rates)), "up to "+units.Rate(slices.Max(rates)).String())
	var fleets [][]float64
	for _, run := range p.Runs {
		fleets = append(fleets, columns(run, func(t result.Tick) float64 { return float64(t.Ready) }))
	}
	most := slices.Max(slices.Concat(fleets...))
	for i, run := range p.Runs {
		detail := "up to " + replicasText(slices.Max(fleets[i]))
		row(p.Names[i], barsUpTo(fleets[i], most), detail)
		if run.Breach > 0 {
			row("", missMarks(run), "SLO missed for "+run.Breach.String())
		}
	}
	return b.String()
}

func columnAt(run result.Run, t units.Seconds) int {
	return min(sketchWidth-1, int(sketchWidth*t/run.Duration))
}

// columns has the highest value in each. A tick fills all those up to the next.
func columns(run result.Run, value func(result.Tick) float64) []float64 {
	highest := make([]float64, sketchWidth)
	for i, tick := range run.Timeline {
		first, end := columnAt(run, tick.T), sketchWidth
		if i+1 < len(run.Timeline) {
			end = max(first+1, columnAt(run, run.Timeline[i+1].T))
		}
		for column := first; column < end; column++ {
			highest[column] = max(highest[column], value(tick))
		}
	}
	return highest
}

func barsUpTo(values []float64, top float64) string {
	drawn := make([]rune, len(values))
	for i, v := range values {
		drawn[i] = bars[0]
		if v > 0 {
			drawn[i] = bars[max(0, units.Ceil(v/top*float64(len(bars)))-1)]
		}
	}
	return string(drawn)
}

func missMarks(run result.Run) string {
	marks := []byte(strings.Repeat(" ", sketchWidth))
	for _, b := range run.Breaches {
		for column := max(0, columnAt(run, b.Start)); column <= columnAt(run, b.End); column++ {
			marks[column] = '^'
		}
	}
	return string(marks)
}
