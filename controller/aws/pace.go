package aws

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// pace is the wait after a scale-out and after a scale-in, by the first policy that would make each.
func (c *Config) pace() (out, in time.Duration) {
	first := freshTracking("")
	if len(c.Tracking) > 0 {
		first = c.Tracking[0]
	}
	out, in = first.OutCooldown, first.InCooldown
	if !c.ecs() {
		out = c.warmup(first.Warmup)
	}
	if len(c.Tracking) > 0 || len(c.Steps) == 0 {
		return out, in
	}
	in = 0
	for _, p := range slices.Backward(c.Steps) {
		switch {
		case p.removes():
			in = p.Cooldown
		case c.ecs() || p.Simple:
			out = p.Cooldown
		default:
			out = c.warmup(p.Warmup)
		}
	}
	return out, in
}

// removes takes a step that sets an exact size to lower it if its alarm is for a low value.
func (p StepPolicy) removes() bool {
	return slices.ContainsFunc(p.Steps, func(s controller.Step) bool {
		return s.Amount < 0 || s.Change == controller.To && !p.Above
	})
}

// stepDetection is that of the quickest alarm that adds replicas.
func (c *Config) stepDetection() (quickest time.Duration, found bool) {
	for _, p := range c.Steps {
		// The period in which the load rises may not count.
		own := c.Lag + time.Duration(p.Breaching+1)*p.Period
		if !p.removes() && (!found || own < quickest) {
			quickest, found = own, true
		}
	}
	return quickest, found
}

// setPace gives the new policies the settings' warm-up and window, and the earlier ones those that have changed.
func (c *Config) setPace(earlier *Config, s model.Settings) {
	was := earlier.Settings()
	warmup := controller.RoundUp(s.Warmup)
	firstTarget := len(earlier.Tracking) == 0 && len(c.Tracking) > 0
	newWarmup := s.Warmup != was.Warmup || firstTarget && warmup != c.warmup(Unset)
	for i := range c.Tracking {
		t := &c.Tracking[i]
		fresh := i >= len(earlier.Tracking)
		if c.ecs() && (fresh || newWarmup) {
			t.OutCooldown = warmup
		}
		if c.ecs() && (fresh || s.ScaleInWindow != was.ScaleInWindow) {
			t.InCooldown = controller.RoundUp(s.ScaleInWindow)
		}
		if t.Warmup != Unset && newWarmup {
			t.Warmup = warmup
		}
	}
	if !c.ecs() && newWarmup && (len(earlier.Tracking) == 0 || c.usesGroupWarmup()) {
		c.Warmup = warmup
	}
}

func (c *Config) usesGroupWarmup() bool {
	return slices.ContainsFunc(c.Tracking, func(t Tracking) bool { return t.Warmup == Unset })
}
