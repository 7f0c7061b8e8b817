package diagnose

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// namedRun is a run, with what is needed to speak of it.
type namedRun struct {
	result.Run
	name    string
	slo     model.SLO
	profile model.Profile
}

// losses are facts of the service, which a rehearsal shows as well as any run.
func (f *findings) losses(r namedRun) {
	var scaleIns int
	for _, d := range r.Decisions {
		scaleIns += max(0, d.From-d.To)
	}
	killed := slices.ContainsFunc(r.Faults, func(f model.Fault) bool { return f.Kind == model.Kill })
	switch j := r.Jobs; {
	case f.has(result.ScaleInDropsWork):
	case r.Dropped > 0:
		f.add(result.ScaleInDropsWork, "On %s, %s failed on the %s that scale-in stopped. Finish requests on SIGTERM, or wait for them before it (preStop, or the deregistration delay).",
			r.name, units.Count(r.Dropped, "request"), units.Count(scaleIns, "replica"))
	case j == nil || j.Account == nil || j.Account.Whole():
	case killed:
		f.add(result.FaultBreaksSLO, "On %s, killing workers left %s of %s. Acknowledge a job only once it is done, have the queue hand out again what was not, and make doing one twice harmless.",
			r.name, j.Account, units.Count(j.Account.Enqueued, "job"))
	case scaleIns > 0:
		f.add(result.ScaleInDropsWork, "On %s, stopping %s left %s of %s. On SIGTERM take no new job and finish the present one, within a grace period that outlasts the longest.",
			r.name, units.Count(scaleIns, "worker"), j.Account, units.Count(j.Account.Enqueued, "job"))
	}
}

func (f *findings) run(r namedRun) {
	if r.Verdict == result.Failed && f.asleep(r) {
		return
	}
	if r.Oscillates() {
		other := "widen the dead band"
		if r.Settings.Signal == model.Backlog {
			other = "raise the target, so that a small backlog does not call for many workers"
		}
		f.add(result.Oscillation, "On %s the desired count reversed %d times more than demand did. Lengthen the scale-in window (%s), or %s.",
			r.name, r.Reversals, r.Settings.ScaleInWindow, other)
	}
	explained := f.storm(r)
	if r.Verdict == result.Passed {
		return
	}
	f.retries(r)
	explained = f.faults(r) || explained
	if !explained && !f.bottlenecks(r) {
		f.shortage(r)
	}
}

// asleep finds jobs that waited out the SLO before any worker was asked for.
func (f *findings) asleep(r namedRun) bool {
	var since, longest units.Seconds
	var jobs int
	for _, t := range r.Timeline {
		blind := slices.ContainsFunc(r.Faults, func(f model.Fault) bool { return f.At <= t.T && t.T <= f.End() })
		if t.Desired > 0 || t.Backlog == nil || *t.Backlog == 0 || blind {
			since = t.T
		} else if t.T-since > longest {
			longest, jobs = t.T-since, *t.Backlog
		}
	}
	if longest <= r.slo.Latency {
		return false
	}
	f.add(result.TargetTooHigh, "On %s no worker was asked for in %s, while the backlog grew to %s. Lower the trigger's activation threshold, poll it more often, or keep one worker running.",
		r.name, longest, units.Count(jobs, "job"))
	return true
}

// ownBottlenecks are those of the breaches that no fault of a dependency accounts for.
func (r namedRun) ownBottlenecks() (all []result.Bottleneck) {
	for _, b := range append([]result.Breach{{End: r.Duration, Bottlenecks: r.Bottlenecks}}, r.Breaches...) {
		if !slices.ContainsFunc(r.Faults, func(f model.Fault) bool { return f.Dependency != "" && b.During(f) }) {
			all = append(all, b.Bottlenecks...)
		}
	}
	return all
}

