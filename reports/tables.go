package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/plots"
)

// table is rows of cells, the first of them headings.
type table [][]string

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
			loadName(r, run), modeName(run), string(run.Expect), string(run.Verdict), run.Bad.String(), run.Breach.String(),
			optional(run.Reaction), strconv.Itoa(run.Reversals), units.Number(float64(run.ReplicaSeconds)),
		})
		if p := run.Prediction; p != nil {
			predicted := func(f result.Figure) string {
				if i := slices.IndexFunc(p.Errors, func(e result.Error) bool { return e.Figure == f }); i >= 0 {
					return f.Format(p.Errors[i].Twin)
				}
				return "–"
			}
			t = append(t, []string{"", "predicted", "", "", predicted(result.BadShare), "", predicted(result.Reaction), "", predicted(result.ReplicaSeconds)})
		}
	}
	return t
}

func errorsTable(p *result.Prediction) table {
	t := table{{"Figure", "Live", "Twin", "Its range", "Stated error", ""}}
	for _, e := range p.Errors {
		show, outcome := e.Figure.Format, "predicted"
		if e.Missed() {
			outcome = "missed"
		}
		t = append(t, []string{e.Figure.Name(), show(e.Live), show(e.Twin), show(e.Low) + " to " + show(e.High), "± " + show(e.Allowed), outcome})
	}
	return t
}

func alternativesTable(all []result.Alternative) table {
	t := table{{"", "Target", "Replicas", "Replica-hours", "Breach", "Reversals", "Spike held", "Loads"}}
	for _, a := range all {
		row := []string{plots.KindName(a.Kind), "–", "–", units.Number(a.ReplicaHours), "–", "–", "–", "–"}
		if s := a.Settings; s != nil {
			row[2], row[4], row[5], row[6], row[7] = boundsText(*s), a.Breach.String(), strconv.Itoa(a.Reversals), "none", string(a.Verdict)
			if s.Target > 0 {
				row[1] = s.Signal.Format(s.Target)
			}
			if a.Spike > 1 {
				row[6] = fmt.Sprintf("+%.0f%%", 100*(a.Spike-1))
			}
		}
		t = append(t, row)
	}
	return t
}

func boundsText(s model.Settings) string {
	switch s.Max {
	case 0:
		return strconv.Itoa(s.Min) + " or more"
	case s.Min:
		return strconv.Itoa(s.Min)
	}
	return fmt.Sprintf("%d to %d", s.Min, s.Max)
}

func leverFacts(levers []result.Lever) (facts []fact) {
	for _, l := range levers {
		f := fact{Name: l.Name, Value: "not judged", Detail: l.Detail}
		if l.Saving != nil && *l.Saving == 0 {
			f.Value = "saves nothing"
		} else if l.Saving != nil {
			f.Value = "saves " + units.Number(units.Round(100*float64(*l.Saving), 2)) + "%"
		}
		facts = append(facts, f)
	}
	return facts
}
