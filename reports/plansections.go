package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

func monthName(m result.Month) string {
	return fmt.Sprintf("%d · %s", m.Month, m.Date.Format("Jan 2006"))
}

// countText shows a count that may be absent.
func countText(n int) string {
	if n == 0 {
		return absent
	}
	return strconv.Itoa(n)
}

func moneyText(m *model.Money) string {
	if m == nil {
		return absent
	}
	return m.String()
}

// priced drops the columns of money from a plan that has no price.
func (p planned) priced(t table) table {
	return t.without(func(column int) bool { return p.Price == nil && strings.Contains(t[0][column], "Cost") })
}

func (p planned) limits() section {
	s := section{
		Title: "When each limit is reached",
		Text: fmt.Sprintf("Each limit is taken as if the others were lifted. "+
			"Headroom is room for a sudden rise of %s on top of the peak, and lasting the plan includes that.", p.Surge),
		Table: table{{"Limit", "Serves up to", "No headroom from", "Reached", "To last the plan"}},
	}
	for _, l := range p.Limits {
		more := "enough"
		line := fmt.Sprintf("%s: %s.", l.Name(), l.What)
		if l.More != "" {
			more = "× " + units.Number(l.Factor)
			line += fmt.Sprintf(" To last the plan it takes %s.", l.More)
		}
		if l.Earliest != nil {
			earliest, latest := p.reached(l.Earliest), p.reached(l.Latest)
			line += fmt.Sprintf(" Within the trend's interval it is reached from %s to %s.", earliest, latest)
		}
		row := []string{l.Name(), l.Allows.String(), p.reached(l.SurgeMonth), p.reached(l.Month), more}
		s.Table = append(s.Table, row)
		s.Lines = append(s.Lines, line)
	}
	return s
}

// reached names the month in which a limit is.
func (p planned) reached(month *int) string {
	if month == nil {
		return "after the plan"
	}
	return monthName(p.Months[*month])
}

func (p planned) months() section {
	t := table{{"Month", "Outlook", "Peak", "Needed", "Target", "Min", "Max", "Replica-hours", "Cost"}}
	for _, m := range p.Months {
		outlook := m.Outlook.Name()
		if m.Extrapolated {
			outlook += ", extrapolated"
		}
		t = append(t, []string{
			monthName(m),
			outlook,
			m.Peak.String(),
			countText(m.Needed),
			m.Signal.Format(m.Target),
			strconv.Itoa(m.Min),
			strconv.Itoa(m.Max),
			units.Number(m.ReplicaHours),
			moneyText(m.Cost),
		})
	}
	return section{
		Title:  "Month by month",
		Source: model.Simulated,
		Text: fmt.Sprintf("Needed is the fewest replicas that serve the peak. "+
			"The target is the %s at which the autoscaler keeps each replica. A month is %d hours.",
			text.Signal(p.Months[0].Signal), result.HoursInAMonth),
		Table: p.priced(t),
		Lines: p.outlookChanges(),
	}
}

// outlookChanges has a line for each month whose outlook is not that of the one before.
func (p planned) outlookChanges() (lines []string) {
	for i, m := range p.Months {
		if i > 0 && m.Outlook == p.Months[i-1].Outlook {
			continue
		}
		if m.Why != "" {
			why := strings.TrimSuffix(m.Why, ".")
			lines = append(lines, fmt.Sprintf("From %s, %s: %s.", p.when(m.Month), m.Outlook.Name(), why))
		} else if i > 0 {
			lines = append(lines, fmt.Sprintf("From %s it is served again.", p.when(m.Month)))
		}
	}
	return lines
}

func (p planned) costs() section {
	total := p.Total
	saved := total.SavedHours()
	about := "The fixed fleet is the smallest that passes the same test."
	if p.Price != nil {
		about += fmt.Sprintf(" A replica is assumed to cost %s an hour.", p.Price)
	}
	t := table{
		{"Months 1 to " + strconv.Itoa(p.Last().Month), "Replica-hours", "Cost"},
		{"Autoscaled", units.Number(total.ReplicaHours), moneyText(total.Cost)},
		{"Fixed for each month's peak", units.Number(total.FixedHours), moneyText(total.FixedCost)},
		{"Saved by autoscaling", units.Number(saved), moneyText(p.Price.For(saved))},
	}
	return section{Title: "Autoscaled against fixed", Source: model.Simulated, Text: about, Table: p.priced(t)}
}

func (p planned) zones() section {
	s := section{
		Folded: true,
		Title:  fmt.Sprintf("Losing one zone of %d at the peak", p.Zones),
		Text: "The replicas are spread evenly, and those left must serve the peak at once. " +
			"Where the autoscaled fleet is short, raise min to that number around the peak, and max if it is lower.",
		Table: table{{"Month", "Running at the peak", "Needed to survive it", "Outcome"}},
	}
	for _, m := range p.Months {
		row := []string{monthName(m), strconv.Itoa(m.AtPeak), countText(m.ForZone), zoneHeadroomText(m)}
		s.Table = append(s.Table, row)
	}
	return s
}

