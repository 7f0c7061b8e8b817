// Package loop is the one control loop: it joins a controller to a plant.
package loop

import (
	"context"
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Plant is a fleet under a load.
type Plant interface {
	// Advance moves on by one step and returns what was seen in it. It reports
	// false when the load is over or ctx has ended.
	Advance(ctx context.Context) (Seen, bool)
	Scale(replicas int)
	// Finish returns what happened, once the last request has ended.
	Finish() History
}

// Seen is the fleet at the end of a step.
type Seen struct {
	T time.Duration
	controller.Observation
}

// History is what a plant went through.
type History struct {
	Windows []loadgen.Window
	// ByName has the outcomes of each kind of request, if the plant tells them apart.
	ByName map[string]*loadgen.Window
	Lives  []Life
}

// Life holds the moments of one start of a replica, from the start of the load.
// They are negative before it, and Never if they were not reached.
type Life struct {
	Ordered, Launched, Ready, Left time.Duration
	// Replacement marks a start that followed a crash, not a scale-out.
	Replacement bool
}

// Never is later than any moment of a run, and safe to add to.
const Never = time.Duration(math.MaxInt64 / 2)

// Record is everything about a run that the scorer needs.
type Record struct {
	History
	Decisions []result.Decision
}

// Run plays the load to its end. The controller's clock runs at speed times the
// plant's, and watch hears each decision.
func Run(ctx context.Context, plant Plant, c controller.Controller, speed float64, watch func(result.Decision)) (Record, error) {
	var r Record
	for due := c.Period(); ; {
		seen, more := plant.Advance(ctx)
		if !more {
			r.History = plant.Finish()
			return r, context.Cause(ctx)
		}
		now := units.Times(seen.T, speed)
		c.Observe(now, seen.Observation)
		if now+time.Millisecond < due { // a speed such as 10/3 is not exact
			continue
		}
		due += c.Period()
		d := c.Decide(now)
		plant.Scale(d.Replicas)
		decision := result.Decision{T: units.InSeconds(seen.T), From: len(seen.Replicas), To: d.Replicas, Reason: d.Reason}
		r.Decisions = append(r.Decisions, decision)
		watch(decision)
	}
}
