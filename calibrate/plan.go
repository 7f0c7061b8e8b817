package calibrate

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/setpoint/setpoint/calibrate/plan"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/scenarios"
)

// Plan adds a capacity plan to a profile, and starts nothing.
func Plan(ctx context.Context, s *scenarios.Scenario, o Options) (*result.Result, error) {
	if !s.HasLoads() {
		return nil, model.NewInputError("a plan needs your own traffic: give the scenario loads, such as [{diurnal: {trough: 40/s, peak: 400/s}}] or a trace")
	}
	known, err := knownProfile(s, o)
	if err != nil {
		return nil, err
	}
	return begin(ctx, s, o, known, func(ctx context.Context, j *job) error {
		if err := j.rescale(); err != nil {
			return err
		}
		r := j.result
		// A plan adds to the folder's result, if that is of the same profile.
		if j.keepOwn(); o.Earlier != nil && !o.Earlier.Partial && sameJSON(o.Earlier.Profile, r.Profile) && o.Earlier.SLO == r.SLO {
			r.Recommendation, r.Runs = o.Earlier.Recommendation, o.Earlier.Runs
		}
		j.stage("Planning on the twin")
		j.noteAutoscaler()
		task := plan.Task{Task: j.task(j.loads()), CPU: r.Service.CPULimit, Now: r.Created}
		if r.Production != nil {
			task.Faster = r.Production.Rates
		}
		r.Modelled = j.twin(twin.Likely).Assumptions()
		r.Plan, err = plan.Make(ctx, task)
		return err
	})
}

// sameJSON compares profiles as they are stored, which is to six digits.
func sameJSON(a, b model.Profile) bool {
	one, _ := json.Marshal(a) // plain data always encodes
	other, _ := json.Marshal(b)
	return bytes.Equal(one, other)
}
