package backtest

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/parallel"
	"github.com/setpoint/setpoint/internal/units"
)

// Learner makes a profile from a history that it is given in part.
type Learner func(context.Context, Task) (model.Profile, error)

// Fitted is the Learner that has nothing but the history.
func Fitted(ctx context.Context, t Task) (model.Profile, error) { return t.Fit(ctx) }

// Corrected is the Learner that carries a measured profile to production.
func Corrected(measured model.Profile, limit units.Cores) Learner {
	return func(_ context.Context, t Task) (model.Profile, error) {
		if rescaling, _ := t.Correct(measured, limit); rescaling != nil {
			return rescaling.Apply(measured), nil
		}
		return measured, nil
	}
}

// HeldOut learns a profile from the first half of the history, and judges it on the second.
func (t Task) HeldOut(ctx context.Context, learn Learner) (*result.Backtest, error) {
	earlier := t
	earlier.History = new(*t.History)
	earlier.History.Rows = t.History.Rows[:t.split()]
	p, err := learn(ctx, earlier)
	if err != nil {
		return nil, err
	}
	return t.judge(ctx, p, len(earlier.History.Rows))
}

// split is the middle row, unless nothing before it shows what a request costs.
func (t Task) split() int {
	rows := t.History.Rows
	shown := slices.IndexFunc(rows, func(row history.Row) bool {
		return row.Rate > 0 && (row.CPU > 0 || row.Replicas != rows[0].Replicas)
	})
	return min(max(len(rows)/2, shown+1), len(rows)-1)
}

// Forecast judges a profile on all of the history that it owes nothing to. If that is little, the history's
// first half is fitted in its place.
func (t Task) Forecast(ctx context.Context, p model.Profile) (*result.Backtest, error) {
	const enough = time.Hour // assumed
	seen := t.seenBy(p)
	if seen > 0 && t.History.Time(len(t.History.Rows)-seen) < enough {
		return t.HeldOut(ctx, Fitted)
	}
	return t.judge(ctx, p, seen)
}

// seenBy counts the first rows, up to where a profile was fitted on this very history.
func (t Task) seenBy(p model.Profile) int {
	if !p.FromHistory() || p.Fit.LastHour.Replicas == 0 {
		return 0
	}
	// Another step moves the means a little. With no dates, only the means tell a history from a repeat of it.
	within := 0.01
	if t.History.Undated {
		within = 0
	}
	was, is := p.Fit.LastHour, t.hourUpTo(p.Fit.LastHour.End)
	if !scalar.EqualWithinRel(was.Rate, is.Rate, within) || !scalar.EqualWithinRel(was.Replicas, is.Replicas, within) {
		return 0
	}
	end := was.End.Sub(t.History.Start)
	return len(where(t.History.Rows, func(row history.Row) bool { return row.T <= end }))
}

func (t Task) hourUpTo(end time.Time) model.HourOfHistory {
	last := end.Sub(t.History.Start)
	rows := where(t.History.Rows, func(row history.Row) bool { return last-time.Hour < row.T && row.T <= last })
	if len(rows) == 0 {
		return model.HourOfHistory{}
	}
	rate := stat.Mean(each(rows, func(row history.Row) float64 { return float64(row.Rate) }), nil)
	return model.HourOfHistory{
		End: end.UTC(), Rate: units.Round(rate, storedDigits), Replicas: units.Round(mean(realCounts(rows)), storedDigits),
	}
}

var errScalingOff = model.NewInputError("the history has no replicas in the time that is judged")

// judge plays all of the rows, and scores those from one on.
func (t Task) judge(ctx context.Context, p model.Profile, from int) (*result.Backtest, error) {
	sim := twin.New(t.Spec, p, twin.Likely)
	if err := sim.CheckSupported(t.config()); err != nil {
		return nil, model.NewInputError("the autoscaler cannot be simulated, because %w", err)
	}
	all := t.stretches(t.History.Rows)
	rows := rowsOf(all)
	first := slices.IndexFunc(rows, func(row history.Row) bool { return row.T >= t.History.Rows[from].T })
	if first < 0 || slices.Max(realCounts(rows[first:])) == 0 {
		return nil, errScalingOff
	}
	likely, ends := t.ensemble(ctx, sim, p, all)
	timeline := timelineOf(rows, likely, ends)
	b := &result.Backtest{
		Fitted: timeline[:first], Timeline: timeline[first:],
		Judged: units.InSeconds(t.History.Time(len(rows) - first)), Resizes: resizes(rows[first:]),
	}

	actual, middle := realCounts(rows[first:]), twinCounts(b.Timeline)
	errorsOf := func(counts []int) (units.Share, float64) {
		return units.Share(mean(counts)/mean(actual) - 1), units.Round(distance(counts, actual), storedDigits)
	}
	b.ReplicaSecondsError, b.MeanReplicaError = errorsOf(middle)
	b.FormulaError, b.FormulaReplicaError = errorsOf(t.byFormula(p, all)[first:])
	means := []float64{mean(middle)}
	for _, counts := range slices.Concat(likely, ends) {
		means = append(means, mean(counts[first:]))
	}
	b.Real, b.Twin = units.Round(mean(actual), storedDigits), units.Round(means[0], storedDigits)
	b.Low, b.High = units.Round(slices.Min(means), storedDigits), units.Round(slices.Max(means), storedDigits)
	b.Partings = t.partings(p, rows[first:], b.Timeline)
	b.Changes = t.changes(ctx, sim, rows, timeline)
	return b, context.Cause(ctx)
}

