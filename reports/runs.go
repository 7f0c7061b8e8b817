package reports

import (
	"cmp"
	"fmt"
	"slices"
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
		return fmt.Sprintf("%s (%s)", run.Name(), run.Whose())
	}
	return run.Name()
}

// modeName says what a run's figures are of.
func modeName(run result.Run) string {
	if run.Rehearsal != nil {
		return "live, scaled"
	}
	return string(run.Mode)
}

// runsSection has under each live run what the twin made of it.
func runsSection(r *result.Result) section {
	s := section{
		Title: "Each load as it was played",
		Text: paragraph(
			"A load's goal is either to hold the SLO throughout, or to recover before its peak ends.",
			fmt.Sprintf("Bad %ss were late or failed.", r.SLO.Unit()),
			"Reaction is the time from a rise until the first added replica serves well, and Replicas is an average.",
			termsOfRuns(r)),
		Table: table{{"Load", "Verdict", "Run", "Goal", "Bad", "SLO missed", "Reaction", "Replicas"}},
	}
	for _, run := range byLoad(r.Runs) {
		s.Table = append(s.Table, []string{
			loadName(r, run),
			string(run.Verdict),
			modeName(run),
			string(run.Expect),
			run.Bad.String(),
			run.Breach.String(),
			optional(run.Reaction),
			units.Number(run.MeanReplicas()),
		})
		if run.Prediction != nil {
			s.Table = append(s.Table, predictedRow(run))
		}
		if events := eventsText(run); len(events) > 0 && r.Decides(run) {
			s.Lines = append(s.Lines, loadName(r, run)+": "+strings.Join(events, "; ")+".")
		}
	}
	return s
}

// termsOfRuns are those that the table of alternatives has not explained, or else how the two tables differ.
func termsOfRuns(r *result.Result) string {
	if alternativesSection(r).IsEmpty() {
		return missText(r.SLO)
	}
	return "A simulated run has no sudden rise and no margin, so settings can pass here and still fail the test above."
}

func predictedRow(run result.Run) []string {
	figures := map[result.Figure]string{}
	for _, e := range run.Prediction.Errors {
		figures[e.Figure] = e.Figure.Format(e.Twin)
		if e.Figure == result.ReplicaSeconds {
			figures[e.Figure] = units.Number(e.Twin / float64(run.Duration))
		}
	}
	of := func(f result.Figure) string { return cmp.Or(figures[f], absent) }
	return []string{"", "", "predicted", "", of(result.BadShare), "", of(result.Reaction), of(result.ReplicaSeconds)}
}

// eventsText has a line for each thing about a run that its row in the table has no room for.
func eventsText(run result.Run) []string {
	lines := liveText(run)
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if run.Rehearsal != nil {
		add("it was scaled down to fit, with %s", text.Rehearsal(*run.Rehearsal, run.Duration))
	}
	if run.Oscillates() {
		add("the fleet turned %s more than the load did", units.Count(run.Reversals, "time"))
	}
	if run.MostUnready > 0 {
		add("a failed readiness check took out up to %s", units.Count(run.MostUnready, "replica"))
	}
	if j := run.Jobs; j != nil {
		backlog := units.Number(float64(j.MostBacklog))
		add("the backlog reached %s and the longest wait %s; %s", backlog, j.LongestWait, accountText(run))
	}
	if run.Real {
		add("the cluster's HPA %s; the simulated one %s", countsText(run.Decisions), countsText(run.Modelled))
	}
	if run.Retry.Times > 0 {
		offered := units.Number(float64(run.Requests))
		retried := units.Number(float64(run.Retried))
		add("%s were sent and %s more were retries, %s", offered, retried, run.Retry)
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
		lines = append(lines, fmt.Sprintf("%s of the load was played, from %s in", run.Duration, m.At))
	}
	if run.StandIns > 0 {
		lines = append(lines, standInText(run.StandIns, run.MostDesired))
	}
	if run.Simulated > 0 {
		const format = "%d added replicas were simulated, from the measured starts"
		lines = append(lines, fmt.Sprintf(format, run.Simulated))
	}
	for _, a := range run.Earlier {
		lines = append(lines, "it was played again, because "+a.Why)
	}
	return lines
}

func standInText(standIns, fleet int) string {
	return fmt.Sprintf("%s stood in for a fleet of up to %d", units.Count(standIns, "real replica"), fleet)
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
