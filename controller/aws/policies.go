package aws

import (
	"time"

	"github.com/setpoint/setpoint/controller"
)

// policies lets the largest of those that fire win, in either direction.
func (a *autoscaler) policies(now time.Duration, o controller.Observation) controller.Decision {
	current := o.Desired()
	quiet := controller.ByRule(current, "no alarm is ringing")
	var won controller.Decision
	fired := false
	offer := func(d controller.Decision) {
		if !fired || d.Replicas > won.Replicas {
			won, fired = d, true
		}
	}
	// Tracking policies scale in only together: when the most that any wants is fewer than there are.
	together := controller.Decision{Replicas: -1}
	for i := range a.Tracking {
		d := a.track(now, o, i)
		quiet.Reason = d.Reason
		if d.Replicas > current {
			offer(d)
		}
		if !a.Tracking[i].NoScaleIn && d.Replicas > together.Replicas {
			together = d
		}
	}
	if 0 <= together.Replicas && together.Replicas < current {
		offer(together)
	}
	for i := range a.Steps {
		if d, rings := a.step(now, o, i); rings {
			offer(d)
		}
	}
	if !fired {
		return quiet
	}
	return won
}

// counted is the capacity that a policy works from, and whether any is still warming up.
func (a *autoscaler) counted(o controller.Observation, warmup time.Duration) (n int, warming bool) {
	if a.ecs() {
		return o.Launched(0), false
	}
	n = o.Launched(a.warmup(warmup))
	return n, n < o.Desired()
}

// track is what a target-tracking policy asks for.
func (a *autoscaler) track(now time.Duration, o controller.Observation, i int) controller.Decision {
	t, metric := &a.Tracking[i], &a.tracked[i]
	current := o.Desired()
	latest, known := a.point(metric, now, time.Minute)
	if !known {
		return controller.Decision{Replicas: current, Reason: controller.Missing(t.Signal).So("no change", 0)}
	}
	reading := controller.Reason{Signal: t.Signal, Value: latest / t.Scale, Target: t.Target / t.Scale}
	hold := func(rule string, n int) controller.Decision {
		return controller.Decision{Replicas: current, Reason: reading.So(rule, n)}
	}
	capacity, warming := a.counted(o, t.Warmup)
	want := controller.Proportional(capacity, latest, t.Target)
	low := float64(a.LowShare) * t.Target
	// A point from before the last scale-in would remove the same surplus twice.
	stale := now < a.lastIn+a.Lag+2*metric.every-time.Minute
	switch {
	case current == 0 && latest > 0:
		want = 1
	case latest > t.Target:
		if n := a.lasted(metric, now, a.High, func(v float64) bool { return v > t.Target }); n < a.High {
			return hold("above it for only %d min", n)
		}
		if want <= current {
			return hold("enough are on their way", 0)
		}
	case latest >= low || t.NoScaleIn:
		return hold("between the alarms", 0)
	case a.lasted(metric, now, a.Low, func(v float64) bool { return v < low }) < a.Low:
		return hold("under the low alarm for less than %d min", a.Low)
	case warming || want >= current || stale:
		return hold("no scale-in yet", 0)
	case a.ecs() && (now < a.lastIn+t.InCooldown || now < a.lastOut+t.OutCooldown):
		return hold("in a cooldown", 0)
	}
	return controller.Decision{Replicas: want, Reason: reading.So("needs %d", want)}
}

// lasted counts the latest minutes in a row, up to a most, for which a metric was beyond a threshold.
func (a *autoscaler) lasted(metric *published, now time.Duration, most int, beyond func(float64) bool) int {
	for n := range most {
		v, known := a.point(metric, now-time.Duration(n)*time.Minute, time.Minute)
		if !known || !beyond(v) {
			return n
		}
	}
	return most
}

// step is what a step or a simple policy asks for, if it fires.
func (a *autoscaler) step(now time.Duration, o controller.Observation, i int) (controller.Decision, bool) {
	s, metric := &a.Steps[i], &a.stepped[i]
	latest, known := a.point(metric, now, s.Period)
	adjustment, matched := controller.Match(s.Steps, latest-s.Threshold, s.Above)
	if !known || !matched || !a.rings(&s.Alarm, metric, now) {
		return controller.Decision{}, false
	}
	current := o.Desired()
	capacity, waiting := a.counted(o, s.Warmup)
	switch {
	case s.Simple && now < a.settled+s.Cooldown:
		return controller.Decision{}, false
	case s.Simple:
		a.settled = now
		capacity = current
		waiting = false
	case a.ecs() && now < a.lastOut+s.Cooldown: // the earlier scale-out is credited
		capacity = a.before
		waiting = true
	case a.ecs():
		a.before = capacity
		waiting = now < a.lastIn+s.Cooldown
	}
	want := stepTo(adjustment, capacity, current, waiting)
	reading := controller.Reason{Signal: s.Signal, Value: latest / s.Scale}
	if s.Total {
		reading.Value /= float64(max(1, current))
	}
	return controller.Decision{Replicas: want, Reason: reading.So("a step asks for %d", want)}, true
}

func (a *autoscaler) rings(alarm *Alarm, metric *published, now time.Duration) bool {
	var breaching int
	for n := range alarm.Points {
		v, known := a.point(metric, now-time.Duration(n)*alarm.Period, alarm.Period)
		if known && alarm.breachedBy(v) {
			breaching++
		}
	}
	return breaching >= alarm.Breaching
}

// stepTo credits a scale-out with the capacity that is on its way, during which
// there is no scale-in.
func stepTo(a controller.Adjustment, capacity, desired int, waiting bool) int {
	want := a.Apply(capacity)
	if want >= capacity || waiting {
		return max(want, desired)
	}
	return want
}
