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

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/units"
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

// Predict plays a trial on many seeds.
func Predict(ctx context.Context, model *twin.Twin, trial twin.Trial, scorer *score.Scorer) (Forecast, error) {
	f := Forecast{period: units.InSeconds(trial.Config.Traits().Period)}
	for range seeds {
		trial.Seed++
		record, err := model.Play(ctx, trial)
		if err != nil {
			return f, err
		}
		run := scorer.Run(record)
		scorer.Explain(&run, record)
		f.runs = append(f.runs, run)
	}
	return f, nil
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
			misses = append(misses, fmt.Sprintf("%s was %s live and %s on the twin (%s to %s by chance)", e.Figure.Name(), show(e.Live), show(e.Twin), show(e.Low), show(e.High)))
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

// Judge gives a live run its verdict. simulated is the twin's run of the load at
// true scale, or nil if it could not play the config, in which case lacks says why.
//
// A rehearsal tests the twin, not the settings: if the twin predicted it, the verdict
// is the twin's. A recommendation rests on the twin even where a load ran in full.
func Judge(live *result.Run, simulated *result.Run, lacks string) {
	doubt := func(format string, args ...any) {
		live.Verdict, live.Why = result.Inconclusive, fmt.Sprintf(format, args...)
	}
	missed := live.Prediction != nil && live.Prediction.Miss != ""
	stands := live.Rehearsal == nil && (live.Verdict == result.Failed || live.Config == result.Current)
	if !missed && (live.Verdict != result.Failed || live.Rehearsal != nil) {
		live.Void = "" // it made no difference
	}
	switch {
	case live.Verdict == result.Inconclusive:
	case live.Void != "" && (live.Verdict == result.Failed || !stands):
		doubt("%s, but %s", cmp.Or(live.Why, "the twin missed it"), live.Void)
	case stands:
	case missed:
		doubt("the twin missed it from %s on: %s", *live.Prediction.Parted, live.Prediction.Miss)
	case live.Rehearsal == nil:
	case simulated == nil:
		doubt("it was a rehearsal, which only the twin can carry to true scale, and %s; --speed 1 plays a load in true time", lacks)
	default:
		if live.Verdict, live.Why = simulated.Verdict, simulated.Why; live.Why != "" {
			live.Why = "at true scale on the twin, " + live.Why
		}
	}
}
