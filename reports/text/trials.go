package text

import (
	"fmt"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The progress lines and the notes of a measurement.

// TrialRepeated says why a trial is run again.
func TrialRepeated(invalid *model.Reason) string { return "repeating a trial, because " + Why(invalid) }

// TrialWithLessCPU says that a limit of the harness, in its error's words, is avoided by slowing the replica.
func TrialWithLessCPU(evidence string, cpu units.Cores) string {
	return fmt.Sprintf("%s, so a replica is measured with %s of CPU", evidence, cpu)
}

// TrialAtRate gives the figures of a trial at a steady rate.
func TrialAtRate(p model.Point, slo model.SLO, bad units.Share) string {
	return fmt.Sprintf("%s for %s: %s %s, %s late or failed", p.Rate, p.Duration, slo.Rank(), p.Latency, bad)
}

// TrialSaturated gives what one replica served with a full queue.
func TrialSaturated(served units.Rate) string {
	return fmt.Sprintf("one replica completes %s at full stretch", served)
}

// TrialsOfWorker gives a worker's saturation.
func TrialsOfWorker(saturation units.Rate, trials int) string {
	return fmt.Sprintf("one worker takes %s over %d trials", saturation, trials)
}

// TrialsStartAgain says that the trials so far were of a replica that was not warm.
func TrialsStartAgain(served units.Rate) string {
	return fmt.Sprintf("the replica has sped up to %s, so the search starts again", served)
}

// TrialsEndedCold is the note for a replica that outlasted every search.
func TrialsEndedCold(load units.Seconds) string {
	return fmt.Sprintf("The replica was still getting faster after %s of load, "+
		"so its capacity may be higher than measured.", load)
}

// TrialsDisagreed is the note for a wide interval of capacity.
func TrialsDisagreed() string {
	return "The trials disagreed with each other, so the interval of capacity is wide. " +
		"Look for pauses or other work on this machine, or raise --effort."
}

// TrialSoaking announces a soak.
func TrialSoaking(rate units.Rate) string {
	return fmt.Sprintf("confirming %s with a longer trial", rate)
}

// TrialOfOverload gives the figures of a replica that could not cope.
func TrialOfOverload(s model.Stress) string {
	return fmt.Sprintf("offered %s, it ends up answering %s in time and rejects %s", s.Rate, s.Served, s.Rejected)
}

// TrialOfOverloadInvalid says why there are no such figures.
func TrialOfOverloadInvalid(invalid *model.Reason) string {
	return "the signals could not be read in overload, because " + Why(invalid)
}

// TrialOfOutage gives the share of requests that were rejected without a database.
func TrialOfOutage(rejected units.Share) string {
	return fmt.Sprintf("with its database refusing it, %s of requests fail fast", rejected)
}

// TrialOfNewReplica gives the times of a replica's cold start.
func TrialOfNewReplica(s model.ColdStart) string {
	return fmt.Sprintf("a new replica was ready after %s and served well after %s", s.Ready, s.Useful)
}

// TrialOfNewWorker gives the time of a worker's cold start.
func TrialOfNewWorker(s model.ColdStart) string {
	return fmt.Sprintf("a new worker was at its full speed after %s", s.Useful)
}

// TrialOfWarming says what it took to warm a new replica.
func TrialOfWarming(requests int, took units.Seconds) string {
	return fmt.Sprintf("kept busy, it reached its full speed after %s, in %s", units.Count(requests, "request"), took)
}

// TrialOfFleet gives a fleet's saturation.
func TrialOfFleet(replicas int, served units.Rate) string {
	return fmt.Sprintf("%d replicas complete %s", replicas, served)
}

// TrialOfDrain says what came of stopping a busy replica.
func TrialOfDrain(d model.Drain) string {
	return fmt.Sprintf("a replica stopped with %d in flight lost %d, and ended after %s", d.Held(), d.Lost, d.Exit)
}

// TrialOfDrainSawNoRequests is the note for a replica that was idle when it was stopped.
func TrialOfDrainSawNoRequests() string {
	return "No request was in flight when a replica was stopped, so it is unknown whether scale-in drops work."
}

// TrialOfDrainSawNoJobs is the note for a worker whose jobs could not be accounted for.
func TrialOfDrainSawNoJobs() string {
	return "It is unknown whether scale-in loses or repeats jobs: name a count of completions in queue.completed."
}

// TrialOfMemory is for a replica that has rested after its load.
func TrialOfMemory(m model.MemoryUse) string {
	return fmt.Sprintf("it holds %s at capacity, and %s once the load has fallen away", m.Busy, m.After)
}
