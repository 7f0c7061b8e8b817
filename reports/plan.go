package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// PlanSummary is a result's plan for a terminal.
func PlanSummary(r *result.Result) string {
	d := planOf(r)
	var b strings.Builder
	b.WriteString(hanging("", d.Headline) + hanging("", d.Detail))
	for _, s := range d.Sections {
		b.WriteString("\n" + s.Title + "\n")
		writeTable(&b, s.Table)
		writeList(&b, "  - ", s.Lines)
	}
	b.WriteString("\n")
	writeList(&b, "- ", d.Notes)
	return Plain(b.String())
}

// document is a plan as it is worded once, for the terminal, the page and Markdown.
type document struct {
	answer
	Sections []section
	Notes    []string
}

type section struct {
	Title  string
	Source model.Source
	Text   string
	Table  table
	Lines  []string
}

// planned is a plan to be worded.
type planned struct{ *result.Plan }

func planOf(r *result.Result) document {
	p := planned{r.Plan}
	d := document{
		answer: answer{Headline: p.headline(), Detail: p.detail(), Verdict: p.Verdict()},
		Notes:  slices.Concat(p.Notes, r.Notes),
	}
	classic := p.classic(r.Profile.Capacity.RPS)
	for _, s := range []section{p.limits(), p.months(), p.costs(), p.zones(), p.events(), p.sizes(), classic} {
		if len(s.Table) > 1 {
			d.Sections = append(d.Sections, s)
		}
	}
	if len(r.Modelled) > 0 {
		d.Notes = append(d.Notes, modelledText(r))
	}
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
		return fmt.Sprintf("The peak can be served through %s, but not a surge from %s", end, p.when(m.Month))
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

func (p planned) detail() string {
	first, last := p.Months[0], p.Last()
	text := fmt.Sprintf("With %s, the peak goes from %s to %s. ", growthText(p.Growth), first.Peak, last.Peak)
	if own := p.Own; own != nil && own.Month != nil {
		text += fmt.Sprintf("That takes the settings below: your max of %d serves %s, which the peak passes in %s. ",
			own.Max, own.Allows, p.when(*own.Month))
	}
	autoscaled := spendText(p.Total.ReplicaHours, p.Total.Cost)
	fixed := spendText(p.Total.FixedHours, p.Total.FixedCost)
	text += fmt.Sprintf("Over %s, autoscaling takes %s, against %s for a fixed fleet sized for each month's peak.",
		units.Count(last.Month, "month"), autoscaled, fixed)
	if p.First(result.Unserved) != nil {
		text += " Both stop growing at the limit, and leave out the cost of lifting it."
	}
	return text
}

func growthText(g result.Growth) string {
	rate := percent(g.Rate, 3)
	if g.Source == model.Assumed {
		return fmt.Sprintf("an assumed growth of %s a month", rate)
	}
	low, high := percent(g.Low, 3), percent(g.High, 3)
	return fmt.Sprintf("the trend of %s, %s a month (90%% interval %s to %s)", g.From, rate, low, high)
}

func spendText(hours float64, cost *model.Money) string {
	text := units.Number(hours) + " replica-hours"
	if cost != nil {
		text += " (" + cost.String() + ")"
	}
	return text
}

// basisText says what a plan rests on.
func basisText(r *result.Result) string {
	c := r.Profile.Capacity
	text := fmt.Sprintf("The SLO is %s. One replica serves %s, %s", r.SLO, c.RPS, c.Source)
	if m := r.Machine; m != nil && !m.Remote {
		text += " on " + cmp.Or(m.Cluster, m.CPU)
	}
	if c.Low < c.High {
		text += fmt.Sprintf(", and the plan takes the low end, %s", c.Low)
	}
	return text + "."
}
