// Package measure finds a service's profile by trials on a bench.
package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

// Bench is a fleet that trials can be run on.
type Bench interface {
	// Resize returns once exactly this many replicas are ready.
	Resize(ctx context.Context, replicas int) error
	// Idle is how long a lone request takes.
	Idle(ctx context.Context) time.Duration
	// Trial returns once the fleet's queues have drained again.
	Trial(ctx context.Context, plan Plan) (Trial, error)
	// Outage runs a trial with the database refusing the service, and leaves no
	// replica. It returns errors.ErrUnsupported where that cannot safely be done.
	Outage(ctx context.Context, plan Plan) (Trial, error)
	// Evict runs a trial of one replica, and stops it as production would the
	// moment the last request has been sent.
	Evict(ctx context.Context, plan Plan) (model.Drain, error)
}

// Interval is the length of a trial's windows.
const Interval = 250 * time.Millisecond

// Plan is a steady rate for a time.
type Plan struct {
	Rate     units.Rate
	Duration time.Duration
	// InFlight, if set, keeps a queue of this many spread evenly over the replicas,
	// and leaves the rest of the rate unsent. That holds a fleet at full stretch
	// without driving it into timeouts.
	InFlight int
	// Launch starts the first worker once its queue holds that many.
	Launch bool
	// Probe makes the health checks all the while.
	Probe bool
	// Enough, if set, can end the trial early. It is given the windows whose
	// requests are all known to be good or bad.
	Enough func(settled []loadgen.Window) bool
}

// Trial is what a plan found.
type Trial struct {
	Began   time.Time
	Windows []loadgen.Window
	// ByName has the outcomes of each kind of request in the mix.
	ByName map[string]*loadgen.Window
	Usage  targets.Usage
	// Probes are the answers to the readiness check, and Liveness to the other.
	Probes, Liveness *model.Probes
	// Crashed is how far into it a replica died, if one did.
	Crashed time.Duration
	// Recovery is the time from the end of the load until the queues had drained.
	Recovery time.Duration
}

// Measurer adds to a profile as it goes, so that an interrupted one keeps its findings.
type Measurer struct {
	Bench   Bench
	Profile *model.Profile
	SLO     model.SLO
	Timeout time.Duration
	Effort  Effort
	// Note takes a caveat for the report.
	Progress, Note func(format string, args ...any)
	// Saturated, if set, is told once the first replica has reached its full speed.
	Saturated func()
	// Reduce, if set, gives the replicas to come less CPU than their limit.
	Reduce func(units.Cores)
	// Boot is the first replica's time from launch to ready, if that is known.
	Boot time.Duration
	// BootCPU is what a replica used from launch to ready, if that is known, and
	// DependencyCPU what its dependencies did.
	BootCPU       units.Seconds
	DependencyCPU map[string]units.Seconds
	// CPULimit is a replica's, and MaxReplicas the scenario's. Each may be zero.
	CPULimit    units.Cores
	MaxReplicas int
	// LiveReplicas, if set, is the most that may run at once.
	LiveReplicas int
	// FreeMemory bounds the size of a fleet.
	FreeMemory units.Bytes
	// SampleInterval is the time between readings of CPU, if that is over a second.
	SampleInterval time.Duration

	idle time.Duration
	// single is the latest trial of one warm replica at full stretch.
	single *saturationTrial
	// warmupTime is how long the first replica took under load to reach its full speed.
	warmupTime time.Duration
	// warming is the part of that before it first seemed to have, which drift in the machine cannot explain.
	warming time.Duration
}

// HarnessError says that the generator or the host was the limit, not the service.
type HarnessError struct {
	Evidence string
	usage    targets.Usage
}

func (e *HarnessError) Error() string {
	return "the harness, not the service, was the limit: " + e.Evidence +
		". Give a replica less CPU (service.cpu in a container, or fewer workers), stop other work on this machine, or use a larger one; on a cluster, add generators"
}

// trial runs a plan until the harness does not spoil it, or has done so three times.
func (m *Measurer) trial(ctx context.Context, plan Plan) (Trial, error) {
	for attempt := 1; ; attempt++ {
		t, err := m.Bench.Trial(ctx, plan)
		if err != nil {
			return t, err
		}
		all := loadgen.Merge(t.Windows)
		invalid := InvalidReason(all, t.Usage, m.SLO, m.CPULimit)
		switch {
		case invalid == nil || m.met(all) && all.GeneratorFailure == nil:
			return t, nil
		case attempt == 3:
			return t, &HarnessError{text.Why(invalid), t.Usage}
		}
		m.Progress("repeating a trial, because %s", text.Why(invalid))
	}
}

func (m *Measurer) met(w loadgen.Window) bool { return m.SLO.Met(w.BadShare(), w.FailedShare()) }

// read stretches a trial whose CPU matters until it is sure to hold two readings.
func (m *Measurer) read(d time.Duration) time.Duration {
	return max(d, (5 * m.SampleInterval / 2).Round(Interval))
}

// lasting stretches a time so that a slow service gets as many requests in it as
// one that takes 40 a second.
func lasting(d time.Duration, rate units.Rate) time.Duration {
	return units.Times(d, max(1, 40/float64(rate))).Round(Interval)
}
