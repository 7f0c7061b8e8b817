package reports

import (
	"cmp"
	"strconv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/plots"
)

func alternativesSection(r *result.Result) section {
	rec := r.Recommendation
	if rec == nil || r.Judged == result.Current {
		return section{}
	}
	s := section{
		Title:  "The other settings that were tested",
		Source: model.Simulated,
		Text: "Every row had the same test. Rise held is the largest sudden rise in traffic that it gets through. " +
			"Reversals count the times that the fleet turned between growing and shrinking when the load did not. " +
			missText(r.SLO),
		Table: table{{"Settings", "Test", "Target", "Replicas", plots.CostName(rec), "Rise held", "SLO missed", "Reversals"}},
	}
	for _, a := range rec.Alternatives {
		s.Table = append(s.Table, alternativeRow(rec, a))
		s.Lines = append(s.Lines, rowNotes(a)...)
	}
	return s
}

// fleetSize is in the unit that plots.CostName names.
func fleetSize(rec *result.Recommendation, replicaHours float64) string {
	return units.Number(replicaHours / cmp.Or(rec.Hours, 1))
}

func alternativeRow(rec *result.Recommendation, a result.Alternative) []string {
	name := plots.KindName(rec, a.Kind)
	size := fleetSize(rec, a.ReplicaHours)
	s := a.Settings
	if s == nil {
		return []string{name, absent, absent, absent, size, absent, absent, absent}
	}
	if r := a.Range; len(r) == 2 {
		size = fleetSize(rec, r[0]) + " to " + fleetSize(rec, r[1])
	}
	rise := "none"
	if a.Spike > 1 {
		rise = riseText(&a)
	}
	reversals := strconv.Itoa(a.Reversals)
	return []string{name, string(a.Verdict), targetValue(*s), boundsText(*s), size, rise, a.Breach.String(), reversals}
}

var rowSubjects = map[result.Kind]string{
	result.Winner:   "The best settings found",
	result.Own:      "Today's settings",
	result.Rule:     "The settings from arithmetic alone",
	result.Defaults: "The platform's defaults",
	result.Fixed:    "The fixed fleet",
}

var rowMeanings = map[result.Kind]string{
	result.Rule:  "the rough sum that the search starts from",
	result.Ideal: "a fleet that always has just what the load needs, which no autoscaler achieves",
}

// rowNotes say what a row is, and what it failed on or why it is not recommended though it passed for less.
func rowNotes(a result.Alternative) (lines []string) {
	if meaning := rowMeanings[a.Kind]; meaning != "" {
		lines = append(lines, plots.KindName(nil, a.Kind)+" is "+meaning+".")
	}
	subject := rowSubjects[a.Kind]
	if a.Verdict == result.Inconclusive {
		lines = append(lines, subject+" cannot be judged: "+a.Why+".")
	} else if a.Why != "" {
		lines = append(lines, subject+" failed: "+a.Why+".")
	}
	if a.Barred != "" {
		lines = append(lines, subject+" passed. That row is not the advice, because "+a.Barred+".")
	}
	return lines
}
