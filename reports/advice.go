package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// advice is a recommendation, to be put into an opening.
type advice struct {
	trials
	rec *result.Recommendation
	// it starts a sentence on what the settings do.
	it string
}

// adviceOpening never recommends what did not work.
func adviceOpening(r *result.Result) opening {
	a := advice{trials: trialsOf(r, result.Recommended), rec: r.Recommendation, it: "It"}
	if r.ChangesNothingUnproven() {
		a.runs = nil // they are inconclusive for want of a load test, which is said once
	}
	var o opening
	if len(a.runs) > 0 || !a.rec.Feasible {
		o.Verdict = r.Verdict(result.Recommended)
	}
	if o.Verdict == result.Inconclusive {
		a.it = "In the simulation it"
	}
	o.Headline = a.headline(o.Verdict)
	o.answer(whatToChange, a.change(o.Verdict)...)
	if a.rec.Feasible && o.Verdict != result.Failed {
		label, cost := a.cost()
		o.answer(label, slices.Concat(cost, a.furtherSavings())...)
		o.answer(whatItGuards, a.protection()...)
	}
	o.answer(whatMayFail, a.risks(o.Verdict)...)
	o.answer(howSure, a.confidence()...)
	return o
}

func (a advice) headline(v result.Verdict) string {
	switch {
	case !a.rec.Feasible:
		return "No settings can meet your SLO on these loads"
	case v == result.Failed && a.rec.Keep:
		return "Your settings failed when they were tried"
	case v == result.Failed:
		return "Do not apply these settings: they failed when they were tried"
	case v == result.Inconclusive && a.rec.Keep:
		return "Unconfirmed: your settings look right, but that is not proven"
	case v == result.Inconclusive:
		return "Unconfirmed: do not apply these settings yet"
	case a.rec.Keep && a.rec.Unproven:
		return "Keep your settings for now (from history alone, not checked live)"
	case a.rec.Keep:
		return "Keep your settings (" + a.status() + ")"
	case a.rec.Fixed:
		return fmt.Sprintf("Recommended: run a fixed fleet of %d (%s)", a.rec.Min, a.status())
	case a.Today() == nil:
		return "Recommended: use these settings (" + a.status() + ")"
	}
	return "Recommended: change your settings (" + a.status() + ")"
}

func (a advice) change(v result.Verdict) []string {
	settings := text.Settings(a.rec.Settings)
	switch {
	case !a.rec.Feasible:
		return []string{
			"The autoscaler alone cannot keep " + sloText(a.Result) + ".",
			a.obstacle(),
			"The least bad settings are " + settings + ".",
		}
	case v == result.Failed:
		return []string{
			"Nothing yet. The settings are " + settings + ", and they did not keep " + sloText(a.Result) + ".",
			"Follow the findings below, or run again with a higher --effort.",
		}
	case v == result.Inconclusive && a.rec.Keep:
		return []string{"Nothing. Your settings are " + settings + ".", runAgain}
	case v == result.Inconclusive:
		return []string{"Nothing yet. The advice would be to " + a.steps() + ".", runAgain}
	case a.rec.Keep && a.rec.Diff == "":
		return []string{"Nothing. Your settings are " + settings + ".", a.targetText()}
	case a.rec.Keep:
		return []string{"Your settings stay at " + settings + ".", "The diff below fixes something else in your files."}
	}
	return []string{text.Capitalized(a.steps()) + ".", a.howToApply(), a.targetText()}
}

// obstacle is the first, with its cure.
func (a advice) obstacle() string {
	if len(a.rec.Obstacles) == 0 {
		return ""
	}
	return a.rec.Obstacles[0].Message
}

const runAgain = "To settle it, run again on an idle machine, or with a higher --effort."

// steps is a clause that starts with a verb.
func (a advice) steps() string {
	if today := a.Today(); today != nil {
		if changes := text.Changes(*today, a.rec.Settings); len(changes) > 0 {
			return text.List(changes)
		}
	}
	return "use " + text.Settings(a.rec.Settings)
}

func (a advice) targetText() string {
	if a.rec.Fixed || a.rec.Target == 0 {
		return ""
	}
	return "The target is the level at which the autoscaler tries to keep each replica."
}

func (a advice) howToApply() string {
	switch {
	case len(a.rec.ByHand) > 0:
		return "The diff below is not the whole change: the rest is listed after it."
	case a.rec.Diff != "":
		return "The diff below does that."
	}
	return ""
}

// cost is against today's settings, or else against a fixed fleet.
func (a advice) cost() (label string, sentences []string) {
	winner, own := a.rec.Row(result.Winner), a.rec.Row(result.Own)
	switch {
	case winner == nil:
		return whatItCosts, nil
	case a.rec.Keep && a.rec.Unproven:
		return whatItSaves, []string{"Nothing. " + text.KeepUnproven}
	case a.rec.Keep:
		return whatItSaves, []string{
			"Nothing. No other settings that pass save more than the simulation's own error.",
			"You run " + a.fleet(winner.ReplicaHours) + a.monthly(", for", winner.ReplicaHours) + ".",
		}
	case own == nil || a.rec.Saving == nil:
		return whatItCosts, a.costAlone(winner)
	}
	saved := *a.rec.Saving
	fleets := fmt.Sprintf("%s in place of %s", a.fleet(winner.ReplicaHours), fleetSize(a.rec, own.ReplicaHours))
	money := a.monthly(", a difference of", math.Abs(saved.ReplicaHours)) + "."
	switch percent := text.Percent(saved.Share); {
	case saved.Share >= text.Negligible:
		saves := a.it + " saves " + percent + " against today: " + fleets + money
		return whatItSaves, []string{saves, a.higherMinText(), a.priceHint()}
	case saved.Share <= -text.Negligible:
		return whatItCosts, []string{a.it + " costs " + percent + " more than today: " + fleets + money, a.priceHint()}
	}
	const same = "It costs the same as today, to within the simulation's error: "
	return whatItCosts, []string{same + a.fleet(winner.ReplicaHours) + "."}
}

