package diagnose

import (
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// inRun adds what a run showed. Too few replicas are blamed only where nothing else explains it.
func (f *findings) inRun(run result.Run, p model.Profile, slo model.SLO) {
	if run.Verdict == result.Failed && f.noWorker(run, slo) {
		return
	}
	if run.Oscillates() {
		f.add(result.Oscillation, text.OscillationFinding(run))
	}
	f.startupCPU(run)
	stormed := f.launchStorm(run)
	if run.Verdict == result.Passed || run.Reason != nil && run.Reason.Code == model.HotterThanSeen {
		return
	}
	f.retryStorm(run, slo)
	allFromFaults := f.faults(run)
	if stormed || allFromFaults {
		return
	}
	if p.Partitions > 0 && run.MostDesired >= p.Partitions {
		f.addIfNew(result.TooFewPartitions, text.PartitionsFinding(run, p))
		return
	}
	if found := f.bottlenecks(run); !found {
		f.shortage(run, p, slo)
	}
}

// losses are facts of the service, which a rehearsal shows as well as any run.
func (f *findings) losses(run result.Run) {
	if f.has(result.ScaleInDropsWork) {
		return
	}
	var stopped int
	for _, d := range run.Decisions {
		stopped += max(0, d.From-d.To)
	}
	if run.Dropped > 0 {
		f.add(result.ScaleInDropsWork, text.DroppedRequestsFinding(run, stopped))
		return
	}
	if run.Jobs == nil || run.Jobs.Account == nil || run.Jobs.Account.Whole() {
		return
	}
	jobs := *run.Jobs.Account
	killed := slices.ContainsFunc(run.Faults, func(fault model.Fault) bool { return fault.Kind == model.Kill })
	if killed {
		f.add(result.FaultBreaksSLO, text.KilledWorkersFinding(run, jobs))
	} else if stopped > 0 {
		f.add(result.ScaleInDropsWork, text.StoppedWorkersFinding(run, stopped, jobs))
	}
}

// noWorker finds jobs that waited out the SLO before any worker was asked for.
func (f *findings) noWorker(run result.Run, slo model.SLO) (found bool) {
	var since, longest units.Seconds
	var backlog int
	for _, t := range run.Timeline {
		inFault := slices.ContainsFunc(run.Faults, func(fault model.Fault) bool {
			return fault.At <= t.T && t.T <= fault.End()
		})
		if t.Desired > 0 || t.Backlog == nil || *t.Backlog == 0 || inFault {
			since = t.T
		} else if t.T-since > longest {
			longest = t.T - since
			backlog = *t.Backlog
		}
	}
	if longest <= slo.Latency {
		return false
	}
	f.add(result.TargetTooHigh, text.NoWorkerFinding(run, longest, backlog))
	return true
}

func (f *findings) retryStorm(run result.Run, slo model.SLO) {
	const (
		stormFactor = 1.5 // assumed: retries that multiply the load by more are a storm
		clearBreach = 2   // assumed: a tick counts with over this many times the bad share allowed
	)
	var offered, retried units.Rate
	for _, t := range run.Timeline {
		if t.Retried > 0 && t.Bad != nil && *t.Bad > clearBreach*slo.AllowedBad() {
			offered += t.Offered
			retried += t.Retried
		}
	}
	if retried > (stormFactor-1)*offered {
		f.add(result.RetryStorm, text.RetryStormFinding(run, float64(1+retried/offered)))
	}
}

// faults adds those that came with a breach, and reports whether they account for every breach.
func (f *findings) faults(run result.Run) bool {
	unexplained := slices.Clone(run.Breaches)
	for _, fault := range run.Faults {
		during := func(b result.Breach) bool { return b.During(fault) }
		if i := slices.IndexFunc(unexplained, during); i >= 0 {
			f.add(result.FaultBreaksSLO, text.FaultFinding(run, fault, unexplained[i]))
		}
		unexplained = slices.DeleteFunc(unexplained, during)
	}
	return len(run.Breaches) > 0 && len(unexplained) == 0
}
