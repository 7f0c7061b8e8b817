package targets

import (
	"context"
	"errors"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// ErrBackendLost is the exit of every instance whose back end has died.
var ErrBackendLost = errors.New("the container engine stopped answering")

// Backend is a way to run programs.
type Backend interface {
	// Prepare does once what must not count in a replica's start-up: building,
	// pulling, finding the executable. It returns the program to launch.
	Prepare(ctx context.Context, p Program) (Program, error)
	// Launch starts a program without waiting for it to be ready.
	Launch(ctx context.Context, p Program) (Instance, error)
	// Cores is how much CPU the back end's programs share, and zero if they are not on this machine.
	Cores() units.Cores
	// Close removes whatever the back end made.
	Close() error
}

// Instance is a running program.
type Instance interface {
	// Addr is the host:port at which the harness reaches it, if it listens.
	Addr() string
	// Peer is the host:port at which the back end's other programs reach it, once it is ready.
	Peer() string
	// Sample waits for the next reading of its usage, which is about one a second but on a cluster.
	Sample(ctx context.Context) (Sample, error)
	// LimitCPU returns errors.ErrUnsupported where CPU cannot be limited.
	LimitCPU(ctx context.Context, limit units.Cores) error
	// Throttle leaves it a share of the CPU that it may have, until it is called with 1. Zero freezes it.
	Throttle(ctx context.Context, share units.Share) error
	// Exited is closed when the program has ended. Exit is then nil only for status 0.
	Exited() <-chan struct{}
	Exit() error
	// Logs is the end of its output.
	Logs() string
	// Stop asks it to end, kills it after the grace period, and removes it.
	Stop(grace time.Duration) error
}

// Sample is one reading of an instance's usage.
type Sample struct {
	At time.Time
	// CPU is all that it has used since it started.
	CPU    time.Duration
	Memory units.Bytes
	// Throttled counts the scheduler's periods, of 100 ms, in which it ran into its CPU limit.
	Throttled uint64
}

// Backends returns the back end that runs a program, opening it on first use.
type Backends func(ctx context.Context, p Program) (Backend, error)
