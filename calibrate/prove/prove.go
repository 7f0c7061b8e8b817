// Package prove holds the twin to a live run.
package prove

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// seeds is as many as it takes for their range to hold 19 runs in 20 on two figures at once.
const seeds = 79

// The twin's stated errors. Reaction time may also be out by a period of the controller.
const (
	replicaError  = 0.10
	reactionError = 0.15
	badError      = 0.03
)

// Forecast is the twin's runs of a trial that is yet to be played live.
type Forecast struct {
	runs   []result.Run
	period units.Seconds
}

// Predict plays a run on many seeds. Each has its own draw from the profile's uncertainty, so that
// the range is that of what is not known as well as that of chance.
func Predict(ctx context.Context, play rehearse.Play, p model.Profile) (Forecast, error) {
	f := Forecast{period: units.InSeconds(play.Lead.Config.Traits().Period)}
	lead, scorer := twin.New(play.Spec, p, twin.Likely), play.Scorer(p)
	play.Lead.Keep = func(from, to int) bool { return from != to }
	f.runs = make([]result.Run, seeds)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range seeds {
		group.Go(func() (err error) {
			f.runs[i], _, err = play.Simulate(ctx, lead, drawn(play.Spec, p, i), scorer, play.Lead.Seed+uint64(i)+1)
			return err
		})
	}
	return f, group.Wait()
}

// These are standard deviations, as shares, of what differs between a measurement and a run some minutes later.
const (
	// drift is in a replica's speed. It is fitted to repeated trials of saturation on a shared virtual machine.
	drift = 0.06
	// misreading is in a signal's curve, which rests on a few seconds at each load. It is assumed.
	misreading = 0.06
	// leastStartSpread is assumed, since a few starts can agree by chance.
	leastStartSpread = 0.15
)

// drawn is one of the twins that a profile allows. Each unknown goes through its whole range, in an order of its own.
func drawn(s spec.Spec, p model.Profile, i int) *twin.Twin {
	if p.Capacity.Source != model.Measured {
		return twin.New(s, p, twin.Likely)
	}
	deviations := func(stride int) float64 {
		return distuv.UnitNormal.Quantile((float64(i*stride%seeds) + 0.5) / seeds)
	}
	c := *p.Capacity
	c.RPS = capacityAt(c, deviations(1))
	p.Capacity = &c
	return twin.New(s, p, twin.Likely).Varied(twin.Variation{
		Speed:   math.Exp(drift * deviations(29)),
		Start:   math.Exp(startSpread(p.Warmup) * deviations(12)),
		Reading: math.Exp(misreading * deviations(44)),
	})
}

// capacityAt is some standard deviations from the estimate, by the width of its 90% interval on that side.
func capacityAt(c model.Capacity, deviations float64) units.Rate {
	end := c.High
	if deviations < 0 {
		end = c.Low
	}
	ends := math.Abs(deviations) / distuv.UnitNormal.Quantile(0.95)
	return c.RPS * units.Rate(math.Pow(float64(end/c.RPS), ends))
}

// startSpread is worked out from the range of the starts, which for three is 1.7 standard deviations.
func startSpread(w *model.Warmup) float64 {
	if w == nil || w.UsefulLow == 0 {
		return 0
	}
	return max(leastStartSpread, math.Log(float64(w.UsefulHigh/w.UsefulLow))/1.7)
}

// Decisions are those of the run in the middle, by replica time.
func (f Forecast) Decisions() []result.Decision {
	return slices.SortedStableFunc(slices.Values(f.runs), func(a, b result.Run) int { return cmp.Compare(a.ReplicaSeconds, b.ReplicaSeconds) })[len(f.runs)/2].Decisions
}

// Against sets the forecast beside what happened.
func (f Forecast) Against(live result.Run) *result.Prediction {
	verdicts := sorted(f.runs, func(r result.Run) result.Verdict { return r.Verdict })
	p := &result.Prediction{Seeds: len(f.runs), Verdict: verdicts[len(verdicts)/2], Timeline: f.timeline(live)}
	compare := func(figure result.Figure, runs []result.Run, allowed func(twin float64) float64) {
		read := func(r result.Run) float64 { v, _ := figure.Of(r); return v }
		values := sorted(runs, read)
		e := result.Error{Figure: figure, Live: read(live), Twin: values[len(values)/2], Low: values[0], High: values[len(values)-1]}
		e.Allowed = allowed(e.Twin)
		for _, v := range []*float64{&e.Live, &e.Twin, &e.Low, &e.High, &e.Allowed} {
			*v = units.Round(*v, 6)
		}
		p.Errors = append(p.Errors, e)
	}
	compare(result.ReplicaSeconds, f.runs, func(v float64) float64 { return replicaError * v })
	compare(result.BadShare, f.runs, func(float64) float64 { return badError })
	timing := func(v float64) float64 { return max(reactionError*v, float64(f.period)) }
	if reacted := slices.DeleteFunc(slices.Clone(f.runs), func(r result.Run) bool { return r.Reaction == nil }); live.Reaction != nil && len(reacted) > 0 {
		compare(result.Reaction, reacted, timing)
	}
	// A verdict can turn on a breach that the figures above hardly show. It is known to within a span at each end.
	if !slices.Contains(verdicts, live.Verdict) {
		compare(result.LongestBreach, f.runs, func(v float64) float64 { return max(10, timing(v)) })
	}

	if i := slices.IndexFunc(p.Errors, result.Error.Missed); i >= 0 {
		p.Parted = f.parted(live, p.Errors[i].Figure)
	}
	return p
}

func sorted[T cmp.Ordered](runs []result.Run, read func(result.Run) T) []T {
	values := make([]T, len(runs))
	for i, r := range runs {
		values[i] = read(r)
	}
	slices.Sort(values)
	return values
}

// at gives one quantity of every run at a moment, in order.
func at[T cmp.Ordered](runs []result.Run, t units.Seconds, read func(result.Tick) T) []T {
	return sorted(runs, func(r result.Run) T {
		return read(r.Timeline[max(0, sort.Search(len(r.Timeline), func(i int) bool { return r.Timeline[i].T > t })-1)])
	})
}

func (f Forecast) timeline(live result.Run) (all []result.Predicted) {
	middle := len(f.runs) / 2
	for _, tick := range live.Timeline {
		ready := at(f.runs, tick.T, func(t result.Tick) int { return t.Ready })
		all = append(all, result.Predicted{
			T: tick.T, Ready: ready[middle], Fewest: ready[0], Most: ready[len(ready)-1],
			Served:  at(f.runs, tick.T, func(t result.Tick) units.Rate { return t.Served })[middle],
			Latency: at(f.runs, tick.T, func(t result.Tick) units.Seconds { return t.Latency })[middle],
		})
	}
	return all
}

// parted is when the running gap in what makes a figure first reached a fifth of its widest.
func (f Forecast) parted(live result.Run, figure result.Figure) *units.Seconds {
	read := func(t result.Tick) float64 { return float64(t.Desired) }
	if figure == result.BadShare || figure == result.LongestBreach {
		read = func(t result.Tick) float64 { return float64(t.Offered) * float64(*cmp.Or(t.Bad, new(units.Share))) }
	}
	var gaps []float64
	var gap float64
	for _, tick := range live.Timeline {
		gap += read(tick) - at(f.runs, tick.T, read)[len(f.runs)/2]
		gaps = append(gaps, math.Abs(gap))
	}
	widest := slices.Max(gaps)
	return &live.Timeline[slices.IndexFunc(gaps, func(gap float64) bool { return gap >= widest/5 })].T
}
