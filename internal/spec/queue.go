package spec

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// Queue is what a service of workers takes its jobs from.
type Queue struct {
	// Producer is the dependency whose requests make the jobs. Without one they go
	// straight Into Redis, on a stream as the value of Field.
	Producer string
	Into     model.Counter
	Field    string

	Backlog model.Counter
	// Completed counts the jobs done, and Distinct the different ones among those. Each may be absent.
	Completed, Distinct *model.Counter
	// Settle, if set, is how long a job that has been taken is given to be counted.
	Settle time.Duration
}
