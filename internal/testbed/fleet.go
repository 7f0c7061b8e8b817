package testbed

import (
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// requestsASecond is what one request in flight stands for, derived from the 100 ms that each takes.
const requestsASecond = 10

// Fleet obeys a controller a second at a time. A replica reads 1% of CPU for each
// request a second, up to 100%, and a request takes 100 ms.
type Fleet struct {
	controller.Controller
	// Boot is the time from order to ready.
	Boot time.Duration
	// Now and Last are the time and the latest decision.
	Now  time.Duration
	Last controller.Decision

	ordered []time.Duration
}

// Monday is when a Fleet starts.
var Monday = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// NewFleet starts with settled replicas.
func NewFleet(c controller.Config, replicas int) *Fleet {
	f := &Fleet{Controller: c.New(controller.Start{Calendar: controller.Calendar{Epoch: Monday}})}
	for range replicas {
		f.ordered = append(f.ordered, -controller.Settled)
	}
	return f
}

// Unread as a rate takes all the metrics away.
const Unread = -1

// Run offers a rate for a time, and returns the count at the end.
func (f *Fleet) Run(rate float64, d time.Duration) int {
	for end := f.Now + d; f.Now < end; {
		f.Now += time.Second
		if decision, decided := f.Step(f.Now, f.observe(rate)); decided {
			f.Last = decision
			for len(f.ordered) < decision.Replicas {
				f.ordered = append(f.ordered, f.Now)
			}
			f.ordered = f.ordered[:decision.Replicas]
		}
	}
	return len(f.ordered)
}

// Until offers a rate until the count changes, and returns how long that took and the new count.
func (f *Fleet) Until(rate float64) (time.Duration, int) {
	const longest = 48 * time.Hour // a limit
	began := f.Now
	before := len(f.ordered)
	for f.Run(rate, time.Second) == before && f.Now < began+longest {
		continue
	}
	return f.Now - began, len(f.ordered)
}

func (f *Fleet) observe(rate float64) (o controller.Observation) {
	for i, at := range f.ordered {
		if i > 0 && at == f.ordered[i-1] {
			o.Groups[len(o.Groups)-1].Count++
			continue
		}
		age := f.Now - at
		o.Groups = append(o.Groups, controller.Group{
			Count:    1,
			Launched: true,
			Ready:    age > f.Boot,
			Age:      age,
			ReadyFor: age - f.Boot,
		})
	}
	if rate == Unread {
		return o
	}
	o.Totals = controller.Readings{
		{Signal: model.RPS, Value: rate},
		{Signal: model.Concurrency, Value: rate / requestsASecond},
	}
	each := rate / float64(max(1, o.Warm(0)))
	for i := range o.Groups {
		o.Groups[i].Readings = controller.Readings{
			{Signal: model.CPU, Value: min(100, each)},
			{Signal: model.RPS, Value: each},
			{Signal: model.Concurrency, Value: each / requestsASecond},
		}
	}
	return o
}
