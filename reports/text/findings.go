package text

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The findings in a profile.

// ConnectionCeilingFinding is for a ceiling that a database's connections set.
func ConnectionCeilingFinding(c model.Ceiling) string {
	return fmt.Sprintf("%s: %s. Keep max under that, shrink each replica's pool, or add a pooler.",
		throughputStops(c), c.Explain())
}

// UnexplainedCeilingFinding is for a ceiling at which no dependency was at a limit.
func UnexplainedCeilingFinding(c model.Ceiling) string {
	return throughputStops(c) + ", though no dependency was at a CPU or connection limit. " +
		"Look for a lock, a disk or a service that the replicas share."
}

// CPUCeilingFinding is for a ceiling that a dependency's CPU sets.
func CPUCeilingFinding(c model.Ceiling) string {
	return fmt.Sprintf("%s: %s. For more, give it more CPU or ask less of it; more replicas will not help.",
		throughputStops(c), c.Explain())
}

func throughputStops(c model.Ceiling) string {
	return fmt.Sprintf("Throughput stops at %s with %s", c.RPS, units.Count(c.Replicas, "replica"))
}

// CPUFlawFinding is for a check that CPU failed as a signal.
func CPUFlawFinding(failed model.Check, work model.Work) string {
	return fmt.Sprintf("A CPU target would not follow the load: %s. %s", failed.Evidence, insteadOfCPU(work))
}

func insteadOfCPU(work model.Work) string {
	if work.Held == model.Backlog {
		return "Scale on the backlog."
	}
	return "Scale on request rate or concurrency."
}

// ReadyTooSoonFinding is for a replica that gets traffic before it is useful.
func ReadyTooSoonFinding(ready, useful units.Seconds) string {
	return fmt.Sprintf("A new replica is ready after %s but misses the SLO until %s. "+
		"Warm it before its readiness path answers, or ramp its traffic up.", ready, useful)
}

// ReadinessFinding is for readiness checks that failed in overload.
func ReadinessFinding(offered units.Rate, checks model.Probes) string {
	return fmt.Sprintf("Offered %s, a replica failed %d of %d readiness checks (it %s). "+
		"Taking it out would overload the rest: answer readiness apart from the request queue, or shed load.",
		offered, checks.Failed, checks.Asked, checks.Last)
}

// LivenessFinding is for a liveness check that came to fail in overload.
func LivenessFinding(checks model.Probes) string {
	return fmt.Sprintf("With %s of work waiting, a replica failed its liveness check (it %s). "+
		"Restarting it would overload the rest: answer liveness apart from the request queue, or allow more failures.",
		checks.From, checks.Last)
}

// CrashFinding is for a replica that died in overload.
func CrashFinding(offered units.Rate, after units.Seconds) string {
	return fmt.Sprintf("Offered %s, a replica died after %s. "+
		"If its memory limit killed it, bound the requests that it holds, or give it more.", offered, after)
}

// WorkerDrainFinding is for jobs that a stopped worker lost or had done twice.
func WorkerDrainFinding(d model.Drain) string {
	left := model.Account{Lost: d.Lost, Repeated: d.Repeated, Net: d.Net}
	return fmt.Sprintf("A worker that was stopped while busy left %s. %s: "+
		"take no new job then and finish the present one, within a grace period that outlasts the longest.",
		left, endAfterSIGTERM(d))
}

// ReplicaDrainFinding is for requests that a stopped replica lost.
func ReplicaDrainFinding(d model.Drain) string {
	return fmt.Sprintf("A replica that was stopped with %s in flight lost %s. %s, and needs %s to drain: "+
		"finish requests on SIGTERM within the grace period, "+
		"or wait that long before it (preStop, or the deregistration delay).",
		units.Count(d.Held(), "request"), units.Number(float64(d.Lost)), endAfterSIGTERM(d), d.Wait())
}

func endAfterSIGTERM(d model.Drain) string {
	if d.Killed {
		return fmt.Sprintf("It was killed %s after SIGTERM", d.Exit)
	}
	return fmt.Sprintf("It ended %s after SIGTERM", d.Exit)
}

// SlowRequestFinding is for one kind of request that misses the SLO.
func SlowRequestFinding(r model.Request) string {
	return fmt.Sprintf("The requests together meet the SLO at capacity, but %s alone does not: "+
		"%s of its %s were late or failed, with a median of %s. Speed it up, or give it a latency of its own.",
		r.Name, r.Bad, units.Count(r.Count, "request"), r.Median)
}

