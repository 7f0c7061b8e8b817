// Package loop is the one control loop: it joins a controller to a plant.
package loop

import (
	"context"
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

// Step is how often a plant is observed. The twin may take several at once.
const Step = time.Second

// Plant is a fleet under a load.
type Plant interface {
	// Advance moves on by one step and returns what was seen in it. It reports
	// false when the load is over or ctx has ended.
	Advance(ctx context.Context) (Snapshot, bool)
	Add(Order)
	// Remove takes those not yet ready first, then the newest.
	Remove(replicas int)
	// InjectFault starts a fault, which ends by itself. The replicas that it kills are replaced after a delay.
	InjectFault(f model.Fault, delay time.Duration)
	// Finish returns what happened, once the last request has ended.
	Finish() History
}

// Order is for replicas that launch after a delay, or that are then ready if they are Booted.
type Order struct {
	Count  int
	Delay  time.Duration
	Booted bool
}

// Snapshot is the fleet at the end of a step.
type Snapshot struct {
	T time.Duration
	controller.Observation
}

// History is what a plant went through.
type History struct {
	Windows []loadgen.Window
	// ByName has the outcomes of each kind of request, if the plant tells them apart.
	ByName map[string]*loadgen.Window
	Lives  []Life
	// Dropped counts the requests that were lost with replicas that were scaled in.
	Dropped int
	// StandIns is the most real replicas that ran, if they stood for more, and Simulated the most that had none.
	StandIns, Simulated int
	// Sampled is the requests that were really sent, if each counts as several.
	Sampled int
	// Account is what became of a queue's jobs, if that is known.
	Account *model.Account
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
	// Standby is the replica time of a warm pool that is kept running.
	Standby time.Duration
	// Capped is set if the controller asked for more than the plant could hold.
	Capped bool
}

// Setup is all of a run but its plant.
type Setup struct {
	Config controller.Config
	Start  controller.Start
	Supply controller.Supply
	// Boot is a replica's time from launch to ready.
	Boot time.Duration
	// Speed is how many times faster than the plant's the controller's clock runs.
	Speed float64
	// Most is the largest fleet that the plant can hold.
	Most int
	// MostStarts, if set, ends a run that orders more replicas than that in all.
	MostStarts int
	// From is when the record starts, and its times count from there. The plant must be a Relay that changes then.
	From time.Duration
	// Faults are in order, and in the plant's time.
	Faults []model.Fault
	// Keep, if set, says which decisions to record, and OnDecision is told of those.
	Keep       func(from, to int) bool
	OnDecision func(result.Decision)
}
