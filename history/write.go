package history

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Table is figures at even times, with Unknown where one is missing.
type Table struct {
	Start  time.Time
	Step   time.Duration
	Values map[Column][]float64
}

// CSV is the table as Parse reads it. It leaves out the columns that are empty, and the rows that lack a rate
// or replicas.
func (t Table) CSV(slo model.SLO) []byte {
	const digits = 6 // assumed: more than any of these figures has
	columns := slices.DeleteFunc(slices.Clone(Columns), func(c Column) bool {
		return !slices.ContainsFunc(t.Values[c], Known)
	})
	cells := []string{"time"}
	for _, c := range columns {
		cells = append(cells, strings.Replace(headings[c], "latency", "latency_"+slo.Rank(), 1))
	}
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	_ = w.Write(cells) // a buffer takes everything
	for i, rate := range t.Values[Rate] {
		if !Known(rate) || !Known(t.Values[Replicas][i]) {
			continue
		}
		clear(cells)
		cells[0] = t.Start.Add(time.Duration(i) * t.Step).UTC().Format(time.RFC3339)
		for j, c := range columns {
			if v := t.Values[c][i]; Known(v) {
				cells[j+1] = units.Exact(units.Round(v, digits))
			}
		}
		_ = w.Write(cells)
	}
	w.Flush()
	return out.Bytes()
}
