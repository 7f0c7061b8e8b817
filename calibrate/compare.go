package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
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
	// Pairs fixes how many turns each side takes. Zero takes six, and more if those leave doubt.
	Pairs int
}

// comparison is the work on two scenarios.
type comparison struct {
	*result.Comparison
	terms compare.Terms
	looks []int
	sides [2]*job
}

// Compare judges whether a new side scales worse than a base. Two scenarios that have
// profiles are judged on those and start nothing. Two that have none are measured in turns.
func Compare(ctx context.Context, base, other *scenarios.Scenario, g Gate, o Options) (*result.Comparison, error) {
	if (base.Known == nil) != (other.Known == nil) {
		return nil, model.NewInputError("only one side has a profile: give two results, two scenarios with a profile, or two without one, to be measured in turns")
	}
	c := comparison{Comparison: &result.Comparison{Version: result.Version, Seed: o.Seed, Tolerance: g.Tolerance}, looks: compare.Looks(g.Pairs)}
	c.terms = compare.Terms{Tolerance: g.Tolerance, Looks: len(c.looks)}
	_, err := begin(ctx, base, o, base.Known, func(ctx context.Context, first *job) error {
		_, err := begin(ctx, other, o, other.Known, func(ctx context.Context, second *job) error {
			c.sides = [2]*job{first, second}
			first.paired, second.paired = true, true
			return c.judge(ctx)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, j := range c.sides {
		for _, note := range j.result.Notes {
			c.Notes = append(c.Notes, sideNames[i]+": "+note)
		}
	}
	c.Conclude()
	return c.Comparison, nil
}

var sideNames = [2]string{"Base", "New"}

func (c *comparison) judge(ctx context.Context) error {
	base, other := c.sides[0], c.sides[1]
	if c.Unlike = c.unlike(); c.Unlike != "" {
		return nil
	}
	changes, err := c.changes(ctx)
	if err != nil {
		return err
	}
	c.Figures = c.terms.Judge(changes)
	var runs []result.Run
	if base.result.Profile.Capacity == nil {
		c.Notes = append(c.Notes, "Capacity, the ceiling and the loads were not compared: they need --effort normal.")
	} else if runs, err = c.loads(ctx, changes); err != nil {
		return err
	}
	c.Expectations = text.Expectations(append(verdict.OfCapacity(other.scenario.Expect, other.result.Profile), verdict.OfRuns(other.scenario.Expect, runs)...))
	return nil
}

func (c *comparison) unlike() string {
	base, other := c.sides[0], c.sides[1]
	a, b := *base.result, *other.result
	if base.scenario.Known == nil {
		// Measured here and now, a new CPU limit is a change like any other.
		b.Service.CPULimit = a.Service.CPULimit
		if !reflect.DeepEqual(base.scenario.Traffic.Mix, other.scenario.Traffic.Mix) {
			return "they send different requests"
		}
	} else if base.scenario.Fingerprint() != other.scenario.Fingerprint() && reflect.DeepEqual(a.Profile.Curve, b.Profile.Curve) && a.Machine != nil &&
		base.scenario.Fleet != nil && other.scenario.Fleet != nil {
		return "the service has changed, but both sides point at one profile, which cannot show it: leave profile out, so that they are measured"
	}
	return compare.Unlike(&a, &b)
}

// changes measures the sides, unless they have profiles.
func (c *comparison) changes(ctx context.Context) (changes []compare.Change, err error) {
	base := c.sides[0]
	if base.scenario.Known != nil {
		c.terms.Looks = 1
		if err := errors.Join(base.rescale(), c.sides[1].rescale()); err != nil {
			return nil, err
		}
		return compare.Profiles(base.result.Profile, c.sides[1].result.Profile), nil
	}
	var measurers [2]*measure.Measurer
	for i, j := range c.sides {
		var parts []measure.Part
		if j.Effort != measure.Quick {
			parts = []measure.Part{measure.Capacity, measure.Warmup, measure.Scaling}
		}
		j.say("%s side", sideNames[i])
		if measurers[i], err = j.trials(ctx, parts, false); err == nil {
			err = j.runner.Resize(ctx, 0)
		}
		if _, unreachable := errors.AsType[*measure.UnreachableError](err); unreachable && i == 0 {
			return nil, errors.New("the base cannot be measured, which is not the change's fault: " + err.Error())
		} else if err != nil {
			return nil, fmt.Errorf("%s side: %w", sideNames[i], err)
		}
	}
	pair := 35 * time.Second
	if base.Effort != measure.Quick {
		pair += base.Effort.Trial * time.Duration(base.Effort.Trials/2)
	}
	base.Progress.Expect(time.Duration(c.looks[0]+1) * pair)
	base.stage("Measuring in turns")
	if changes, err = c.terms.Turns(ctx, measurers, c.looks, base.say); err == nil {
		c.Pairs = slices.MaxFunc(changes, func(a, b compare.Change) int { return a.Pairs - b.Pairs }).Pairs
	}
	return changes, err
}

// loads judges the base's loads on both sides, so that rates written as 3x do not shrink with a slower service.
func (c *comparison) loads(ctx context.Context, changes []compare.Change) ([]result.Run, error) {
	base, other := c.sides[0], c.sides[1]
	base.stage("Playing the loads on each side's twin")
	loads := base.loads()
	if other.scenario.HasLoads() && base.scenario.HasLoads() && !reflect.DeepEqual(other.scenario.Loads(base.result.Profile.Capacity.RPS), loads) {
		c.Notes = append(c.Notes, "The two sides' loads differ, and the base's were played on both.")
	}
	configs, err := c.configs(loads)
	if err != nil {
		return nil, model.NewInputError("%w", err)
	}
	var sides [2]compare.Side
	for i, j := range c.sides {
		sides[i] = compare.Side{Spec: j.scenario.Spec, Profile: j.result.Profile, Config: configs[i]}
		if err := j.twin(twin.Likely).CheckSupported(configs[i]); err != nil && j.scenario.Autoscaler.Current != nil {
			return nil, model.NewInputError("%s side: the autoscaler cannot be simulated, because %w", sideNames[i], err)
		}
		for _, note := range slices.Concat(j.scenario.Notes, j.scenario.Autoscaler.Notes) {
			j.note("%s", note)
		}
	}
	rows, runs, err := c.terms.Loads(ctx, sides, changes, loads, c.Seed)
	c.Figures = append(c.Figures, rows...)
	return runs, err
}

// configs are each side's own. Where a side has none, both get the same, since tuning
// the new side afresh would hide that it is slower.
func (c *comparison) configs(loads []spec.Load) (configs [2]controller.Config, err error) {
	for i, j := range c.sides {
		if j.scenario.Autoscaler.Current != nil {
			configs[i] = j.current().Config
		}
	}
	if configs[0] != nil && configs[1] != nil {
		return configs, nil
	}
	base, whose := c.sides[0], "the one autoscaler that is given"
	shared := cmp.Or(configs[0], configs[1])
	if known := base.scenario.Known; shared == nil && known != nil {
		whose = "the base's recommendation"
		shared, err = scenarios.Recommended(known)
	}
	if shared == nil && err == nil {
		whose = "the arithmetic rule's settings for the base"
		shared, err = tune.ByRule(base.scenario.Spec, base.result.Profile, loads)
	}
	c.Notes = append(c.Notes, "The loads were played on both sides with "+whose+".")
	return [2]controller.Config{shared, shared}, err
}
