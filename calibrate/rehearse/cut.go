package rehearse

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A moment starts a span before its trouble, and ends two after the twin has it over. That is assumed to be enough.
const (
	leadIn  = score.SpanTime
	leadOut = 2 * score.SpanTime
)

// around cuts a play to an event and its aftermath, as the twin has that at the low end of the profile.
func (pl Planner) around(ctx context.Context, f fitted, p Play, e event) (Play, error) {
	p.Lead.From = max(0, e.at-leadIn).Truncate(loop.Step)
	p.Moment = &result.Moment{Kind: e.kind, At: units.InSeconds(p.Lead.From)}
	p.excerpt = &score.Excerpt{Deadline: loop.Never}
	p.optional = e.optional
	p.Length = min(pl.Budget, p.Lead.Shape.Duration()-p.Lead.From)
	until := e.until - p.Lead.From
	if f.Spec.Autoscaler.Real || f.unmodelled {
		p = f.withoutLead(p)
	}
	run, record, err := pl.simulate(ctx, f.sim, f.pessimistic, p)
	if err != nil {
		return p, err
	}
	wanted := pl.troubleOver(p, run, record, until) + leadOut
	if !e.optional {
		wanted = max(wanted, pl.shortest(p.expect))
	}
	// Jobs that are cut off wait for a fleet that no longer grows.
	p.Moment.Unfinished = f.Spec.SLO.Work().SharedQueue && wanted > pl.Budget
	wanted = max(wanted, pl.enoughRequests(p, run))
	p.Length = min(p.Length, (wanted + score.SpanTime - 1).Truncate(score.SpanTime))
	return pl.tried(ctx, f, p)
}

// enoughRequests is how long it takes for the real replicas to be sent the requests that a verdict needs.
func (pl Planner) enoughRequests(p Play, run result.Run) time.Duration {
	const wanted = 1.25 * score.MinRequests // chance is assumed to take off less than that margin
	standIns := pl.standIns(p, run)
	var sent float64
	for _, tick := range run.Timeline {
		if sent >= wanted {
			return tick.T.Duration()
		}
		share := 1.0
		if !standIns.Whole {
			share = float64(standIns.For(max(1, tick.Ready), 0)) / float64(max(1, tick.Ready))
		}
		sent += share * tick.Offered.Count(run.Duration.Duration()) / float64(len(run.Timeline))
	}
	return p.Length
}

// withoutLead starts a moment from a settled fleet, for a controller whose history the twin cannot make.
func (f fitted) withoutLead(p Play) Play {
	t := p.Lead
	t.Shape = loadgen.Excerpt(t.Shape, t.From, t.Shape.Duration()-t.From)
	t.Start = t.Start.Later(t.From)
	t.Faults = p.Faults()
	t.From = 0
	if p.Moment.Kind != result.AtSurge || f.unmodelled {
		t.Replicas = min(t.Most, f.sim.Settled(t.Config, t.Start, t.Shape.Rate(0)))
	}
	p.Lead = t
	return p
}

// shortest is the least in which a moment could be seen to fail.
func (pl Planner) shortest(expect model.Expect) time.Duration {
	if expect == model.Recover {
		return leadIn + leadOut
	}
	return leadIn + pl.Spec.SLO.MaxBreach.Duration() + leadOut + score.SpanTime
}

// troubleOver is when the replicas that an event called for are useful, and its breach has ended or is
// too long already.
func (pl Planner) troubleOver(p Play, run result.Run, record loop.Record, eventEnd time.Duration) time.Duration {
	traits := p.Lead.Config.Traits()
	over := eventEnd + leadIn + traits.Detection
	if p.optional {
		over = eventEnd + traits.Period
	}
	over += p.Spec.SLO.Buffer()
	noticed := over
	for _, l := range record.Lives {
		if l.Ordered >= 0 && l.Ordered <= noticed && l.Ready < loop.Never {
			over = max(over, l.Ready+pl.Profile.Warming().Duration())
		}
	}
	for _, b := range run.Breaches {
		if b.Start.Duration() > over {
			break
		}
		end := b.End
		if p.expect == model.Hold {
			const surelyTooLong = 2 // times the longest allowed, assumed
			end = min(end, b.Start+surelyTooLong*p.Spec.SLO.MaxBreach)
		}
		over = max(over, end.Duration())
	}
	return over
}
