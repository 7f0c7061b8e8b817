package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// PlanSummary is a result's plan for a terminal.
func PlanSummary(r *result.Result) string { return planOf(r).terminal("") }

// planned is a plan to be worded.
type planned struct {
	*result.Plan
	of *result.Result
}

func planOf(r *result.Result) document {
	p := planned{Plan: r.Plan, of: r}
	d := document{opening: opening{Headline: p.headline(), Verdict: r.PlanVerdict()}}
	d.answer(whatToChange, p.changes()...)
	d.answer(whatItCosts, p.spending()...)
	d.answer(whatItGuards, p.protection())
	d.answer(whatMayFail, p.risks()...)
	d.answer(howSure, p.confidence()...)

	warnings := section{Title: "Before you act on it", Lines: slices.Concat(p.Notes, r.Notes)}
	method := section{Title: "Method and assumptions", Lines: []string{basisText(r)}, Folded: true}
	if len(r.Modelled) > 0 {
		method.Lines = append(method.Lines, modelledText(r))
	}
	d.add(p.limits(), p.months(), p.costs(), p.events(), warnings)
	d.add(p.zones(), p.sizes(), p.classic(r.Profile.Capacity.RPS), method)
	return d
}

func (p planned) when(month int) string {
	return fmt.Sprintf("%s (month %d)", p.Months[month].Date.Format("January 2006"), month)
}

func (p planned) headline() string {
	event := p.FirstUnservedEvent()
	if event == nil {
		return p.monthsHeadline("Demand")
	}
	months := p.monthsHeadline("Everyday demand")
	return fmt.Sprintf("%s. The event %s cannot be served in %s", months, event.Name, p.when(event.Month))
}

// monthsHeadline tells of the worst outlook. If every month is served, it says so of the subject.
func (p planned) monthsHeadline(subject string) string {
	if m := p.First(result.Unserved); m != nil {
		return p.unservedHeadline(m.Month)
	}
	end := p.when(p.Last().Month)
	if m := p.First(result.NoHeadroom); m != nil {
		return fmt.Sprintf("The peak can be served through %s, but with no room for a sudden rise from %s",
			end, p.when(m.Month))
	}
	if p.of.Profile.Ceiling == nil {
		return "The replicas can keep up through " + end + ", but the database's limit was not measured"
	}
	return subject + " can be served through " + end
}

func (p planned) unservedHeadline(month int) string {
	if p.Last().Outlook != result.Unserved {
		return fmt.Sprintf("Demand cannot be served in %s, nor until it has fallen", p.when(month))
	}
	if l := p.TightestLimit(month); l != nil {
		return fmt.Sprintf("%s in %s, and demand then cannot be served", runsOutText(*l), p.when(month))
	}
	return "Demand cannot be served in " + p.when(month)
}

var runsOut = map[result.LimitKind]string{
	result.Throughput:  "The database runs out",
	result.Connections: "The database runs out of connections",
	result.Quota:       "The quota runs out",
}

// runsOutText starts a sentence.
func runsOutText(l result.PlanLimit) string {
	if l.Of != "" {
		return l.Name() + " runs out"
	}
	return runsOut[l.Kind]
}

// changes has what to set now, and then the first thing that must grow.
func (p planned) changes() []string {
	now := "Now, use " + text.Settings(p.Settings) + "."
	var lowerMax string
	if today := p.of.Today(); today != nil {
		now = "Today's settings will do for now."
		if changes := text.Changes(*today, p.Settings); len(changes) > 0 {
			now = "Now, " + text.List(changes) + "."
		}
		if p.Settings.Max < today.Max {
			lowerMax = "Max falls because the limits below leave no use for more."
		}
	}
	sentences := []string{now, lowerMax, "The table below has the settings for each later month."}
	if l := p.firstToLift(); l != nil {
		sentences = append(sentences, fmt.Sprintf(
			"%s must grow before %s, when it first leaves no room for a sudden rise. To last the plan it takes %s.",
			l.Name(), p.when(*l.SurgeMonth), l.More))
	}
	return sentences
}

