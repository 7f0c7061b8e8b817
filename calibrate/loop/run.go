package loop

import (
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// ErrTooManyStarts ends a run at Setup.MostStarts.
var ErrTooManyStarts = errors.New("too many replicas were started")

// Run plays the load to its end. In each step it observes the plant, lets the controller decide, and acts on that.
func Run(ctx context.Context, plant Plant, s Setup) (Record, error) {
	control := s.Config.New(s.Start)
	r := run{Setup: s, plant: plant, supplier: newSupplier(s)}
	faults := s.Faults
	for {
		seen, more := plant.Advance(ctx)
		if !more {
			r.record.History = plant.Finish()
			return r.record, context.Cause(ctx)
		}
		r.moveTo(seen.T)
		controllerNow := r.inControllerTime(&seen)
		if seen.T <= r.blindUntil {
			seen.Blind()
		}
		for len(faults) > 0 && faults[0].At.Duration() <= seen.T {
			r.inject(faults[0])
			faults = faults[1:]
		}
		decision, decided := control.Step(controllerNow, seen.Observation)
		if !decided {
			continue
		}
		if err := r.act(controllerNow, seen.Desired(), &decision); err != nil {
			return r.record, err
		}
	}
}

// run is what the loop keeps from one step to the next. Its times are the plant's.
type run struct {
	Setup
	plant    Plant
	supplier *supplier
	record   Record

	now time.Duration
	// blindUntil is when the controller gets its metrics back.
	blindUntil time.Duration
	// starts counts the replicas that have been ordered.
	starts int
}

func (r *run) recording() bool { return r.now > r.From }

// moveTo ends a step, and counts what the warm pool cost in it.
func (r *run) moveTo(t time.Duration) {
	length := t - r.now
	r.now = t
	if r.recording() {
		r.record.Standby += time.Duration(r.supplier.standby()) * length
	}
}

// inControllerTime converts the ages in an observation, and returns its time.
func (r *run) inControllerTime(seen *Snapshot) time.Duration {
	if r.Speed == 1 {
		return seen.T
	}
	for i := range seen.Groups {
		g := &seen.Groups[i]
		g.Age = units.Times(g.Age, r.Speed)
		g.ReadyFor = units.Times(g.ReadyFor, r.Speed)
	}
	return units.Times(seen.T, r.Speed)
}

func (r *run) inPlantTime(d time.Duration) time.Duration { return units.Times(d, 1/r.Speed) }

func (r *run) inject(f model.Fault) {
	if f.Kind == model.LoseMetrics {
		r.blindUntil = max(r.blindUntil, f.End().Duration())
	} else {
		r.plant.InjectFault(f, r.inPlantTime(r.supplier.usualDelay))
	}
}

// act takes the fleet from a size to the one decided, as far as the plant can hold that.
func (r *run) act(controllerNow time.Duration, from int, d *controller.Decision) error {
	to := min(d.Replicas, r.Most)
	if to < d.Replicas && r.recording() {
		r.record.Capped = true
	}
	r.starts += max(0, to-from)
	if r.MostStarts > 0 && r.starts > r.MostStarts {
		return ErrTooManyStarts
	}
	for _, o := range r.supplier.resize(controllerNow, from, to, d.Pool) {
		o.Delay = r.inPlantTime(o.Delay)
		r.plant.Add(o)
	}
	if to < from {
		r.plant.Remove(from - to)
	}
	if r.recording() && r.Keep != nil && r.Keep(from, to) {
		r.keep(result.Decision{T: units.InSeconds(r.now - r.From), From: from, To: to, Reason: d.Reason.String()})
	}
	return nil
}

func (r *run) keep(d result.Decision) {
	r.record.Decisions = append(r.record.Decisions, d)
	if r.OnDecision != nil {
		r.OnDecision(d)
	}
}
