package rehearse

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// event is a time of a load at which a fleet may fall short.
type event struct {
	kind      result.MomentKind
	at, until time.Duration
	optional  bool
}

// events lists a load's rise or its steepest climb, its faults, its peak and a scale-in. Beside a
// surge, an everyday load's own are optional, unless the twin has a breach there.
func events(f fitted, record loop.Record) (all []event) {
	shape := f.load.Shape
	at, sharp := shape.Rise()
	surged := f.load.Everyday && f.Spec.Surge > 0
	breaches := f.sim.Scorer(f.load).Run(record).Breaches
	switch {
	case sharp:
		all = append(all, event{kind: result.AtRise, at: at, until: at})
	case len(breaches) > 0 && len(f.load.Faults) == 0:
		byLength := func(a, b result.Breach) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) }
		start := slices.MaxFunc(breaches, byLength).Start.Duration()
		all = append(all, event{kind: result.AtClimb, at: start, until: start})
	default:
		if at, climbs := steepest(f); climbs {
			all = append(all, event{kind: result.AtClimb, at: at, until: at, optional: surged})
		}
	}
	for _, fault := range f.load.Faults {
		all = append(all, event{kind: result.AtFault, at: fault.At.Duration(), until: fault.End().Duration()})
	}
	if !sharp {
		const leastLeft = time.Minute // of the load, assumed to be enough to show a peak at its end
		peak := min(loadgen.PeakTime(shape), max(0, shape.Duration()-leastLeft))
		all = append(all, event{kind: result.AtPeak, at: peak, until: peak, optional: surged || len(all) > 0})
	}
	left := loop.Never
	for _, l := range record.Lives {
		if l.Left > shape.PeakEnd() {
			left = min(left, l.Left)
		}
	}
	if left < shape.Duration()-leadOut {
		all = append(all, event{kind: result.AtScaleIn, at: left, until: left, optional: true})
	}
	return all
}

// steepest is when a load grows by the largest factor in the time that it takes to notice.
func steepest(f fitted) (at time.Duration, climbs bool) {
	const samples = 10_000 // a limit on the search
	shape := f.load.Shape
	ahead := f.Lead.Config.Traits().Detection
	// Growth from under a tenth of the peak is assumed to say nothing, however steep.
	const fromATenth = 10
	floor := loadgen.Peak(shape) / fromATenth
	most := units.Rate(1)
	for t := time.Duration(0); t+ahead < shape.Duration(); t += max(loop.Step, shape.Duration()/samples) {
		if growth := shape.Highest(t, t+ahead) / max(floor, shape.Rate(t)); growth > most {
			at, most = t, growth
		}
	}
	return at, most > 1
}
