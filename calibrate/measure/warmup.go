package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

const (
	// usualLoad is a replica's as a share of capacity. It is assumed, as about what a target leaves it.
	usualLoad = 0.7
	// warmRequests are the fewest that are assumed to show that a replica is warm.
	warmRequests = 60
	// startPatience is the limit on a cold start.
	startPatience = 10 * time.Minute
	// nonZeroTime stands for a time too short to measure, where zero would mean that it is unknown.
	nonZeroTime = time.Millisecond
)

// Warmup times several cold starts. It needs the capacity.
func (m *Measurer) Warmup(ctx context.Context) error {
	m.Profile.Warmup = nil
	rate := usualLoad * m.Profile.Capacity.Low
	var starts []model.ColdStart
	for m.wantsAnother(starts) {
		start, err := m.method().coldStart(ctx, rate)
		if err != nil {
			return err
		}
		starts = append(starts, start)
		m.Profile.Warmup = m.summarise(starts, rate)
	}
	return m.method().speeds(ctx)
}

// wantsAnother repeats slow starts less often.
func (m *Measurer) wantsAnother(starts []model.ColdStart) bool {
	const least = 2                  // derived: a range needs two
	allowed := m.Effort.Patience / 2 // assumed
	var spent units.Seconds
	for _, s := range starts {
		spent += s.Useful
	}
	return len(starts) < least || len(starts) < m.Effort.Starts && spent.Duration() < allowed
}

func (m *Measurer) summarise(starts []model.ColdStart, rate units.Rate) *model.Warmup {
	var scheduled, pull, started, ready, useful, idle []units.Seconds
	for _, s := range starts {
		scheduled = append(scheduled, s.Scheduled)
		pull = append(pull, s.Pull)
		started = append(started, s.Started)
		ready = append(ready, s.Ready)
		useful = append(useful, s.Useful)
		idle = append(idle, s.Idle)
	}
	median := func(times []units.Seconds) units.Seconds { return slices.Sorted(slices.Values(times))[len(times)/2] }
	return &model.Warmup{
		Source:  model.Measured,
		Steps:   model.Steps{Scheduled: median(scheduled), Pull: median(pull)},
		Started: median(started), Ready: median(ready), Idle: median(idle),
		Useful: median(useful), UsefulLow: slices.Min(useful), UsefulHigh: slices.Max(useful),
		BootCPU: m.BootCPU, DependencyCPU: m.DependencyCPU,
		Rate: rate, Starts: starts,
	}
}

// runStart runs a trial that ends once a new replica is warm, and gives that replica's life.
func (m *Measurer) runStart(ctx context.Context, plan Plan) (Trial, targets.Life, error) {
	t, err := m.Bench.Trial(ctx, plan)
	switch {
	case err != nil:
		return t, targets.Life{}, err
	case loadgen.Merge(t.Windows).Length >= startPatience:
		err = fmt.Errorf("warm-up is inconclusive: a new replica still fell short at %s after %s",
			plan.Rate, units.InSeconds(startPatience))
	case t.Usage.Replicas[0].Replacement:
		err = fmt.Errorf("warm-up is inconclusive: a new replica crashed at %s", plan.Rate)
	}
	return t, t.Usage.Replicas[0].Life, err
}

// stayedWarm reports whether a replica that was cold for the first of some windows has been well for long enough.
// The longer it stayed cold, the longer it must be well to be believed: half as long is assumed to do.
func (m *Measurer) stayedWarm(windows, cold int, rate units.Rate) bool {
	coldFor := time.Duration(cold) * Interval
	wellFor := time.Duration(windows-cold) * Interval
	return wellFor >= max(m.Effort.shortTrial(), rate.Time(warmRequests), coldFor/2)
}

// renew leaves one replica, which has only just turned ready.
func (m *Measurer) renew(ctx context.Context) error {
	if err := m.Bench.Resize(ctx, 0); err != nil {
		return err
	}
	return m.Bench.Resize(ctx, 1)
}

// coldStart loads a replica from the moment that it is ready.
func (m requestMethod) coldStart(ctx context.Context, rate units.Rate) (model.ColdStart, error) {
	if err := m.renew(ctx); err != nil {
		return model.ColdStart{}, err
	}
	warm := func(windows []loadgen.Window) bool {
		return m.stayedWarm(len(windows), coldWindows(windows, m.SLO), rate)
	}
	t, life, err := m.runStart(ctx, Plan{Rate: rate, Duration: startPatience, Enough: warm})
	if err != nil {
		return model.ColdStart{}, err
	}
	ready := life.Ready.Sub(life.Launched)
	coldFor := time.Duration(coldWindows(t.Windows, m.SLO)) * Interval
	start := untilReady(life)
	start.Useful = units.InSeconds(ready + coldFor)
	start.Latency = m.latencySinceLaunch(t, life.Launched, rate)
	m.say(text.TrialOfNewReplica(start))
	return start, nil
}

// untilReady is the part of a cold start that needs no load to be seen.
func untilReady(life targets.Life) model.ColdStart {
	start := model.ColdStart{
		Started: units.InSeconds(life.Started.Sub(life.Launched)),
		Ready:   units.InSeconds(life.Ready.Sub(life.Launched)),
	}
	if !life.Scheduled.IsZero() {
		start.Scheduled = units.InSeconds(max(nonZeroTime, life.Scheduled.Sub(life.Launched)))
		start.Pull = units.InSeconds(life.Pull)
	}
	return start
}

// latencySinceLaunch is the curve of a cold start, for the report's chart.
func (m requestMethod) latencySinceLaunch(t Trial, launched time.Time, rate units.Rate) (curve []model.Latency) {
	const (
		points        = 100 // a rough limit on the size of a result
		leastRequests = 8   // assumed, for one point
	)
	loaded := t.Began.Sub(launched)
	size := max(1, len(t.Windows)/points, int(rate.Time(leastRequests)/Interval))
	for group := range slices.Chunk(t.Windows, size) {
		if w := loadgen.Merge(group); w.Offered > 0 {
			middle := loaded + w.Start + w.Length/2
			curve = append(curve, model.Latency{T: units.InSeconds(middle), Value: tailLatency(w, m.SLO)})
		}
	}
	return curve
}

// coldWindows counts the windows before a replica met the SLO for good: up to
// where the running excess of bad requests over twice their allowance is greatest.
// A later stray request adds too little to move that point.
func coldWindows(windows []loadgen.Window, slo model.SLO) (cold int) {
	const allowances = 2 // assumed
	var excess float64
	most := 1.0 // one bad request is not a warm-up
	for i, w := range windows {
		excess += float64(w.Bad()) - allowances*float64(slo.AllowedBad())*float64(w.Offered)
		if excess > most {
			most = excess
			cold = i + 1
		}
	}
	return cold
}
