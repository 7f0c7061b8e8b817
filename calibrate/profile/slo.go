package profile

import (
	"fmt"
	"strconv"

	"github.com/setpoint/setpoint/internal/units"
)

// SLO is the objective at which capacity is measured and loads are judged.
type SLO struct {
	Latency    units.Seconds `json:"latencySeconds"`
	Percentile float64       `json:"percentile"`
	Errors     units.Share   `json:"errors"`
	MaxBreach  units.Seconds `json:"maxBreachSeconds"`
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

func (s SLO) String() string {
	return fmt.Sprintf("%s within %s, at most %s errors", s.Rank(), s.Latency, s.Errors)
}
