package compare

import (
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// Side is a profile and the config that scales it.
type Side struct {
	Spec    spec.Spec
	Profile model.Profile
	Config  controller.Config
}

// Loads plays the same loads, on the same seeds, on the twin of each side. The new
// side is also played at each end of how much slower or quicker it may be, and an
// outcome stands only if it holds there. It returns the new side's runs too.
func (t Terms) Loads(ctx context.Context, sides [2]Side, changes []Change, loads []spec.Load, seed uint64) (rows []result.Compared, runs []result.Run, err error) {
	speed, start := find(changes, result.Capacity), find(changes, result.Startup)
	speedOut, speedIn := t.margins(speed, len(changes))
	startOut, startIn := t.margins(start, len(changes))
	// Each side is as the comparison found it, which in turns is not quite as its profile has it.
	sim := func(side int, slower, later float64) *twin.Twin {
		p := sides[side].Profile
		found := func(c Change) float64 { return []float64{c.Base, c.New}[side] }
		quicker, longer := 1.0, 1.0
		if saturation := found(find(changes, result.Saturation)); saturation > 0 {
			quicker = saturation / float64(p.Saturation)
			capacity := units.Rate(found(speed) / quicker)
			p.Capacity = &model.Capacity{RPS: capacity, Low: capacity, High: capacity}
		}
		if useful := found(start); useful > 0 && p.Warmup != nil && p.Warmup.Useful > 0 {
			longer = useful / float64(p.Warmup.Useful)
		}
		return twin.New(sides[side].Spec, p, twin.Likely).Varied(twin.Variation{
			Speed: quicker * math.Exp(-slower), Start: longer * math.Exp(later), Reading: 1,
		})
	}
	base := sim(0, 0, 0)
	others := []*twin.Twin{sim(1, 0, 0)}
	if speedOut+startOut > 0 {
		others = append(others, sim(1, speedOut, startOut), sim(1, -speedIn, -startIn), sim(1, speedIn, startIn))
	}
	for _, l := range loads {
		seeds := min(max(int(16*7*24*time.Hour/l.Shape.Duration()), 4), 16)
		var played [][]result.Run
		for i, m := range append([]*twin.Twin{base}, others...) {
			// Demand is the base's on both sides, so that reversals are counted alike.
			scorer, config := m.ScorerAt(l, units.Rate(speed.Base)), sides[min(i, 1)].Config
			var all []result.Run
			for n := range uint64(seeds) {
				record, err := m.Play(ctx, m.Trial(l, l.Begin(), config, seed+n))
				if err != nil {
					return nil, nil, err
				}
				run := scorer.Run(record)
				run.Load, run.Mode = l.Name, result.Simulated
				all = append(all, run)
			}
			played = append(played, all)
		}
		runs = append(runs, played[1]...)
		for _, g := range gauges(l, sides[0].Config) {
			if row, known := t.load(g, played, 4*len(loads)); known {
				row.Load = l.Name
				rows = append(rows, row)
			}
		}
	}
	return rows, runs, nil
}

// gauge is a figure of a run, and how far it may move.
type gauge struct {
	figure result.Figure
	// slack is a change too small to matter, and share the same as a part of the base.
	slack, share float64
}

func gauges(l spec.Load, c controller.Config) []gauge {
	days := max(1, l.Shape.Duration().Hours()/24)
	return []gauge{
		// A load that passes on some seeds is on the edge, and stays so when that share moves a little.
		{result.Passes, 0.3, 0},
		{result.Reaction, max(startupSlack, c.Traits().Period.Seconds()/2), 0},
		// One needless rise is two reversals, and their number turns on where the steps happen to fall.
		{result.Reversals, 2 * days, 0.5},
		{result.ReplicaHours, 0, 0},
	}
}

// difference is the mean over the seeds on which both sides have a figure.
type difference struct {
	base, change, error, freedom float64
}

func (g gauge) between(base, other []result.Run) (d difference, known bool) {
	var bases, changes []float64
	for i := range base {
		a, hasA := g.figure.Of(base[i])
		if b, hasB := g.figure.Of(other[i]); hasA && hasB {
			bases, changes = append(bases, a), append(changes, b-a)
		}
	}
	if 2*len(changes) < len(base) {
		return d, false
	}
	mean, spread := stat.MeanStdDev(changes, nil)
	return difference{stat.Mean(bases, nil), mean, stat.StdErr(spread, float64(len(changes))), float64(len(changes) - 1)}, true
}

// load takes the base's runs, the new side's, and any of the new side at its ends:
// a little worse, much better and much worse.
func (t Terms) load(g gauge, played [][]result.Run, figures int) (result.Compared, bool) {
	row := result.Compared{Figure: g.figure, Source: model.Simulated, Outcome: result.Unsettled}
	var at []difference
	for _, runs := range played[1:] {
		if d, known := g.between(played[0], runs); known {
			at = append(at, d)
		} else if len(at) > 0 {
			at = append(at, at[0])
		} else {
			row.Why = "the load has too few requests for a verdict: make it longer or larger"
			return row, g.figure == result.Passes
		}
	}
	sign := 1.0
	if g.figure.MoreIsBetter() {
		sign = -1
	}
	// bounds are the least and the most harm over some ends, at a confidence.
	bounds := func(ends []difference, confidence float64) (least, most float64) {
		var all []float64
		for _, d := range ends {
			margin := d.error * quantile(d.freedom, confidence)
			all = append(all, sign*d.change-margin, sign*d.change+margin)
		}
		return slices.Min(all), slices.Max(all)
	}
	d := at[0]
	row.Base, row.New = rounded(d.base), rounded(d.base+d.change)
	harm, allowed := sign*d.change, max(g.slack, max(g.share, float64(t.Tolerance))*d.base)
	least, most := bounds(at, 1-falseAlarms/float64(figures))
	_, likely := bounds(at[:min(2, len(at))], sure)
	switch {
	case harm > allowed && least > 0:
		row.Outcome = result.Worse
	case -harm > allowed && most < 0:
		row.Outcome = result.Better
	case likely <= allowed:
		row.Outcome = result.Same
	case len(at) > 1:
		row.Why = "it turns on a change of speed or start-up that is within the noise: more --pairs or --effort would narrow that"
	default:
		row.Why = "it differs from seed to seed, so the settings are on the edge: `setpoint tune` finds some with a margin"
	}
	return row, true
}
