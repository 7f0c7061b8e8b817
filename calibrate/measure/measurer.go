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

// Measurer adds to a profile as it goes, so that an interrupted one keeps its findings.
type Measurer struct {
	Bench   Bench
	Profile *model.Profile
	SLO     model.SLO
	Timeout time.Duration
	Effort  Effort
	// Progress takes a line for the terminal, and Note a caveat for the report.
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
	// ScalesOnMemory is set if what a replica holds after a load is worth waiting for.
	ScalesOnMemory bool
	// Paired is set if its figures count only against those of another that is measured with it. A busy
	// machine then spoils no trial, since it slows both.
	Paired bool
	// Remote is set for a service that already runs. Its rates are still one replica's.
	Remote *targets.Remote
	// SampleInterval is the time between readings of CPU, if that is over a second.
	SampleInterval time.Duration

	// idle is how long a lone request takes.
	idle time.Duration
	// single is the latest trial of one warm replica at saturation.
	single *saturationTrial
	// warmupTime is how long the first replica took under load to reach its full speed.
	warmupTime time.Duration
	// loaded is the time of all the trials so far, and pace what one replica completed in those that saturated it.
	loaded time.Duration
	pace   []paceAt
}

func (m *Measurer) say(line string) { m.Progress("%s", line) }

func (m *Measurer) note(caveat string) { m.Note("%s", caveat) }

// trial runs a plan, and runs it again if the harness made it invalid.
func (m *Measurer) trial(ctx context.Context, plan Plan) (Trial, error) {
	const attempts = 3 // assumed to outlast a passing disturbance
	plan.Rate = m.allowed(plan.Rate)
	for attempt := 1; ; attempt++ {
		t, err := m.Bench.Trial(ctx, plan)
		if err != nil {
			return t, err
		}
		if t.BackedOff {
			m.say(text.TrialBackedOff)
		}
		all := loadgen.Merge(t.Windows)
		m.loaded += all.Length
		invalid := InvalidReason(all, t.Usage, m.SLO, m.CPULimit)
		if m.Paired {
			invalid = unsent(all, plan, m.SLO)
		}
		metAnyway := m.met(all) && all.GeneratorFailure == nil
		if invalid == nil || metAnyway {
			return t, nil
		}
		if attempt == attempts {
			return t, &HarnessError{Evidence: text.Why(invalid), usage: t.Usage}
		}
		m.say(text.TrialRepeated(invalid))
	}
}

func (m *Measurer) met(w loadgen.Window) bool { return m.SLO.Met(w.BadShare(), w.FailedShare()) }
