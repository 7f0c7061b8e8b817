package calibrate

import (
	"errors"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/whatif"
	"github.com/setpoint/setpoint/scenarios"
)

// Explore readies a result for what-ifs. Where it has no recommendation, the arithmetic's stands in.
func Explore(r *result.Result) (whatif.Subject, error) {
	s, err := scenarios.FromResult(r)
	if err != nil {
		return whatif.Subject{}, err
	}
	j := &job{scenario: s, result: r}
	subject := whatif.Subject{Spec: s.Spec, Profile: r.Profile, Loads: j.loads(), Workload: j.workload()}
	subject.Recommended, err = scenarios.Recommended(r)
	switch {
	case err != nil:
	case subject.Recommended == nil:
		subject.Notes = []string{"This result has no recommendation that can be replayed, so the arithmetic rule's settings stand in for one."}
		subject.Recommended, err = tune.ByRule(s.Spec, r.Profile, subject.Loads)
		if err == nil && r.Plan != nil && r.Plan.Settings.Max > 0 {
			subject.Recommended, subject.Notes = subject.Recommended.With(r.Plan.Settings), []string{"The recommendation is that of the plan's month 0."}
		}
	case !r.Recommendation.Feasible:
		subject.Notes = []string{"No setting serves every load, so the recommendation is only the least bad."}
	}
	if err == nil && subject.Recommended.Settings().Target <= 0 {
		err = errors.New("its recommendation has no target")
	}
	return subject, err
}
