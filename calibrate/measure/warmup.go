package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// share is a new replica's load as a part of capacity: about what a target leaves it.
const share = 0.7

// Warmup times several cold starts. It needs the capacity.
func (m *Measurer) Warmup(ctx context.Context) error {
	m.Profile.Warmup = nil
	rate := share * m.Profile.Capacity.Low
	var starts []model.ColdStart
	// Slow starts are repeated less often.
	var spent units.Seconds
	for len(starts) < 2 || len(starts) < m.Effort.Starts && spent.Duration() < m.Effort.Patience/2 {
		start, err := m.coldStart(ctx, rate)
		if err != nil {
			return err
		}
		m.Progress("%s", m.startText(start))
		starts, spent = append(starts, start), spent+start.Useful
		m.Profile.Warmup = summarise(starts, rate)
		m.Profile.Warmup.BootCPU, m.Profile.Warmup.DependencyCPU = m.BootCPU, m.DependencyCPU
	}
	if m.SLO.Queue || m.Profile.Saturation == 0 {
		return nil
	}
	return m.speeds(ctx)
}

const startPatience = 10 * time.Minute

// starting runs a trial that ends once a new replica is warm, and gives that replica's life.
func (m *Measurer) starting(ctx context.Context, plan Plan) (Trial, targets.Life, error) {
	t, err := m.Bench.Trial(ctx, plan)
	switch {
	case err != nil:
		return t, targets.Life{}, err
	case loadgen.Merge(t.Windows).Length >= startPatience:
		err = fmt.Errorf("warm-up is inconclusive: a new replica still fell short at %s after %s", plan.Rate, units.InSeconds(startPatience))
	case t.Usage.Replicas[0].Replacement:
		err = fmt.Errorf("warm-up is inconclusive: a new replica crashed at %s", plan.Rate)
	}
	return t, t.Usage.Replicas[0].Life, err
}

// renew leaves one replica, which has only just turned ready.
func (m *Measurer) renew(ctx context.Context) error {
	if err := m.Bench.Resize(ctx, 0); err != nil {
		return err
	}
	return m.Bench.Resize(ctx, 1)
}

func (m *Measurer) coldStart(ctx context.Context, rate units.Rate) (model.ColdStart, error) {
	if m.SLO.Queue {
		return m.firstJobs(ctx)
	}
	if err := m.renew(ctx); err != nil {
		return model.ColdStart{}, err
	}
	// The longer a replica stayed cold, the longer it must be well to be believed.
	warm := func(windows []loadgen.Window) bool {
		cold := coldWindows(windows, m.SLO)
		quiet := time.Duration(len(windows)-cold) * Interval
		return quiet >= max(m.Effort.Trial*3/5, rate.Time(60), time.Duration(cold)*Interval/2)
	}
	t, life, err := m.starting(ctx, Plan{Rate: rate, Duration: startPatience, Enough: warm})
	if err != nil {
		return model.ColdStart{}, err
	}
	loaded := t.Began.Sub(life.Launched)
	start := model.ColdStart{
		Started: units.InSeconds(life.Started.Sub(life.Launched)),
		Ready:   units.InSeconds(life.Ready.Sub(life.Launched)),
		Useful:  units.InSeconds(life.Ready.Sub(life.Launched) + time.Duration(coldWindows(t.Windows, m.SLO))*Interval),
	}
	if !life.Scheduled.IsZero() {
		start.Scheduled, start.Pull = units.InSeconds(max(time.Millisecond, life.Scheduled.Sub(life.Launched))), units.InSeconds(life.Pull)
	}
	for group := range slices.Chunk(t.Windows, max(1, len(t.Windows)/100, int(rate.Time(8)/Interval))) {
		if w := loadgen.Merge(group); w.Offered > 0 {
			start.Latency = append(start.Latency, model.Latency{
				T: units.InSeconds(loaded + w.Start + w.Length/2), Value: units.InSeconds(w.Latency(m.SLO.Quantile())),
			})
		}
	}
	return start, nil
}

// coldWindows counts the windows before a replica met the SLO for good: up to
// where the running excess of bad requests over twice their allowance is greatest.
// A later stray request adds too little to move that point.
func coldWindows(windows []loadgen.Window, slo model.SLO) (cold int) {
	var excess float64
	most := 1.0 // one bad request is not a warm-up
	for i, w := range windows {
		if excess += float64(w.Bad()) - 2*float64(slo.AllowedBad())*float64(w.Offered); excess > most {
			most, cold = excess, i+1
		}
	}
	return cold
}

func summarise(starts []model.ColdStart, rate units.Rate) *model.Warmup {
	var scheduled, pull, started, ready, useful, idle []units.Seconds
	for _, s := range starts {
		scheduled, pull = append(scheduled, s.Scheduled), append(pull, s.Pull)
		started, ready, useful, idle = append(started, s.Started), append(ready, s.Ready), append(useful, s.Useful), append(idle, s.Idle)
	}
	median := func(times []units.Seconds) units.Seconds { return slices.Sorted(slices.Values(times))[len(times)/2] }
	return &model.Warmup{
		Source: model.Measured, Started: median(started), Ready: median(ready), Useful: median(useful), Idle: median(idle),
		Steps:     model.Steps{Scheduled: median(scheduled), Pull: median(pull)},
		UsefulLow: slices.Min(useful), UsefulHigh: slices.Max(useful), Rate: rate, Starts: starts,
	}
}
