package measure

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// throughput is Capacity for a worker. A trial would have to last many times the wait
// allowed to find it, so it is worked out from what the worker completes flat out.
func (m *Measurer) throughput(ctx context.Context) error {
	saturated, err := m.saturate(ctx)
	if err != nil {
		return err
	}
	m.reachedFullSpeed()
	e := &evidence{slo: m.SLO, timeout: m.Timeout}
	e.addSaturated(saturated...)
	if err := m.light(ctx, e); err != nil {
		return err
	}
	pickup := m.Profile.Curve[len(m.Profile.Curve)-1].Median
	// Lighter trials, for the signals, alternate with more at full stretch.
	for i := range m.Effort.Trials / 3 {
		load := []units.Rate{0.5, 0.75}[i%2]
		if _, err := m.open(ctx, e, Plan{Rate: load * e.saturation, Duration: lasting(m.Effort.Trial*3/5, e.saturation)}); err != nil {
			return err
		}
		s, err := m.runSaturated(ctx, 1, e.saturation, lasting(m.Effort.Saturation, e.saturation))
		if err != nil {
			return err
		}
		m.recordSaturation(s)
		saturated = append(saturated, s)
	}
	e.addSaturated(saturated[len(e.busy):]...)
	m.Profile.Saturation = e.saturation
	m.Progress("one worker takes %s over %d trials", e.saturation, len(saturated))
	// Student's t for so few trials, and no less than a quiet machine drifts.
	margin := units.Rate(math.Exp(2.4 * max(e.saturationError, 0.01)))
	at := func(saturation units.Rate) units.Rate { return m.withinWait(saturation, e.burstiness, pickup) }
	return m.soak(ctx, e, func() model.Capacity {
		return model.Capacity{Source: model.Measured, RPS: at(e.saturation), Low: at(e.saturation / margin), High: at(e.saturation * margin)}
	})
}

// withinWait is the highest rate at which few enough jobs wait too long. At a load ρ that
// share is ρ·exp(−(μ−λ)·t) for one server with exponential work, and no more for steadier work.
func (m *Measurer) withinWait(saturation units.Rate, burstiness float64, pickup units.Seconds) units.Rate {
	t := float64(max(m.SLO.Latency-pickup, m.SLO.Latency/10)) / burstiness
	low, high := 0.0, 1.0
	for high-low > 1e-6 {
		if load := (low + high) / 2; load*math.Exp(-float64(saturation)*(1-load)*t) > float64(m.SLO.AllowedBad()) {
			high = load
		} else {
			low = load
		}
	}
	return units.Rate(low) * saturation
}

// firstJobs is coldStart for a worker, which is launched with a backlog waiting for it.
func (m *Measurer) firstJobs(ctx context.Context) (model.ColdStart, error) {
	if err := m.Bench.Resize(ctx, 0); err != nil {
		return model.ColdStart{}, err
	}
	full := m.Profile.Saturation
	plan := m.saturationPlan(1, full, startPatience)
	plan.Launch, plan.Enough = true, func(windows []loadgen.Window) bool {
		slow := slowWindows(windows, full)
		return time.Duration(len(windows)-slow)*Interval >= max(m.Effort.Trial*3/5, full.Time(60), time.Duration(slow)*Interval/2)
	}
	t, life, err := m.starting(ctx, plan)
	if err != nil {
		return model.ColdStart{}, err
	}
	slow := loadgen.Merge(t.Windows[:slowWindows(t.Windows, full)])
	speed := t.Began.Sub(life.Launched) + slow.Length
	ready := life.Ready.Sub(life.Launched)
	return model.ColdStart{
		Started: units.InSeconds(life.Started.Sub(life.Launched)), Ready: units.InSeconds(ready), Useful: units.InSeconds(max(ready, speed)),
		Idle: units.InSeconds(max(time.Millisecond, speed-full.Time(slow.Served))),
	}, nil
}

// slowWindows counts those before a worker reached its speed: up to its first job, or to
// where it was furthest behind four fifths of that speed, if by more than chance.
func slowWindows(windows []loadgen.Window, full units.Rate) int {
	slow := slices.IndexFunc(windows, func(w loadgen.Window) bool { return w.Served > 0 })
	if slow < 0 {
		return len(windows)
	}
	behind, most := 0.0, 8.0
	for i := slow + 1; i < len(windows); i++ {
		if behind += 0.8*full.Count(Interval) - float64(windows[i].Served); behind > most {
			most, slow = behind, i+1
		}
	}
	return slow
}

func (m *Measurer) startText(s model.ColdStart) string {
	if m.SLO.Queue {
		return fmt.Sprintf("a new worker was at its full speed after %s", s.Useful)
	}
	return fmt.Sprintf("a new replica was ready after %s and useful after %s", s.Ready, s.Useful)
}
