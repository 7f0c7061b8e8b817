package backtest

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// heldFor is how long a load must have been held to count. It is assumed: longer than a queue takes to build.
const heldFor = 2 * time.Minute

// addCapacity gives a profile the most that a replica was seen to hold. The high end is the load from which
// it mostly did not, or else that at which it would run out of CPU.
func (f *fitter) addCapacity(p *model.Profile, c curve, rows []history.Row) {
	const (
		belowSaturation = 0.98 // a limit, since there is no steady state at saturation
		clearlyCheaper  = 0.85 // assumed
	)
	onCPU := f.signal == model.CPU
	// A load of an earlier release, or of cheap requests such as a crawler's, counts for as much as has the same CPU.
	load := func(row history.Row) units.Rate {
		cpu, usual := f.cpu(row), c.at(row.Load())
		earlier := row.T < f.rows[0].T && cpu < usual
		cheap := cpu < clearlyCheaper*usual && !row.Missed(f.Spec.SLO)
		if onCPU && (earlier || cheap) {
			return c.rateAt(cpu, p.Saturation)
		}
		return row.Load()
	}
	hasLatency := history.HasLatency(rows)
	bad := func(row history.Row) bool {
		return row.Missed(f.Spec.SLO) || !hasLatency && onCPU && f.atLimit(c.at(load(row)))
	}
	high := belowSaturation * p.Saturation
	if limit := f.limitSeen(rows, load, bad); limit < high {
		high, p.Fit.LimitSeen = limit, true
	}
	held := f.highestHeld(rows, func(row history.Row) units.Rate {
		if bad(row) || hasLatency && !history.Known(row.Latency) || load(row) >= high {
			return 0
		}
		return load(row)
	})
	p.Fit.Held = model.HeldSLO
	if !hasLatency {
		p.Fit.Held = model.HeldTarget
		held = min(held, f.content(rows, c, p.Saturation))
	}
	if held == 0 {
		p.Fit.Held, p.Fit.LimitSeen = model.NeverHeld, false
		held, high = min(c.usual, high), belowSaturation*p.Saturation
	}
	p.Capacity = &model.Capacity{Source: model.Recorded, RPS: held, Low: held, High: high}
}

// highestHeld is the highest that some figure stayed at or above for long enough.
func (t Task) highestHeld(rows []history.Row, figure func(history.Row) units.Rate) (highest units.Rate) {
	step := t.History.Traffic.Step
	together := max(2, int(heldFor/step))
	values := each(rows, figure)
	for i := together; i <= len(rows); i++ {
		if unbroken := rows[i-1].T-rows[i-together].T <= time.Duration(together)*step; unbroken {
			highest = max(highest, slices.Min(values[i-together:i]))
		}
	}
	return highest
}

// limitSeen is the load from which rows were mostly bad, for longer in all than a breach may be. Trouble that does not
// go with load, as in an outage, is outweighed by the good rows at the same load. It is infinite if there is none.
func (t Task) limitSeen(rows []history.Row, load func(history.Row) units.Rate, bad func(history.Row) bool) units.Rate {
	type block struct {
		from      units.Rate
		rows, bad int
	}
	var blocks []block
	for _, row := range rows {
		b := block{from: load(row), rows: 1}
		if bad(row) {
			b.bad = 1
		}
		blocks = append(blocks, b)
	}
	slices.SortFunc(blocks, func(a, b block) int { return cmp.Or(cmp.Compare(a.from, b.from), b.bad-a.bad) })
	blocks = model.Isotonic(blocks,
		func(a, b block) bool { return a.bad*b.rows < b.bad*a.rows },
		func(a, b block) block { return block{from: a.from, rows: a.rows + b.rows, bad: a.bad + b.bad} })
	blocks = slices.DeleteFunc(blocks, func(b block) bool { return 2*b.bad <= b.rows })
	var badRows int
	for _, b := range blocks {
		badRows += b.bad
	}
	if badRows < 2 || t.History.Time(badRows) < t.Spec.SLO.MaxBreach.Duration() {
		return units.Rate(math.Inf(1))
	}
	return blocks[0].from
}

// content is the highest load that the autoscaler was ever set to leave a replica with. Without latency, nothing
// shows that more was held.
func (f *fitter) content(rows []history.Row, c curve, most units.Rate) (highest units.Rate) {
	if f.config() == nil {
		return c.usual
	}
	band := float64(1 + f.config().Traits().Tolerance)
	for _, same := range lists.Runs(rows, sameSettings) {
		rate := most
		if target := f.target(same[0], f.signal); target > 0 {
			rate = c.rateAt(band*target, most)
		}
		if target := f.target(same[0], model.RPS); target > 0 {
			rate = min(rate, units.Rate(band*target))
		}
		highest = max(highest, rate)
	}
	return highest
}