func (a advice) higherMinText() string {
	if today := a.Today(); today != nil && a.rec.Min > today.Min {
		return "That is after paying for the higher min."
	}
	return ""
}

func (a advice) costAlone(winner *result.Alternative) []string {
	sentences := []string{"It runs " + a.fleet(winner.ReplicaHours) + a.monthly(", for", winner.ReplicaHours) + "."}
	if fixed := a.rec.Row(result.Fixed); fixed != nil && fixed.Verdict == result.Passed && !a.rec.Fixed {
		more := units.Share(fixed.ReplicaHours/winner.ReplicaHours - 1)
		if more > 0 {
			const format = "A fixed fleet of %d would cost %s."
			sentences = append(sentences, fmt.Sprintf(format, fixed.Settings.Min, text.MoreOrLess(more)))
		}
	}
	if a.Today() == nil {
		sentences = append(sentences, "Your scenario has no settings of today to compare with.")
	}
	return append(sentences, a.priceHint())
}

// fleet words some replica-hours on the everyday loads.
func (a advice) fleet(replicaHours float64) string {
	if a.rec.Hours == 0 {
		return units.Number(replicaHours) + " replica-hours"
	}
	return "an average of " + replicasText(replicaHours/a.rec.Hours)
}

// monthly is empty without a price.
func (a advice) monthly(lead string, replicaHours float64) string {
	if a.Price == nil || a.rec.Hours == 0 {
		return ""
	}
	return fmt.Sprintf("%s %s a month", lead, a.Monthly(replicaHours/a.rec.Hours))
}

func (a advice) priceHint() string {
	if a.Price != nil {
		return ""
	}
	return givePrice
}

// furtherSavings are those that a rule keeps out of the recommendation.
func (a advice) furtherSavings() (sentences []string) {
	if l := a.rec.LowerMin; l != nil {
		sentences = append(sentences, fmt.Sprintf("If you can do with a min of %d, then a target of %s saves a further %s.",
			l.Min, targetValue(l.Settings), text.Percent(l.Saving.Share)))
	}
	winner, fixed := a.rec.Row(result.Winner), a.rec.Row(result.Fixed)
	if fixed != nil && fixed.Barred != "" {
		sentences = append(sentences, fmt.Sprintf("A fixed fleet of %d would cost %s, but could not grow.",
			fixed.Settings.Min, text.MoreOrLess(units.Share(fixed.ReplicaHours/winner.ReplicaHours-1))))
	}
	return sentences
}

func (a advice) protection() []string {
	winner := a.rec.Row(result.Winner)
	if winner == nil || winner.Spike <= 1 {
		if len(a.runs) == 0 {
			return nil
		}
		return []string{a.it + " gets through your loads within " + sloText(a.Result) + ".", a.todaysProtection(nil)}
	}
	return []string{
		fmt.Sprintf("%s keeps %s through a sudden rise in traffic of up to %s, at any hour.",
			a.it, sloText(a.Result), riseText(winner)),
		a.todaysProtection(winner),
	}
}

func (a advice) todaysProtection(winner *result.Alternative) string {
	own := a.rec.Row(result.Own)
	if own == nil || a.rec.Keep {
		return ""
	}
	comparable := winner != nil && own.Spike > 1
	failsByRise := comparable && a.Conditions != nil && own.Spike < float64(1+a.Conditions.Surge)
	switch {
	case own.Verdict == result.Failed && !failsByRise:
		return "Today's settings fail the same test: " + own.Why + "."
	case !comparable:
		return ""
	case own.Verdict == result.Failed:
		return fmt.Sprintf("Today's settings keep it through only %s, and so fail the test, which has a rise of %s.",
			riseText(own), a.Conditions.Surge)
	case own.Spike < winner.Spike:
		return "Today's settings keep it through only " + riseText(own) + "."
	case own.Spike > winner.Spike:
		return "Today's settings keep it through " + riseText(own) + ", so you give up some margin."
	}
	return "So do today's settings."
}

func (a advice) risks(v result.Verdict) []string {
	if !a.rec.Feasible {
		return []string{"Until that is fixed, these loads miss the SLO whatever the settings."}
	}
	var larger []string
	if winner := a.rec.Row(result.Winner); winner != nil && winner.Spike > 1 && v != result.Failed {
		larger = append(larger, "A larger rise in traffic could miss the SLO until more replicas are serving.")
	}
	about := result.Recommended
	if a.rec.Keep {
		about = ""
	}
	return slices.Concat(a.troubles(), larger, a.misses(), unmet(a.Result), findingsInBrief(a.Result, about))
}

func riseText(a *result.Alternative) string { return fmt.Sprintf("%.0f%%", 100*(a.Spike-1)) }
