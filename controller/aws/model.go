package aws

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

type autoscaler struct {
	*Config
	calendar controller.Calendar
	minute   controller.Ticker
	// tracked and stepped have a metric for each policy.
	tracked, stepped []published
	actions          []Action
	alarms           []controller.Alarm
	acted            time.Time
	forecast         *controller.Forecast

	least, most int
	// lastOut and lastIn date the last changes, and before is the count that the
	// scale-outs within one cooldown started from.
	lastOut, lastIn time.Duration
	before          int
	// settled is when the last simple policy's activity ended.
	settled time.Duration
}

// published is a metric as CloudWatch has it.
type published struct {
	controller.Series
	// every is the time between its points.
	every time.Duration
}

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller {
	m := &autoscaler{
		Config: c, calendar: start.Calendar, minute: start.Every(time.Minute), actions: c.actions(), least: c.Min, most: c.Max,
		lastOut: controller.Never, lastIn: controller.Never, settled: controller.Never,
	}
	publish := func(metric Metric, keep time.Duration) published {
		p := published{every: time.Minute}
		if metric.Signal == model.CPU {
			p.every = c.CPUPeriod
		}
		p.Keep = keep + 2*p.every + c.Lag
		return p
	}
	for _, t := range c.Tracking {
		m.tracked = append(m.tracked, publish(t.Metric, time.Duration(max(c.High, c.Low))*time.Minute))
	}
	for _, s := range c.Steps {
		m.stepped = append(m.stepped, publish(s.Metric, time.Duration(s.Points)*s.Period))
	}
	for _, a := range m.actions {
		m.alarms = append(m.alarms, a.At.From(start.Epoch))
	}
	if c.predicts() {
		m.forecast = start.Forecast(time.Hour, 1)
	}
	return m
}

// point is the mean over a period, as it had been delivered at a time.
func (m *autoscaler) point(p *published, at, period time.Duration) (float64, bool) {
	end := at - m.Lag
	if p.every > time.Minute {
		end = end.Truncate(p.every)
	}
	if at < 0 {
		return 0, false // an alarm knows nothing of the time before the run
	}
	return p.Mean(end, max(period, p.every))
}

// leftOut is the age below which an instance's CPU is not in the group's mean.
func (m *autoscaler) leftOut(own time.Duration) time.Duration {
	if m.ecs() || own == Unset && m.Warmup == Unset {
		return 0
	}
	return m.warmup(own)
}

// read is a signal's mean. A service's CPU is that of all its running tasks, so it has those that are still starting.
func (m *autoscaler) read(o controller.Observation, s model.Signal, warmup time.Duration) (mean float64, complete bool) {
	mean, complete = o.Each(s, m.leftOut(warmup))
	if !m.ecs() || s != model.CPU {
		return mean, complete
	}
	tasks := float64(o.Warm(0))
	for _, g := range o.Groups {
		if cpu, read := g.Readings.Get(s); read && g.Launched && !g.Ready {
			tasks += float64(g.Count)
			mean += (cpu - mean) * float64(g.Count) / tasks
		}
	}
	return mean, complete
}

func (m *autoscaler) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	for i, t := range m.Tracking {
		v, complete := m.read(o, t.Signal, t.Warmup)
		m.tracked[i].Add(now, v*t.Scale, complete)
	}
	for i, s := range m.Steps {
		v, complete := m.read(o, s.Signal, s.Warmup)
		if s.Total {
			v, complete = o.Total(s.Signal, 0)
		}
		m.stepped[i].Add(now, v*s.Scale, complete)
	}
	if m.forecast != nil {
		metric, target := m.predicted()
		m.forecast.Learn(now, o, metric.Signal, target/metric.Scale)
	}
	current := o.Desired()
	if o.Launched(0) < current {
		m.settled = max(m.settled, min(now, m.lastOut+time.Hour))
	}
	if !m.minute.Due(now) {
		return controller.Decision{}, false
	}

	d := m.policies(now, o)
	if desired, acted := m.schedule(now); acted {
		d = controller.Decision{Replicas: desired, Reason: controller.Reason{Rule: "a scheduled action"}}
	}
	most := m.most
	if m.forecast != nil {
		need := m.forecast.Need(m.Predictive.Lead)
		d, most = d.AtLeast(need, "the forecast needs %d"), m.Predictive.Most(need, most)
	}
	switch d = d.Bounded(m.least, max(1, most, m.least)); {
	case d.Replicas > current:
		m.lastOut, m.lastIn = now, controller.Never // a scale-out ends a scale-in cooldown
	case d.Replicas < current:
		m.lastIn = now
	}
	d.Pool = m.Pool.Size(d.Replicas, most)
	return d, true
}

// schedule carries out the actions that have come due, in their order. At the start
// those are all that came before it, of which only the bounds last.
func (m *autoscaler) schedule(now time.Duration) (desired int, set bool) {
	type due struct {
		at time.Time
		Action
	}
	var all []due
	date := m.calendar.Date(now)
	for i, a := range m.actions {
		if at := m.alarms[i].Last(date); at.After(m.acted) {
			all = append(all, due{at, a})
		}
	}
	slices.SortStableFunc(all, func(a, b due) int { return a.at.Compare(b.at) })
	for _, a := range all {
		if a.Min >= 0 {
			m.least = a.Min
		}
		if a.Max >= 0 {
			m.most = a.Max
		}
		if a.Desired >= 0 && !a.at.Before(m.calendar.Epoch) {
			desired, set = a.Desired, true
		}
	}
	m.acted = date
	return desired, set
}

