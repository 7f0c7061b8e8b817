// Package plan works out a capacity plan from a profile: the settings and the cost
// for each month of growth, and when each limit is reached. It starts nothing.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Task is what to plan.
type Task struct {
	tune.Task
	// CPU is the size of the replicas in the profile, if that is known, and Faster how much
	// quicker they are in production than they were measured.
	CPU    units.Cores
	Faster float64
	Now    time.Time
}

// planner has the loads as they stand in month 0.
type planner struct {
	Task
	*result.Plan
	start time.Time
	// sizing are the loads that settings must pass, and costing those whose replica-hours count.
	sizing, costing []spec.Load
	peak            units.Rate
	caps            []limit
	tightest        limit
	sim             *twin.Twin
}

// Make returns a model.InputError for an event that is outside the plan, or an old trace with no start.
func Make(ctx context.Context, t Task) (*result.Plan, error) {
	want := t.Spec.Plan
	p := planner{
		Task: t, Plan: &result.Plan{Price: want.Price, Zones: want.Zones, Safety: want.Safety, Surge: t.Spec.Surge},
		start: cmp.Or(want.Start, time.Date(t.Now.Year(), t.Now.Month(), 1, 0, 0, 0, 0, time.UTC)),
		caps:  limits(t.Profile, t.Spec.Limits), sim: twin.New(t.Spec, t.Profile, twin.Likely),
	}
	for _, l := range t.Loads {
		const recent = 45 * 24 * time.Hour
		if want.Start.IsZero() && !l.Until.IsZero() && t.Now.Sub(l.Until) > recent {
			return nil, model.NewInputError("%s ends in %s, so it is unknown what the traffic is now: give --start %s to grow it from then, or --start %s to take it as this month's",
				l.Name, l.Until.Format("January 2006"), l.Until.Format("2006-01"), p.start.Format("2006-01"))
		}
	}
	p.tightest = p.firstReached()
	p.choose(p.growth())
	for _, e := range want.Events {
		if _, err := p.monthOf(e); err != nil {
			return nil, model.NewInputError("%w", err)
		}
	}
	var earlier *tune.Sized
	for m := range want.Months + 1 {
		row, sized, err := p.month(ctx, m, earlier)
		if err != nil {
			return nil, err
		}
		t.Say("month %d: a peak of %s, %s", m, row.Peak, row.Outlook)
		if p.Months, earlier = append(p.Months, row), &sized; m == 0 {
			p.Settings = sized.Config.Settings()
		} else {
			p.Total = p.spend(p.Total.ReplicaHours+row.ReplicaHours, p.Total.FixedHours+row.FixedHours)
		}
	}
	for _, c := range p.caps {
		p.Limits = append(p.Limits, p.reached(c))
	}
	p.Own = p.own()
	for _, e := range want.Events {
		p.Events = append(p.Events, p.event(e, earlier.Config.Traits()))
	}
	p.Sizes = p.sizes()
	p.caveats()
	return p.Plan, nil
}

func (p *planner) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// choose takes from a long trace its busiest week and its last to be passed, and its last four to be paid for.
func (p *planner) choose(loads []spec.Load) {
	for _, l := range loads {
		p.peak = max(p.peak, loadgen.Peak(score.Demand(l.Shape, p.Spec.SLO)))
		sizing, costing := []spec.Load{l}, l
		if _, recorded := l.Shape.(loadgen.Recorded); recorded && l.Shape.Duration() > week*9/7 {
			if sizing, costing = []spec.Load{l.Busiest(week)}, l.Last(4*week); sizing[0].Start.Before(l.Last(2 * week).Start) {
				sizing = append(sizing, l.Last(week))
			}
			p.note("%s is sized by its busiest week and its last, and its cost is that of its last %s.", l.Name, units.Count(int(costing.Shape.Duration().Hours()/24+0.5), "day"))
		}
		if p.sizing = append(p.sizing, sizing...); l.Everyday {
			p.costing = append(p.costing, costing)
		}
	}
	if len(p.costing) == 0 {
		p.costing = loads
		p.note("No load is a diurnal one or a trace, so the cost is that of a month made of the loads given.")
	}
}

func grown(rate units.Share, months int) float64 { return math.Pow(1+float64(rate), float64(months)) }

func scaled(loads []spec.Load, factor float64) []spec.Load {
	loads = slices.Clone(loads)
	for i := range loads {
		loads[i].Shape = loads[i].Shape.Scaled(1, factor)
	}
	return loads
}

