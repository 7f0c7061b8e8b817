package diagnose

import (
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
)

// shortage says why there were too few replicas.
func (f *findings) shortage(run result.Run, p model.Profile, slo model.SLO) {
	failed := run.Verdict == result.Failed
	clears := clearedInTime(p, slo)
	onBacklog := run.Jobs != nil && run.Settings.Signal == model.Backlog
	switch {
	case failed && pastCeiling(run, p.Ceiling) && !f.has(result.DownstreamBottleneck):
		f.add(result.DownstreamBottleneck, text.PastCeilingFinding(run, *p.Ceiling))
	case heldAtMax(run, p.Ceiling):
		f.add(result.MaxReached, text.MaxReachedFinding(run))
	case failed && onBacklog && clears > 0 && run.Settings.Target > clears:
		f.add(result.TargetTooHigh, text.BacklogTargetFinding(run, clears, slo.Latency))
	default:
		f.tooFewOrTooLate(run, slo.Work())
	}
}

// clearedInTime is the jobs that one worker does in the wait allowed, and zero when unknown.
func clearedInTime(p model.Profile, slo model.SLO) float64 {
	if p.Capacity == nil {
		return 0
	}
	return max(p.Capacity.RPS, p.Saturation).Count(slo.Latency.Duration())
}

// pastCeiling reports whether the fleet grew to a ceiling, and the load needed more.
func pastCeiling(run result.Run, c *model.Ceiling) bool {
	return c != nil && run.MostNeeded > c.Replicas && run.MostDesired >= c.Replicas
}

// heldAtMax reports whether max kept the fleet from replicas that were needed, and would have helped.
func heldAtMax(run result.Run, c *model.Ceiling) bool {
	most := run.Most()
	moreWouldHelp := c == nil || most < c.Replicas
	return most > 0 && run.MostNeeded > most && run.MostDesired == most && moreWouldHelp
}

// tooFewOrTooLate explains the first breach in which a fleet that was free to grow was short of replicas.
func (f *findings) tooFewOrTooLate(run result.Run, work model.Work) {
	short := slices.IndexFunc(run.Breaches, func(b result.Breach) bool { return !b.Enough })
	if short < 0 {
		return
	}
	cpu := run.Breaches[short].CPU
	failed := run.Verdict == result.Failed
	askedTooFew := run.MostNeeded > run.MostDesired
	switch {
	case askedTooFew && cpu != nil && misledByCPU(run.Settings, *cpu):
		f.add(result.CPUNotASignal, text.LowCPUFinding(run, *cpu, work))
	case failed && askedTooFew:
		f.add(result.TargetTooHigh, text.TooFewAskedFinding(run))
	case failed && run.Reaction != nil:
		f.add(result.SpikeOutrunsScaling, text.LateReplicasFinding(run, *run.Reaction))
	}
}

// misledByCPU reports whether an autoscaler has only CPU to go by, and that read low in a breach.
func misledByCPU(s model.Settings, cpu float64) bool {
	const low = 50 // assumed: percent of the request, under which CPU is not what limits a replica
	return slices.Equal(s.Signals(), []model.Signal{model.CPU}) && cpu < min(s.Target, low)
}
