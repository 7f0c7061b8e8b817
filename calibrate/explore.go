package calibrate

import (
	"errors"

	"github.com/setpoint/setpoint/calibrate/whatif"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

// Explore readies a result for what-ifs. Where it has no recommendation, the arithmetic's stands in.
func Explore(r *result.Result) (whatif.Subject, error) {
	s, err := scenarios.FromResult(r)
	if err != nil {
		return whatif.Subject{}, err
	}
	c := newCalibration(s, Options{}, r)
	subject := whatif.Subject{Spec: s.Spec, Profile: r.Profile, Loads: c.loads(), Workload: c.workload()}
	subject.Recommended, err = scenarios.Recommended(r)
	switch {
	case err != nil:
	case subject.Recommended == nil, subject.Recommended.Settings().Target <= 0:
		subject.Recommended, subject.Notes, err = substitute(subject, r.Plan)
	case !r.Recommendation.Feasible:
		subject.Notes = []string{text.ExploringLeastBad}
	}
	if err == nil && subject.Recommended.Settings().Target <= 0 {
		err = errors.New("its recommendation has no target")
	}
	return subject, err
}

// substitute takes the place of a recommendation: a plan's first settings, or else the arithmetic's.
func substitute(s whatif.Subject, p *result.Plan) (controller.Config, []string, error) {
	config, err := tune.ByRule(s.Spec, s.Profile, s.Loads)
	if err == nil && p != nil && p.Settings.Max > 0 {
		return config.With(p.Settings), []string{text.ExploringPlan}, nil
	}
	return config, []string{text.ExploringArithmetic}, err
}