// policies lets the largest of those that fire win, in either direction.
func (m *autoscaler) policies(now time.Duration, o controller.Observation) controller.Decision {
	current := o.Desired()
	quiet := controller.Decision{Replicas: current, Reason: controller.Reason{Rule: "no alarm is ringing"}}
	won, fired := quiet, false
	offer := func(d controller.Decision) {
		if !fired || d.Replicas > won.Replicas {
			won, fired = d, true
		}
	}
	// Tracking policies scale in only together.
	in, agreed := controller.Decision{Replicas: -1}, true
	for i, t := range m.Tracking {
		d := m.track(now, o, i)
		if quiet.Reason = d.Reason; d.Replicas > current {
			offer(d)
		}
		if !t.NoScaleIn {
			if agreed = agreed && d.Replicas < current; d.Replicas > in.Replicas {
				in = d
			}
		}
	}
	if agreed && in.Replicas >= 0 {
		offer(in)
	}
	for i := range m.Steps {
		if d, rings := m.step(now, o, i); rings {
			offer(d)
		}
	}
	if !fired {
		return quiet
	}
	return won
}

// counted is the capacity that a policy works from, and whether any is still warming up.
func (m *autoscaler) counted(o controller.Observation, warmup time.Duration) (n int, warming bool) {
	if m.ecs() {
		return o.Launched(0), false
	}
	n = o.Launched(m.warmup(warmup))
	return n, n < o.Desired()
}

func (m *autoscaler) track(now time.Duration, o controller.Observation, i int) controller.Decision {
	t, current := m.Tracking[i], o.Desired()
	latest, known := m.point(&m.tracked[i], now, time.Minute)
	hold := func(rule string, n int) controller.Decision {
		return controller.Decision{Replicas: current, Reason: controller.Reason{Signal: t.Signal, Value: latest / t.Scale, Target: t.Target / t.Scale, Rule: rule, N: n}}
	}
	lasted := func(minutes int, beyond func(float64) bool) (n int) {
		for ; n < minutes; n++ {
			if v, known := m.point(&m.tracked[i], now-time.Duration(n)*time.Minute, time.Minute); !known || !beyond(v) {
				break
			}
		}
		return n
	}
	capacity, warming := m.counted(o, t.Warmup)
	want, low := controller.Proportional(capacity, latest, t.Target), float64(m.LowShare)*t.Target
	switch {
	case !known:
		return controller.Decision{Replicas: current, Reason: controller.Missing(t.Signal).So("no change", 0)}
	case current == 0 && latest > 0:
		want = 1
	case latest > t.Target:
		if n := lasted(m.High, func(v float64) bool { return v > t.Target }); n < m.High {
			return hold("above it for only %d min", n)
		}
		if want <= current {
			return hold("enough are on their way", 0)
		}
	case latest >= low || t.NoScaleIn:
		return hold("between the alarms", 0)
	case lasted(m.Low, func(v float64) bool { return v < low }) < m.Low:
		return hold("under the low alarm for less than %d min", m.Low)
	// A point from before the last scale-in would remove the same surplus twice.
	case warming || want >= current || now < m.lastIn+m.Lag+2*m.tracked[i].every-time.Minute:
		return hold("no scale-in yet", 0)
	case m.ecs() && (now < m.lastIn+t.InCooldown || now < m.lastOut+t.OutCooldown):
		return hold("in a cooldown", 0)
	}
	d := hold("needs %d", want)
	d.Replicas = want
	return d
}

func (m *autoscaler) step(now time.Duration, o controller.Observation, i int) (controller.Decision, bool) {
	s, current := m.Steps[i], o.Desired()
	var breaching int
	for n := range s.Points {
		v, known := m.point(&m.stepped[i], now-time.Duration(n)*s.Period, s.Period)
		if known && (v > s.Threshold == s.Above && v != s.Threshold || v == s.Threshold && s.OrEqual) {
			breaching++
		}
	}
	latest, known := m.point(&m.stepped[i], now, s.Period)
	adjustment, matched := controller.Match(s.Steps, latest-s.Threshold, s.Above)
	if breaching < s.Breaching || !known || !matched {
		return controller.Decision{}, false
	}
	capacity, warming := m.counted(o, s.Warmup)
	switch {
	case s.Simple && now < m.settled+s.Cooldown:
		return controller.Decision{}, false
	case s.Simple:
		m.settled, capacity, warming = now, current, false
	case m.ecs() && now < m.lastOut+s.Cooldown:
		capacity, warming = m.before, true
	case m.ecs():
		m.before, warming = capacity, now < m.lastIn+s.Cooldown
	}
	want := stepTo(adjustment, capacity, current, warming)
	each := latest / s.Scale
	if s.Total {
		each /= float64(max(1, current))
	}
	return controller.Decision{Replicas: want, Reason: controller.Reason{Signal: s.Signal, Value: each, Rule: "a step asks for %d", N: want}}, true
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
