package text

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The stages, as progress names them.
const (
	StageStarting  = "Starting the fleet"
	StageCapacity  = "Measuring capacity"
	StageSearching = "Searching for the highest rate that meets the SLO"
	StageWarmup    = "Measuring warm-up"
	StageScaling   = "Measuring throughput against replicas"
	StageDrain     = "Stopping a replica under load"
	StageTuning    = "Searching for the best settings in a simulation"
	StagePlanning  = "Simulating each month"
	StageInTurns   = "Measuring both versions"
	StageBothTwins = "Simulating the loads on both versions"
	StageCleaning  = "Cleaning up"
)

// StageSize is that of another size of replica.
func StageSize(cpu units.Cores) string { return fmt.Sprintf("Measuring capacity at %s", cpu) }

// StageRunning is that of a live run.
func StageRunning(run result.Run) string {
	return "Live check of " + RunAndConfig(run)
}

// WaitingForCluster comes before a run that the cluster's own HPA scales.
const WaitingForCluster = "waiting for the cluster to measure them"

// UsingProfile dates the result that one is taken from, which may be later than the measuring.
func UsingProfile(created time.Time) string {
	return "using the measurements in the result of " + created.Format("2 Jan 2006 15:04 MST")
}

// StartingGenerators says where.
func StartingGenerators(count int, namespace, context string) string {
	return fmt.Sprintf("starting %s in %s of %s", units.Count(count, "generator"), namespace, context)
}

// TryingRequests comes before the first replica.
func TryingRequests(kinds int, unit string) string {
	return "starting a replica and trying " + units.Count(kinds, unit)
}

// TuningFor names a further platform.
func TuningFor(p model.Platform) string { return fmt.Sprintf("tuning for %s too", p) }

// LoadAhead describes a live run as it starts.
func LoadAhead(first, peak units.Rate, length units.Seconds, replicas, running int) string {
	line := fmt.Sprintf("%s to %s for %s, from %s", first, peak, length, units.Count(replicas, "replica"))
	if running < replicas {
		line += fmt.Sprintf(", of which %d will really run", running)
	}
	return line
}

// AsARehearsal says what is scaled in a run of some length.
func AsARehearsal(r result.Rehearsal, length units.Seconds) string {
	return "scaled down to fit: " + Rehearsal(r, length)
}

// Rehearsal says what was scaled in one that lasted this long.
func Rehearsal(r result.Rehearsal, lasted units.Seconds) string {
	var parts []string
	if r.Speed > 1 || r.Shortened > 1 {
		parts = append(parts, fmt.Sprintf("%s played in %s", r.TrueDuration, lasted))
	}
	if r.Speed > 1 {
		parts = append(parts, fmt.Sprintf("controller clock %s× faster", units.Number(r.Speed)))
	}
	if r.Wait > 0 {
		parts = append(parts, fmt.Sprintf("wait limit cut to %s and the backlog target with it", r.Wait))
	}
	if r.Size < 1 {
		parts = append(parts, fmt.Sprintf("rates and bounds at %s of a %s peak", r.Size, r.TruePeak))
	}
	if r.Production != 0 {
		parts = append(parts, fmt.Sprintf("rates ÷ %s for a replica's CPU here", units.Number(r.Production)))
	}
	if r.Capped > 0 {
		parts = append(parts, "no more than "+units.Count(r.Capped, "replica"))
	}
	return strings.Join(parts, ", ")
}

// FaultAhead warns of one.
func FaultAhead(f model.Fault) string { return fmt.Sprintf("at %s there will be a fault: %s", f.At, f) }

// ControllerDecided tells of a decision, whether or not it changed anything.
func ControllerDecided(d result.Decision) string {
	if d.To == d.From {
		return fmt.Sprintf("at %s, still %d: %s", d.T, d.To, d.Reason)
	}
	return fmt.Sprintf("at %s, %d → %d: %s", d.T, d.From, d.To, d.Reason)
}

// RunDecided ends a live run.
func RunDecided(run result.Run, unit string) string {
	return fmt.Sprintf("%s: %s", run.Verdict, liveFigures(run, unit))
}

// PlayingAgain ends an attempt that did not decide it.
func PlayingAgain(run result.Run, unit string, why *model.Reason) string {
	return fmt.Sprintf("%s; playing it again, because %s", liveFigures(run, unit), Why(why))
}

func liveFigures(run result.Run, unit string) string {
	return fmt.Sprintf("%s of %s were late or failed, and the SLO was missed for %s",
		run.Bad, units.Count(run.Requests, unit), run.Breach)
}

// UnreadableResult is for an output folder's.
func UnreadableResult(err error) string { return fmt.Sprintf("%v; it is not used", err) }

// ProfileFoundIn is for one that is not in the output folder's own result.
func ProfileFoundIn(path string) string {
	return "the latest measurements of this service are in " + path
}

// StillAt is for a stage that has had nothing to say for a while.
func StillAt(stage string) string { return "still " + strings.ToLower(cmp.Or(stage, "working")) }
