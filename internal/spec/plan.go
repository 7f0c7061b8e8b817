package spec

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Plan is what a capacity plan is to cover.
type Plan struct {
	// Growth is a share each month. Without it, a trace's trend is taken.
	Growth *units.Share
	Months int
	// Start is month 0, and the present one if it is zero.
	Start  time.Time
	Price  *model.Money
	Zones  int
	Safety units.Share
	Events []Event
}

// Event is a known occasion. It has a date, a month of the plan, or neither.
type Event struct {
	Name string
	// Its peak is Rate, or Times that of its month.
	Rate  units.Rate
	Times float64
	At    time.Time
	Month *int
	For   time.Duration
}
