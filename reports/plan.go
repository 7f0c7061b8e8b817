package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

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

// planned is a result that has a plan.
type planned struct {
	*result.Result
	result.Plan
}

func planOf(r *result.Result) document {
	p := planned{r, *r.Plan}
	d := document{answer: p.answer(), Notes: slices.Concat(p.Plan.Notes, r.Notes)}
	for _, s := range []section{p.limits(), p.months(), p.costs(), p.zones(), p.events(), p.sizes(), p.classic()} {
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

func monthName(m result.Month) string {
	return fmt.Sprintf("%d · %s", m.Month, m.Date.Format("Jan 2006"))
}

func percent(s units.Share) string { return units.Number(units.Round(100*float64(s), 3)) + "%" }

func (p planned) growthText() string {
	g := p.Growth
	if g.Source == model.Assumed {
		return fmt.Sprintf("an assumed growth of %s a month", percent(g.Rate))
	}
	return fmt.Sprintf("the trend of %s, %s a month (90%% interval %s to %s)", g.From, percent(g.Rate), percent(g.Low), percent(g.High))
}

func (p planned) answer() answer {
	first, last := p.Months[0], p.Months[len(p.Months)-1]
	find := func(o result.Outlook) int {
		return slices.IndexFunc(p.Months, func(m result.Month) bool { return m.Outlook == o })
	}
	a := answer{"Demand can be served through " + p.when(last.Month), fmt.Sprintf("With %s, the peak goes from %s to %s. ", p.growthText(), first.Peak, last.Peak), result.Passed}
	if i := find(result.NoHeadroom); i >= 0 {
		a.Headline, a.Verdict = fmt.Sprintf("The peak can be served through %s, but not a surge from %s", p.when(last.Month), p.when(i)), result.Inconclusive
	}
	if i := find(result.Unserved); i >= 0 {
		a.Headline, a.Verdict = "Demand cannot be served in "+p.when(i), result.Failed
		reached := slices.DeleteFunc(slices.Clone(p.Limits), func(l result.PlanLimit) bool { return l.Month == nil || *l.Month != i })
		if len(reached) > 0 {
			l := slices.MinFunc(reached, func(a, b result.PlanLimit) int { return cmp.Compare(a.Allows, b.Allows) })
			a.Headline = fmt.Sprintf("%s in %s, and demand then cannot be served", l.RunsOut(), p.when(i))
		}
		if last.Outlook != result.Unserved {
			a.Headline = fmt.Sprintf("Demand cannot be served in %s, nor until it has fallen", p.when(i))
		}
	}
	stopped := a.Verdict == result.Failed
	if failing := slices.DeleteFunc(slices.Clone(p.Events), func(e result.Event) bool { return e.Outlook != result.Unserved }); len(failing) > 0 {
		e := slices.MinFunc(failing, func(a, b result.Event) int { return a.Month - b.Month })
		a.Headline, a.Verdict = fmt.Sprintf("%s. The event %s cannot be served in %s", a.Headline, e.Name, p.when(e.Month)), result.Failed
		a.Headline = strings.Replace(a.Headline, "Demand can be", "Everyday demand can be", 1)
	}
	if own := p.Own; own != nil && own.Month != nil {
		a.Detail += fmt.Sprintf("That takes the settings below: your max of %d serves %s, which the peak passes in %s. ", own.Max, own.Allows, p.when(*own.Month))
	}
	a.Detail += fmt.Sprintf("Over %s, autoscaling takes %s, against %s for a fixed fleet sized for each month's peak.",
		units.Count(last.Month, "month"), spendText(p.Total.ReplicaHours, p.Total.Cost), spendText(p.Total.FixedHours, p.Total.FixedCost))
	if stopped {
		a.Detail += " Both stop growing at the limit, and leave out the cost of lifting it."
	}
	return a
}

func spendText(hours float64, cost *model.Money) string {
	text := units.Number(hours) + " replica-hours"
	if cost != nil {
		text += " (" + cost.String() + ")"
	}
	return text
}

func (p planned) limits() section {
	s := section{Title: "When each limit is reached", Table: table{{"Limit", "Serves up to", "No room for a surge", "Reached", "To last the plan"}}}
	s.Text = fmt.Sprintf("Each is taken as if the others were lifted, at the SLO and the low end of capacity. A surge is %s on top of the peak, and lasting the plan includes one. Events say below what they take.", p.Surge)
	month := func(m *int) string {
		if m == nil {
			return "after the plan"
		}
		return monthName(p.Months[*m])
	}
	for _, l := range p.Limits {
		more, line := "enough", fmt.Sprintf("%s: %s.", l.Name(), l.What)
		if l.More != "" {
			more, line = "× "+units.Number(l.Factor), fmt.Sprintf("%s To last the plan it takes %s.", line, l.More)
		}
		if l.Earliest != nil {
			line += fmt.Sprintf(" Within the trend's interval it is reached from %s to %s.", month(l.Earliest), month(l.Latest))
		}
		s.Table, s.Lines = append(s.Table, []string{l.Name(), l.Allows.String(), month(l.SurgeMonth), month(l.Month), more}), append(s.Lines, line)
	}
	return s
}

// orNone shows a count that may be absent.
func orNone(n int) string { return cmp.Or(strings.TrimPrefix(strconv.Itoa(n), "0"), "–") }

func (p planned) months() section {
	s := section{Title: "Month by month", Source: model.Simulated, Table: table{{"Month", "Peak", "Needed", "Target", "Min", "Max", "Replica-hours", "Cost", "Outlook"}}}
	s.Text = fmt.Sprintf("Needed is the fewest replicas that serve the peak. The target is on %s, for each replica. A month is %d hours.", p.Months[0].Signal, result.HoursInAMonth)
	var said result.Outlook
	for _, m := range p.Months {
		outlook := m.Outlook.Name()
		if m.Extrapolated {
			outlook += ", extrapolated"
		}
		s.Table = append(s.Table, []string{
			monthName(m), m.Peak.String(), orNone(m.Needed), m.Signal.Format(m.Target), strconv.Itoa(m.Min), strconv.Itoa(m.Max), units.Number(m.ReplicaHours), moneyText(m.Cost), outlook,
		})
		if m.Outlook != said && m.Why != "" {
			s.Lines = append(s.Lines, fmt.Sprintf("From %s, %s: %s.", p.when(m.Month), m.Outlook.Name(), strings.TrimSuffix(m.Why, ".")))
		}
		if m.Outlook != said && m.Why == "" && m.Month > 0 {
			s.Lines = append(s.Lines, fmt.Sprintf("From %s it is served again.", p.when(m.Month)))
		}
		said = m.Outlook
	}
	s.Table = p.priced(s.Table)
	return s
}

func moneyText(m *model.Money) string {
	if m == nil {
		return "–"
	}
	return m.String()
}

// priced drops the columns of money from a plan that has no price.
func (p planned) priced(t table) table {
	for column := len(t[0]) - 1; column >= 0 && p.Price == nil; column-- {
		if strings.Contains(t[0][column], "Cost") {
			for i := range t {
				t[i] = slices.Delete(t[i], column, column+1)
			}
		}
	}
	return t
}

func (p planned) costs() section {
	total := p.Total
	s := section{Title: "Autoscaled against fixed", Source: model.Simulated, Table: p.priced(table{
		{"Months 1 to " + strconv.Itoa(len(p.Months)-1), "Replica-hours", "Cost"},
		{"Autoscaled", units.Number(total.ReplicaHours), moneyText(total.Cost)},
		{"Fixed for each month's peak", units.Number(total.FixedHours), moneyText(total.FixedCost)},
		{"Saved by autoscaling", units.Number(total.FixedHours - total.ReplicaHours), moneyText(p.Price.For(total.FixedHours - total.ReplicaHours))},
	})}
	s.Text = fmt.Sprintf("The fixed fleet is the smallest that passes the same loads and surge. Autoscaling saves %s.", percent(units.Share(1-total.ReplicaHours/total.FixedHours)))
	if p.Price != nil {
		s.Text += fmt.Sprintf(" A replica is assumed to cost %s an hour.", p.Price)
	}
	return s
}

// quarters are enough months for a lesser table: every third, the last, and the last that is served.
func (p planned) quarters() []result.Month {
	return slices.DeleteFunc(slices.Clone(p.Months), func(m result.Month) bool {
		next := m.Month + 1
		return m.Month%max(3, len(p.Months)/6) != 0 && next < len(p.Months) && (m.Outlook == result.Unserved || p.Months[next].Outlook != result.Unserved)
	})
}

func (p planned) zones() section {
	s := section{Title: fmt.Sprintf("Losing one zone of %d at the peak", p.Zones), Table: table{{"Month", "Running at the peak", "To lose a zone", "Headroom"}}}
	s.Text = "The replicas are spread evenly, and those left must serve the peak at once. Where the autoscaled fleet is short, raise min to that number around the peak, or lower the target."
	for _, m := range p.Months {
		verdict := "enough"
		if m.ForZone == 0 {
			verdict = "beyond the limits"
		} else if m.ForZone > m.AtPeak {
			verdict = fmt.Sprintf("%d short", m.ForZone-m.AtPeak)
		}
		s.Table = append(s.Table, []string{monthName(m), strconv.Itoa(m.AtPeak), orNone(m.ForZone), verdict})
	}
	return s
}

func (p planned) events() section {
	s := section{Title: "Events", Table: table{{"Event", "Month", "Peak", "Min to set", "Replica-hours", "Cost", "Outlook"}}}
	s.Text = "Each is served by replicas that are running before it, with room for a surge. Their hours are not in the months above."
	for _, e := range p.Events {
		hours := "–"
		if e.Replicas > 0 {
			hours = units.Number(e.ReplicaHours)
		}
		s.Table = append(s.Table, []string{e.Name, monthName(p.Months[e.Month]), e.Peak.String(), orNone(e.Replicas), hours, moneyText(e.Cost), e.Outlook.Name()})
		s.Lines = append(s.Lines, e.Name+": "+scheduleText(e))
	}
	s.Table = p.priced(s.Table)
	return s
}

func scheduleText(e result.Event) string {
	const layout = "Mon 2 Jan 2006 15:04"
	if e.Outlook == result.Unserved {
		return "no schedule will do, since " + e.Why + "."
	}
	text := fmt.Sprintf("set min to %d, and max to no less, from %s before it starts until it ends, %s later.", e.Replicas, e.Lead, e.For)
	if !e.From.IsZero() {
		text = fmt.Sprintf("set min to %d, and max to no less, from %s to %s UTC.", e.Replicas, e.From.Format(layout), e.To.Format(layout))
	}
	if e.Schedule != nil {
		text += fmt.Sprintf(" For that week, under autoscaler.schedules: {%s}.", e.Schedule.YAML())
	}
	if e.Why != "" {
		text += " But " + e.Why + "."
	}
	return text
}

func (p planned) sizes() section {
	s := section{Title: "Replica size", Source: model.Measured, Table: table{{"CPU", "Capacity", "For each core", "Core-hours a month", "Cost a month", "Memory to request"}}}
	s.Text = "Each size is given the same share of its capacity and follows the load with no delay and no limit, so these hours only compare sizes. A price is taken to follow CPU."
	for _, size := range p.Sizes {
		if size.Why != "" {
			s.Table, s.Lines = append(s.Table, []string{size.CPU.String(), "–", "–", "–", "–", "–"}), append(s.Lines, fmt.Sprintf("%s is left out: %s.", size.CPU, size.Why))
			continue
		}
		c, memory := size.Capacity, "unknown"
		if size.Memory > 0 {
			memory = size.Memory.String()
		}
		s.Table = append(s.Table, []string{
			size.CPU.String(), fmt.Sprintf("%s (%s to %s)", c.RPS, c.Low, c.High), (c.RPS / units.Rate(size.CPU)).String(), units.Number(size.CoreHours), moneyText(size.Cost), memory,
		})
		switch set := fmt.Sprintf("Request %s of CPU and %s of memory, and aim at %s a replica, which is %s of that CPU.", size.CPU, memory, size.Rate, size.Busy); {
		case len(p.Sizes) == 1:
			s.Text, s.Lines = "Only one size was measured. To compare others, measure with --sizes.", []string{set}
		case size.Cheapest:
			s.Lines = slices.Insert(s.Lines, 0, fmt.Sprintf("%s serves the SLO most cheaply. %s", size.CPU, set))
		case size.Tied:
			s.Lines = append(s.Lines, fmt.Sprintf("%s could be as cheap, within the interval of its capacity.", size.CPU))
		}
	}
	s.Table = p.priced(s.Table)
	return s
}

func (p planned) classic() section {
	s := section{Title: "Beside the classic sum", Table: table{{"Month", "Peak ÷ (capacity × factor)", "Simulated, at the peak", "Factor that implies"}}}
	s.Text = fmt.Sprintf("The sum takes a capacity of %s and a safety factor of %s, and knows nothing of the limits or of the time to react.", p.Profile.Capacity.RPS, units.Number(float64(p.Safety)))
	for _, m := range p.quarters() {
		simulated, implied := strconv.Itoa(m.AtPeak), fmt.Sprintf("%.2f", m.Implied)
		if m.Outlook == result.Unserved {
			simulated, implied = m.Outlook.Name(), "–"
		}
		s.Table = append(s.Table, []string{monthName(m), strconv.Itoa(m.Classic), simulated, implied})
	}
	return s
}