// storm finds a dependency that was at its limit while replicas started, and was at
// ease when as many were running and serving as much.
func (f *findings) storm(r namedRun) bool {
	const ease = 80
	for _, s := range r.ownBottlenecks() {
		calm := slices.IndexFunc(r.Timeline, func(t result.Tick) bool {
			used, read := t.Usage[s.Signal]
			return read && used < ease && t.Useful == t.Desired && t.Useful >= s.Ready+s.Starting/2 && t.Served >= 0.9*s.Served
		})
		if s.Starting >= 2 && calm >= 0 {
			t := r.Timeline[calm]
			f.add(result.LaunchStorm, "On %s, %s was %s for %s while %d replicas started together, and goodput was %s. With %d running it was %s at %s. Start fewer at once (guardrails.starting, or a scale-up policy), or make a start ask less of it.",
				r.name, s.Signal, s.Signal.Format(s.Value), s.For, s.Starting, s.Served, t.Useful, s.Signal.Format(t.Usage[s.Signal]), t.Served)
			return true
		}
	}
	return false
}

// bottlenecks reports the dependencies that were at a limit for much of the time in breach.
func (f *findings) bottlenecks(r namedRun) (found bool) {
	longest, total := map[model.Signal]result.Bottleneck{}, map[model.Signal]units.Seconds{}
	var signals []model.Signal
	for _, s := range r.ownBottlenecks() {
		if total[s.Signal] += s.For; s.For > longest[s.Signal].For {
			longest[s.Signal], signals = s, append(signals, s.Signal)
		}
	}
	slices.Sort(signals)
	for _, signal := range slices.Compact(signals) {
		s := longest[signal]
		_, resource, _ := signal.Downstream()
		// Full pools do no harm until one more connection is refused.
		if total[signal] < r.Breach/3 || resource == model.ItsConnections && (s.Value < 99 || r.Failed == 0 && r.Jobs == nil) {
			continue
		}
		evidence := fmt.Sprintf("On %s, %s was %s for %s, with %s serving %s%s.", r.name, signal, signal.Format(s.Value), total[signal], units.Count(s.Ready, "replica"), s.Served, r.better(s))
		if found = true; resource == model.ItsConnections {
			f.add(result.ConnectionLimit, "%s Keep max × the pool under the limit, shrink each replica's pool, or add a pooler.", evidence)
		} else {
			f.add(result.DownstreamBottleneck, "%s More replicas will not help: lower max, hold scale-out on that signal (guardrails.downstream), or give the dependency more.", evidence)
		}
	}
	return found
}

// better names the smaller fleet that served the most, if that was clearly more.
func (r namedRun) better(s result.Bottleneck) (text string) {
	const enough = 3 // ticks
	served := map[int][]units.Rate{}
	for _, t := range r.Timeline {
		served[t.Ready] = append(served[t.Ready], min(t.Served, t.Offered))
	}
	best := 1.05 * s.Served
	for n := 1; n < s.Ready; n++ {
		if rates := slices.Sorted(slices.Values(served[n])); len(rates) >= enough && rates[len(rates)/2] > best {
			best = rates[len(rates)/2]
			text = fmt.Sprintf(", where %d had served %s", n, best)
		}
	}
	return text
}

func (f *findings) retries(r namedRun) {
	const amplified = 1.5
	var offered, retried units.Rate
	for _, t := range r.Timeline {
		if t.Retried > 0 && t.Bad != nil && *t.Bad > 2*r.slo.AllowedBad() {
			offered, retried = offered+t.Offered, retried+t.Retried
		}
	}
	if retried > (amplified-1)*offered {
		f.add(result.RetryStorm, "On %s clients added %s retries to %s, and in breach the fleet was sent %s times what was offered. Give retries a budget, and shed load so that the replicas do not work on what has timed out.",
			r.name, units.Number(float64(r.Retried)), units.Count(r.Requests, "request"), units.Number(float64(1+retried/offered)))
	}
}

var faultAdvice = map[model.FaultKind]string{
	model.Slow:        "Replicas cannot make up for a dependency: shed load, or break the circuit.",
	model.Pause:       "Replicas cannot make up for a dependency: shed load, or break the circuit.",
	model.Kill:        "Keep enough running to lose that many, with a higher min or a lower target, or start faster.",
	model.LoseMetrics: "Give the autoscaler a floor for when metrics are missing (guardrails.floor, or KEDA's fallback).",
}

