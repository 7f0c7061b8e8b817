package backtest

import (
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/units"
)

// changes says what the latest changes of settings saved. The traffic differs from before to after, so the twin
// plays the old settings on the later traffic, corrected by how far it was off while they ran.
func (t Task) changes(
	ctx context.Context, sim *twin.Twin, rows []history.Row, timeline []result.Counts,
) (all []result.Change) {
	// All are assumed. Settings that lasted less, as a schedule's do, show too little.
	const leastShare, longEnough, most = 0.1, 24 * time.Hour, 3
	periods := lists.Runs(rows, sameSettings)
	lasted := func(period []history.Row) bool {
		return float64(len(period)) >= leastShare*float64(len(rows)) || t.History.Time(len(period)) >= longEnough
	}
	played := twinCounts(timeline)
	var before []history.Row
	var twinBefore float64
	for _, after := range periods {
		twinAfter := mean(played[:len(after)])
		played = played[len(after):]
		if !lasted(after) || twinAfter*mean(realCounts(after)) == 0 {
			continue
		}
		if before != nil && before[0].RecordedSettings != after[0].RecordedSettings {
			all = append(all, t.change(ctx, sim, before, after, twinBefore, twinAfter))
		}
		before, twinBefore = after, twinAfter
	}
	return all[max(0, len(all)-most):]
}

// change is given the twin's mean fleet on each side of it.
func (t Task) change(
	ctx context.Context, sim *twin.Twin, before, after []history.Row, twinBefore, twinAfter float64,
) result.Change {
	old, now := before[0].RecordedSettings, after[0].RecordedSettings
	unchanged := slices.Clone(after)
	for i := range unchanged {
		unchanged[i].RecordedSettings = old
	}
	twinWithout := mean(t.replay(ctx, sim, t.stretches(unchanged), t.Seed))
	actual := mean(realCounts(after))
	without := twinWithout * mean(realCounts(before)) / twinBefore
	size := t.requestFactor(now) / t.requestFactor(old)
	return result.Change{
		T: units.InSeconds(after[0].T), From: old, To: now,
		Real: units.Round(actual, storedDigits), Without: units.Round(without, storedDigits),
		Saved: units.Share(1 - size*actual/without), Predicted: units.Share(1 - size*twinAfter/twinWithout),
	}
}

func sameSettings(a, b history.Row) bool { return a.RecordedSettings == b.RecordedSettings }
