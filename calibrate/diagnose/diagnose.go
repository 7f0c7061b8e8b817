// Package diagnose turns the evidence in a result into findings.
package diagnose

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

type findings []result.Finding

func (f *findings) add(code result.Code, format string, args ...any) {
	*f = append(*f, result.Finding{Code: code, Message: fmt.Sprintf(format, args...)})
}

func (f findings) has(code result.Code) bool {
	return slices.ContainsFunc(f, func(x result.Finding) bool { return x.Code == code })
}

// Findings lists what stands in the recommendation's way first, then what the
// runs and the profile show.
func Findings(r *result.Result) []result.Finding {
	var f findings
	if r.Recommendation != nil {
		f = slices.Concat(r.Recommendation.Obstacles, r.Recommendation.Remarks)
	}
	var own *model.Settings
	for _, run := range r.Runs {
		w := namedRun{run, fmt.Sprintf("%s (%s)", run.Name(), run.Config.Whose()), r.SLO, r.Profile}
		if run.InvalidReason != "" {
			f.add(result.HarnessSaturated, "%s says nothing of the service, because %s. Stop other work on this machine, or use smaller replicas or a larger machine.", w.name, run.InvalidReason)
		} else if r.SpeaksForLoad(run) {
			f.run(w)
		}
		if run.Mode == result.Live {
			f.losses(w)
		}
		if run.Config == result.Current {
			own = &run.Settings
		}
	}
	// A trap in the profile is no finding for an autoscaler that steers clear of it.
	if c := r.Profile.Reached(); own == nil || c != nil && (own.Max == 0 || own.Max > c.Replicas) {
		f.ceiling(r.Profile)
	}
	if own == nil || slices.Contains(own.Signals(), model.CPU) {
		f.cpu(r.Profile, r.SLO)
	}
	f.replica(r.Profile, r.SLO)
	return f
}

func (f *findings) ceiling(p model.Profile) {
	c := p.Reached()
	switch {
	case c == nil || c.Source == model.Assumed:
	case c.Cause == model.DatabaseConnections && !f.has(result.ConnectionLimit):
		f.add(result.ConnectionLimit, "Throughput stops at %s with %s: %s. Keep max under that, shrink each replica's pool, or add a pooler.",
			c.RPS, units.Count(c.Replicas, "replica"), c.Explain())
	case c.Cause == model.UnknownCause && !f.has(result.DownstreamBottleneck):
		f.add(result.DownstreamBottleneck, "Throughput stops at %s with %s, though no dependency was at a CPU or connection limit. Look for a lock, a disk or a service that the replicas share.",
			c.RPS, units.Count(c.Replicas, "replica"))
	case c.Cause != model.DatabaseConnections && !f.has(result.DownstreamBottleneck):
		f.add(result.DownstreamBottleneck, "Throughput stops at %s with %s: %s. For more, give it more CPU or ask less of it; more replicas will not help.",
			c.RPS, units.Count(c.Replicas, "replica"), c.Explain())
	}
}

func (f *findings) cpu(p model.Profile, slo model.SLO) {
	if p.Capacity != nil && p.Flaw(model.CPU) != "" && !f.has(result.CPUNotASignal) {
		f.add(result.CPUNotASignal, "A CPU target would not follow the load: %s. %s", p.Flaw(model.CPU), otherSignals(slo))
	}
}

func (f *findings) replica(p model.Profile, slo model.SLO) {
	// Nothing is sent to a worker that is not ready for it.
	if w := p.Warmup; w != nil && p.Warming() >= 1 && !slo.Queue {
		f.add(result.ReadyBeforeUseful, "A new replica is ready after %s but misses the SLO until %s. Warm it before its readiness path answers, or ramp its traffic up.",
			w.Ready, w.Useful)
	}
	if o := p.Overload; o != nil && o.Probes != nil && o.Probes.Failed >= 3 {
		f.add(result.ReadinessFailsUnderLoad, "Offered %s, a replica failed %d of %d readiness checks (it %s). Taking it out would overload the rest: answer readiness apart from the request queue, or shed load.",
			o.Rate, o.Probes.Failed, o.Probes.Asked, o.Probes.Last)
	}
	if o := p.Overload; o != nil && o.Liveness != nil && o.Liveness.From > 0 {
		f.add(result.LivenessFailsUnderLoad, "With %s of work waiting, a replica failed its liveness check (it %s). "+
			"Restarting it would overload the rest: answer liveness apart from the request queue, or allow more failures.",
			o.Liveness.From, o.Liveness.Last)
	}
	if o := p.Overload; o != nil && o.Crashed > 0 {
		f.add(result.CrashesUnderLoad, "Offered %s, a replica died after %s. "+
			"If its memory limit killed it, bound the requests that it holds, or give it more.", o.Rate, o.Crashed)
	}
	if d := p.Drain; d != nil && d.Lost+d.Repeated > 0 {
		how := fmt.Sprintf("It ended %s after SIGTERM", d.Exit)
		if d.Killed {
			how = fmt.Sprintf("It was killed %s after SIGTERM", d.Exit)
		}
		if slo.Queue {
			f.add(result.ScaleInDropsWork, "A worker that was stopped while busy left %s. %s: take no new job then and finish the present one, within a grace period that outlasts the longest.",
				model.Account{Lost: d.Lost, Repeated: d.Repeated, Net: d.Net}, how)
		} else {
			f.add(result.ScaleInDropsWork, "A replica that was stopped with %s in flight lost %d. %s, and needs %s to drain: finish requests on SIGTERM within the grace period, or wait that long before it (preStop, or the deregistration delay).",
				units.Count(d.InFlight, "request"), d.Lost, how, d.Wait())
		}
	}
	for _, r := range p.Requests {
		if r.Misses && !f.has(result.SlowRequest) {
			f.add(result.SlowRequest, "The mix meets the SLO at capacity, but %s alone does not: %s of its %s were bad, with a median of %s. Speed it up, or calibrate it with an SLO of its own.",
				r.Name, r.Bad, units.Count(r.Count, "request"), r.Median)
		}
	}
}

// Signals puts each measured signal to its tests.
func Signals(p model.Profile) (all []result.SignalChecks) {
	if p.Capacity == nil || p.AtCapacity == nil {
		return nil
	}
	for _, s := range p.Signals() {
		all = append(all, result.SignalChecks{Signal: s, Checks: p.Checks(s)})
	}
	return all
}