func zoneHeadroomText(m result.Month) string {
	short, possible := m.ZoneShortfall()
	switch {
	case !possible:
		return "beyond the limits"
	case short > 0:
		return fmt.Sprintf("%d short", short)
	}
	return "enough"
}

func (p planned) events() section {
	s := section{
		Title: "Events",
		Text: "Each is served by replicas that are running before it, with room for a sudden rise. " +
			"Their hours are not in the months above.",
		Table: table{{"Event", "Outlook", "Month", "Peak", "Min to set", "Replica-hours", "Cost"}},
	}
	for _, e := range p.Events {
		hours := absent
		if e.Replicas > 0 {
			hours = units.Number(e.ReplicaHours)
		}
		s.Table = append(s.Table, []string{
			e.Name,
			e.Outlook.Name(),
			monthName(p.Months[e.Month]),
			e.Peak.String(),
			countText(e.Replicas),
			hours,
			moneyText(e.Cost),
		})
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
	span := fmt.Sprintf("from %s before it starts until it ends, %s later", e.Lead, e.For)
	if !e.From.IsZero() {
		span = fmt.Sprintf("from %s to %s UTC", e.From.Format(layout), e.To.Format(layout))
	}
	advice := fmt.Sprintf("set min to %d, and max to no less, %s.", e.Replicas, span)
	if e.Schedule != nil {
		advice += fmt.Sprintf(" For that week, under autoscaler.schedules: {%s}.", e.Schedule.YAML())
	}
	if e.Why != "" {
		advice += " But " + e.Why + "."
	}
	return advice
}

func (p planned) sizes() section {
	s := section{
		Title:  "Replica size",
		Folded: true,
		Source: model.Measured,
		Text: "Each size is given the same share of its capacity and follows the load with no delay and no limit, " +
			"so these hours only compare sizes. A price is taken to follow CPU.",
		Table: table{{"CPU", "Capacity", "For each core", "Core-hours a month", "Cost, to compare", "Memory to request"}},
	}
	for _, size := range p.Sizes {
		s.Table = append(s.Table, sizeRow(size))
		switch {
		case size.Why != "":
			s.Lines = append(s.Lines, fmt.Sprintf("%s is left out: %s.", size.CPU, size.Why))
		case len(p.Sizes) == 1:
			s.Text = "Only one size was measured. To compare others, measure with --sizes."
			s.Lines = []string{sizeAdvice(size)}
		case size.Cheapest:
			line := fmt.Sprintf("%s serves the SLO most cheaply. %s", size.CPU, sizeAdvice(size))
			s.Lines = slices.Insert(s.Lines, 0, line)
		case size.Tied:
			line := fmt.Sprintf("%s could be as cheap, within the interval of its capacity.", size.CPU)
			s.Lines = append(s.Lines, line)
		}
	}
	s.Table = p.priced(s.Table)
	return s
}

func sizeRow(size result.Size) []string {
	if size.Why != "" {
		return []string{size.CPU.String(), absent, absent, absent, absent, absent}
	}
	c := size.Capacity
	return []string{
		size.CPU.String(),
		fmt.Sprintf("%s (%s to %s)", c.RPS, c.Low, c.High),
		size.PerCore().String(),
		units.Number(size.CoreHours),
		moneyText(size.Cost),
		memoryText(size.Memory),
	}
}

func sizeAdvice(size result.Size) string {
	return fmt.Sprintf("Request %s of CPU and %s of memory, and aim at %s a replica, which is %s of that CPU.",
		size.CPU, memoryText(size.Memory), size.Rate, size.Busy)
}

func memoryText(memory units.Bytes) string {
	if memory > 0 {
		return memory.String()
	}
	return "unknown"
}

func (p planned) classic(capacity units.Rate) section {
	s := section{
		Title:  "Beside the usual rule of thumb",
		Folded: true,
		Text: fmt.Sprintf("The rule takes a capacity of %s and a safety factor of %s, "+
			"and knows nothing of the limits or of the time to react.", capacity, units.Number(float64(p.Safety))),
		Table: table{{"Month", "Peak ÷ (capacity × factor)", "Simulated, at the peak", "Factor that implies"}},
	}
	for _, m := range p.sampleMonths() {
		simulated := strconv.Itoa(m.AtPeak)
		implied := fmt.Sprintf("%.2f", m.Implied)
		if m.Outlook == result.Unserved {
			simulated = m.Outlook.Name()
			implied = absent
		}
		s.Table = append(s.Table, []string{monthName(m), strconv.Itoa(m.Classic), simulated, implied})
	}
	return s
}

// sampleMonths are enough for a lesser table: every third, or fewer of a long plan,
// with the last and the last that is served.
func (p planned) sampleMonths() (months []result.Month) {
	every := max(3, len(p.Months)/6)
	for i, m := range p.Months {
		last := i == len(p.Months)-1
		lastServed := !last && m.Outlook != result.Unserved && p.Months[i+1].Outlook == result.Unserved
		if i%every == 0 || last || lastServed {
			months = append(months, m)
		}
	}
	return months
}
