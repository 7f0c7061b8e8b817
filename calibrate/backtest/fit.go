package backtest

import (
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// replica is all that is fitted of one.
type replica struct {
	curve
	model.Unsteady
	ready time.Duration
}

// fitter learns from some of a history's rows.
type fitter struct {
	Task
	rows []history.Row
	// signal is the one that needs a curve, if any does. steadyRows have its readings, and are none if it is inferred.
	signal     model.Signal
	steadyRows []history.Row
	// readySeen is set if the rows show how long a start takes.
	readySeen bool
}

// longestFit is assumed: a week has each kind of day, and what is older may be of another release.
const longestFit = 7 * day

var (
	errNoTraffic = model.NewInputError("the part of the history that a profile is fitted on has no traffic: " +
		"give a longer one")
	errNothingShown = model.NewInputError("the history has no CPU, and its fleet never changed size, so nothing " +
		"shows what a request costs: add cpu_percent_of_request, or give a longer history, or a profile")
)

// Fit is the profile that the whole history shows.
func (t Task) Fit(ctx context.Context) (model.Profile, error) {
	rows := t.History.Rows
	end := rows[len(rows)-1].T
	f := fitter{Task: t, rows: where(rows, func(row history.Row) bool { return end-row.T < longestFit })}
	if !slices.ContainsFunc(f.rows, func(row history.Row) bool { return row.Rate > 0 }) {
		return model.Profile{}, errNoTraffic
	}
	r, err := f.firstGuess()
	if err != nil {
		return model.Profile{}, err
	}
	if t.config() != nil && resizes(f.rows) > 0 {
		r = f.refine(ctx, r)
	}
	p := f.profile(r)
	p.Fit.Spread = f.spread(r.curve)
	p.Fit.LastHour = t.hourUpTo(t.History.Start.Add(end))
	f.addLatency(&p)
	f.addCapacity(&p, r.curve, rows)
	return p, context.Cause(ctx)
}

// firstGuess goes by the recorded CPU, or else by what the autoscaler chose.
func (f *fitter) firstGuess() (r replica, err error) {
	r.ready, f.readySeen = f.startup()
	r.curve = straightOver(f.rows)
	f.signal = f.scaledOn()
	if steady := f.steady(f.rows); len(steady) > 0 && (f.signal == "" || f.signal == model.CPU) {
		f.signal = model.CPU
		f.steadyRows = f.sinceRelease(steady)
		if since := f.steadyRows[0].T; since > steady[0].T {
			f.rows = where(f.rows, func(row history.Row) bool { return row.T >= since })
		}
		r.curve = f.regress(f.steadyRows)
		r.Noise = f.noise(r.curve)
		r.Resize = f.resize(r.curve)
		return r, nil
	}
	if f.signal == "" {
		return r, nil
	}
	if resizes(f.rows) == 0 {
		return r, errNothingShown
	}
	// Above its min, a fleet is about at its target at the highest loads that it is left with.
	const high = 0.7 // assumed
	busy, smallest := where(f.rows, func(row history.Row) bool { return row.Rate > 0 }), slices.Min(realCounts(f.rows))
	above := where(busy, func(row history.Row) bool { return row.Replicas > smallest })
	if len(above) == 0 {
		above = busy
	}
	load := quantile(each(above, history.Row.Load), high)
	r.busy = f.target(above[0], f.signal) * float64(r.usual/load)
	return r, nil
}

// scaledOn is the first of the config's signals that does not follow from the rate alone, CPU before any other.
func (f *fitter) scaledOn() model.Signal {
	if f.config() == nil {
		return ""
	}
	var found model.Signal
	for _, target := range f.config().Settings().Targets() {
		followsRate := target.Signal == model.RPS || target.Signal == model.Memory || target.Signal == model.Tail
		if target.Signal == model.CPU || found == "" && !followsRate {
			found = target.Signal
		}
	}
	return found
}

// target is the one on a signal at the time of a row, and zero if there was none.
func (t Task) target(row history.Row, signal model.Signal) float64 {
	if t.config() == nil {
		return 0
	}
	for _, target := range t.settingsUnder(row.RecordedSettings).Targets() {
		if target.Signal == signal {
			return target.Value
		}
	}
	return 0
}

// noise is from one steady row to the next, in which the load's own changes cancel out.
func (f *fitter) noise(c curve) units.Share {
	// The difference of two normal draws has a median size of this many standard deviations. Derived.
	const medianApart = 0.954
	apart := []float64{0}
	for i := 1; i < len(f.steadyRows); i++ {
		apart = append(apart, math.Abs(f.excess(f.steadyRows[i:i+1], c)-f.excess(f.steadyRows[i-1:i], c)))
	}
	return units.Share(median(apart) / medianApart)
}

// resize is the CPU beyond the curve in the rows after a change of size, if that is clearly more than chance.
func (f *fitter) resize(c curve) model.Surcharge {
	const lasts, clearly = time.Minute, 3 // assumed; the second is in standard errors
	var excess []float64
	resized := -day
	for i, row := range f.rows {
		if i > 0 && row.Replicas != f.rows[i-1].Replicas {
			resized = row.T
		}
		if row.T-resized < lasts && row.CPU > 0 {
			excess = append(excess, f.cpu(row)-min(c.at(row.Load()), f.limit()))
		}
	}
	if more, deviation := stat.MeanStdDev(excess, nil); more > clearly*stat.StdErr(deviation, float64(len(excess))) {
		return model.Surcharge{Percent: more, For: units.InSeconds(lasts)}
	}
	return model.Surcharge{}
}

// startup is by Little's law: the replica-seconds spent waiting after each scale-out, divided by the replicas
// that were added. It needs no row to fall within any one start.
func (f *fitter) startup() (ready time.Duration, seen bool) {
	// All are assumed. To take no start-up would flatter every autoscaler, and a longer wait is of a pod that is stuck.
	const usual, longest, enoughAdded = 15 * time.Second, 15 * time.Minute, 3
	var added, waiting float64
	var since time.Duration
	starting := false
	for i := 1; i < len(f.rows); i++ {
		row := f.rows[i]
		if more := row.Replicas - f.rows[i-1].Replicas; more > 0 && history.Known(row.Ready) {
			added += float64(more)
			since, starting = row.T, true
		}
		starting = starting && row.Ready < float64(row.Replicas) && row.T-since < longest
		if starting {
			waiting += float64(row.Replicas) - row.Ready
		}
	}
	if added < enoughAdded {
		return usual, false
	}
	// The twin adds what the platform takes by itself.
	supply := f.Spec.Autoscaler.Supply
	whole := units.Times(f.History.Traffic.Step, waiting/added)
	return max(time.Second, whole-supply.Provisioning-supply.Probe.Period/2), true
}

// profile has a placeholder for capacity, which the twin's fleet does not depend on.
func (f *fitter) profile(r replica) model.Profile {
	const (
		// mostOverSeen is a limit on saturation where nothing sets one.
		mostOverSeen = 4
		points       = 16 // assumed to be fine enough
	)
	p := model.Profile{
		Saturation: mostOverSeen * r.highest,
		CPURequest: f.Spec.CPURequest,
		Placement:  f.Spec.Placement,
		Warmup:     model.AssumedWarmup(units.InSeconds(r.ready), units.InSeconds(r.ready)),
		Unsteady:   r.Unsteady,
		Fit: &model.Fit{
			Length: units.InSeconds(f.History.Time(len(f.rows))), Signal: f.signal,
			Inferred: f.signal != "" && f.steadyRows == nil,
		},
	}
	if f.readySeen {
		p.Warmup.Source = model.Recorded
	}
	if f.signal == model.CPU {
		// Where the rows show more than the limit, it was not the limit then.
		p.Saturation = r.rateAt(slices.Max(append(each(f.steadyRows, f.cpu), f.limit(), 2*r.idle)), p.Saturation)
	}
	half := p.Saturation / 2
	p.Capacity = &model.Capacity{Source: model.Recorded, RPS: half, Low: half, High: half}
	top := min(r.highest, p.Saturation*(points-1)/points)
	for i := range points + 1 {
		p.Curve = append(p.Curve, f.point(r.curve, top*units.Rate(square(float64(i)/points))))
	}
	p.Curve = append(p.Curve, f.point(r.curve, p.Saturation))
	return p
}

func (f *fitter) point(c curve, rate units.Rate) model.Point {
	point := model.Point{Rate: rate}
	if f.signal != "" {
		point.Signals = map[model.Signal]float64{f.signal: c.at(rate)}
	}
	if f.signal == model.CPU {
		point.CPU = f.Spec.CPURequest * units.Cores(c.at(rate)/100)
	}
	return point
}

// addLatency gives each point of the curve the median of the rows that are nearest to it.
func (f *fitter) addLatency(p *model.Profile) {
	const enough = 3 // assumed
	near := make([][]units.Seconds, len(p.Curve))
	for _, row := range f.rows {
		i := slices.IndexFunc(p.Curve, func(point model.Point) bool { return point.Rate >= row.Load() })
		if i > 0 && row.Load()-p.Curve[i-1].Rate < p.Curve[i].Rate-row.Load() {
			i--
		}
		if i >= 0 && row.Latency > 0 {
			near[i] = append(near[i], row.Latency)
		}
	}
	for i, latencies := range near {
		if len(latencies) >= enough {
			p.Curve[i].Latency = median(latencies)
		}
	}
}

// How much what a request costs differs from one day to another, as standard deviations of its logarithm.
const (
	// usualSpread is assumed where the days that would show it are lacking, as on a shared machine.
	usualSpread = 0.15
	// leastSpread is assumed, for the twin's own error.
	leastSpread = 0.03
	// oneResizeSpread is assumed of a cost that is inferred from a single change of size. More narrow it.
	oneResizeSpread = 0.4
)

func (f *fitter) spread(c curve) float64 {
	const enoughDays = 3 // assumed
	switch {
	case f.signal == "":
		return leastSpread
	case f.steadyRows == nil:
		return math.Hypot(usualSpread, oneResizeSpread/math.Sqrt(float64(resizes(f.rows))))
	case len(days(f.steadyRows)) < enoughDays:
		return usualSpread
	}
	var squares float64
	all := days(f.steadyRows)
	for _, rows := range all {
		squares += square(f.excess(rows, c))
	}
	return math.Hypot(leastSpread, math.Sqrt(squares/float64(len(all)-1)))
}
