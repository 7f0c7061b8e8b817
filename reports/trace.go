package reports

import (
	"cmp"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
)

// Trace is what was read from a traffic export, for a terminal.
func Trace(t result.InspectedTrace) string {
	read := fact{Name: "Read", Value: units.Count(t.Values, "value"), Detail: t.Series}
	if t.Unit == "request" {
		read.Value = units.Count(t.Values, "row")
		read.Detail = "each is one request"
	}
	period := t.Start.Format(time.DateTime) + " to " + t.End.Format(time.DateTime) + " UTC"
	if t.ZoneAssumed {
		period += ", assumed: the file has no zone (--zone)"
	}
	gaps := "none"
	if t.Gaps > 0 {
		gaps = t.Missing.String()
	}
	var b strings.Builder
	writeFacts(&b, []fact{
		read,
		{Name: "Unit", Value: t.Unit, Detail: "from " + cmp.Or(t.Evidence, "--unit")},
		{Name: "Covers", Value: units.InSeconds(t.End.Sub(t.Start)).String(), Detail: period},
		{Name: "Step", Value: t.Step.String()},
		{Name: "Peak", Value: t.Peak.String(), Detail: "in the step from " + t.PeakAt.Format(time.DateTime)},
		{Name: "Mean", Value: t.Mean.String()},
		{Name: "Gaps", Value: gaps},
	})
	writeList(&b, "! ", t.Notes)
	return Plain(b.String())
}
