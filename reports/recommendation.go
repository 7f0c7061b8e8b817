package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

func reasonsSection(r *result.Result) section {
	switch {
	case r.Recommendation == nil:
		return section{}
	case r.Judged == result.Current:
		return section{Title: "Recommended earlier", Facts: settingFacts(r.Recommendation), Folded: true}
	}
	return section{Title: "Why these values", Text: testText(r), Facts: settingFacts(r.Recommendation)}
}

// testText says what settings must do to pass, and so where the limits in their reasons come from.
func testText(r *result.Result) string {
	if r.Recommendation.Search == nil {
		return ""
	}
	var rise string
	if c := r.Conditions; c != nil && c.Surge > 0 {
		rise = fmt.Sprintf(", and a sudden rise of %s on everyday traffic,", c.Surge)
	}
	return fmt.Sprintf("To pass the test, settings must get through each load (a pattern of traffic in your scenario)%s "+
		"with a margin: they may miss the SLO for %s at a time, which is half of the %s that you allow.",
		rise, r.SLO.MaxBreach/2, r.SLO.MaxBreach)
}

func changeSection(r *result.Result) section {
	rec := r.Recommendation
	if rec == nil || r.Judged == result.Current {
		return section{}
	}
	s := section{Title: "The change to your files", Diff: rec.Diff}
	if rec.Diff != "" {
		s.Text = "These lines change. To apply them, run patch -p1 with config/tuned.diff in the folder of your config."
	}
	if len(r.Runs) > 0 && r.Verdict(result.Recommended) != result.Passed && !r.ChangesNothingUnproven() {
		s.Title = "The change to your files, which is not to be applied yet"
	}
	if len(rec.ByHand) > 0 {
		s.Lines = []string{text.ByHandLead}
	}
	for _, edit := range rec.ByHand {
		s.Lines = append(s.Lines, text.ByHand(edit))
	}
	return s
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

func targetValue(s model.Settings) string {
	if s.Target == 0 {
		return absent
	}
	return s.Signal.Format(s.Target)
}

func settingFacts(rec *result.Recommendation) []fact {
	scaleIn := rec.ScaleInWindow.String()
	if rec.ScaleInWindow == 0 && rec.Platform == model.EC2 {
		scaleIn = "fixed"
	}
	most := strconv.Itoa(rec.Max)
	if rec.Max == 0 {
		most = "none"
	}
	target := "Target"
	if _, scraped := rec.Signal.Selector(); !scraped {
		target = text.Capitalized(text.Signal(rec.Signal) + " target")
	}
	facts := []fact{
		{Name: target, Value: targetValue(rec.Settings), Detail: rec.SetBy.Target},
		{Name: "Min replicas", Value: strconv.Itoa(rec.Min), Detail: rec.SetBy.Min},
		{Name: "Max replicas", Value: most, Detail: rec.SetBy.Max},
	}
	if rec.Platform.HasWarmup() {
		facts = append(facts, fact{Name: "Warm-up", Value: rec.Warmup.String(), Detail: rec.SetBy.Warmup})
	}
	waits := "The fleet waits this long before it shrinks. " + rec.SetBy.ScaleIn
	facts = append(facts, fact{Name: "Scale-in delay", Value: scaleIn, Detail: waits})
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
	detail := fmt.Sprintf("If %s come at once, the last waits this long.", units.Count(b.Jobs, "job"))
	if b.On > 0 {
		detail += fmt.Sprintf(" That is on top of a steady %s.", b.On)
	}
	return fact{Name: "Burst", Value: b.Drain.String(), Detail: detail, Source: model.Simulated}
}

func elsewhereFact(e result.Elsewhere) fact {
	name := "On " + string(e.Platform)
	if e.Obstacle != "" {
		return fact{Name: name, Value: "none passes", Detail: e.Obstacle, Source: model.Simulated}
	}
	detail := fmt.Sprintf("That is the target for %s, as in config/%s. It was not tried live.",
		text.Replicas(e.Settings), e.File)
	return fact{Name: name, Value: e.Signal.Format(e.Target), Detail: detail, Source: model.Simulated}
}

// arithmeticSection ends with the step from the arithmetic's answer to the recommended one.
func arithmeticSection(rec *result.Recommendation) section {
	s := section{
		Title: "The arithmetic",
		Text:  "This rough sum, which takes the worst case at each step, is only where the search starts.",
		Table: table{{"Step", "Value", "Working"}},
	}
	for _, step := range rec.Arithmetic {
		s.Table = append(s.Table, []string{step.Name, step.Value, step.Working})
	}
	if bridge := bridgeText(rec); bridge != "" {
		s.Lines = append(s.Lines, bridge)
	}
	var others []string
	for _, t := range rec.Equivalents {
		others = append(others, text.Target(t))
	}
	if len(others) > 0 {
		s.Lines = append(s.Lines, "On other signals, the same margin is left by "+text.List(others)+". That was not tried.")
	}
	return s
}

func bridgeText(rec *result.Recommendation) string {
	rule, winner := rec.Row(result.Rule), rec.Row(result.Winner)
	if rule == nil || winner == nil || rec.Search == nil {
		return ""
	}
	searched := fmt.Sprintf("The sum ends at %s. The search then simulated %s, each on %d random variations of your loads",
		text.Settings(*rule.Settings), units.Count(rec.Search.Settings, "setting"), rec.Search.Seeds)
	recommended := text.Settings(rec.Settings)
	switch {
	case !rec.Feasible:
		return searched + ", and none passed."
	case len(text.Changes(*rule.Settings, rec.Settings)) == 0:
		return searched + ", and found nothing better."
	case rule.Verdict == result.Failed:
		return fmt.Sprintf("%s. The sum's answer fails there, because %s. So the advice is %s.",
			searched, rule.Why, recommended)
	}
	return fmt.Sprintf("%s. The advice is %s, which passes too and costs %s.",
		searched, recommended, text.MoreOrLess(units.Share(winner.ReplicaHours/rule.ReplicaHours-1)))
}

func pricesSection(rec *result.Recommendation) section {
	s := section{
		Title: "Holding a sharp rise, or recovering from it",
		Text: "Only replicas that are already running can keep the SLO through a sharp rise. " +
			"It is cheaper to miss the SLO until more arrive. These are the best settings for each choice.",
		Table:  table{{"Load", "Choice", "Min", "Target", "Average replicas"}},
		Source: model.Simulated,
	}
	for _, p := range rec.Prices {
		add := func(choice model.Expect, o result.Option) {
			target := rec.Signal.Format(o.Target)
			row := []string{p.Load, string(choice), strconv.Itoa(o.Min), target, units.Number(o.MeanReplicas)}
			s.Table = append(s.Table, row)
		}
		add(model.Hold, p.Hold)
		add(model.Recover, p.Recover)
	}
	return s
}

func leversSection(r *result.Result) section {
	s := section{Title: "What else would save money", Source: model.Simulated, Folded: true}
	if r.Recommendation == nil || r.Judged == result.Current {
		return s
	}
	savesNothing := func(l result.Lever) bool { return l.Saving == nil || *l.Saving < text.Negligible }
	for _, l := range slices.DeleteFunc(slices.Clone(r.Recommendation.Levers), savesNothing) {
		s.Lines = append(s.Lines, fmt.Sprintf("%s saves %s. %s", l.Name, text.Percent(*l.Saving), l.Detail))
	}
	return s
}

// idleLevers are those that save nothing, or could not be judged.
func idleLevers(rec *result.Recommendation) (lines []string) {
	for _, l := range rec.Levers {
		switch {
		case l.Saving == nil:
			lines = append(lines, l.Name+" was not judged. "+l.Detail)
		case *l.Saving < text.Negligible:
			lines = append(lines, l.Name+" saves nothing. "+l.Detail)
		}
	}
	return lines
}
