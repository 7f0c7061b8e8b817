package diagnose

import (
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// Config has a finding for each problem of a config. most is the largest fleet that it was seen to need, if any.
func Config(problems []model.Reason, most int) (all []result.Finding) {
	for _, p := range problems {
		all = append(all, result.Finding{Code: result.Code(p.Code), Message: text.ConfigFinding(p, most)})
	}
	return all
}

// memory finds a target on it that holds the fleet, or may.
func (f *findings) memory(run result.Run, p model.Profile) {
	const noticeable = 1.05 // assumed: the twin's own error in replica-seconds
	if m := run.Memory; m != nil && (m.Source != model.Measured || run.ReplicaSeconds > noticeable*m.Without) {
		f.addIfNew(result.MemoryBlocksScaleIn, text.MemoryFinding(run, p))
	}
}

// grace finds jobs that outlast the user's own grace period.
func (f *findings) grace(p model.Profile, work model.Work, current *model.Settings) {
	if work.SharedQueue && current != nil && 0 < current.Grace && current.Grace < p.LongestJob() {
		f.add(result.ScaleInDropsWork, text.GraceFinding(p.LongestJob(), current.Grace, p.StopTime(work)))
	}
}

// startupCPU finds replicas that were added while others were still cold, and that the same load then did not need.
func (f *findings) startupCPU(run result.Run) {
	const (
		sameLoad                 = 0.05 // assumed
		remembered units.Seconds = 60   // assumed: how long a reading of a cold replica can still be acted on
	)
	if !slices.Contains(run.Settings.Signals(), model.CPU) {
		return
	}
	ticks := run.Timeline
	lastCold := -2 * remembered
	for i := 1; i < len(ticks); i++ {
		now := ticks[i]
		if ticks[i-1].Useful < ticks[i-1].Ready {
			lastCold = now.T
		}
		if now.Desired <= ticks[i-1].Desired || now.T-lastCold > remembered {
			continue
		}
		next := i + slices.IndexFunc(ticks[i:], func(t result.Tick) bool { return t.Desired != now.Desired })
		if next > i && ticks[next].Desired < now.Desired && offered(ticks[next:]) > (1-sameLoad)*offered(ticks[i:]) {
			f.addIfNew(result.StartupCPU, text.StartupCPUFinding(run, now.T, now.Desired, ticks[next].Desired))
		}
	}
}

// offered is the mean of the first few ticks, since one alone is noisy.
func offered(ticks []result.Tick) (mean units.Rate) {
	const few = 10
	ticks = ticks[:min(few, len(ticks))]
	for _, t := range ticks {
		mean += t.Offered / units.Rate(len(ticks))
	}
	return mean
}