// faults reports whether they account for every breach.
func (f *findings) faults(r namedRun) bool {
	left := slices.Clone(r.Breaches)
	for _, fault := range r.Faults {
		if i := slices.IndexFunc(left, func(b result.Breach) bool { return b.During(fault) }); i >= 0 {
			f.add(result.FaultBreaksSLO, "On %s, with %s at %s, the SLO was breached from %s to %s. %s", r.name, fault, fault.At, left[i].Start, left[i].End, faultAdvice[fault.Kind])
		}
		left = slices.DeleteFunc(left, func(b result.Breach) bool { return b.During(fault) })
	}
	return len(r.Breaches) > 0 && len(left) == 0
}

// shortage says why there were too few replicas.
func (f *findings) shortage(r namedRun) {
	short := slices.IndexFunc(r.Breaches, func(b result.Breach) bool { return !b.Enough })
	ceiling, s := r.profile.Ceiling, r.Settings
	var clears float64
	if c := r.profile.Capacity; c != nil {
		clears = max(c.RPS, r.profile.Saturation).Count(r.slo.Latency.Duration())
	}
	switch needed, desired := r.MostNeeded, r.MostDesired; {
	case ceiling != nil && r.Verdict == result.Failed && needed > ceiling.Replicas && desired >= ceiling.Replicas && !f.has(result.DownstreamBottleneck):
		f.add(result.DownstreamBottleneck, "On %s the load needed %d replicas, but throughput stops at %s with %d (%s). Give the dependency more, or ask less of it.",
			r.name, needed, ceiling.RPS, ceiling.Replicas, ceiling.Explain())
	case r.Most() > 0 && needed > r.Most() && desired == r.Most() && (ceiling == nil || r.Most() < ceiling.Replicas):
		harm := fmt.Sprintf("%s of requests were bad", r.Bad)
		if r.Jobs != nil {
			harm = fmt.Sprintf("the backlog grew to %s and the wait to %s", units.Count(r.Jobs.MostBacklog, "job"), r.Jobs.LongestWait)
		}
		f.add(result.MaxReached, "On %s the fleet stopped at its max of %d while the load needed %d, and %s. Raise max if the dependencies allow it.", r.name, r.Most(), needed, harm)
	case r.Verdict == result.Failed && r.Jobs != nil && s.Signal == model.Backlog && s.Target > clears && clears > 0:
		f.add(result.TargetTooHigh, "On %s jobs waited up to %s. At the target each worker has %s ahead of it, and clears %s in the %s allowed. Lower the target.",
			r.name, r.Jobs.LongestWait, s.Signal.Format(s.Target), units.Number(clears), r.slo.Latency)
	case short < 0:
	case needed > desired && slices.Equal(s.Signals(), []model.Signal{model.CPU}) && r.Breaches[short].CPU != nil && *r.Breaches[short].CPU < min(s.Target, 50):
		f.add(result.CPUNotASignal, "On %s the fleet stayed at %d while the load needed %d: in breach, CPU read only %s against a target of %s, so a replica is limited by something else. %s",
			r.name, desired, needed, model.CPU.Format(*r.Breaches[short].CPU), model.CPU.Format(s.Target), otherSignals(r.slo))
	case r.Verdict == result.Failed && r.Reaction != nil && needed <= desired:
		f.add(result.SpikeOutrunsScaling, "On %s the first added replica was useful after %s, and the SLO was breached for %s. Raise min, on a schedule if you know when; lower the target; or start faster, as from a warm pool.",
			r.name, *r.Reaction, r.Breach)
	case r.Verdict == result.Failed && needed > desired:
		f.add(result.TargetTooHigh, "On %s the autoscaler never asked for more than %d while the load needed %d. Lower its target, and check that no policy or guardrail holds it back.",
			r.name, desired, needed)
	}
}

func otherSignals(slo model.SLO) string {
	if slo.Queue {
		return "Scale on the backlog."
	}
	return "Scale on request rate or concurrency."
}
