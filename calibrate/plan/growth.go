package plan

import (
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// twoYears is the shortest trace in which growth can be told from the season. Derived: each season comes twice.
const twoYears = 104 * week

// findGrowth sets the plan's, and returns the loads. A trace that gave its trend is brought to the level at its end.
func (p *planner) findGrowth() []spec.Load {
	if given := p.Spec.Plan.Growth; given != nil {
		p.Growth = result.Growth{Source: model.Assumed, Rate: *given, Low: *given, High: *given}
		return p.Loads
	}
	longest, trace := longestTrace(p.Loads)
	if longest < 0 {
		return p.assumeNoGrowth()
	}
	fit, fitted := fitTrend(trace)
	if !fitted {
		return p.assumeNoGrowth()
	}
	loads := slices.Clone(p.Loads)
	loads[longest].Shape = atFinalLevel(trace, fit.Growth)
	p.Growth = fit.Growth
	p.Growth.From = text.PlanTrendSource(fit.weeks, loads[longest].Name)
	if trace.Duration() < twoYears {
		p.note(text.PlanTrendIsShort)
	}
	return loads
}

func (p *planner) assumeNoGrowth() []spec.Load {
	p.Growth = result.Growth{Source: model.Assumed}
	p.note(text.PlanAssumesNoGrowth(leastWeeks))
	return p.Loads
}

// longestTrace is of those with a rate for each week. Its index is -1 if there is none.
func longestTrace(loads []spec.Load) (index int, longest loadgen.Recorded) {
	index = -1
	for i, l := range loads {
		r, recorded := l.Shape.(loadgen.Recorded)
		if recorded && r.Step <= week && (index < 0 || r.Duration() > longest.Duration()) {
			index, longest = i, r
		}
	}
	return index, longest
}

// atFinalLevel grows each rate of a trace by the time from it to the end.
func atFinalLevel(trace loadgen.Recorded, growth result.Growth) loadgen.Recorded {
	// A decline that may be chance is not taken off the peaks, which may come again.
	rate := growth.Rate
	if growth.High >= 0 {
		rate = max(0, rate)
	}
	out := trace.Scaled(1, 1).(loadgen.Recorded) // a copy
	for i := range out.Rates {
		toEnd := time.Duration(len(out.Rates)-1-i) * out.Step
		out.Rates[i] *= units.Rate(math.Pow(1+float64(rate), inMonths(toEnd)))
	}
	return out
}

func inMonths(d time.Duration) float64 { return d.Hours() / result.HoursInAMonth }
