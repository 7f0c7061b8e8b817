package reports

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// trials are the runs that one config is judged by, to be put into words.
type trials struct {
	*result.Result
	config     result.Config
	runs, live []result.Run
}

func trialsOf(r *result.Result, config result.Config) trials {
	t := trials{Result: r, config: config}
	for _, run := range r.Runs {
		if run.Config != config || !r.Decides(run) {
			continue
		}
		t.runs = append(t.runs, run)
		if run.Mode == result.Live {
			t.live = append(t.live, run)
		}
	}
	return t
}

// loads names those that have a run with a verdict.
func (t trials) loads(v result.Verdict) (names []string) {
	for _, run := range t.runs {
		if run.Verdict == v {
			names = append(names, text.Load(run.Load))
		}
	}
	return distinct(names)
}

func (t trials) passedLoads() []string {
	troubled := slices.Concat(t.loads(result.Failed), t.loads(result.Inconclusive))
	return slices.DeleteFunc(t.loads(result.Passed), func(name string) bool { return slices.Contains(troubled, name) })
}

func (t trials) loadCount() string {
	all := slices.Concat(t.loads(result.Passed), t.loads(result.Failed), t.loads(result.Inconclusive))
	return units.Count(len(distinct(all)), "load")
}

func (t trials) confirmed() bool { return t.config == result.Recommended && t.Confirmed() }

// status goes in a headline.
func (t trials) status() string {
	switch {
	case t.confirmed():
		return "confirmed by a live check"
	case len(t.live) > 0:
		return "checked live"
	case len(t.runs) > 0:
		return "simulated, not checked live"
	}
	return "calculated, not checked live"
}

// troubles has a sentence for each run that did not pass.
func (t trials) troubles() (sentences []string) {
	outcomes := map[result.Verdict]string{result.Failed: "failed", result.Inconclusive: "was inconclusive"}
	for _, run := range t.runs {
		if run.Verdict == result.Passed {
			continue
		}
		kind := "simulation"
		if run.Mode == result.Live {
			kind = "live check"
		}
		outcome := outcomes[run.Verdict]
		sentences = append(sentences, fmt.Sprintf("The %s of %s %s: %s.", kind, text.Run(run), outcome, run.Why))
	}
	return sentences
}

// misses tells of the longest time outside the SLO on a load that passes, since it need only recover.
func (t trials) misses() []string {
	var worst *result.Run
	for i, run := range t.runs {
		allowed := run.Verdict == result.Passed && run.Expect == model.Recover && run.Moment == nil
		if allowed && run.Breach > 0 && (worst == nil || run.Breach > worst.Breach) {
			worst = &t.runs[i]
		}
	}
	if worst == nil {
		return nil
	}
	var today string
	if own := t.Find(worst.Load, result.Current, worst.Mode); own != nil && t.config != result.Current {
		today = fmt.Sprintf(" (today, %s)", own.Breach)
	}
	return []string{fmt.Sprintf("On the load %s the SLO is missed for %s%s, which your scenario allows.",
		text.Load(worst.Load), worst.Breach, today)}
}

// confidence says what the verdict rests on.
func (t trials) confidence() []string {
	var history string
	if t.Backtest != nil {
		history = text.BacktestInBrief(*t.Backtest)
	}
	var madeUp string
	if c := t.Conditions; c != nil && c.MadeUp {
		madeUp = "The traffic is made up, since your scenario has no loads."
	}
	if len(t.live) == 0 {
		return []string{
			"It was not tried live. The figures come from a simulation of your service, built from " + basisOf(t.Result) + ".",
			history, madeUp, hardwareText(t.Result),
		}
	}
	return []string{t.liveCheckText(), t.shortcutsText(), history, madeUp, hardwareText(t.Result)}
}

func (t trials) liveCheckText() string {
	played := "your loads"
	if slices.ContainsFunc(t.live, func(run result.Run) bool { return run.Moment != nil }) {
		played = "the hardest minutes of your loads"
	}
	check := "Setpoint ran " + played + " against the real service (the live check)"
	switch {
	case t.confirmed():
		return "It is confirmed. " + check + ", and they passed as its simulation had predicted. " +
			"The saving and the other figures above are from that simulation."
	case t.Verdict(t.config) == result.Inconclusive:
		return "It is not confirmed. " + check + ", but the evidence fell short."
	}
	return check + ", and simulated the rest."
}

// shortcutsText says how the live runs were less than the whole fleet.
func (t trials) shortcutsText() string {
	var standIns, most int
	var scaledDown, untried []string
	for _, run := range t.live {
		if run.StandIns > 0 {
			standIns = max(standIns, run.StandIns)
			most = max(most, run.MostDesired)
		}
		if run.Rehearsal != nil {
			scaledDown = append(scaledDown, text.Load(run.Load))
		}
		for _, name := range run.Untried {
			untried = append(untried, `"`+name+`"`)
		}
	}
	var sentences []string
	if standIns > 0 {
		sentences = append(sentences, "In the live check, "+standInText(standIns, most)+".")
	}
	if len(scaledDown) > 0 {
		sentences = append(sentences, "It played a scaled-down copy of "+text.List(distinct(scaledDown))+".")
	}
	if len(untried) > 0 {
		sentences = append(sentences, "The dependency "+text.List(distinct(untried))+" got only their share of the load.")
	}
	return paragraph(sentences...)
}

// basisOf is what a simulation knows of the service.
func basisOf(r *result.Result) string {
	switch c := r.UnscaledProfile().Capacity; {
	case r.Profile.FromHistory():
		return "production's history"
	case c != nil && c.Source == model.Measured:
		return "load tests of it"
	}
	return "a capacity that you typed in"
}

// hardwareText is empty unless the rates are those of a test machine.
func hardwareText(r *result.Result) string {
	if m := r.Machine; m == nil || m.CPU == "" || r.Observed() != nil || r.History != nil {
		return ""
	}
	return "Replica counts hold for CPUs like the test machine's."
}
