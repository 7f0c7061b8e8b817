// Package plan works out a capacity plan from a profile: the settings and the cost
// for each month of growth, and when each limit is reached. It starts nothing.
package plan

import (
	"cmp"
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// Which traces are used, and how much of them. All are assumed.
const (
	// recentTrace is the age up to which a trace is surely this month's traffic.
	recentTrace = 45 * day
	// longestWhole is the longest that is played whole.
	longestWhole = 9 * day
	// costedSpan is how much of the end of a longer one gives the cost.
	costedSpan = 4 * week
)

// monthInWords is the layout of a month in an error.
const monthInWords = "January 2006"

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
	limits          []limit
	tightest        limit
	sim             *twin.Twin
}

// Make returns a model.InputError for an event that is outside the plan.
func Make(ctx context.Context, t Task) (*result.Plan, error) {
	p := newPlanner(t)
	p.Stale = p.staleness()
	p.chooseLoads(p.findGrowth())
	if err := p.checkEvents(); err != nil {
		return nil, err
	}
	last, err := p.planMonths(ctx)
	if err != nil {
		return nil, err
	}
	for _, l := range p.limits {
		p.Limits = append(p.Limits, p.reached(l))
	}
	p.Own = p.ownMax()
	for _, e := range t.Spec.Plan.Events {
		p.Events = append(p.Events, p.event(e, last.Config.Traits()))
	}
	p.Sizes = p.sizes()
	p.noteCaveats()
	return p.Plan, nil
}

func newPlanner(t Task) *planner {
	want := t.Spec.Plan
	thisMonth := time.Date(t.Now.Year(), t.Now.Month(), 1, 0, 0, 0, 0, time.UTC)
	p := &planner{
		Task:   t,
		Plan:   &result.Plan{Price: want.Price, Zones: want.Zones, Safety: want.Safety, Surge: t.Spec.Surge},
		start:  cmp.Or(want.Start, thisMonth),
		limits: limitsOf(t.Profile, t.Spec.Limits),
		sim:    twin.New(t.Spec, t.Profile, twin.Likely),
	}
	p.tightest = p.firstReached()
	return p
}

// staleness speaks of an old trace, unless the plan says when it starts.
func (p *planner) staleness() string {
	for _, l := range p.Loads {
		if p.Spec.Plan.Start.IsZero() && !l.Until.IsZero() && p.Now.Sub(l.Until) > recentTrace {
			return text.PlanTraceIsOld(l.Name, l.Until)
		}
	}
	return ""
}

func (p *planner) dateOf(month int) time.Time { return p.start.AddDate(0, month, 0) }

func (p *planner) note(note string) { p.Notes = append(p.Notes, note) }

// chooseLoads sets the peak, and the loads for sizing and for costing.
func (p *planner) chooseLoads(loads []spec.Load) {
	for _, l := range loads {
		p.peak = max(p.peak, loadgen.Peak(score.Demand(l.Shape, p.Spec.SLO)))
		sizing, costing := []spec.Load{l}, l
		if _, recorded := l.Shape.(loadgen.Recorded); recorded && l.Shape.Duration() > longestWhole {
			sizing = sizingWeeks(l)
			costing = l.Last(costedSpan)
			days := int(costing.Shape.Duration().Hours()/24 + 0.5)
			p.note(text.PlanSamplesTrace(l.Name, days))
		}
		p.sizing = append(p.sizing, sizing...)
		if l.Everyday {
			p.costing = append(p.costing, costing)
		}
	}
	if len(p.costing) == 0 {
		p.costing = loads
		p.note(text.PlanHasNoEverydayLoad)
	}
}

// sizingWeeks are a long trace's busiest, and its last unless the busiest is about as recent.
func sizingWeeks(trace spec.Load) []spec.Load {
	busiest := trace.Busiest(week)
	if busiest.Start.Before(trace.Last(2 * week).Start) {
		return []spec.Load{busiest, trace.Last(week)}
	}
	return []spec.Load{busiest}
}

func (p *planner) noteCaveats() {
	if p.Profile.Capacity.Source == model.Assumed {
		p.note(text.PlanCapacityAssumed)
	}
	if p.Profile.FromHistory() {
		p.note(text.CaveatHistoryAlone(p.Profile))
	}
	ceiling, scaling := p.Profile.Ceiling, p.Profile.Scaling
	switch {
	case ceiling == nil && scaling == nil:
		p.note(text.PlanCeilingUnknown)
	case ceiling == nil:
		p.note(text.PlanCeilingNotFound(scaling.Largest()))
	case ceiling.Source == model.Measured:
		p.note(text.PlanCeilingMeasured)
	}
}
