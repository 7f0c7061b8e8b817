package text

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// WhatIfLoadCut is the note on a load that is too long to play whole.
func WhatIfLoadCut(load string) string {
	return "The load " + Load(load) + " is cut to its busiest week, so its figures differ from the report's."
}

// WhatIfOutcome says how the load that is shown went, and then why the whole test was not passed.
func WhatIfOutcome(a *result.Answer, whyNot string, hasCures bool) string {
	run := a.Tried
	var said string
	switch {
	case run.Verdict == result.Failed:
		said = fmt.Sprintf("These settings fail on %s: %s.", Load(run.Load), run.Why)
	case run.Verdict == result.Inconclusive:
		said = fmt.Sprintf("It is unclear whether these settings pass on %s: %s.", Load(run.Load), run.Why)
	case run.Breach > 0:
		said = fmt.Sprintf("On %s the SLO is missed for %s in all, which your scenario allows.", Load(run.Load), run.Breach)
	default:
		said = fmt.Sprintf("On %s the SLO is met.", Load(run.Load))
	}
	switch {
	case a.Thrashes && hasCures:
		return said + thrashing(run) + " The cause is named beside the control that cures it."
	case a.Thrashes:
		return said + thrashing(run) + " No one control cures that, so press Tune."
	case a.Test != result.Passed && run.Verdict != result.Failed:
		return said + " These settings do not pass the report's test, in which " + whyNot + "."
	}
	return said
}

func thrashing(run result.Run) string {
	return fmt.Sprintf(" The fleet thrashes: it turns between growing and shrinking %s more than the load does.",
		units.Count(run.Reversals, "time"))
}

var thrashCauses = map[string]string{
	model.DialScaleInWindow: "Replicas are removed in a dip, and are needed again soon after.",
	model.DialWindow:        "The signal is averaged too briefly, so the autoscaler follows noise.",
	model.DialTolerance:     "The autoscaler acts on differences that are only noise.",
}

// WhatIfCure is for a dial at the value that calmed the fleet.
func WhatIfCure(d result.Dial, reversals, left int) string {
	value := units.Number(d.Value) + d.Unit
	if d.Unit == "s" {
		value = units.Number(d.Value) + " s"
	}
	return fmt.Sprintf("%s At %s, the needless turns fall from %s to %s.",
		thrashCauses[d.Key], value, units.Number(float64(reversals)), units.Number(float64(left)))
}

var dialWords = map[string]struct{ label, unit string }{
	model.DialTarget:        {"Target", ""}, // in its signal's unit
	model.DialMin:           {"Min", "replicas"},
	model.DialMax:           {"Max", "replicas"},
	model.DialWindow:        {"Metric window", "s"},
	model.DialTolerance:     {"Tolerance", "%"},
	model.DialScaleInWindow: {"Scale-in delay", "s"},
	model.DialStartup:       {"Start-up time", "s"},
	model.DialSpike:         {"Spike size", "×"},
	model.DialScheduleMin:   {"Schedule", "at least"},
	model.DialScheduleFrom:  {"From", "h UTC"},
	model.DialScheduleTo:    {"To", "h UTC"},
	model.DialWarmPool:      {"Warm pool", "replicas"},
	model.DialWarmup:        {"Warm-up", "s"},
	model.DialScaleInStep:   {"Scale-in step", "replicas"},
	model.DialScaleOutStep:  {"Scale-out step", "replicas"},
	model.DialSustain:       {"Scale-out delay", "s"},
}

var dialTargetUnits = map[model.Signal]string{
	model.RPS:         "/s",
	model.CPU:         "%",
	model.Concurrency: "in flight",
	model.Backlog:     "jobs",
}

// DialLabel is what stands beside a dial, in a what-if that scales on a signal.
func DialLabel(key string, signal model.Signal) (label, unit string) {
	words := dialWords[key]
	if key == model.DialTarget {
		return words.label, dialTargetUnits[signal]
	}
	return words.label, words.unit
}