// firstToLift is the limit that first leaves no room for a surge, or nil.
func (p planned) firstToLift() (first *result.PlanLimit) {
	for i, l := range p.Limits {
		if l.SurgeMonth != nil && l.More != "" && (first == nil || *l.SurgeMonth < *first.SurgeMonth) {
			first = &p.Limits[i]
		}
	}
	return first
}

func (p planned) spending() []string {
	first, last := p.Months[0], p.Last()
	monthly := func(m result.Month) string {
		if m.Cost != nil {
			return m.Cost.String() + " a month"
		}
		return "an average of " + replicasText(m.ReplicaHours/result.HoursInAMonth)
	}
	sentences := []string{
		fmt.Sprintf("The fleet goes from %s now to %s in %s.",
			monthly(first), monthly(last), last.Date.Format("January 2006")),
		fmt.Sprintf("Over %s that comes to %s. A fixed fleet sized for each month's peak would cost %s.",
			units.Count(last.Month, "month"), spendText(p.Total.ReplicaHours, p.Total.Cost),
			text.MoreOrLess(units.Share(p.Total.FixedHours/p.Total.ReplicaHours-1))),
	}
	if p.First(result.Unserved) != nil {
		sentences = append(sentences, "Both stop growing at the limit, and leave out the cost of lifting it.")
	}
	if p.Price == nil {
		sentences = append(sentences, givePrice)
	}
	return sentences
}

func (p planned) protection() string {
	return fmt.Sprintf("With %s, the peak goes from %s to %s. Each month is sized to keep %s at that peak, "+
		"and through a sudden rise of %s on top of it, as far as the limits allow.",
		growthText(p.Growth), p.Months[0].Peak, p.Last().Peak, sloText(p.of), p.Surge)
}

func (p planned) risks() (sentences []string) {
	if p.of.Profile.Ceiling == nil {
		sentences = append(sentences, "The database, or anything else that the replicas share, could run out in any month.")
	}
	if own := p.Own; own != nil && own.Month != nil {
		sentences = append(sentences, fmt.Sprintf(
			"If nothing is changed, your fleet of at most %d serves %s, which the peak passes in %s.",
			own.Max, own.Allows, p.when(*own.Month)))
	}
	for _, m := range p.Months {
		if short, possible := m.ZoneShortfall(); short > 0 || !possible {
			return append(sentences, fmt.Sprintf("Losing one zone of %d at the peak would leave too few replicas, first in %s.",
				p.Zones, p.when(m.Month)))
		}
	}
	return sentences
}

func (p planned) confidence() []string {
	sentences := []string{
		"It was not tried live. Each month is a simulation of your service, built from " + basisOf(p.of) + ".",
		p.Stale,
	}
	switch c := p.of.Profile.Ceiling; {
	case c == nil:
	case c.From > 0:
		sentences = append(sentences,
			"The database's limit is extrapolated from a smaller load, and may be a quarter too high.")
	case c.Source == model.Assumed:
		sentences = append(sentences, "The database's limit is assumed, and was not measured.")
	}
	return append(sentences, hardwareText(p.of))
}

func growthText(g result.Growth) string {
	rate := signedPercent(g.Rate)
	if g.Source == model.Assumed {
		return fmt.Sprintf("an assumed growth of %s a month", rate)
	}
	low, high := signedPercent(g.Low), signedPercent(g.High)
	return fmt.Sprintf("the trend of %s, %s a month (90%% interval %s to %s)", g.From, rate, low, high)
}

func signedPercent(s units.Share) string { return units.Number(100*float64(s)) + "%" }

func spendText(hours float64, cost *model.Money) string {
	if cost != nil {
		return cost.String()
	}
	return units.Number(hours) + " replica-hours (one replica for one hour)"
}

// basisText says what a plan rests on.
func basisText(r *result.Result) string {
	c := r.Profile.Capacity
	basis := fmt.Sprintf("The SLO is %s. One replica serves %s, %s", r.SLO, c.RPS, c.Source)
	if m := r.Machine; m != nil && !m.Remote {
		basis += " on " + cmp.Or(m.Cluster, m.CPU)
	}
	if c.Low < c.High {
		basis += fmt.Sprintf(", and the plan takes the low end, %s", c.Low)
	}
	return basis + "."
}
