package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// Comparison is one for a terminal.
func Comparison(c *result.Comparison) string { return comparisonOf(c).terminal("") }

func comparisonOf(c *result.Comparison) document {
	d := document{opening: opening{Headline: comparisonHeadline(c)}}
	if c.Unlike != "" {
		d.answer(whatToChange, "Measure both versions in the same way, and compare them again.")
		d.add(section{Title: "Notes", Lines: c.Notes})
		return d
	}
	d.answer(whatToChange, gateAdvice(c)...)
	label, cost := gateCost(c)
	d.answer(label, cost)
	d.answer(whatItGuards, "This check fails a change that makes any figure below over", c.Tolerance.String(), "worse.")
	d.answer(whatMayFail, gateRisks(c)...)
	d.answer(howSure, gateConfidence(c)...)
	figures := comparisonTable(c)
	var intervals string
	if slices.Contains(figures[0], "Interval") {
		intervals = "The interval holds the true change with 90% confidence."
	}
	d.add(section{
		Title: "Each figure",
		Text:  paragraph(fmt.Sprintf("Base is %s, and New is %s.", c.Base, c.New), intervals),
		Table: figures,
		Lines: comparisonNotes(c),
	})
	return d
}

func comparisonHeadline(c *result.Comparison) string {
	if c.Unlike != "" {
		return "Inconclusive: these cannot be compared, because " + c.Unlike
	}
	switch c.Outcome {
	case result.Worse:
		return "Worse: this change makes the service scale less well"
	case result.Unsettled:
		return "Inconclusive: it is unclear whether this change makes scaling worse"
	case result.Better:
		return "Better: this change makes the service scale better"
	}
	return "No regression: nothing got worse by over " + c.Tolerance.String()
}

func gateAdvice(c *result.Comparison) []string {
	var moves []string
	for _, f := range c.Figures {
		if f.Outcome == c.Outcome && c.Outcome != result.Same {
			moves = append(moves, moveText(f))
		}
	}
	sentences := []string{map[result.Outcome]string{
		result.Worse:     "Do not merge it as it is: find the cause, or tune the autoscaler again for the new version.",
		result.Unsettled: "Do not count it as a pass. The notes below say what would settle it.",
		result.Better:    "Nothing has to change, and `setpoint tune` may now find cheaper settings.",
		result.Same:      "Nothing has to change.",
	}[c.Outcome]}
	if len(moves) > 0 {
		sentences = append(sentences, text.Capitalized(text.List(moves))+".")
	}
	for _, e := range c.Expectations {
		if e.Verdict != result.Passed {
			sentences = append(sentences, expectationText(e))
		}
	}
	return sentences
}

// moveText is a clause on one figure.
func moveText(f result.Compared) string {
	name := "the " + f.Figure.Name()
	if f.Load != "" {
		name += " on " + text.Load(f.Load)
	}
	switch {
	case f.Base == nil || f.New == nil:
		return name + " is known for only one version"
	case f.Outcome == result.Unsettled:
		return name + " is in doubt"
	}
	return fmt.Sprintf("%s went from %s to %s", name, f.Figure.Format(*f.Base), f.Figure.Format(*f.New))
}

// gateCost goes by what a replica serves, if that has clearly changed, and else by the first load whose cost has.
func gateCost(c *result.Comparison) (label, sentence string) {
	for _, figure := range []result.Figure{result.Capacity, result.Saturation, result.ReplicaHours} {
		for _, f := range c.Figures {
			change, known := f.Change()
			if f.Figure != figure || !known || f.Outcome != result.Worse && f.Outcome != result.Better {
				continue
			}
			label = whatItCosts
			if f.Outcome == result.Better {
				label = whatItSaves
			}
			if figure == result.ReplicaHours {
				return label, fmt.Sprintf("On %s the fleet costs %s.", text.Load(f.Load), text.MoreOrLess(units.Share(change)))
			}
			return label, fmt.Sprintf("A replica serves %s, so the replicas for the same traffic would cost about %s.",
				text.MoreOrLess(units.Share(change)), text.MoreOrLess(units.Share(1/(1+change)-1)))
		}
	}
	return whatItCosts, "No clear change in cost was found."
}

var gateHarms = map[result.Figure]string{
	result.Capacity:   "Today's target and max may now let replicas overload.",
	result.Saturation: "Today's target and max may now let replicas overload.",
	result.Ceiling:    "The fleet runs into a shared limit sooner.",
	result.Latency:    "Users wait longer at the same traffic.",
	result.Startup:    "A spike lasts longer before new replicas help.",
	result.Reaction:   "A spike lasts longer before new replicas help.",
	result.Passes:     "The SLO is missed more often.",
	result.Reversals:  "The fleet grows and shrinks needlessly.",
}

func gateRisks(c *result.Comparison) (sentences []string) {
	for _, f := range c.Figures {
		if f.Outcome == result.Worse {
			sentences = append(sentences, gateHarms[f.Figure])
		}
		if f.Figure == result.Passes && f.Base != nil && f.New != nil && *f.Base == 0 && *f.New == 0 {
			sentences = append(sentences, "Both versions fail on the load "+text.Load(f.Load)+" every time.")
		}
	}
	return distinct(sentences)
}

func gateConfidence(c *result.Comparison) []string {
	has := func(source model.Source) bool {
		return slices.ContainsFunc(c.Figures, func(f result.Compared) bool { return f.Source == source })
	}
	sentences := []string{"Nothing was tried live: the figures are typed in or simulated."}
	switch {
	case c.Pairs > 0:
		sentences[0] = "Both versions were load-tested live on one machine, over " + units.Count(c.Pairs, "round") + "."
	case has(model.Measured):
		sentences[0] = "Nothing was tried live now: the figures come from earlier measurements."
	}
	if has(model.Measured) && (c.Outcome == result.Worse || c.Outcome == result.Better) {
		sentences = append(sentences, "A change is reported only if it is too large to be noise.")
	}
	return sentences
}

func comparisonTable(c *result.Comparison) table {
	t := table{{"Figure", "Outcome", "Base", "New", "Change", "Interval", "Source"}}
	for _, f := range c.Figures {
		t = append(t, comparedRow(f))
	}
	return t.without(t.isBlank)
}

func comparedRow(f result.Compared) []string {
	var change, interval string
	if share, ok := f.Change(); ok {
		change = changeText(share)
	}
	if low, high, ok := f.ChangeInterval(); ok {
		interval = changeText(low) + " to " + changeText(high)
	}
	before, after := sideText(f.Figure, f.Base), sideText(f.Figure, f.New)
	return []string{f.Name(), string(f.Outcome), before, after, change, interval, string(f.Source)}
}

func changeText(share float64) string {
	const roundsToZero = 0.0005
	if math.Abs(share) < roundsToZero {
		return "0%"
	}
	return fmt.Sprintf("%+.1f%%", 100*share)
}

// sideText shows a figure on a side that may have no samples of it.
func sideText(f result.Figure, value *float64) string {
	if value == nil {
		return absent
	}
	return f.Format(*value)
}

func comparisonNotes(c *result.Comparison) (all []string) {
	for _, e := range c.Expectations {
		all = append(all, expectationText(e))
	}
	for _, f := range c.Figures {
		if f.Why != "" {
			all = append(all, fmt.Sprintf("Inconclusive on %s: %s.", f.Name(), f.Why))
		}
	}
	return slices.Concat(all, c.Notes)
}