func (p *planner) month(ctx context.Context, m int, earlier *tune.Sized) (row result.Month, sized tune.Sized, err error) {
	factor := grown(p.Growth.Rate, m)
	if m > 0 && p.Growth.Rate == 0 && p.Growth.Low == p.Growth.High {
		row, sized = p.Months[0], *earlier
		row.Month, row.Date = m, p.start.AddDate(0, m, 0)
		return row, sized, nil
	}
	row = result.Month{Month: m, Date: p.start.AddDate(0, m, 0), Peak: p.peak * units.Rate(factor)}
	if p.Growth.Low < p.Growth.High {
		row.PeakLow, row.PeakHigh = p.peak*units.Rate(grown(p.Growth.Low, m)), p.peak*units.Rate(grown(p.Growth.High, m))
	}
	if sized, err = p.settle(ctx, &row, scaled(p.sizing, factor), earlier); err != nil {
		return row, sized, err
	}
	s := sized.Config.Settings()
	row.Signal, row.Min, row.Max, row.Fixed = sized.Signal, s.Min, s.Max, sized.Fixed
	row.Target = s.Targets()[slices.IndexFunc(s.Targets(), func(t model.Target) bool { return t.Signal == sized.Signal })].Value
	row.Needed, row.ForZone = p.needed(row.Peak), p.forZone(row.Peak)
	row.Extrapolated = p.Profile.Reached() == nil && p.Profile.Scaling != nil && row.Max > p.Profile.Scaling.Largest().Replicas

	row.AtPeak = p.sim.Settled(sized.Config, controller.Start{Calendar: controller.Calendar{Epoch: p.sizing[0].Start}}, row.Peak)
	row.Classic = units.Ceil(float64(row.Peak/p.Profile.Capacity.RPS) / float64(p.Safety))
	if row.Outlook != result.Unserved {
		row.Implied = units.Share(row.Peak / p.Profile.Capacity.RPS / units.Rate(row.AtPeak))
	}
	fleet, err := p.meanFleet(ctx, sized.Config, scaled(p.costing, factor))
	row.Spend = p.spend(fleet*result.HoursInAMonth, float64(row.Fixed*result.HoursInAMonth))
	return row, sized, err
}

// settle tunes for a month and gives it its outlook. Where a limit is in the way, the
// settings are those for as much of the load as fits, with all the replicas that help.
func (p *planner) settle(ctx context.Context, row *result.Month, loads []spec.Load, earlier *tune.Sized) (tune.Sized, error) {
	task := p.Task.Task
	task.Loads, task.Say = loads, func(string, ...any) {}
	search := func() (tune.Sized, error) {
		if earlier == nil {
			return tune.Cheapest(ctx, task)
		}
		return tune.Regrown(ctx, task, *earlier)
	}
	tightest := p.tightest
	if row.Outlook = result.Served; row.Peak > tightest.allows {
		row.Outlook, row.Why = result.Unserved, fmt.Sprintf("%s allows %s at the SLO", tightest.name, tightest.allows)
		if earlier != nil && p.Growth.Rate >= 0 {
			s := earlier.Config.Settings()
			s.Max = max(s.Min, tune.MostReplicas(p.Profile, p.Spec.Limits))
			return tune.Sized{Config: earlier.Config.With(s), Signal: earlier.Signal, Fixed: s.Max}, nil
		}
		return search()
	}
	sized, err := search()
	if err != nil || len(sized.Obstacles) == 0 {
		return sized, err
	}
	row.Outlook, row.Why = result.NoHeadroom, sized.Obstacles[0].Message
	if row.Peak*units.Rate(1+p.Surge) > tightest.allows {
		row.Why = fmt.Sprintf("%s allows %s at the SLO, which leaves no room for a %s surge", tightest.name, tightest.allows, p.Surge)
		return sized, nil
	}
	// Something other than a limit may fail the loads themselves.
	task.Spec.Surge = 0
	if without, err := search(); err != nil || len(without.Obstacles) > 0 {
		row.Outlook = result.Unserved
		return sized, err
	}
	return sized, nil
}

func (p *planner) meanFleet(ctx context.Context, c controller.Config, loads []spec.Load) (float64, error) {
	var used, seconds units.Seconds
	for _, l := range loads {
		record, err := p.sim.Play(ctx, p.sim.Trial(l, l.Begin(), c, p.Seed))
		if err != nil {
			return 0, err
		}
		run := p.sim.Scorer(l).Run(record)
		used, seconds = used+run.ReplicaSeconds+run.Standby, seconds+run.Duration
	}
	return float64(used / seconds), nil
}

func (p *planner) spend(hours, fixed float64) result.Spend {
	hours = math.Round(hours)
	return result.Spend{ReplicaHours: hours, FixedHours: fixed, Cost: p.Price.For(hours), FixedCost: p.Price.For(fixed)}
}

func (p *planner) caveats() {
	if p.Profile.Capacity.Source == model.Assumed {
		p.note("Capacity is assumed, not measured here, and every figure rests on it.")
	}
	switch s := p.Profile.Scaling; {
	case p.Profile.Ceiling != nil:
	case s == nil:
		p.note("No ceiling is known, so replicas are taken to add up without limit. Measure scaling, or give profile.ceiling, to see when the database runs out.")
	default:
		p.note("No ceiling was found up to %s, which complete %s. Larger fleets are extrapolated, and the database may run out at any size beyond that.",
			units.Count(s.Largest().Replicas, "replica"), s.Largest().Saturation)
	}
	if p.Profile.Ceiling != nil && p.Profile.Ceiling.Source == model.Measured {
		p.note("The ceiling is that of the dependencies in the scenario, with their test data. It holds for production only if they are sized as they are there.")
	}
}
