package reports

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// PlanPage is the plan's page in an output folder. Its Markdown and CSV are beside it.
const PlanPage = "plan.html"

// PlanSummary is a result's plan for a terminal.
func PlanSummary(r *result.Result) string {
	d := planOf(r)
	var b strings.Builder
	b.WriteString(hanging("", d.Headline) + hanging("", d.Detail))
	for _, s := range d.Sections {
		b.WriteString("\n" + s.Title + "\n")
		writeTable(&b, s.Table)
		for _, line := range s.Lines {
			b.WriteString(hanging("  - ", line))
		}
	}
	b.WriteString("\n")
	for _, note := range d.Notes {
		b.WriteString(hanging("- ", note))
	}
	return Plain(b.String())
}

func planMarkdown(r *result.Result) string {
	d := planOf(r)
	var b strings.Builder
	list := func(lines []string) {
		for _, line := range lines {
			b.WriteString("- " + inMarkdown(line) + "\n")
		}
	}
	fmt.Fprintf(&b, "# Capacity plan: %s\n\n**%s.** %s\n\n%s\n", inMarkdown(r.Name), inMarkdown(d.Headline), inMarkdown(d.Detail), inMarkdown(basisText(r)))
	for _, s := range d.Sections {
		if s.Source != "" {
			s.Title += " (" + string(s.Source) + ")"
		}
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n%s\n", s.Title, inMarkdown(s.Text), s.Table.markdown())
		list(s.Lines)
	}
	b.WriteString("\n## Before you act on it\n\n")
	list(d.Notes)
	return strings.ReplaceAll(b.String(), "\n\n\n", "\n\n")
}

// basisText says what a plan rests on.
func basisText(r *result.Result) string {
	c := r.Profile.Capacity
	text := fmt.Sprintf("The SLO is %s. One replica serves %s, %s", r.SLO, c.RPS, c.Source)
	if m := r.Machine; m != nil {
		text += " on " + cmp.Or(m.Cluster, m.CPU)
	}
	if c.Low < c.High {
		text += fmt.Sprintf(", and the plan takes the low end, %s", c.Low)
	}
	return text + "."
}

// inCell keeps a spreadsheet from taking text for a formula.
func inCell(text string) string {
	if text = strings.TrimSpace(Plain(text)); strings.IndexAny(text, "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// planCSV has a row for each month and each event. What is unknown is empty.
func planCSV(r *result.Result) ([]byte, error) {
	p := r.Plan
	number := func(v float64) string {
		if v == 0 {
			return ""
		}
		return units.Exact(units.Round(v, 8))
	}
	count := func(n int) string { return number(float64(n)) }
	var currency string
	money := func(m *model.Money) string {
		if m == nil {
			return ""
		}
		return number(m.Amount)
	}
	if p.Price != nil {
		currency = inCell(p.Price.Currency)
	}
	rows := [][]string{strings.Fields(`kind name month date outlook peak_rps replicas_needed min max replica_hours cost currency
		signal target peak_low_rps peak_high_rps fixed_replicas fixed_replica_hours fixed_cost replicas_at_peak replicas_to_lose_a_zone classic_replicas implied_safety`)}
	for _, m := range p.Months {
		rows = append(rows, []string{
			"month", inCell(r.Name), strconv.Itoa(m.Month), m.Date.Format("2006-01-02"), string(m.Outlook), number(float64(m.Peak)), count(m.Needed), strconv.Itoa(m.Min), count(m.Max),
			number(m.ReplicaHours), money(m.Cost), currency, inCell(string(m.Signal)), number(m.Target), number(float64(m.PeakLow)), number(float64(m.PeakHigh)),
			count(m.Fixed), number(m.FixedHours), money(m.FixedCost), count(m.AtPeak), count(m.ForZone), count(m.Classic), number(units.Round(float64(m.Implied), 3)),
		})
	}
	for _, e := range p.Events {
		date, row := p.Months[e.Month].Date, make([]string, len(rows[0]))
		if !e.From.IsZero() {
			date = e.From
		}
		most := e.Replicas
		if most > 0 {
			most = max(most, p.Months[e.Month].Max)
		}
		copy(row, []string{
			"event", inCell(e.Name), strconv.Itoa(e.Month), date.Format("2006-01-02"), string(e.Outlook), number(float64(e.Peak)), count(e.Replicas), count(e.Replicas), count(most),
			number(e.ReplicaHours), money(e.Cost), currency,
		})
		rows = append(rows, row)
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(rows)
	return out.Bytes(), err
}

func writePlan(dir string, r *result.Result, all figures) error {
	var html bytes.Buffer
	pageErr := pageTemplate.ExecuteTemplate(&html, PlanPage, pageData{r, all})
	sheet, err := planCSV(r)
	if err = errors.Join(pageErr, err); err != nil {
		return err
	}
	write := func(name string, data []byte) error { return renameio.WriteFile(filepath.Join(dir, name), data, 0o644) }
	return errors.Join(write(PlanPage, html.Bytes()), write("plan.md", []byte(planMarkdown(r))), write("plan.csv", sheet))
}
