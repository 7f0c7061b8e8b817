package diagnose

import (
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// Both are assumed: a fleet oscillates if it flaps this often in all, and each day.
const leastFlaps, flapsEachDay = 3, 6

// inHistory adds what production itself showed.
func (f *findings) inHistory(h *result.History) {
	const day units.Seconds = 24 * 60 * 60
	if h == nil {
		return
	}
	if h.Missed != nil && *h.Missed > 0 {
		f.add(result.MissedInProduction, text.MissedInProductionFinding(*h))
	}
	if h.AtMax > 0 {
		f.add(result.MaxReached, text.AtMaxFinding(*h))
	}
	if h.Flaps >= leastFlaps && float64(h.Flaps) >= flapsEachDay*float64(h.Length/day) {
		f.add(result.Oscillation, text.FlapsFinding(*h))
	}
	if h.Running != nil {
		f.add(result.OtherSettingsRun, text.OtherSettingsFinding(*h.Running))
	}
	if h.Disagreement != nil {
		f.add(result.HistoryDisagrees, text.DisagreementFinding(*h.Disagreement))
	}
}
