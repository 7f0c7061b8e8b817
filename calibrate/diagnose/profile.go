package diagnose

import (
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

const (
	// noticeableWarming is the least time from ready to useful that is worth a finding. Assumed.
	noticeableWarming units.Seconds = 1
	// failedReadinessChecks is how many count as failing. It is Kubernetes' default failureThreshold.
	failedReadinessChecks = 3
)

// inProfile adds what measuring showed. The settings are the scenario's own, if they were run.
func (f *findings) inProfile(p model.Profile, work model.Work, current *model.Settings) {
	// A trap in the profile is no finding for an autoscaler that steers clear of it.
	if c := p.Reached(); c != nil && (current == nil || current.Max == 0 || current.Max > c.Replicas) {
		f.ceiling(*c)
	}
	if current == nil || slices.Contains(current.Signals(), model.CPU) {
		f.cpuFlaw(p, work)
	}
	// Nothing is sent to a worker that is not ready for it.
	if !work.SharedQueue && p.Warming() >= noticeableWarming {
		f.add(result.ReadyBeforeUseful, text.ReadyTooSoonFinding(p.Warmup.Ready, p.Warmup.Useful))
	}
	if p.Overload != nil {
		f.overload(*p.Overload)
	}
	if p.Drain != nil {
		f.drain(*p.Drain, work)
	}
	for _, request := range p.Requests {
		if request.Misses {
			f.addIfNew(result.SlowRequest, text.SlowRequestFinding(request))
		}
	}
}

func (f *findings) ceiling(c model.Ceiling) {
	if c.Source == model.Assumed {
		return
	}
	switch c.Cause {
	case model.DatabaseConnections:
		f.addIfNew(result.ConnectionLimit, text.ConnectionCeilingFinding(c))
	case model.UnknownCause:
		f.addIfNew(result.DownstreamBottleneck, text.UnexplainedCeilingFinding(c))
	default:
		f.addIfNew(result.DownstreamBottleneck, text.CPUCeilingFinding(c))
	}
}

func (f *findings) cpuFlaw(p model.Profile, work model.Work) {
	if p.Capacity == nil {
		return
	}
	if check, failed := p.FailedCheck(model.CPU); failed {
		f.addIfNew(result.CPUNotASignal, text.CPUFlawFinding(check, work))
	}
}

func (f *findings) overload(o model.Stress) {
	if o.Probes != nil && o.Probes.Failed >= failedReadinessChecks {
		f.add(result.ReadinessFailsUnderLoad, text.ReadinessFinding(o.Rate, *o.Probes))
	}
	if o.Liveness != nil && o.Liveness.From > 0 {
		f.add(result.LivenessFailsUnderLoad, text.LivenessFinding(*o.Liveness))
	}
	if o.Crashed > 0 {
		f.add(result.CrashesUnderLoad, text.CrashFinding(o.Rate, o.Crashed))
	}
}

func (f *findings) drain(d model.Drain, work model.Work) {
	if d.Lost+d.Repeated <= 0 {
		return
	}
	if work.SharedQueue {
		f.add(result.ScaleInDropsWork, text.WorkerDrainFinding(d))
	} else {
		f.add(result.ScaleInDropsWork, text.ReplicaDrainFinding(d))
	}
}
