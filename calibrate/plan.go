package calibrate

import (
	"context"

	"github.com/setpoint/setpoint/calibrate/plan"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

var errNoLoads = model.NewInputError("a plan needs your own traffic: " +
	"give the scenario loads, such as [{diurnal: {trough: 40/s, peak: 400/s}}] or a trace")

// Plan adds a capacity plan to a profile, and starts nothing.
func Plan(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	if !s.HasLoads() && s.History == nil {
		return nil, errNoLoads
	}
	return fromProfile(ctx, s, o, func(ctx context.Context, c *calibration) (err error) {
		r := c.result
		c.keepOwn()
		// A plan adds to the folder's result, if that is of the same profile.
		if e := o.Earlier; e != nil && !e.Partial && e.SLO == r.SLO && result.SameStored(e.Profile, r.Profile) {
			r.Recommendation, r.Runs, r.Judged = e.Recommendation, e.Runs, e.Judged
		}
		c.stage(text.StagePlanning)
		c.noteAutoscaler()
		task := plan.Task{Task: c.task(c.loads()), CPU: r.Service.CPULimit, Now: r.Created}
		task.Spec.Limits.OwnMax = nil // a plan is to say what each month needs
		if r.Production != nil {
			task.Faster = r.Production.Rates
		}
		r.Modelled = c.twin(twin.Likely).Assumptions()
		r.Plan, err = plan.Make(ctx, task)
		return err
	})
}
