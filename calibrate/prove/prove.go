// Package prove holds the twin to a live run.
package prove

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// seeds is as many as it takes for their range to hold 19 runs in 20.
const seeds = 39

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
func Predict(ctx context.Context, play rehearse.Play, p profile.Profile) (Forecast, error) {
	f := Forecast{period: units.InSeconds(play.Lead.Config.Traits().Period)}
	lead, scorer := twin.New(play.Scenario, p, twin.Likely), play.Scorer(p)
	play.Lead.Keep = func(from, to int) bool { return from != to }
	for i := range seeds {
		model := drawn(play.Scenario, p, i)
		record, err := play.Run(ctx, lead, func(s loop.State) (loop.Plant, error) {
			return model.Plant(play.OnTwin(s, play.Lead.Seed+uint64(i)+1)), nil
		})
		if err != nil {
			return f, err
		}
		run := scorer.Run(record)
		scorer.Explain(&run, record)
		f.runs = append(f.runs, run)
	}
	return f, nil
}

// drift is the standard deviation of a machine's speed from one minute to another. It is fitted to
// repeated trials of saturation on a shared virtual machine.
const drift = 0.06

// drawn is one of the twins that a profile allows. Each unknown goes through its whole range, in an order of its own.
func drawn(s *scenarios.Scenario, p profile.Profile, i int) *twin.Twin {
	if p.Capacity.Source != profile.Measured {
		return twin.New(s, p, twin.Likely)
	}
	quantile := func(stride int) float64 { return (float64(i*stride%seeds) + 0.5) / seeds }
	c := *p.Capacity
	c.RPS = units.Rate(between(float64(c.Low), float64(c.RPS), float64(c.High), quantile(1)))
	p.Capacity = &c
	start := 1.0
	if w := p.Warmup; w != nil && w.Useful > 0 {
		start = between(float64(w.UsefulLow), float64(w.Useful), float64(w.UsefulHigh), quantile(7)) / float64(w.Useful)
	}
	speed := distuv.Normal{Mu: 1, Sigma: drift}.Quantile(quantile(16))
	return twin.New(s, p, twin.Likely).Varied(speed, start)
}

// between goes evenly from low to a median, and from there to high.
func between(low, median, high, quantile float64) float64 {
	if quantile < 0.5 {
		return low + (median-low)*2*quantile
	}
	return median + (high-median)*(2*quantile-1)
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

	var misses []string
	for _, e := range p.Errors {
		if show := e.Figure.Format; e.Missed() {
			misses = append(misses, fmt.Sprintf("%s was %s live and %s on the twin (its range was %s to %s)", e.Figure.Name(), show(e.Live), show(e.Twin), show(e.Low), show(e.High)))
			p.Parted = cmp.Or(p.Parted, f.parted(live, e.Figure))
		}
	}
	p.Miss = strings.Join(misses, ", and ")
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
