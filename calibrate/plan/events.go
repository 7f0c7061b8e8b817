package plan

import (
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// monthOf puts an event with no date in the busiest month.
func (p *planner) monthOf(e spec.Event) (m int, err error) {
	last := p.Spec.Plan.Months
	switch {
	case e.Month != nil:
		m = *e.Month
	case !e.At.IsZero():
		m = 12*(e.At.Year()-p.start.Year()) + int(e.At.Month()-p.start.Month())
	case p.Growth.Rate > 0:
		m = last
	}
	if m < 0 || m > last {
		const layout = "January 2006"
		err = fmt.Errorf("the event %q is not within the plan, which runs from %s to %s: move it, or change --start or --months", e.Name, p.start.Format(layout), p.start.AddDate(0, last, 0).Format(layout))
	}
	return m, err
}

// event has its replicas running beforehand, with room for a surge if the limits allow that.
func (p *planner) event(e spec.Event, traits controller.Traits) result.Event {
	const grain = 15 * time.Minute
	m, _ := p.monthOf(e)
	// Twice the time to get a replica, since a large order is slower than a small one.
	lead := (2*(traits.Period+p.Spec.Autoscaler.Supply.Longest(p.Profile.Boot())+p.Profile.Startup()) + 2*grain - 1).Truncate(grain)
	out := result.Event{Name: e.Name, Month: m, Peak: e.Rate + units.Rate(e.Times)*p.Months[m].Peak, Outlook: result.Served, Lead: units.InSeconds(lead), For: units.InSeconds(e.For)}
	tightest, surging := p.tightest, out.Peak*units.Rate(1+p.Surge)
	switch out.Replicas = p.needed(surging); {
	case out.Peak > tightest.allows:
		out.Outlook, out.Why = result.Unserved, fmt.Sprintf("%s allows %s at the SLO", tightest.name, tightest.allows)
		separator := ". With a surge to spare it takes "
		for _, c := range p.caps {
			if _, more := c.more(surging); surging > c.allows {
				out.Why, separator = out.Why+separator+more, "; and "
			}
		}
		return out
	case out.Replicas == 0:
		out.Outlook, out.Replicas = result.NoHeadroom, p.needed(tightest.allows)
		out.Why = fmt.Sprintf("%s allows %s at the SLO, which leaves no room for a %s surge", tightest.name, tightest.allows, p.Surge)
	}
	if out.Replicas = max(out.Replicas, p.Months[m].Min); out.Why == "" && out.Peak < p.Months[m].Peak {
		out.Why = fmt.Sprintf("its peak is below that month's own, %s, and is taken to be all the traffic then", p.Months[m].Peak)
	}
	out.ReplicaHours = float64(out.Replicas) * (lead + e.For).Hours()
	if out.Cost = p.Price.For(out.ReplicaHours); e.At.IsZero() {
		return out
	}
	out.From, out.To = e.At.Add(-lead).UTC().Truncate(time.Minute), e.At.Add(e.For+time.Minute-1).UTC().Truncate(time.Minute)
	if clock := func(t time.Time) model.TimeOfDay { return model.TimeOfDay(60*t.Hour() + t.Minute()) }; out.To.Sub(out.From) < 24*time.Hour {
		out.Schedule = &model.Schedule{From: clock(out.From), To: clock(out.To), Days: []time.Weekday{out.From.Weekday()}, Min: out.Replicas}
	}
	return out
}
