package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// share is a new replica's load as a part of capacity: about what a target leaves it.
const share = 0.7

// Warmup times several cold starts. It needs the capacity.
func (m *Measurer) Warmup(ctx context.Context) error {
	m.Profile.Warmup = nil
	rate := share * m.Profile.Capacity.Low
	var starts []profile.ColdStart
	// Slow starts are repeated less often.
	var spent units.Seconds
	for len(starts) < 2 || len(starts) < m.Effort.Starts && spent.Duration() < m.Effort.Patience {
		start, err := m.coldStart(ctx, rate)
		if err != nil {
			return err
		}
		m.Progress("a new replica was ready after %s and useful after %s", start.Ready, start.Useful)
		starts, spent = append(starts, start), spent+start.Useful
		m.Profile.Warmup = summarise(starts, rate)
		m.Profile.Warmup.BootCPU = m.BootCPU
	}
	return nil
}

func (m *Measurer) coldStart(ctx context.Context, rate units.Rate) (profile.ColdStart, error) {
	const patience = 10 * time.Minute
	for _, replicas := range []int{0, 1} {
		if err := m.Bench.Resize(ctx, replicas); err != nil {
			return profile.ColdStart{}, err
		}
	}
	// The longer a replica stayed cold, the longer it must be well to be believed.
	warm := func(windows []loadgen.Window) bool {
		cold := coldWindows(windows, m.SLO)
		quiet := time.Duration(len(windows)-cold) * Interval
		return quiet >= max(m.Effort.Trial*3/5, rate.Time(60), time.Duration(cold)*Interval/2)
	}
	t, err := m.Bench.Trial(ctx, Plan{Rate: rate, Duration: patience, Enough: warm})
	if err != nil {
		return profile.ColdStart{}, err
	}
	if loadgen.Merge(t.Windows).Length >= patience {
		return profile.ColdStart{}, fmt.Errorf("warm-up is inconclusive: a new replica still missed the SLO at %s after %s", rate, units.InSeconds(patience))
	}
	life := t.Usage.Replicas[0].Life
	if life.Replacement {
		return profile.ColdStart{}, fmt.Errorf("warm-up is inconclusive: a new replica crashed at %s", rate)
	}
	loaded := t.Began.Sub(life.Launched)
	start := profile.ColdStart{
		Started: units.InSeconds(life.Started.Sub(life.Launched)),
		Ready:   units.InSeconds(life.Ready.Sub(life.Launched)),
		Useful:  units.InSeconds(life.Ready.Sub(life.Launched) + time.Duration(coldWindows(t.Windows, m.SLO))*Interval),
	}
	for group := range slices.Chunk(t.Windows, max(1, len(t.Windows)/100, int(rate.Time(8)/Interval))) {
		if w := loadgen.Merge(group); w.Offered > 0 {
			start.Latency = append(start.Latency, profile.Latency{
				T: units.InSeconds(loaded + w.Start + w.Length/2), Value: units.InSeconds(w.Latency(m.SLO.Quantile())),
			})
		}
	}
	return start, nil
}

// coldWindows counts the windows before a replica met the SLO for good: up to
// where the running excess of bad requests over twice their allowance is greatest.
// A later stray request adds too little to move that point.
func coldWindows(windows []loadgen.Window, slo profile.SLO) (cold int) {
	var excess float64
	most := 1.0 // one bad request is not a warm-up
	for i, w := range windows {
		if excess += float64(w.Bad()) - 2*float64(slo.AllowedBad())*float64(w.Offered); excess > most {
			most, cold = excess, i+1
		}
	}
	return cold
}

func summarise(starts []profile.ColdStart, rate units.Rate) *profile.Warmup {
	var started, ready, useful []units.Seconds
	for _, s := range starts {
		started, ready, useful = append(started, s.Started), append(ready, s.Ready), append(useful, s.Useful)
	}
	median := func(times []units.Seconds) units.Seconds { return slices.Sorted(slices.Values(times))[len(times)/2] }
	return &profile.Warmup{
		Source: profile.Measured, Started: median(started), Ready: median(ready), Useful: median(useful),
		UsefulLow: slices.Min(useful), UsefulHigh: slices.Max(useful), Rate: rate, Starts: starts,
	}
}
