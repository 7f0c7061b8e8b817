package hpa

import (
	"cmp"
	"math"
	"time"

	"github.com/setpoint/setpoint/controller"
)

// Model is an HPA with the metrics pipeline in front of it.
type Model struct {
	*Autoscaler
	sync, scrape controller.Ticker
	series       []controller.Series
	now, scraped time.Duration
	// late adds up the time that syncs take, which ages an entry out of a window
	// that is a whole number of them.
	late time.Duration
	in   Input
}

// New implements controller.Config.
func (c *Config) New(start controller.Start) controller.Controller { return NewModel(c, start) }

// NewModel is New for a controller that builds on the HPA.
func NewModel(c *Config, start controller.Start) *Model {
	m := &Model{Autoscaler: NewAutoscaler(c), sync: start.Every(c.SyncPeriod), in: Input{Answers: make([]Answer, len(c.Metrics))}}
	// The two clocks are unrelated.
	_, start.Phase = math.Modf(3 * start.Phase)
	start.Phase = cmp.Or(start.Scraped, start.Phase)
	m.scrape = start.Every(c.Resolution)
	for _, metric := range c.Metrics {
		m.series = append(m.series, controller.Series{Keep: 2*c.Resolution + c.Lag + c.window(metric) + c.SyncPeriod})
	}
	return m
}

// Step implements controller.Controller.
func (m *Model) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	in, due := m.Observe(now, o)
	if !due {
		return controller.Decision{}, false
	}
	return m.Decide(now, in), true
}

// Observe returns a sync's input when one is due.
func (m *Model) Observe(now time.Duration, o controller.Observation) (Input, bool) {
	for i, metric := range m.Metrics {
		var v float64
		var complete bool
		if !metric.perPod() {
			v, complete = o.Total(metric.Signal, 0)
		} else if v, complete = o.Sum(metric.Signal, 0); metric.Source == Resource {
			// A new pod's CPU is read late or not at all, and does not void the others'.
			v, complete = meanOfRead(o, metric)
		}
		m.series[i].Add(now, v, complete)
	}
	if m.now = now; m.scrape.Due(now - m.Lag) {
		m.scraped = now - m.Lag
	}
	if !m.sync.Due(now) {
		return Input{}, false
	}
	m.in.Current, m.in.Ready = o.Desired(), o.Warm(0)
	m.in.Status = m.in.Current
	for i := range m.Metrics {
		m.answer(i, now, o)
	}
	return m.in, true
}

func meanOfRead(o controller.Observation, m Metric) (float64, bool) {
	var sum, n float64
	for _, g := range o.Groups {
		// The CPU of a pod that is past its start counts, ready or not.
		counts := g.Ready || g.UnreadyFor > 0 && g.Age >= cpuInitialization
		if v, ok := g.Readings.Get(m.Signal); ok && counts {
			sum, n = sum+v*float64(g.Count), n+float64(g.Count)
		}
	}
	return sum / max(1, n), n > 0
}

// Decide runs a sync.
func (m *Model) Decide(now time.Duration, in Input) controller.Decision {
	m.late += time.Millisecond
	return m.Sync(now+m.late, in)
}

// Read is what a metric's API would answer now, in the signal's units.
func (m *Model) Read(metric int) (float64, bool) {
	if m.Metrics[metric].Direct {
		return m.series[metric].Mean(m.now, time.Second)
	}
	return m.series[metric].Mean(m.scraped, m.window(m.Metrics[metric]))
}

func (m *Model) answer(i int, now time.Duration, o controller.Observation) {
	// Any request will do, since CPU is read as a percentage of it.
	const request = 100_000
	metric, a := m.Metrics[i], &m.in.Answers[i]
	v, complete := m.Read(i)
	if *a = (Answer{Failed: !complete, Pods: a.Pods[:0], Value: int64(v * 1000 * metric.Scale)}); !metric.perPod() {
		return
	}
	age, sampled := now-m.scraped, 0
	for _, g := range o.Groups {
		p := Pods{Count: g.Count, Pending: !g.Launched, Ready: g.Ready, Age: g.Age, Since: g.Age, Request: request, SampleAge: age, Window: m.Resolution}
		if g.Ready {
			p.Since = g.ReadyFor
		} else if g.UnreadyFor > 0 {
			p.Since = g.UnreadyFor
		}
		// metrics-server reports a container of 10 s. A custom metric comes from the service itself.
		if p.Sampled = g.Ready && g.ReadyFor >= age; metric.Source == Resource {
			p.Sampled = g.Launched && g.Age >= age+min(10*time.Second, m.Resolution)
		}
		if _, read := g.Readings.Get(metric.Signal); g.Ready && !read {
			p.Sampled = false
		}
		if a.Pods = append(a.Pods, p); p.Sampled {
			sampled += g.Count
		}
	}
	for j := range a.Pods {
		if a.Pods[j].Usage = a.Value; metric.Source == PerPod {
			a.Pods[j].Usage /= int64(max(1, sampled))
		}
	}
}
