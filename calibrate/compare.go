package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

// Gate is what a comparison is judged by.
type Gate struct {
	Tolerance units.Share
	// Pairs fixes how many new replicas each side is measured on. Without it they are measured until the
	// answer is clear or Time is spent, which by default goes by the effort.
	Pairs int
	Time  time.Duration
}

// comparison is the work on two scenarios.
type comparison struct {
	*result.Comparison
	terms       compare.Terms
	budget      compare.Budget
	base, other *calibration
}

var sideNames = [2]string{"Base", "New"}

func (c *comparison) sides() [2]*calibration { return [2]*calibration{c.base, c.other} }

var errOneProfile = model.NewInputError("only one side has a profile: " +
	"give two results, two scenarios with a profile, or two without one, to be measured in turns")

// Compare judges whether a new side scales worse than a base. Two scenarios that have
// profiles are judged on those and start nothing. Two that have none are measured in turns.
func Compare(ctx context.Context, base, other *scenarios.Scenario, g Gate, o Options) (*result.Comparison, error) {
	if (base.Known == nil) != (other.Known == nil) {
		return nil, errOneProfile
	}
	c := comparison{
		Comparison: &result.Comparison{Version: result.Version, Seed: o.Seed, Tolerance: g.Tolerance},
		terms:      compare.Terms{Tolerance: g.Tolerance},
		budget:     compare.Budget{Rounds: g.Pairs, Time: g.Time},
	}
	_, err := begin(ctx, base, o, base.Known, func(ctx context.Context, first *calibration) error {
		_, err := begin(ctx, other, o, other.Known, func(ctx context.Context, second *calibration) error {
			c.base, c.other = first, second
			return c.judge(ctx)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, side := range c.sides() {
		for _, note := range side.result.Notes {
			c.Notes = append(c.Notes, sideNames[i]+": "+note)
		}
	}
	c.Conclude()
	return c.Comparison, nil
}

func (c *comparison) judge(ctx context.Context) error {
	if why, unlike := c.unlike(); unlike {
		c.Unlike = why
		return nil
	}
	changes, err := c.changes(ctx)
	if err != nil {
		return err
	}
	c.Figures = c.terms.Judge(changes)
	var runs []result.Run
	if c.base.result.Profile.Capacity == nil {
		c.Notes = append(c.Notes, text.ComparedQuickly)
	} else {
		runs, err = c.playLoads(ctx, changes)
	}
	if err != nil {
		return err
	}
	want := c.other.spec.Expect
	expected := append(verdict.OfCapacity(want, c.other.result.Profile), verdict.OfRuns(want, runs)...)
	c.Expectations = text.Expectations(expected)
	return nil
}

// unlike reports whether the sides cannot be held against each other.
func (c *comparison) unlike() (why string, unlike bool) {
	a, b := *c.base.result, *c.other.result
	base, other := c.base.scenario, c.other.scenario
	inTurns := base.Known == nil
	changed := base.HasService && other.HasService && base.Fingerprint() != other.Fingerprint()
	switch {
	case inTurns && !result.SameStored(base.Traffic.Mix, other.Traffic.Mix):
		return text.SidesSendOtherRequests, true
	case inTurns: // measured here and now, a new CPU limit is a change like any other
		b.Service.CPULimit = a.Service.CPULimit
	case changed && a.Machine != nil && reflect.DeepEqual(a.Profile.Curve, b.Profile.Curve):
		return text.SidesShareAProfile, true
	}
	why = compare.Unlike(&a, &b)
	return why, why != ""
}

// changes measures the sides, unless they have profiles.
func (c *comparison) changes(ctx context.Context) ([]compare.Change, error) {
	if c.base.scenario.Known == nil {
		return c.measureInTurns(ctx)
	}
	rescale := func(side *calibration) error { return side.rescale(side.scenario.Production) }
	if err := errors.Join(rescale(c.base), rescale(c.other)); err != nil {
		return nil, err
	}
	return compare.Profiles(c.base.result.Profile, c.other.result.Profile), nil
}

func (c *comparison) measureInTurns(ctx context.Context) ([]compare.Change, error) {
	effort := c.base.Effort
	var parts []measure.Part
	c.budget.Time = cmp.Or(c.budget.Time, effort.Comparison)
	if effort != measure.Quick {
		parts = []measure.Part{measure.Capacity, measure.Warmup, measure.Scaling}
	}
	var measurers [2]*measure.Measurer
	for i, side := range c.sides() {
		side.paired = true
		side.say(sideNames[i] + " side")
		m, err := side.measure(ctx, parts)
		if err == nil && len(parts) > 0 {
			err = side.fleet.Resize(ctx, 0)
		}
		if err != nil {
			return nil, ofSide(i, err)
		}
		measurers[i] = m
	}
	if c.budget.Rounds == 0 {
		c.base.Progress.Expect(c.budget.Time)
	}
	c.base.stage(text.StageInTurns)
	changes, err := c.terms.Turns(ctx, measurers, c.budget, c.base.sayf)
	c.base.Progress.Expect(0)
	for _, change := range changes {
		c.Pairs = max(c.Pairs, change.Pairs)
	}
	return changes, err
}

// ofSide keeps a base that misses its SLO from failing the change.
func ofSide(side int, err error) error {
	if _, unreachable := errors.AsType[*measure.UnreachableError](err); unreachable && side == 0 {
		return errors.New("the base cannot be measured, which is not the change's fault: " + err.Error())
	}
	return fmt.Errorf("%s side: %w", sideNames[side], err)
}

// playLoads judges the base's loads on both sides, so that rates written as 3x do not shrink with a slower service.
func (c *comparison) playLoads(ctx context.Context, changes []compare.Change) ([]result.Run, error) {
	c.base.stage(text.StageBothTwins)
	loads := c.base.loads()
	theirs := c.other.spec.Loads(c.base.result.Profile.Capacity.RPS)
	if c.base.spec.HasLoads() && len(theirs) > 0 && !reflect.DeepEqual(theirs, loads) {
		c.Notes = append(c.Notes, text.SidesLoadsDiffer)
	}
	configs, err := c.configs(loads)
	if err != nil {
		return nil, model.NewInputError("%w", err)
	}
	var sides [2]compare.Side
	for i, side := range c.sides() {
		sides[i] = compare.Side{Spec: side.spec, Profile: side.result.Profile, Config: configs[i]}
		err := side.twin(twin.Likely).CheckSupported(configs[i])
		if err != nil && side.spec.Autoscaler.Current != nil {
			return nil, model.NewInputError("%s side: the autoscaler cannot be simulated, because %w", sideNames[i], err)
		}
		side.noteScenario()
	}
	rows, runs, err := c.terms.Loads(ctx, sides, changes, loads, c.Seed)
	c.Figures = append(c.Figures, rows...)
	return runs, err
}

// configs are each side's own. Where a side has none, both get the same, since tuning
// the new side afresh would hide that it is slower.
func (c *comparison) configs(loads []spec.Load) (configs [2]controller.Config, err error) {
	for i, side := range c.sides() {
		if side.spec.Autoscaler.Current != nil {
			configs[i] = side.current().Config
		}
	}
	if configs[0] != nil && configs[1] != nil {
		return configs, nil
	}
	shared := cmp.Or(configs[0], configs[1])
	note := text.SidesShareGivenConfig
	if known := c.base.scenario.Known; shared == nil && known != nil {
		shared, err = scenarios.Recommended(known)
		note = text.SidesShareRecommendation
	}
	if shared == nil && err == nil {
		shared, err = tune.ByRule(c.base.spec, c.base.result.Profile, loads)
		note = text.SidesShareArithmetic
	}
	c.Notes = append(c.Notes, note)
	return [2]controller.Config{shared, shared}, err
}
