package plan

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

const (
	week = 7 * 24 * time.Hour
	// leastWeeks is the shortest trace that is given a trend.
	leastWeeks = 8
)

// growth sets the plan's, and returns the loads. A trace that gave its trend is brought up to the level at its end.
func (p *planner) growth() []scenarios.Load {
	if given := p.Scenario.Plan.Growth; given != nil {
		p.Growth = result.Growth{Source: profile.Assumed, Rate: *given, Low: *given, High: *given}
		return p.Loads
	}
	loads, longest := slices.Clone(p.Loads), -1
	for i, l := range loads {
		if r, recorded := l.Shape.(loadgen.Recorded); recorded && r.Step <= week && (longest < 0 || r.Duration() > loads[longest].Shape.Duration()) {
			longest = i
		}
	}
	var fitted bool
	if longest >= 0 {
		p.Growth, fitted = trend(loads[longest].Shape.(loadgen.Recorded))
	}
	if !fitted {
		p.Growth = result.Growth{Source: profile.Assumed}
		p.note("No growth was given, and no trace has %d weeks of traffic to show a trend, so this plan assumes none: give --growth.", leastWeeks)
		return loads
	}
	l := &loads[longest]
	p.Growth.From += " of " + l.Name
	// A decline is not taken off the peaks, which may come again.
	r := l.Shape.Scaled(1, 1).(loadgen.Recorded)
	for i := range r.Rates {
		months := (time.Duration(len(r.Rates)-1-i) * r.Step).Hours() / result.HoursInAMonth
		r.Rates[i] *= units.Rate(math.Pow(1+float64(max(0, p.Growth.Rate)), months))
	}
	if l.Shape = r; r.Duration() < 104*week {
		p.note("A trend from under two years cannot tell growth from the season, and its interval is only that of the weeks seen.")
	}
	return loads
}

// trend fits steady growth to the busy hours of each whole week: its 95th percentile, which
// one spike does not move. Weeks that run high or low together count as fewer.
func trend(r loadgen.Recorded) (result.Growth, bool) {
	var months, levels []float64
	steps := int(week / r.Step)
	for end := len(r.Rates); end >= steps; end -= steps {
		if busy := slices.Sorted(slices.Values(r.Rates[end-steps : end]))[steps*95/100]; busy > 0 {
			months, levels = append(months, (time.Duration(end)*r.Step).Hours()/result.HoursInAMonth), append(levels, math.Log(float64(busy)))
		}
	}
	n := float64(len(levels))
	if n < leastWeeks {
		return result.Growth{}, false
	}
	base, slope := stat.LinearRegression(months, levels, nil, false)
	var squares, neighbours, before float64
	for i, level := range levels {
		miss := level - base - slope*months[i]
		squares, neighbours, before = squares+miss*miss, neighbours+miss*before, miss
	}
	// A fitted line hides some of that likeness, the more so in a short trace.
	alike := neighbours / max(squares, 1e-18)
	alike = min(max(0, alike+(2+4*alike)/n), 0.9)
	independent := max(3, n*(1-alike)/(1+alike))
	margin := distuv.StudentsT{Sigma: 1, Nu: max(2, independent-2)}.Quantile(0.95) * math.Sqrt(squares/(n-2)*n/independent/(stat.Variance(months, nil)*(n-1)))
	share := func(slope float64) units.Share { return units.Share(min(max(math.Expm1(slope), -0.5), 1)) }
	return result.Growth{
		Source: profile.Measured, Rate: share(slope), Low: share(slope - margin), High: share(slope + margin), From: fmt.Sprintf("%d weeks", len(levels)),
	}, true
}
