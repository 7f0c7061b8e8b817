package reports

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

var csvColumns = []string{
	"kind", "name", "month", "date", "outlook", "peak_rps", "replicas_needed", "min", "max",
	"replica_hours", "cost", "currency", "signal", "target", "peak_low_rps", "peak_high_rps",
	"fixed_replicas", "fixed_replica_hours", "fixed_cost", "replicas_at_peak", "replicas_to_lose_a_zone",
	"classic_replicas", "implied_safety",
}

// csvRecord holds cells by their columns. What is unknown is left out, and comes out empty.
type csvRecord map[string]string

func (r csvRecord) row() (cells []string) {
	for _, column := range csvColumns {
		cells = append(cells, r[column])
	}
	return cells
}

// planCSV has a row for each month and each event.
func planCSV(r *result.Result) ([]byte, error) {
	p := r.Plan
	var records []csvRecord
	for _, m := range p.Months {
		records = append(records, monthRecord(r.Name, m))
	}
	for _, e := range p.Events {
		records = append(records, eventRecord(e, p.Months[e.Month]))
	}
	rows := [][]string{csvColumns}
	for _, record := range records {
		if p.Price != nil {
			record["currency"] = textCell(p.Price.Currency)
		}
		rows = append(rows, record.row())
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(rows)
	return out.Bytes(), err
}

func monthRecord(name string, m result.Month) csvRecord {
	return csvRecord{
		"kind":                    "month",
		"name":                    textCell(name),
		"month":                   strconv.Itoa(m.Month),
		"date":                    m.Date.Format(time.DateOnly),
		"outlook":                 string(m.Outlook),
		"peak_rps":                numberCell(m.Peak),
		"replicas_needed":         numberCell(m.Needed),
		"min":                     strconv.Itoa(m.Min),
		"max":                     numberCell(m.Max),
		"replica_hours":           numberCell(m.ReplicaHours),
		"cost":                    moneyCell(m.Cost),
		"signal":                  textCell(string(m.Signal)),
		"target":                  numberCell(m.Target),
		"peak_low_rps":            numberCell(m.PeakLow),
		"peak_high_rps":           numberCell(m.PeakHigh),
		"fixed_replicas":          numberCell(m.Fixed),
		"fixed_replica_hours":     numberCell(m.FixedHours),
		"fixed_cost":              moneyCell(m.FixedCost),
		"replicas_at_peak":        numberCell(m.AtPeak),
		"replicas_to_lose_a_zone": numberCell(m.ForZone),
		"classic_replicas":        numberCell(m.Classic),
		"implied_safety":          numberCell(units.Round(float64(m.Implied), 3)),
	}
}

func eventRecord(e result.Event, month result.Month) csvRecord {
	date := month.Date
	if !e.From.IsZero() {
		date = e.From
	}
	record := csvRecord{
		"kind":            "event",
		"name":            textCell(e.Name),
		"month":           strconv.Itoa(e.Month),
		"date":            date.Format(time.DateOnly),
		"outlook":         string(e.Outlook),
		"peak_rps":        numberCell(e.Peak),
		"replicas_needed": numberCell(e.Replicas),
		"min":             numberCell(e.Replicas),
		"replica_hours":   numberCell(e.ReplicaHours),
		"cost":            moneyCell(e.Cost),
	}
	if e.Replicas > 0 {
		record["max"] = numberCell(max(e.Replicas, month.Max))
	}
	return record
}

// textCell keeps a spreadsheet from taking text for a formula.
func textCell(text string) string {
	text = strings.TrimSpace(Plain(text))
	if strings.IndexAny(text, "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// numberCell is empty for zero, which stands for unknown.
func numberCell[T int | ~float64](v T) string {
	if v == 0 {
		return ""
	}
	return units.Exact(units.Round(float64(v), 8))
}

func moneyCell(m *model.Money) string {
	if m == nil {
		return ""
	}
	return numberCell(m.Amount)
}