const storedDigits = 6

// ensemble plays the twin on several seeds as it likely is, and with a request's cost at each end of its range.
func (t Task) ensemble(ctx context.Context, sim *twin.Twin, p model.Profile, all []stretch) (likely, ends [][]int) {
	const deviations = 1.645 // derived: for 90%
	// Chance evens out over a long history. All are assumed.
	seeds, seedsAtEnds := 11, 3
	if t.History.Traffic.Duration() > day {
		seeds, seedsAtEnds = 3, 1
	}
	spread := usualSpread
	if p.Fit != nil {
		spread = p.Fit.Spread
	}
	type play struct {
		sim  *twin.Twin
		seed uint64
	}
	var plays []play
	add := func(sim *twin.Twin, seeds int) {
		for i := range uint64(seeds) {
			plays = append(plays, play{sim, t.Seed + i})
		}
	}
	add(sim, seeds)
	for _, side := range []float64{-deviations, deviations} {
		add(sim.Varied(twin.Variation{Speed: math.Exp(side * spread), Start: 1, Reading: 1}), seedsAtEnds)
	}
	counts := parallel.Map(plays, func(p play) []int { return t.replay(ctx, p.sim, all, p.seed) })
	return counts[:seeds], counts[seeds:]
}

// timelineOf has the median of the likely fleets at each row, and the range of them all.
func timelineOf(rows []history.Row, likely, ends [][]int) []result.Counts {
	timeline := make([]result.Counts, len(rows))
	all := slices.Concat(likely, ends)
	counts := make([]int, len(all))
	for i, row := range rows {
		for j := range all {
			counts[j] = all[j][i]
		}
		timeline[i] = result.Counts{
			T: units.InSeconds(row.T), Rate: row.Rate, Real: row.Replicas,
			Twin: median(counts[:len(likely)]), Low: slices.Min(counts), High: slices.Max(counts),
		}
	}
	return timeline
}

func twinCounts(timeline []result.Counts) (counts []int) {
	for _, c := range timeline {
		counts = append(counts, c.Twin)
	}
	return counts
}

// partings are the few stretches that add most to the error. The timeline has one entry for each row.
func (t Task) partings(p model.Profile, rows []history.Row, timeline []result.Counts) (all []result.Parting) {
	// All are assumed. Fleets have parted if they differ by over a replica and a share, for longer than
	// their clocks can explain.
	const farShare, longEnough, most = 0.15, 2 * time.Minute, 3
	gap := func(c result.Counts) int { return max(c.Twin-c.Real, c.Real-c.Twin) }
	side := func(c result.Counts) int {
		if float64(gap(c)) <= max(1, farShare*float64(c.Real)) {
			return 0
		}
		return cmp.Compare(c.Twin, c.Real)
	}
	areas := map[units.Seconds]int{}
	var from int
	for _, run := range lists.Runs(timeline, func(a, b result.Counts) bool { return side(a) == side(b) }) {
		own := rows[from : from+len(run)]
		from += len(run)
		if side(run[0]) == 0 || t.History.Time(len(run)) < longEnough {
			continue
		}
		for _, c := range run {
			areas[run[0].T] += gap(c)
		}
		worst := slices.MaxFunc(run, func(a, b result.Counts) int { return gap(a) - gap(b) })
		s := t.settingsUnder(own[0].RecordedSettings)
		all = append(all, result.Parting{
			Start: run[0].T, End: run[len(run)-1].T + units.InSeconds(t.History.Traffic.Step),
			Real: worst.Real, Twin: worst.Twin,
			OutOfBounds: worst.Real < s.Min || s.Max > 0 && worst.Real > s.Max, CPU: t.cpuExcess(p, own),
		})
	}
	slices.SortStableFunc(all, func(a, b result.Parting) int { return areas[b.Start] - areas[a.Start] })
	return all[:min(most, len(all))]
}

// cpuExcess is how much more some rows used than a profile has for their load, and zero unless that is clear.
func (t Task) cpuExcess(p model.Profile, rows []history.Row) units.Share {
	const (
		clearly = 0.15 // assumed
		enough  = 20   // assumed: rows
	)
	var used, expected float64
	for i := 0; i < len(rows); i += len(rows)/enough + 1 {
		if reading, _ := p.SignalAt(model.CPU, rows[i].Load()); history.Known(rows[i].CPU) {
			used += t.cpu(rows[i])
			expected += reading
		}
	}
	if expected == 0 || math.Abs(used/expected-1) < clearly {
		return 0
	}
	return units.Share(used/expected - 1)
}
