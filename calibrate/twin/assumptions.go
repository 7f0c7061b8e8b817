package twin

import (
	"fmt"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// Assumptions says what the twin takes for granted where the profile is silent.
func (t *Twin) Assumptions() (all []string) {
	p, s := t.profile, t.scenario
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if p.Saturation == 0 && p.Scaling == nil {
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
	if p.Overload == nil {
		add("in overload it goes on serving up to %s that nobody waits for", units.Count(int(t.queue.room), "request"))
	}
	if p.Scaling == nil && p.Ceiling == nil {
		add("replicas add up without limit (profile.ceiling)")
	}
	if s.Autoscaler.Supply.Provisioning == 0 {
		add("scheduling, image pull and VM boot take no time (autoscaler.provisioning)")
	}
	if s.Balance != targets.Random {
		add("requests are balanced at random, which does no better than %s", s.Balance)
	}
	return all
}

// Lacks says why the twin cannot play a config, and is empty if it can.
func (t *Twin) Lacks(c controller.Config) string {
	unread := t.Unread(c)
	if len(unread) == 0 {
		return ""
	}
	advice := "measure it again with this scenario"
	if _, scraped := unread[0].Selector(); !scraped {
		advice = fmt.Sprintf("give profile.%s, its reading at capacity, or measure the service", unread[0])
	}
	return fmt.Sprintf("it scales on %s, of which the profile has no readings: %s", unread[0], advice)
}
