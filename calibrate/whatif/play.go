package whatif

import (
	"context"
	"errors"
	"fmt"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// The stated limits on one run.
const (
	mostStarts  = 200_000
	mostChanges = 2000
)

// play is on the result's own seed, so that the same settings give the report's figures.
func (p posed) play(ctx context.Context, end twin.End, c controller.Config) (result.Run, loop.Record, error) {
	sim := twin.New(p.Spec, p.Profile, end)
	trial := sim.Trial(p.load, p.load.Begin(), c, p.Seed)
	trial.MostStarts = mostStarts
	run, record, err := sim.Report(ctx, p.load, trial, mostChanges)
	if errors.Is(err, loop.ErrTooManyStarts) {
		err = fmt.Errorf("these settings start over %s: lower max or the spike, or lengthen the scale-in delay",
			units.Count(mostStarts, "replica"))
	}
	return run, record, err
}

// playShown gives an answer its run. As in a report, the verdict also rests on the profile's other end.
func (p posed) playShown(ctx context.Context, c controller.Config, a *result.Answer) error {
	run, record, err := p.play(ctx, twin.Likely, c)
	if err != nil {
		return err
	}
	other, _, err := p.play(ctx, twin.OtherEnd(run.Verdict), c)
	if err != nil {
		return err
	}
	asRecorded := p.dials.get(model.DialSpike) == 1 && p.dials.get(model.DialStartup) == float64(p.dials.usualStartup)
	verdict.Decide(verdict.Evidence{
		Run: &run, SLO: p.Spec.SLO, OtherEnd: &other,
		FromHistory: p.Profile.FromHistory(), HeldInProduction: asRecorded && p.HeldInProduction(c.Settings()),
	}).Record(&run)
	text.Explain(&run)
	a.Tried, a.Thrashes, a.MeanReplicas = run, run.Oscillates(), run.MeanReplicas()
	a.Desired = steps(score.Desired(record.Lives), run, func(t result.Tick) int { return t.Desired })
	a.Ready = steps(score.Ready(record.Lives), run, func(t result.Tick) int { return t.Ready })
	if run.MostUnready > 0 { // only the ticks know of failed readiness checks
		a.Ready = steps(nil, run, func(t result.Tick) int { return t.Ready })
	}
	return nil
}

// steps has a count at each of its first changes, and after those at each tick.
func steps(counts score.Counts, run result.Run, atTick func(result.Tick) int) (points [][2]float64) {
	last := -1.0
	for at, n := range counts.All {
		if len(points) == mostChanges || at >= run.Duration.Duration() {
			break
		}
		last = at.Seconds()
		points = append(points, [2]float64{last, float64(n)})
	}
	if len(counts) > 0 && len(points) < mostChanges {
		return points
	}
	for _, tick := range run.Timeline {
		if float64(tick.T) > last {
			points = append(points, [2]float64{float64(tick.T), float64(atTick(tick))})
		}
	}
	return points
}
