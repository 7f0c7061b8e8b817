package model

import (
	"fmt"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// SLO is the objective at which capacity is measured and loads are judged.
type SLO struct {
	Latency    units.Seconds `json:"latencySeconds"`
	Percentile float64       `json:"percentile"`
	Errors     units.Share   `json:"errors"`
	MaxBreach  units.Seconds `json:"maxBreachSeconds"`
	// Queue marks one for workers. Latency is then how long a job waits to be taken.
	Queue bool `json:"queue,omitzero"`
}

// Quantile is the percentile as a fraction.
func (s SLO) Quantile() float64 { return s.Percentile / 100 }

// AllowedBad is the share of requests that may be late or fail.
func (s SLO) AllowedBad() units.Share { return units.Share((100 - s.Percentile) / 100) }

// Met reports whether a span with these shares of bad and of failed requests
// meets the objective.
func (s SLO) Met(bad, failed units.Share) bool {
	const rounding = 1e-12
	return bad <= s.AllowedBad()+rounding && failed <= s.Errors+rounding
}

// Rank names the percentile, as in p95.
func (s SLO) Rank() string { return "p" + strconv.FormatFloat(s.Percentile, 'f', -1, 64) }

// Work is the kind that it is an objective for.
func (s SLO) Work() Work {
	if s.Queue {
		return Jobs
	}
	return Requests
}

// Unit is what the load is made of.
func (s SLO) Unit() string { return s.Work().Unit }

// Buffer is the time over which a fleet may spread a rise: all of the wait allowed in a shared queue,
// and otherwise none.
func (s SLO) Buffer() time.Duration {
	if s.Work().SharedQueue {
		return s.Latency.Duration()
	}
	return 0
}

func (s SLO) String() string {
	if s.Queue {
		return fmt.Sprintf("%s wait within %s", s.Rank(), s.Latency)
	}
	return fmt.Sprintf("%s within %s, at most %s errors", s.Rank(), s.Latency, s.Errors)
}