// The findings in a run.

// InvalidRunFinding is for a run that the harness or its machine spoiled.
func InvalidRunFinding(run result.Run) string {
	return fmt.Sprintf("The live check of %s says nothing of the service, because %s. "+
		"Stop other work on this machine, or use smaller replicas or a larger machine.",
		RunAndConfig(run), run.InvalidReason)
}

// DroppedRequestsFinding is for requests that failed on the replicas that scale-in stopped.
func DroppedRequestsFinding(run result.Run, stopped int) string {
	return fmt.Sprintf("On %s, %s failed on the %s that scale-in stopped. "+
		"Finish requests on SIGTERM, or wait for them before it (preStop, or the deregistration delay).",
		RunAndConfig(run), units.Count(run.Dropped, "request"), units.Count(stopped, "replica"))
}

// KilledWorkersFinding is for jobs that were lost or done twice when a fault killed workers.
func KilledWorkersFinding(run result.Run, jobs model.Account) string {
	return fmt.Sprintf("On %s, killing workers left %s of %s. Acknowledge a job only once it is done, "+
		"have the queue hand out again what was not, and make doing one twice harmless.",
		RunAndConfig(run), jobs, units.Count(jobs.Enqueued, "job"))
}

// StoppedWorkersFinding is for jobs that were lost or done twice when scale-in stopped workers.
func StoppedWorkersFinding(run result.Run, stopped int, jobs model.Account) string {
	return fmt.Sprintf("On %s, stopping %s left %s of %s. "+
		"On SIGTERM take no new job and finish the present one, within a grace period that outlasts the longest.",
		RunAndConfig(run), units.Count(stopped, "worker"), jobs, units.Count(jobs.Enqueued, "job"))
}

// OscillationFinding is for a fleet that went up and down more than its load.
func OscillationFinding(run result.Run) string {
	otherCure := "widen the tolerance around the target"
	if run.Settings.Signal == model.Backlog {
		otherCure = "raise the target, so that a small backlog does not call for many workers"
	}
	return fmt.Sprintf("On %s, the fleet turned between growing and shrinking %d times more than the load did. "+
		"Lengthen the scale-in delay (%s), or %s.",
		RunAndConfig(run), run.Reversals, run.Settings.ScaleInWindow, otherCure)
}

// NoWorkerFinding is for jobs that waited while no worker was asked for.
func NoWorkerFinding(run result.Run, waited units.Seconds, backlog int) string {
	return fmt.Sprintf("On %s, no worker was asked for in %s, while the backlog grew to %s. "+
		"Lower the trigger's activation threshold, poll it more often, or keep one worker running.",
		RunAndConfig(run), waited, units.Count(backlog, "job"))
}

// LaunchStormFinding sets a dependency while replicas started beside a calm tick, when they were running.
func LaunchStormFinding(run result.Run, storm result.Bottleneck, calm result.Tick) string {
	signal := storm.Signal
	return fmt.Sprintf("On %s, %s was %s for %s while %d replicas started together, and %s were served. "+
		"With %d running it was %s at %s. "+
		"Start fewer at once (guardrails.starting, or a scale-up policy), or make a start ask less of it.",
		RunAndConfig(run), signal, signal.Format(storm.Value), storm.For, storm.Starting, storm.Served,
		calm.Useful, signal.Format(calm.Usage[signal]), calm.Served)
}

// BottleneckEvidence is what a run shows of a dependency at its limit.
type BottleneckEvidence struct {
	// Longest is its longest time there, and Total all of its time there.
	Longest result.Bottleneck
	Total   units.Seconds
	// SmallerFleet served more, namely SmallerServed. It is zero if none did.
	SmallerFleet  int
	SmallerServed units.Rate
}

func (e BottleneckEvidence) sentence(run result.Run) string {
	b := e.Longest
	sentence := fmt.Sprintf("On %s, %s was %s for %s, with %s serving %s",
		RunAndConfig(run), b.Signal, b.Signal.Format(b.Value), e.Total, units.Count(b.Ready, "replica"), b.Served)
	if e.SmallerFleet > 0 {
		sentence += fmt.Sprintf(", where %d had served %s", e.SmallerFleet, e.SmallerServed)
	}
	return sentence + "."
}

// FullPoolsFinding is for a run that used all of a database's connections.
func FullPoolsFinding(run result.Run, e BottleneckEvidence) string {
	return e.sentence(run) + " Keep max × the pool under the limit, shrink each replica's pool, or add a pooler."
}

