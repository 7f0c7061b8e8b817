package reports

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// absent stands where there is no value.
const absent = "–"

// optional shows a time that may be absent.
func optional(s *units.Seconds) string {
	if s == nil {
		return absent
	}
	return s.String()
}

// distinct keeps the first of each.
func distinct(names []string) (kept []string) {
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// replicasText is for a mean.
func replicasText(mean float64) string {
	if number := units.Number(mean); number != "1" {
		return number + " replicas"
	}
	return "1 replica"
}

const givePrice = "For that in money, give a replica's hourly price, as in `--price '0.04 USD'`."

func expectationText(e result.Expectation) string {
	outcome := map[result.Verdict]string{
		result.Passed:       "that is met",
		result.Failed:       "that is not met",
		result.Inconclusive: "it is unclear whether that is met",
	}
	return fmt.Sprintf("Your scenario expects %s, and %s: %s.", e.Name(), outcome[e.Verdict], e.Why)
}

// sloText explains the objective where it first appears.
func sloText(r *result.Result) string { return "your SLO (" + text.SLO(r.SLO) + ")" }
