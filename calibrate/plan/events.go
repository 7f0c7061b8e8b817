package plan

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// Both are assumed.
const (
	// leadMargin is on the time to get a replica, since a large order is slower than a small one.
	leadMargin = 2
	// leadGrain is added to that, and is what it is rounded up to.
	leadGrain = 15 * time.Minute
)

// monthOf puts an event with no date in the busiest month.
func (p *planner) monthOf(e spec.Event) int {
	switch {
	case e.Month != nil:
		return *e.Month
	case !e.At.IsZero():
		return 12*(e.At.Year()-p.start.Year()) + int(e.At.Month()-p.start.Month())
	case p.Growth.Rate > 0:
		return p.Spec.Plan.Months
	}
	return 0
}

func (p *planner) checkEvents() error {
	last := p.Spec.Plan.Months
	for _, e := range p.Spec.Plan.Events {
		if m := p.monthOf(e); m < 0 || m > last {
			return model.NewInputError("the event %q is not within the plan, which runs from %s to %s: "+
				"move it, or change --start or --months",
				e.Name, p.start.Format(monthInWords), p.dateOf(last).Format(monthInWords))
		}
	}
	return nil
}

// event has its replicas running beforehand, with room for a surge if the limits allow that.
func (p *planner) event(e spec.Event, traits controller.Traits) result.Event {
	month := p.Months[p.monthOf(e)]
	lead := p.lead(traits)
	out := result.Event{
		Name:    e.Name,
		Month:   month.Month,
		Peak:    e.Rate + units.Rate(e.Times)*month.Peak,
		Outlook: result.Served,
		Lead:    units.InSeconds(lead),
		For:     units.InSeconds(e.For),
	}
	out.Replicas = p.needed(p.withSurge(out.Peak))
	switch {
	case out.Peak > p.tightest.allows:
		out.Outlook = result.Unserved
		out.Why = text.PlanEventUnserved(p.tightest.ReplicaBound, p.tightest.allows, p.needs(p.withSurge(out.Peak)))
		return out
	case out.Replicas == 0:
		out.Outlook = result.NoHeadroom
		out.Replicas = p.needed(p.tightest.allows)
		out.Why = text.PlanSurgeUnserved(p.tightest.ReplicaBound, p.tightest.allows, p.Surge)
	case out.Peak < month.Peak:
		out.Why = text.PlanEventBelowPeak(month.Peak)
	}
	out.Replicas = max(out.Replicas, month.Min)
	out.ReplicaHours = float64(out.Replicas) * (lead + e.For).Hours()
	out.Cost = p.Price.For(out.ReplicaHours)
	if !e.At.IsZero() {
		out.From = e.At.Add(-lead).UTC().Truncate(time.Minute)
		out.To = e.At.Add(e.For + time.Minute - 1).UTC().Truncate(time.Minute)
		out.Schedule = scheduleFor(out)
	}
	return out
}

// lead is how long before an event its replicas are ordered.
func (p *planner) lead(traits controller.Traits) time.Duration {
	toGetOne := traits.Period + p.Spec.Autoscaler.Supply.Longest(p.Profile.Boot()) + p.Profile.Startup()
	lead := leadMargin*toGetOne + leadGrain
	return (lead + leadGrain - 1).Truncate(leadGrain)
}

// needs lists what a rate takes of each limit that it is over.
func (p *planner) needs(rate units.Rate) (all []string) {
	for _, l := range p.limits {
		if rate > l.allows {
			_, needs := p.toServe(rate, l)
			all = append(all, needs)
		}
	}
	return all
}

// scheduleFor is nil for an event of a day or more, which times of day cannot express.
func scheduleFor(e result.Event) *model.Schedule {
	if e.To.Sub(e.From) >= day {
		return nil
	}
	return &model.Schedule{
		From: model.TimeOfDayAt(e.From),
		To:   model.TimeOfDayAt(e.To),
		Days: []time.Weekday{e.From.Weekday()},
		Min:  e.Replicas,
	}
}
