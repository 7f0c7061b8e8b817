package backtest

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Facts are what the history shows with no simulation.
func (t Task) Facts() *result.History {
	h, rows := t.History, t.History.Rows
	length := h.Traffic.Duration()
	facts := &result.History{
		Length:       units.InSeconds(length),
		MeanReplicas: units.Round(mean(realCounts(rows)), storedDigits),
		CPU:          t.meanCPU(),
		HasLatency:   history.HasLatency(rows),
		Flaps:        flaps(rows),
	}
	if gaps := length - h.Time(len(rows)); gaps > h.Traffic.Step {
		facts.Gaps = units.InSeconds(gaps)
	}
	if !h.Undated {
		facts.Start = h.Start
	}
	hasErrors := slices.ContainsFunc(rows, func(row history.Row) bool { return history.Known(row.Errors) })
	if facts.HasLatency || hasErrors {
		facts.Missed = new(t.missed())
	}
	if t.config() == nil {
		return facts
	}
	for _, s := range t.stretches(rows) {
		settings := s.config.Settings()
		tooBusy := float64(1+s.config.Traits().Tolerance) * t.target(s.rows[0], model.CPU)
		facts.AtMin += t.lasting(s.rows, 0, func(row history.Row) bool { return row.Replicas <= settings.Min })
		facts.AtMax += t.lasting(s.rows, heldFor, func(row history.Row) bool {
			withinTarget := t.cpu(row) <= tooBusy
			return settings.Max > settings.Min && row.Replicas >= settings.Max && !withinTarget
		})
	}
	facts.Running = t.otherSettings()
	return facts
}

// missed is the time in breaches. One failure at night is a large share of few requests, and is not a breach.
func (t Task) missed() units.Seconds {
	const leastBad = 10 // assumed: requests
	slo := t.Spec.SLO
	tooFew := func(breach []history.Row) bool {
		var bad float64
		for _, row := range breach {
			share := 1 - slo.Quantile()
			if row.Errors > slo.Errors {
				share = float64(row.Errors)
			}
			bad += share * float64(row.Rate) * t.History.Traffic.Step.Seconds()
		}
		return bad < leastBad
	}
	breaches := t.periods(t.History.Rows, slo.MaxBreach.Duration(), func(row history.Row) bool { return row.Missed(slo) })
	return t.timeIn(slices.DeleteFunc(breaches, tooFew))
}

// MetThroughout reports whether the history shows that the SLO was, which takes latency wherever it had traffic.
func (t Task) MetThroughout() bool {
	unseen := func(row history.Row) bool { return row.Rate > 0 && !history.Known(row.Latency) }
	return history.HasLatency(t.History.Rows) && t.missed() == 0 && t.lasting(t.History.Rows, heldFor, unseen) == 0
}

// periods are those in which something was so for longer than a least time.
func (t Task) periods(rows []history.Row, least time.Duration, so func(history.Row) bool) [][]history.Row {
	all := lists.Runs(rows, func(a, b history.Row) bool { return so(a) == so(b) && b.T-a.T <= longGap })
	return slices.DeleteFunc(all, func(run []history.Row) bool { return !so(run[0]) || t.History.Time(len(run)) <= least })
}

// lasting is the time in all of those periods.
func (t Task) lasting(rows []history.Row, least time.Duration, so func(history.Row) bool) units.Seconds {
	return t.timeIn(t.periods(rows, least, so))
}

func (t Task) timeIn(periods [][]history.Row) (sum units.Seconds) {
	for _, rows := range periods {
		sum += units.InSeconds(t.History.Time(len(rows)))
	}
	return sum
}

func (t Task) meanCPU() units.Share {
	var used, replicas float64
	for _, row := range t.History.Rows {
		if history.Known(row.CPU) {
			used += row.CPU / 100 * row.Serving()
			replicas += row.Serving()
		}
	}
	return units.Share(used / max(1, replicas))
}

func flaps(rows []history.Row) (n int) {
	const soon = 5 * time.Minute // assumed: the HPA's default window, which is meant to prevent them
	shrank := time.Duration(math.MinInt64 / 2)
	for i := 1; i < len(rows); i++ {
		switch change := rows[i].Replicas - rows[i-1].Replicas; {
		case change < 0:
			shrank = rows[i].T
		case change > 0 && rows[i].T-shrank <= soon:
			n++
			shrank -= soon
		}
	}
	return n
}

// otherSettings are the last that were recorded, unless the user's file has the same.
func (t Task) otherSettings() *model.RecordedSettings {
	last, own := t.History.Last().RecordedSettings, t.config().Settings()
	target := t.target(history.Row{}, model.CPU)
	sameBounds := cmp.Or(last.Min, own.Min) == own.Min && cmp.Or(last.Max, own.Max) == own.Max
	if sameBounds && cmp.Or(last.Target, target) == target {
		return nil
	}
	return &last
}
