package backtest

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/units"
)

// curve is a replica's signal against its load: what it reads at idle, and a power of the load on top of that.
// A power under 1 is usual for CPU, since a busier replica batches more and has warmer caches.
type curve struct {
	idle, power float64
	// busy is what the usual load adds to idle.
	busy  float64
	usual units.Rate
	// highest is the most that was seen. Beyond it, a request costs no less than it did there.
	highest units.Rate
}

func (c curve) at(rate units.Rate) float64 {
	beyond := float64(max(1, rate/c.highest))
	return c.idle + beyond*c.busy*math.Pow(float64(min(rate, c.highest)/c.usual), c.power)
}

// rateAt is the load at which it reaches a reading, up to a limit.
func (c curve) rateAt(reading float64, most units.Rate) units.Rate {
	const steps = 1 << 16 // assumed to be fine enough
	rateOf := func(step int) units.Rate { return most * units.Rate(step+1) / steps }
	return rateOf(sort.Search(steps-1, func(step int) bool { return c.at(rateOf(step)) >= reading }))
}

// straightOver is the curve of a signal that is in proportion to the load of some rows, at a scale still to be set.
func straightOver(rows []history.Row) curve {
	loads := each(where(rows, func(row history.Row) bool { return row.Rate > 0 }), history.Row.Load)
	return curve{power: 1, usual: median(loads), highest: slices.Max(loads)}
}

// settling is assumed: a fleet's CPU shows a change of its size for this long.
const settling = 2 * time.Minute

// steady keeps the rows that show what a load costs: those with CPU under its limit, in a fleet that is
// all ready and has kept its size. With too few of those, it takes any that have CPU.
func (t Task) steady(rows []history.Row) (kept []history.Row) {
	const enough = 8 // assumed
	usable := func(row history.Row) bool { return t.cpu(row) > 0 && row.Rate > 0 && row.Serving() > 0 }
	resized := rows[0].T
	for i, row := range rows {
		if i > 0 && row.Replicas != rows[i-1].Replicas || row.Serving() != float64(row.Replicas) {
			resized = row.T
		}
		if usable(row) && row.T-resized >= settling && !t.atLimit(t.cpu(row)) {
			kept = append(kept, row)
		}
	}
	if len(kept) < enough {
		return where(rows, usable)
	}
	return kept
}

// limit is the most CPU that a replica can use, in percent of its request.
func (t Task) limit() float64 {
	if t.CPULimit == 0 || t.Spec.CPURequest == 0 {
		return math.Inf(1)
	}
	// What sidecars request is in the request, and not in the limit.
	return 100 * float64(max(1, t.CPULimit/t.Spec.CPURequest))
}

func (t Task) atLimit(cpu float64) bool {
	const nearly = 0.95 // assumed
	return cpu >= nearly*t.limit()
}

// regress fits a curve to the CPU of steady rows. An autoscaler keeps the load in a narrow range, which says
// little of idle and of the power, so those leave a straight line only as far as the rows call for.
func (t Task) regress(rows []history.Row) curve {
	// All are assumed.
	const (
		bins = 12
		// The standard deviations: of a bin's median, of the logarithm of the power, and of idle as a share of
		// the usual reading.
		binError, powerPrior, idlePrior = 0.03, 0.25, 0.3
		leastPower, mostPower, steps    = 0.4, 1.6, 24
	)
	rows = slices.SortedFunc(slices.Values(rows), func(a, b history.Row) int { return cmp.Compare(a.Load(), b.Load()) })
	var loads []units.Rate
	var readings []float64
	for bin := range slices.Chunk(rows, len(rows)/bins+1) {
		loads = append(loads, median(each(bin, history.Row.Load)))
		readings = append(readings, median(each(bin, t.cpu)))
	}
	var best curve
	least, straight, usual := math.Inf(1), straightOver(rows), median(readings)
	for i := range steps + 1 {
		for j := range steps {
			c := straight
			c.power = leastPower + (mostPower-leastPower)*float64(i)/steps
			c.idle = slices.Min(readings) * float64(j) / steps
			misfit := c.scaleTo(loads, readings) / square(binError)
			misfit += square(math.Log(c.power)/powerPrior) + square(c.idle/usual/idlePrior)
			if misfit < least {
				best, least = c, misfit
			}
		}
	}
	return best
}

// scaleTo sets busy by least squares, and returns the sum of the squared relative errors.
func (c *curve) scaleTo(loads []units.Rate, readings []float64) (misfit float64) {
	c.busy = 1
	var sumXY, sumXX float64
	for i, load := range loads {
		x := (c.at(load) - c.idle) / readings[i]
		sumXY += x * (1 - c.idle/readings[i])
		sumXX += x * x
	}
	c.busy = sumXY / sumXX
	for i, load := range loads {
		misfit += square(c.at(load)/readings[i] - 1)
	}
	return misfit
}

func square(v float64) float64 { return v * v }

// excess is the logarithm of how much more CPU some rows have than a curve gives them.
func (t Task) excess(rows []history.Row, c curve) float64 {
	return median(each(rows, func(row history.Row) float64 { return math.Log(t.cpu(row) / c.at(row.Load())) }))
}

const day = 24 * time.Hour

// days cuts rows into those, counting back from the last.
func days(rows []history.Row) [][]history.Row {
	end := rows[len(rows)-1].T
	return lists.Runs(rows, func(a, b history.Row) bool { return (end-a.T)/day == (end-b.T)/day })
}

// sinceRelease drops the steady rows from before a lasting change in what a request costs, as a release makes.
func (t Task) sinceRelease(steady []history.Row) []history.Row {
	const clearly = 0.12 // assumed
	c, all := t.regress(steady), days(steady)
	now := t.excess(all[len(all)-1], c)
	differs := func(day int) bool { return day < 0 || math.Abs(t.excess(all[day], c)-now) > clearly }
	for i := len(all) - 2; i >= 0; i-- {
		if differs(i) && differs(i-1) {
			// The day after may have some of each.
			return slices.Concat(all[min(i+2, len(all)-1):]...)
		}
	}
	return steady
}
