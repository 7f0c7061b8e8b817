package spec

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Load is a shape, and what it expects of the fleet.
type Load struct {
	Name   string
	Shape  loadgen.Shape
	Expect model.Expect
	// Everyday marks normal traffic, which sets the cost and must hold a surge.
	Everyday bool
	// Start is its date, for schedules.
	Start time.Time
	// Until is when a trace's recording ended, if it has dates.
	Until time.Time
	// Faults are in order of time.
	Faults []model.Fault
	Retry  model.Retry
}

// Part is the stretch of a trace from one step to another, with the faults that fall in it.
func (l Load) Part(first, last int) Load {
	whole, faults := l.Shape.(loadgen.Recorded), l.Faults
	from := time.Duration(first) * whole.Step
	l.Shape, l.Start, l.Faults = loadgen.Recorded{Step: whole.Step, Rates: whole.Rates[first:last]}, l.Start.Add(from), nil
	for _, f := range faults {
		if f.At -= units.InSeconds(from); f.At > 0 && f.End().Duration() < l.Shape.Duration() {
			l.Faults = append(l.Faults, f)
		}
	}
	return l
}

// Last is the end of a trace, and any other load whole.
func (l Load) Last(d time.Duration) Load {
	r, recorded := l.Shape.(loadgen.Recorded)
	if !recorded {
		return l
	}
	return l.Part(max(0, len(r.Rates)-max(1, int(d/r.Step))), len(r.Rates))
}

// Busiest is the stretch of a trace around its peak, and any other load whole.
func (l Load) Busiest(d time.Duration) Load {
	r, recorded := l.Shape.(loadgen.Recorded)
	if !recorded {
		return l
	}
	steps := min(len(r.Rates), max(1, int(d/r.Step)))
	first := min(max(0, slices.Index(r.Rates, slices.Max(r.Rates))-steps/2), len(r.Rates)-steps)
	return l.Part(first, first+steps)
}

// Begin dates a run of the load, and gives a daily one the week before it.
func (l Load) Begin() controller.Start {
	start := controller.Start{Calendar: controller.Calendar{Epoch: l.Start}}
	if _, repeats := l.Shape.(loadgen.Diurnal); repeats {
		start.Past, start.History = func(t time.Duration) float64 { return float64(l.Shape.Rate(t)) }, 7*24*time.Hour
	}
	return start
}

// DefaultStart is the Monday on which a load starts unless it says.
var DefaultStart = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// RelativeLoad is a load whose rates may be multiples of a capacity not yet known.
type RelativeLoad func(capacity units.Rate) Load

// HasLoads reports whether the scenario has loads of its own.
func (s Spec) HasLoads() bool { return len(s.OwnLoads) > 0 }

// Loads gives the scenario's loads for a replica of this capacity.
func (s Spec) Loads(capacity units.Rate) (loads []Load) {
	for _, l := range s.OwnLoads {
		loads = append(loads, l(capacity))
	}
	return loads
}

// DefaultLoads is a step, a spike and a day that reach peak. The first two last
// long enough for the autoscaler to scale out and start to scale in, given the
// time that a replica takes from launch to useful.
func (s Spec) DefaultLoads(peak units.Rate, startup time.Duration) []Load {
	a := cmp.Or(s.Autoscaler.Current, s.Autoscaler.Base).Traits()
	reaction := a.Detection + s.Autoscaler.Supply.Longest(0) + startup
	lead, rise := 5*a.Period, min(a.Period, 10*time.Second)
	// A breach is judged in windows of 5 s, so recovery needs a few to show.
	hold := max(18*a.Period, 3*reaction, 15*time.Second).Round(time.Second)
	// A queue takes its buffer's time to fill, and longer to drain.
	hold += 3 * s.SLO.Buffer()
	duration := lead + hold + max(a.Release, reaction+8*a.Period).Round(time.Second)
	return []Load{
		{Name: "step", Shape: loadgen.Step(peak/2, peak, lead, hold, duration), Expect: model.Recover, Start: DefaultStart},
		{Name: "spike", Shape: loadgen.Spike(peak/3, peak, lead, rise, hold, duration+2*rise), Expect: model.Recover, Start: DefaultStart},
		{Name: "day", Shape: loadgen.Diurnal{Trough: peak / 5, Crest: peak, Period: 24 * time.Hour}, Expect: model.Hold, Everyday: true, Start: DefaultStart},
	}
}
