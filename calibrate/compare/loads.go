package compare

import (
	"context"
	"math"
	"slices"
	"time"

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
func (t Terms) Loads(
	ctx context.Context, sides [2]Side, changes []Change, loads []spec.Load, seed uint64,
) (rows []result.Compared, runs []result.Run, err error) {
	variants := t.variants(sides, changes)
	// Demand is the base's on both sides, so that reversals are counted alike.
	capacity := units.Rate(find(changes, result.Capacity).Base)
	for _, l := range loads {
		found, theirs, err := t.load(ctx, variants, l, capacity, seed, len(loads))
		if err != nil {
			return nil, nil, err
		}
		rows, runs = append(rows, found...), append(runs, theirs...)
	}
	return rows, runs, nil
}

// load is one of several. It is played on more seeds while those leave a figure in doubt.
func (t Terms) load(
	ctx context.Context, variants []variant, l spec.Load, capacity units.Rate, seed uint64, loads int,
) (rows []result.Compared, runs []result.Run, err error) {
	played := make([][]result.Run, len(variants))
	metrics := metricsOf(l, variants[0].config)
	for _, seeds := range seedsFor(l) {
		for i, v := range variants {
			done := len(played[i])
			more, err := v.play(ctx, l, capacity, seed+uint64(done), seeds-done)
			if err != nil {
				return nil, nil, err
			}
			played[i] = append(played[i], more...)
		}
		rows = nil
		for _, m := range metrics {
			if row, shown := t.judgeMetric(m, played[0], played[1:], len(metrics)*loads); shown {
				row.Load = l.Name
				rows = append(rows, row)
			}
		}
		if !slices.ContainsFunc(rows, func(r result.Compared) bool { return r.Outcome == result.Unsettled }) {
			break
		}
	}
	return rows, played[1], nil
}

// find is the change of a figure, or the zero one unless both sides have it.
func find(changes []Change, f result.Figure) Change {
	for _, c := range changes {
		if c.Figure == f && c.Base > 0 && c.New > 0 {
			return c
		}
	}
	return Change{}
}

// variant is a side's twin at one speed and start-up.
type variant struct {
	twin   *twin.Twin
	config controller.Config
}

// variants are the base and the new side. If the change between them has an error, the
// new side's ends follow: a little worse, much better and much worse.
func (t Terms) variants(sides [2]Side, changes []Change) []variant {
	capacity := find(changes, result.Capacity)
	saturation := find(changes, result.Saturation)
	startup := find(changes, result.Startup)
	base := foundSide{Side: sides[0], capacity: capacity.Base, saturation: saturation.Base, startup: startup.Base}
	other := foundSide{Side: sides[1], capacity: capacity.New, saturation: saturation.New, startup: startup.New}
	all := []variant{base.variant(0, 0), other.variant(0, 0)}

	speed, start := t.margins(capacity, len(changes)), t.margins(startup, len(changes))
	if speed.ruleOut+start.ruleOut > 0 {
		all = append(all,
			other.variant(speed.ruleOut, start.ruleOut),
			other.variant(-speed.ruleIn, -start.ruleIn),
			other.variant(speed.ruleIn, start.ruleIn),
		)
	}
	return all
}

// foundSide is a side as the comparison found it, which in turns is not quite as its profile has it.
// A figure that was not compared is zero.
type foundSide struct {
	Side
	capacity, saturation, startup float64
}

// variant is slower, and useful later, by these logarithms.
func (s foundSide) variant(slower, later float64) variant {
	p := s.Profile
	quicker, longer := 1.0, 1.0
	if s.saturation > 0 {
		quicker = s.saturation / float64(p.Saturation)
		capacity := units.Rate(s.capacity / quicker)
		p.Capacity = &model.Capacity{RPS: capacity, Low: capacity, High: capacity}
	}
	if s.startup > 0 && p.Warmup != nil && p.Warmup.Useful > 0 {
		longer = s.startup / float64(p.Warmup.Useful)
	}
	factors := twin.Variation{Speed: quicker * math.Exp(-slower), Start: longer * math.Exp(later), Reading: 1}
	return variant{twin: twin.New(s.Spec, p, twin.Likely).Varied(factors), config: s.Config}
}

// play runs a load on some seeds, and counts demand by a capacity.
func (v variant) play(
	ctx context.Context, l spec.Load, capacity units.Rate, firstSeed uint64, seeds int,
) ([]result.Run, error) {
	scorer := v.twin.ScorerAt(l, capacity)
	var runs []result.Run
	for n := range uint64(seeds) {
		record, err := v.twin.Play(ctx, v.twin.Trial(l, l.Begin(), v.config, firstSeed+n))
		if err != nil {
			return nil, err
		}
		run := scorer.Run(record)
		run.Load = l.Name
		run.Mode = result.Simulated
		runs = append(runs, run)
	}
	return runs, nil
}

// seedsFor has the numbers of seeds after which a load is judged. A long one gets fewer.
func seedsFor(l spec.Load) []int {
	const (
		// first is derived: a load that fails on one seed in twenty fails on one of these 96 times in 100.
		first = 64
		// These are limits on the time that a comparison takes.
		least, most = 4, 4 * first
		budget      = first * 7 * 24 * time.Hour
	)
	affordable := max(int(budget/l.Shape.Duration()), least)
	return slices.Compact([]int{min(first, affordable), min(most, affordable)})
}
