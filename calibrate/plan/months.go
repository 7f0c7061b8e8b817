package plan

import (
	"context"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// planMonths fills in the months and their total, and returns the settings of the last.
func (p *planner) planMonths(ctx context.Context) (*tune.Sized, error) {
	var earlier *tune.Sized
	for m := range p.Spec.Plan.Months + 1 {
		row, sized, err := p.month(ctx, m, earlier)
		if err != nil {
			return nil, err
		}
		p.Say("%s", text.PlanMonthDone(row))
		p.Months = append(p.Months, row)
		earlier = &sized
		if m == 0 {
			p.Settings = sized.Config.Settings()
		} else {
			p.Total = p.spend(p.Total.ReplicaHours+row.ReplicaHours, p.Total.FixedHours+row.FixedHours)
		}
	}
	return earlier, nil
}

// month is one row, and its settings. Earlier are those of the month before, and nil in month 0.
func (p *planner) month(ctx context.Context, m int, earlier *tune.Sized) (result.Month, tune.Sized, error) {
	if m > 0 && p.Growth.Rate == 0 && p.Growth.Low == p.Growth.High {
		row := p.Months[0]
		row.Month = m
		row.Date = p.dateOf(m)
		return row, *earlier, nil
	}
	factor := grown(p.Growth.Rate, m)
	row := result.Month{Month: m, Date: p.dateOf(m), Peak: p.peak * units.Rate(factor)}
	if p.Growth.Low < p.Growth.High {
		row.PeakLow = p.peak * units.Rate(grown(p.Growth.Low, m))
		row.PeakHigh = p.peak * units.Rate(grown(p.Growth.High, m))
	}
	sized, err := p.tuneMonth(ctx, &row, scaled(p.sizing, factor), earlier)
	if err != nil {
		return row, sized, err
	}
	showSettings(&row, sized)
	p.countReplicas(&row, sized)
	fleet, err := p.meanFleet(ctx, sized.Config, scaled(p.costing, factor))
	row.Spend = p.spend(fleet*result.HoursInAMonth, float64(row.Fixed*result.HoursInAMonth))
	return row, sized, err
}

func grown(rate units.Share, months int) float64 { return math.Pow(1+float64(rate), float64(months)) }

func scaled(loads []spec.Load, factor float64) []spec.Load {
	loads = slices.Clone(loads)
	for i := range loads {
		loads[i].Shape = loads[i].Shape.Scaled(1, factor)
	}
	return loads
}

// tuneMonth finds a month's settings and gives it its outlook. Where a limit is in the way, the
// settings are those for as much of the load as fits, with all the replicas that help.
func (p *planner) tuneMonth(
	ctx context.Context, row *result.Month, loads []spec.Load, earlier *tune.Sized,
) (tune.Sized, error) {
	task := p.Task.Task
	task.Loads = loads
	task.Say = func(string, ...any) {}
	if row.Peak > p.tightest.allows {
		row.Outlook = result.Unserved
		row.Why = text.PlanPeakUnserved(p.tightest.ReplicaBound, p.tightest.allows)
		if earlier != nil && p.Growth.Rate >= 0 {
			return p.withAllReplicas(*earlier), nil
		}
		return search(ctx, task, earlier)
	}
	row.Outlook = result.Served
	sized, err := search(ctx, task, earlier)
	if err != nil || len(sized.Obstacles) == 0 {
		return sized, err
	}
	row.Outlook = result.NoHeadroom
	if p.withSurge(row.Peak) > p.tightest.allows {
		row.Why = text.PlanSurgeUnserved(p.tightest.ReplicaBound, p.tightest.allows, p.Surge)
		return sized, nil
	}
	row.Why = sized.Obstacles[0].Message
	// Something other than a limit may fail the loads themselves.
	task.Spec.Surge = 0
	withoutSurge, err := search(ctx, task, earlier)
	if err != nil || len(withoutSurge.Obstacles) > 0 {
		row.Outlook = result.Unserved
	}
	return sized, err
}

func search(ctx context.Context, task tune.Task, earlier *tune.Sized) (tune.Sized, error) {
	if earlier == nil {
		return tune.Cheapest(ctx, task)
	}
	return tune.Regrown(ctx, task, *earlier)
}

func (p *planner) withSurge(rate units.Rate) units.Rate { return rate * units.Rate(1+p.Surge) }

// withAllReplicas raises max as far as it helps, and changes nothing else.
func (p *planner) withAllReplicas(earlier tune.Sized) tune.Sized {
	s := earlier.Config.Settings()
	s.Max = max(s.Min, tune.MostReplicas(p.Profile, p.Spec.Limits))
	return tune.Sized{Config: earlier.Config.With(s), Signal: earlier.Signal, Fixed: s.Max}
}

func showSettings(row *result.Month, sized tune.Sized) {
	s := sized.Config.Settings()
	targets := s.Targets()
	tuned := slices.IndexFunc(targets, func(t model.Target) bool { return t.Signal == sized.Signal })
	row.Signal = sized.Signal
	row.Target = targets[tuned].Value
	row.Min, row.Max = s.Min, s.Max
}

// countReplicas gives a row the fleet for its peak, by each way of counting.
func (p *planner) countReplicas(row *result.Month, sized tune.Sized) {
	row.Fixed = sized.Fixed
	row.Needed = p.needed(row.Peak)
	row.ForZone = p.forZone(row.Peak)
	row.Extrapolated = tune.Extrapolated(p.Profile, row.Max)

	start := controller.Start{Calendar: controller.Calendar{Epoch: p.sizing[0].Start}}
	row.AtPeak = p.sim.Settled(sized.Config, start, row.Peak)
	atCapacity := float64(row.Peak / p.Profile.Capacity.RPS)
	row.Classic = units.Ceil(atCapacity / float64(p.Safety))
	if row.Outlook != result.Unserved {
		row.Implied = units.Share(atCapacity / float64(row.AtPeak))
	}
}

func (p *planner) meanFleet(ctx context.Context, c controller.Config, loads []spec.Load) (float64, error) {
	var used, seconds units.Seconds
	for _, l := range loads {
		record, err := p.sim.Play(ctx, p.sim.Trial(l, l.Begin(), c, p.Seed))
		if err != nil {
			return 0, err
		}
		run := p.sim.Scorer(l).Run(record)
		used += run.ReplicaSeconds
		used += run.Standby
		seconds += run.Duration
	}
	return float64(used / seconds), nil
}

func (p *planner) spend(hours, fixed float64) result.Spend {
	hours = math.Round(hours)
	return result.Spend{ReplicaHours: hours, FixedHours: fixed, Cost: p.Price.For(hours), FixedCost: p.Price.For(fixed)}
}
