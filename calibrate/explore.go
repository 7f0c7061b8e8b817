package calibrate

import (
	"errors"
	"path"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/whatif"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

// Explore readies a result for what-ifs. Where it has no recommendation, the arithmetic's stands in.
// The scenario has the user's own files: it is the one that was tuned, or one from scenarios.FromFolder.
func Explore(s *scenarios.Scenario, r *result.Result) (whatif.Subject, error) {
	stored, err := scenarios.FromResult(r)
	if err != nil {
		return whatif.Subject{}, err
	}
	c := newCalibration(s, Options{Seed: r.Seed}, r)
	subject := whatif.Subject{Task: newCalibration(stored, c.Options, r).task(nil)}
	subject.Loads = loadsOf(stored.Spec, r.Profile)
	subject.Current = stored.Autoscaler.Current
	subject.HeldInProduction = c.heldInProduction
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
	subject.Write = c.written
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

// written is the user's own file with a config in it, or else the config as a new file.
func (c *calibration) written(config controller.Config) model.File {
	fresh := config.Export(c.workload())[0]
	file := c.spec.Autoscaler.File
	if file == nil || file.Config.Settings().Platform != config.Settings().Platform {
		return fresh
	}
	tuned, _, err := rewrite(*file, file.Config.With(config.Settings()), c.workload())
	switch {
	case err != nil, len(tuned.ByHand) > 0:
		return fresh
	case len(tuned.Files) == 1:
		return model.File{Name: path.Base(tuned.Files[0].Name), Content: tuned.Files[0].Content}
	case tuned.Object != "":
		fresh.Content = tuned.Object
	}
	return fresh
}
