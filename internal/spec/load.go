package spec

import (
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
	whole := l.Shape.(loadgen.Recorded)
	from := time.Duration(first) * whole.Step
	part := l
	part.Shape = loadgen.Recorded{Step: whole.Step, Rates: whole.Rates[first:last]}
	part.Start = l.Start.Add(from)
	part.Faults = nil
	for _, f := range l.Faults {
		f.At -= units.InSeconds(from)
		if f.At > 0 && f.End().Duration() < part.Shape.Duration() {
			part.Faults = append(part.Faults, f)
		}
	}
	return part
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
	peak := slices.Index(r.Rates, slices.Max(r.Rates))
	first := min(max(0, peak-steps/2), len(r.Rates)-steps)
	return l.Part(first, first+steps)
}

// Begin dates a run of the load, and gives a daily one the week before it.
func (l Load) Begin() controller.Start {
	start := controller.Start{Calendar: controller.Calendar{Epoch: l.Start}}
	if _, repeats := l.Shape.(loadgen.Diurnal); repeats {
		start.Past = func(t time.Duration) float64 { return float64(l.Shape.Rate(t)) }
		start.History = 7 * 24 * time.Hour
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
