// Package prove holds the twin to a live run.
package prove

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// seeds is derived: as many as it takes for their range to hold 19 runs in 20 on two figures at once.
const seeds = 79

// The twin's stated errors, which are limits that it is held to. Reaction time may also be out by a
// period of the controller.
const (
	replicaError  = 0.10
	reactionError = 0.15
	badError      = 0.03
	// breachError is derived, in seconds: a breach is known to within a span at each end.
	breachError = float64(2 * score.SpanTime / time.Second)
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
	lead := twin.New(play.Spec, p, twin.Likely)
	scorer := play.Scorer(p)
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

// Decisions are those of the run in the middle, by replica time.
func (f Forecast) Decisions() []result.Decision {
	byReplicaTime := func(a, b result.Run) int { return cmp.Compare(a.ReplicaSeconds, b.ReplicaSeconds) }
	return median(slices.SortedStableFunc(slices.Values(f.runs), byReplicaTime)).Decisions
}

// Against sets the forecast beside what happened.
func (f Forecast) Against(live result.Run) *result.Prediction {
	verdicts := sorted(f.runs, func(r result.Run) result.Verdict { return r.Verdict })
	p := &result.Prediction{Seeds: len(f.runs), Verdict: median(verdicts), Timeline: f.timeline(live)}
	add := func(figure result.Figure, runs []result.Run) {
		p.Errors = append(p.Errors, f.errorIn(figure, live, runs))
	}
	add(result.ReplicaSeconds, f.runs)
	add(result.BadShare, f.runs)
	reacted := slices.DeleteFunc(slices.Clone(f.runs), func(r result.Run) bool { return r.Reaction == nil })
	if live.Reaction != nil && len(reacted) > 0 {
		add(result.Reaction, reacted)
	}
	// A verdict can turn on a breach that the figures above hardly show.
	if !slices.Contains(verdicts, live.Verdict) {
		add(result.LongestBreach, f.runs)
	}
	if i := slices.IndexFunc(p.Errors, result.Error.Missed); i >= 0 {
		p.Parted = f.parted(live, p.Errors[i].Figure)
	}
	return p
}

// errorIn sets a figure of the live run beside that of some of the twin's.
func (f Forecast) errorIn(figure result.Figure, live result.Run, runs []result.Run) result.Error {
	read := func(r result.Run) float64 {
		value, _ := figure.Of(r)
		return value
	}
	asStored := func(value float64) float64 { return units.Round(value, 6) }
	values := sorted(runs, read)
	return result.Error{
		Figure:  figure,
		Live:    asStored(read(live)),
		Twin:    asStored(median(values)),
		Low:     asStored(values[0]),
		High:    asStored(values[len(values)-1]),
		Allowed: asStored(f.allowedError(figure, median(values))),
	}
}

// allowedError is the twin's stated error in a figure for which it predicts a value.
func (f Forecast) allowedError(figure result.Figure, predicted float64) float64 {
	timing := max(reactionError*predicted, float64(f.period))
	switch figure {
	case result.ReplicaSeconds:
		return replicaError * predicted
	case result.BadShare:
		return badError
	case result.LongestBreach:
		return max(breachError, timing)
	}
	return timing
}

func median[T any](inOrder []T) T { return inOrder[len(inOrder)/2] }

func sorted[T cmp.Ordered](runs []result.Run, read func(result.Run) T) []T {
	values := make([]T, len(runs))
	for i, r := range runs {
		values[i] = read(r)
	}
	slices.Sort(values)
	return values
}
