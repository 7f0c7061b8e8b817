package twin

import (
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// Assumptions says what the twin takes for granted where the profile is silent.
func (t *Twin) Assumptions() (all []string) {
	p, s := t.profile, t.spec
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if p.Saturation == 0 && p.Scaling == nil && !s.SLO.Queue {
		add("a replica completes %s at most (profile.saturation)", saturation(p, s.SLO))
	}
	for _, c := range t.signals.own {
		if len(p.Curve) == 1 {
			add("its %s rises in proportion to the rate, and so never passes %s", c.signal, c.signal.Format(c.overload))
		}
	}
	switch {
	case p.Warmup == nil:
		add("it is useful as soon as it is launched (profile.ready and useful)")
	case len(p.Warmup.Starts) == 0 && p.Warming() > 0:
		add("from ready to useful it speeds up from %s", units.Share(coldSpeed))
	}
	if s.SLO.Queue {
		add("jobs are taken first in, first out, and vary in length as exponential ones do")
		if p.Drain != nil && p.Drain.Lost > 0 {
			add("scale-in loses no job, though a busy worker was seen to lose %d", p.Drain.Lost)
		}
	} else if p.Overload == nil {
		add("in overload it goes on serving up to %s that nobody waits for", units.Count(int(t.queue.room), "request"))
	}
	if p.Overload == nil && (s.Checks.Liveness != nil || s.HasService && s.Checks.Readiness != nil) {
		add("its health checks pass however long its queue is")
	}
	if p.Scaling == nil && p.Ceiling == nil {
		add("replicas add up without limit (profile.ceiling)")
	}
	if supply := s.Autoscaler.Supply; p.Warmup != nil && p.Warmup.Scheduled > 0 {
		if supply.Nodes == nil {
			add("the cluster has a node free for every replica (autoscaler.nodes)")
		}
	} else if supply.Provisioning == 0 {
		add("scheduling, image pull and VM boot take no time (autoscaler.provisioning)")
	}
	for _, l := range s.Loads(p.Capacity.RPS) {
		for _, f := range l.Faults {
			switch {
			case f.Kind == model.Pause:
				add("every %s needs %s, and waits while it is paused", s.SLO.Unit(), f.Dependency)
			case f.Kind == model.Slow && !t.knows(f.Dependency):
				add("%s is what limits the fleet, which slows as much as it does", f.Dependency)
			}
		}
	}
	if s.Balance != model.Random {
		add("requests are balanced at random, which does no better than %s", s.Balance)
	}
	return slices.Compact(all)
}

// UnreadError is a config that scales on a signal of which the profile has no readings.
type UnreadError struct{ Signal model.Signal }

func (e UnreadError) Error() string { return text.Unread(e.Signal) }

// CheckSupported returns an UnreadError if the twin cannot play a config.
func (t *Twin) CheckSupported(c controller.Config) error {
	if unread := t.Unread(c); len(unread) > 0 {
		return UnreadError{unread[0]}
	}
	return nil
}
