package reports

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/plots"
	"github.com/setpoint/setpoint/reports/text"
)

func targetsText(s model.Settings) string {
	var parts []string
	for _, t := range s.Targets() {
		parts = append(parts, fmt.Sprintf("%s target %s", t.Signal, t.Signal.Format(t.Value)))
	}
	return cmp.Or(strings.Join(parts, ", "), "steps on "+string(cmp.Or(s.Signal, "a schedule")))
}

func settingsText(s model.Settings) string {
	text := fmt.Sprintf("%s, min %d, max %d", targetsText(s), s.Min, s.Max)
	if s.Max == 0 {
		text = fmt.Sprintf("%s, min %d, no max", targetsText(s), s.Min)
	}
	if s.Warmup > 0 && s.Platform.HasWarmup() {
		text += ", warm-up " + s.Warmup.String()
	}
	if s.Platform != model.Builtin {
		text += " (" + string(s.Platform) + ")"
	}
	return text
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

func settingFacts(rec *result.Recommendation) []fact {
	target := fmt.Sprintf("%s a replica: %s", rec.Signal, rec.SetBy.Target)
	scaleIn := "after " + rec.ScaleInWindow.String()
	if rec.ScaleInWindow == 0 && rec.Platform == model.EC2 {
		scaleIn = "fixed"
	}
	most := strconv.Itoa(rec.Max)
	if rec.Max == 0 {
		most = "none"
	}
	facts := []fact{
		{Name: "Target", Value: targetValue(rec.Settings), Detail: target},
		{Name: "Min", Value: strconv.Itoa(rec.Min), Detail: rec.SetBy.Min},
		{Name: "Max", Value: most, Detail: rec.SetBy.Max},
		{Name: "Warm-up", Value: rec.Warmup.String(), Detail: rec.SetBy.Warmup},
		{Name: "Scale-in", Value: scaleIn, Detail: rec.SetBy.ScaleIn},
	}
	for _, other := range rec.SetBy.Others {
		facts = append(facts, fact{Name: other.Name, Value: other.Value, Detail: other.Working})
	}
	if l := rec.LowerMin; l != nil {
		facts = append(facts, fact{Name: "Lower min", Value: strconv.Itoa(l.Min), Detail: text.LowerMinOffer(*l)})
	}
	if rec.Burst != nil {
		facts = append(facts, burstFact(*rec.Burst))
	}
	for _, e := range rec.Elsewhere {
		facts = append(facts, elsewhereFact(e))
	}
	return facts
}

func burstFact(b result.Burst) fact {
	jobs := units.Count(b.Jobs, "job")
	detail := fmt.Sprintf("to take the last of %s that come at once, on top of %s", jobs, b.On)
	return fact{Name: "Burst", Value: b.Drain.String(), Detail: detail, Source: model.Simulated}
}

func elsewhereFact(e result.Elsewhere) fact {
	name := "On " + string(e.Platform)
	if e.Obstacle != "" {
		return fact{Name: name, Value: "none passes", Detail: e.Obstacle, Source: model.Simulated}
	}
	detail := fmt.Sprintf("min %d, max %d; not tried live; config/%s", e.Min, e.Max, e.File)
	return fact{Name: name, Value: e.Signal.Format(e.Target), Detail: detail, Source: model.Simulated}
}

func alternativesTable(all []result.Alternative) table {
	t := table{{"", "Target", "Replicas", "Replica-hours", "Breach", "Reversals", "Spike held", "Test"}}
	for _, a := range all {
		t = append(t, alternativeRow(a))
	}
	return t
}

func alternativeRow(a result.Alternative) []string {
	name := plots.KindName(a.Kind)
	hours := units.Number(a.ReplicaHours)
	s := a.Settings
	if s == nil {
		return []string{name, absent, absent, hours, absent, absent, absent, absent}
	}
	if r := a.Range; len(r) == 2 {
		hours = units.Number(r[0]) + " to " + units.Number(r[1])
	}
	spike := "none"
	if a.Spike > 1 {
		spike = fmt.Sprintf("+%.0f%%", 100*(a.Spike-1))
	}
	reversals := strconv.Itoa(a.Reversals)
	return []string{name, targetValue(*s), boundsText(*s), hours, a.Breach.String(), reversals, spike, string(a.Verdict)}
}

func targetValue(s model.Settings) string {
	if s.Target == 0 {
		return absent
	}
	return s.Signal.Format(s.Target)
}

// rowNotes say what each row failed on, or why it is not recommended though it passed for less.
func rowNotes(all []result.Alternative) (lines []string) {
	for _, a := range all {
		if a.Verdict == result.Inconclusive {
			lines = append(lines, plots.KindName(a.Kind)+" cannot be judged: "+a.Why+".")
		} else if a.Why != "" {
			lines = append(lines, plots.KindName(a.Kind)+" failed: "+a.Why+".")
		}
		if a.Barred != "" {
			lines = append(lines, plots.KindName(a.Kind)+" passed, but "+a.Barred+".")
		}
	}
	return lines
}

func leverFacts(levers []result.Lever) (facts []fact) {
	for _, l := range levers {
		facts = append(facts, fact{Name: l.Name, Value: savingText(l.Saving), Detail: l.Detail})
	}
	return facts
}

func savingText(saving *units.Share) string {
	switch {
	case saving == nil:
		return "not judged"
	case *saving == 0:
		return "saves nothing"
	}
	return "saves " + percent(*saving, 2)
}