// BusyDependencyFinding is for a run that used all of a dependency's CPU.
func BusyDependencyFinding(run result.Run, e BottleneckEvidence) string {
	return e.sentence(run) + " More replicas will not help: lower max, " +
		"hold scale-out on that signal (guardrails.downstream), or give the dependency more."
}

// RetryStormFinding is for retries that multiplied the load in breach by a factor.
func RetryStormFinding(run result.Run, factor float64) string {
	return fmt.Sprintf("On %s, clients added %s retries to %s, "+
		"and while the SLO was missed the fleet was sent %s times what was offered. "+
		"Give retries a budget, and shed load so that the replicas do not work on what has timed out.",
		RunAndConfig(run), units.Number(float64(run.Retried)), units.Count(run.Requests, "request"),
		units.Number(factor))
}

var faultFindingAdvice = map[model.FaultKind]string{
	model.Slow:        "Replicas cannot make up for a dependency: shed load, or break the circuit.",
	model.Pause:       "Replicas cannot make up for a dependency: shed load, or break the circuit.",
	model.Kill:        "Keep enough running to lose that many, with a higher min or a lower target, or start faster.",
	model.LoseMetrics: "Give the autoscaler a floor for when metrics are missing (guardrails.floor, or KEDA's fallback).",
}

// FaultFinding is for a breach during a fault.
func FaultFinding(run result.Run, fault model.Fault, breach result.Breach) string {
	return fmt.Sprintf("On %s, with %s at %s, the SLO was missed from %s to %s. %s",
		RunAndConfig(run), fault, fault.At, breach.Start, breach.End, faultFindingAdvice[fault.Kind])
}

// PastCeilingFinding is for a load that needed more replicas than help.
func PastCeilingFinding(run result.Run, c model.Ceiling) string {
	return fmt.Sprintf("On %s, the load needed %d replicas, but throughput stops at %s with %d (%s). "+
		"Give the dependency more, or ask less of it.",
		RunAndConfig(run), run.MostNeeded, c.RPS, c.Replicas, c.Explain())
}

// MaxReachedFinding is for a load that needed more replicas than max allows.
func MaxReachedFinding(run result.Run) string {
	harm := fmt.Sprintf("%s of requests were late or failed", run.Bad)
	if jobs := run.Jobs; jobs != nil {
		harm = fmt.Sprintf("the backlog grew to %s and the wait to %s",
			units.Count(jobs.MostBacklog, "job"), jobs.LongestWait)
	}
	return fmt.Sprintf("On %s, the fleet stopped at its max of %d while the load needed %d, and %s. "+
		"Raise max if the dependencies allow it.", RunAndConfig(run), run.Most(), run.MostNeeded, harm)
}

// BacklogTargetFinding is for a target of more jobs than a worker clears in the wait allowed.
func BacklogTargetFinding(run result.Run, clears float64, allowed units.Seconds) string {
	return fmt.Sprintf("On %s, jobs waited up to %s. "+
		"At the target each worker has %s ahead of it, and clears %s in the %s allowed. Lower the target.",
		RunAndConfig(run), run.Jobs.LongestWait, model.Backlog.Format(run.Settings.Target),
		units.Number(clears), allowed)
}

// LowCPUFinding is for a fleet on CPU that stayed short, since CPU read low in breach.
func LowCPUFinding(run result.Run, cpu float64, work model.Work) string {
	return fmt.Sprintf("On %s, the fleet stayed at %d while the load needed %d: "+
		"while the SLO was missed, CPU read only %s against a target of %s, so a replica is limited by something else. %s",
		RunAndConfig(run), run.MostDesired, run.MostNeeded,
		model.CPU.Format(cpu), model.CPU.Format(run.Settings.Target), insteadOfCPU(work))
}

// LateReplicasFinding is for enough replicas that came too late.
func LateReplicasFinding(run result.Run, reaction units.Seconds) string {
	return fmt.Sprintf("On %s, the first added replica helped only after %s, and the SLO was missed for %s. "+
		"Raise min, on a schedule if you know when; lower the target; or start faster, as from a warm pool.",
		RunAndConfig(run), reaction, run.Breach)
}

// TooFewAskedFinding is for an autoscaler that never asked for what the load needed.
func TooFewAskedFinding(run result.Run) string {
	return fmt.Sprintf("On %s, the autoscaler never asked for more than %d while the load needed %d. "+
		"Lower its target, and check that no policy or guardrail holds it back.",
		RunAndConfig(run), run.MostDesired, run.MostNeeded)
}
