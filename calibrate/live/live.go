// Package live joins a real fleet to the generator: as a bench for measuring, and as a plant for the control loop.
// Where the replicas run is an Environment, and what they are given to do is a Driver. Package kinds lists both.
package live

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/distributed"
	"github.com/setpoint/setpoint/targets"
)

// Environment is a place where replicas run.
type Environment interface {
	// Describe starts nothing.
	Describe() (result.Runtime, *result.Machine)
	// Open readies all but the fleet's own programs. It must be closed even if it fails.
	Open(ctx context.Context, o Options) (Site, error)
	// Close removes whatever it made.
	Close() error
}

// Site is an environment that has been opened.
type Site struct {
	// Fleet has anything filled in that the scenario left to the environment.
	Fleet     targets.Spec
	Backends  targets.Backends
	Resources spec.Resources
	// SetsCPU is set if the limit of a running replica can be changed.
	SetsCPU bool
	// DelayedUsage is set if readings of CPU come late, at an interval of the environment's own.
	DelayedUsage bool
	// Generator is nil where the harness sends the requests itself.
	Generator *distributed.Generator
	// Autoscaler is nil where a model of one scales the fleet.
	Autoscaler Autoscaler
}

// Autoscaler is an environment's own.
type Autoscaler interface {
	// Adopt replaces a fleet's replicas with some that it can scale, and returns once they are ready.
	Adopt(ctx context.Context, fleet *targets.Fleet, replicas int) error
	// Measured is the window of its oldest reading of a replica, and zero if one has none.
	Measured(ctx context.Context) targets.Span
	// Apply gives it a config, and so sets it going.
	Apply(ctx context.Context, manifest string) error
	// Wanted is its latest count, which is zero before its first, and its account of that.
	Wanted(ctx context.Context) (replicas int, reason string, err error)
}

// Driver gives a fleet one kind of work.
type Driver interface {
	// Check tries each kind of request once. It calls boot when it wants the first replica.
	Check(ctx context.Context, boot func(context.Context) error) error
	// Idle is how long a lone request takes.
	Idle(ctx context.Context) time.Duration
	Start(ctx context.Context, plan loadgen.Plan) (Attack, error)
	// Recover returns once the fleet has worked off what an attack left.
	Recover(ctx context.Context, attack loadgen.Window) error
	// Evict keeps the one replica busy, and stops it as production would.
	Evict(ctx context.Context, plan loadgen.Plan) (model.Drain, error)
	Close()
}

// DriverSetup is what a driver is made from.
type DriverSetup struct {
	Spec  spec.Spec
	Fleet *targets.Fleet
	// Generator is the site's.
	Generator *distributed.Generator
	Seed      uint64
	Metrics   *Metrics
}

// Attack is work that is being sent.
type Attack interface {
	Sending
	// Started is time zero of its windows.
	Started() time.Time
	// Held is the work that had arrived in a window and was not yet done, if that was read.
	Held(w loadgen.Window) (float64, bool)
	// Account says what became of it once it has all been done. It is nil where that is not counted.
	Account(ctx context.Context) (*model.Account, error)
}

// Sending has the methods of loadgen.Attack.
type Sending interface {
	Peek(from, to time.Duration) loadgen.Window
	Recent() loadgen.Window
	Stop()
	Wait() []loadgen.Window
	ByName() map[string]*loadgen.Window
}

// Stopped has the part of a drain that the replica's own end shows.
func Stopped(life targets.Life, fleet targets.Spec) model.Drain {
	exit := life.Ended.Sub(life.Signalled)
	return model.Drain{PreStop: units.InSeconds(fleet.PreStop), Exit: units.InSeconds(exit), Killed: exit >= fleet.Grace}
}

// SleepUntil reports false if ctx ends first.
func SleepUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Until(t)):
		return true
	}
}
