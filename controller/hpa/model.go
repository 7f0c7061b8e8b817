package hpa

import (
	"cmp"
	"math"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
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

// The clocks of syncs and of scrapes are unrelated. Where a start has no phase for the second,
// it is assumed to be this multiple of the first's, wrapped round.
const scrapePhaseFactor = 3

// NewModel is New for a controller that builds on the HPA.
func NewModel(c *Config, start controller.Start) *Model {
	scrapes := start
	_, wrapped := math.Modf(scrapePhaseFactor * start.Phase)
	scrapes.Phase = cmp.Or(start.Scraped, wrapped)
	m := &Model{
		Autoscaler: NewAutoscaler(c),
		sync:       start.Every(c.SyncPeriod),
		scrape:     scrapes.Every(c.Resolution),
		in:         Input{Answers: make([]Answer, len(c.Metrics))},
	}
	for _, metric := range c.Metrics {
		keep := 2*c.Resolution + c.Lag + c.window(metric) + c.SyncPeriod
		m.series = append(m.series, controller.Series{Keep: keep})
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
		switch {
		case metric.Mean:
			v, complete = o.Each(metric.Signal, 0)
		case metric.Source == Resource:
			v, complete = meanOfRead(o, metric.Signal)
		case metric.Source == PerPod:
			v, complete = o.Sum(metric.Signal, 0)
		default:
			v, complete = o.Total(metric.Signal, 0)
		}
		m.series[i].Add(now, v, complete)
	}
	m.now = now
	if m.scrape.Due(now - m.Lag) {
		m.scraped = now - m.Lag
	}
	if !m.sync.Due(now) {
		return Input{}, false
	}
	m.in.Current = o.Desired()
	m.in.Status = m.in.Current
	m.in.Ready = o.Warm(0)
	for i := range m.Metrics {
		m.answer(i, now, o)
	}
	return m.in, true
}

// meanOfRead is for CPU: a new pod's is read late or not at all, and does not void the others'.
func meanOfRead(o controller.Observation, s model.Signal) (float64, bool) {
	var sum, n float64
	for _, g := range o.Groups {
		// The CPU of a pod that is past its start counts, ready or not.
		counts := g.Ready || g.UnreadyFor > 0 && g.Age >= cpuInitialization
		if v, ok := g.Readings.Get(s); ok && counts {
			sum += v * float64(g.Count)
			n += float64(g.Count)
		}
	}
	return sum / max(1, n), n > 0
}

// syncTime is how long a sync takes. It is fitted to the recordings of the real controller.
const syncTime = time.Millisecond

// Decide runs a sync.
func (m *Model) Decide(now time.Duration, in Input) controller.Decision {
	m.late += syncTime
	return m.Sync(now+m.late, in)
}

// Read is what a metric's API would answer now, in the signal's units.
func (m *Model) Read(metric int) (float64, bool) {
	if m.Metrics[metric].Direct {
		return m.series[metric].Mean(m.now, time.Second)
	}
	return m.series[metric].Mean(m.scraped, m.window(m.Metrics[metric]))
}

const (
	// podRequest is in thousandths. It is derived: at 100, a pod's usage is its CPU in percent.
	podRequest = 100 * Milli
	// firstSample is the documented age from which metrics-server reports a container.
	firstSample = 10 * time.Second
)

// answer fills in what a metric's API gives a sync.
func (m *Model) answer(i int, now time.Duration, o controller.Observation) {
	metric, a := &m.Metrics[i], &m.in.Answers[i]
	v, complete := m.Read(i)
	*a = Answer{Failed: !complete, Pods: a.Pods[:0], Value: int64(v * Milli * metric.Scale)}
	if !metric.perPod() {
		return
	}
	sampleAge := now - m.scraped
	sampled := 0
	for j := range o.Groups {
		g := &o.Groups[j]
		p := Pods{
			Count:     g.Count,
			Pending:   !g.Launched,
			Ready:     g.Ready,
			Age:       g.Age,
			Since:     sinceReadinessChanged(g),
			Request:   podRequest,
			Sampled:   m.hasSample(metric, g, sampleAge),
			SampleAge: sampleAge,
			Window:    m.Resolution,
		}
		a.Pods = append(a.Pods, p)
		if p.Sampled {
			sampled += g.Count
		}
	}
	usage := a.Value
	if metric.Source == PerPod { // its series is a sum, and CPU's is a mean
		usage /= int64(max(1, sampled))
	}
	for j := range a.Pods {
		a.Pods[j].Usage = usage
	}
}

func sinceReadinessChanged(g *controller.Group) time.Duration {
	switch {
	case g.Ready:
		return g.ReadyFor
	case g.UnreadyFor > 0:
		return g.UnreadyFor
	}
	return g.Age
}

// hasSample reports whether a scrape of some age had these pods. CPU comes from metrics-server,
// and a custom metric from the service itself.
func (m *Model) hasSample(metric *Metric, g *controller.Group, age time.Duration) bool {
	if _, read := g.Readings.Get(metric.Signal); g.Ready && !read {
		return false
	}
	if metric.Source == Resource {
		return g.Launched && g.Age >= age+min(firstSample, m.Resolution)
	}
	return g.Ready && g.ReadyFor >= age
}
