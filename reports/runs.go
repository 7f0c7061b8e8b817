package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// byLoad puts the runs of one load together, yours first, and the twin before the live one.
func byLoad(runs []result.Run) []result.Run {
	first := func(r result.Run) int {
		return slices.IndexFunc(runs, func(other result.Run) bool { return other.Load == r.Load })
	}
	return slices.SortedStableFunc(slices.Values(runs), func(a, b result.Run) int {
		return cmp.Or(cmp.Compare(first(a), first(b)), cmp.Compare(a.Config, b.Config), cmp.Compare(b.Mode, a.Mode))
	})
}

// loadName says whose settings a run had only where a result has both.
func loadName(r *result.Result, run result.Run) string {
	if slices.ContainsFunc(r.Runs, func(other result.Run) bool { return other.Config != run.Config }) {
		return text.RunAndConfig(run)
	}
	return run.Name()
}

// modeName says what a run's figures are of.
func modeName(run result.Run) string {
	if run.Rehearsal != nil {
		return "rehearsal"
	}
	return string(run.Mode)
}

// runsTable has under each live run what the twin made of it.
func runsTable(r *result.Result) table {
	t := table{{"Load", "Run", "Expects", "Verdict", "Bad", "Breach", "Reaction", "Reversals", "Replica-s"}}
	for _, run := range byLoad(r.Runs) {
		t = append(t, []string{
			loadName(r, run),
			modeName(run),
			string(run.Expect),
			string(run.Verdict),
			run.Bad.String(),
			run.Breach.String(),
			optional(run.Reaction),
			strconv.Itoa(run.Reversals),
			units.Number(float64(run.ReplicaSeconds)),
		})
		if p := run.Prediction; p != nil {
			bad := predictedText(p, result.BadShare)
			reaction := predictedText(p, result.Reaction)
			replicaSeconds := predictedText(p, result.ReplicaSeconds)
			t = append(t, []string{"", "predicted", "", "", bad, "", reaction, "", replicaSeconds})
		}
	}
	return t
}

func predictedText(p *result.Prediction, f result.Figure) string {
	for _, e := range p.Errors {
		if e.Figure == f {
			return f.Format(e.Twin)
		}
	}
	return absent
}

// eventsText has a line for each thing about a run that its row in the table has no room for.
func eventsText(run result.Run) []string {
	lines := liveText(run)
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if run.MostUnready > 0 {
		add("a failed readiness check took out up to %s", units.Count(run.MostUnready, "replica"))
	}
	if j := run.Jobs; j != nil {
		backlog := units.Number(float64(j.MostBacklog))
		add("backlog up to %s, longest wait %s; %s", backlog, j.LongestWait, accountText(run))
	}
	if run.Real {
		add("the cluster's HPA %s; its model, on the twin, %s", countsText(run.Decisions), countsText(run.Modelled))
	}
	if run.Retry.Times > 0 {
		offered := units.Number(float64(run.Requests))
		retried := units.Number(float64(run.Retried))
		add("%s offered and %s more retried, %s", offered, retried, run.Retry)
	}
	for _, f := range run.Faults {
		add("%s at %s", f, f.At)
	}
	return lines
}

// liveText has a line for each way in which a live run was not simply the whole load
// on the whole fleet, played once.
func liveText(run result.Run) (lines []string) {
	if m := run.Moment; m != nil {
		lines = append(lines, fmt.Sprintf("%s of it, from %s in", run.Duration, m.At))
	}
	if run.StandIns > 0 {
		lines = append(lines, standInText(run.StandIns, run.MostDesired))
	}
	if run.Simulated > 0 {
		const format = "%d added ones had no stand-in, and came from the measured cold starts"
		lines = append(lines, fmt.Sprintf(format, run.Simulated))
	}
	for _, a := range run.Earlier {
		lines = append(lines, "it was played again, because "+a.Why)
	}
	return lines
}

func standInText(standIns, fleet int) string {
	return fmt.Sprintf("%s stood in for up to %d", units.Count(standIns, "real replica"), fleet)
}

func countsText(changes []result.Decision) string {
	const shown = 6
	var parts []string
	for _, d := range changes[:min(shown, len(changes))] {
		parts = append(parts, fmt.Sprintf("%d at %s", d.To, d.T))
	}
	if len(changes) > shown {
		parts = append(parts, "and so on")
	}
	if len(parts) == 0 {
		return "asked for no change"
	}
	return "asked for " + strings.Join(parts, ", ")
}

func accountText(run result.Run) string {
	if run.Mode == result.Simulated {
		return units.Count(run.Requests, "job")
	}
	a := run.Jobs.Account
	if a == nil {
		return "unknown if any job was lost or done twice"
	}
	return fmt.Sprintf("%s of %s", a, units.Count(a.Enqueued, "job"))
}
