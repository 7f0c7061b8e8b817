package model

import (
	"fmt"

	"github.com/setpoint/setpoint/internal/units"
)

// Fault is something that goes wrong during a load.
type Fault struct {
	Kind FaultKind     `json:"kind"`
	At   units.Seconds `json:"atSeconds"`
	For  units.Seconds `json:"seconds,omitzero"`
	// Share is that of its CPU which a slowed dependency keeps, or that of the replicas killed.
	Dependency string      `json:"dependency,omitzero"`
	Share      units.Share `json:"share,omitzero"`
}

// FaultKind is what goes wrong.
type FaultKind string

// The kinds of fault.
const (
	Slow        FaultKind = "slow"
	Pause       FaultKind = "pause"
	Kill        FaultKind = "kill"
	LoseMetrics FaultKind = "lose-metrics"
)

// End is when the fault is over, though its effects may not be.
func (f Fault) End() units.Seconds { return f.At + f.For }

// Victims is how many of the ready replicas a kill takes: the nearest number, and at least one.
func (f Fault) Victims(ready int) int {
	return min(ready, max(1, int(float64(f.Share)*float64(ready)+0.5)))
}

func (f Fault) String() string {
	switch f.Kind {
	case Slow:
		return fmt.Sprintf("%s slowed to %s for %s", f.Dependency, f.Share, f.For)
	case Pause:
		return fmt.Sprintf("%s paused for %s", f.Dependency, f.For)
	case Kill:
		return fmt.Sprintf("%s of the replicas killed", f.Share)
	}
	return fmt.Sprintf("metrics lost for %s", f.For)
}

// MostRetries is the stated limit on Retry.Times.
const MostRetries = 10

// Retry is how clients repeat a request that fails.
type Retry struct {
	// Times is the most retries of one request, each After its last failure.
	Times int           `json:"times"`
	After units.Seconds `json:"afterSeconds"`
	// Budget, if set, keeps retries to a share of the recent first attempts.
	Budget units.Share `json:"budget,omitzero"`
}

func (r Retry) String() string {
	if r.Budget == 0 {
		return fmt.Sprintf("up to %s with no budget", units.Count(r.Times, "time"))
	}
	return fmt.Sprintf("up to %s within a budget of %s", units.Count(r.Times, "time"), r.Budget)
}
