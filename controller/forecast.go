package controller

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// SeasonalNote is for the report on any config that predicts.
const SeasonalNote = "Prediction uses a plain seasonal forecast: the mean of the same time in the last two weeks, or else on the last seven days. The clouds do not publish theirs."

const day = 24 * time.Hour

// Forecast learns the daily and weekly pattern of the offered rate, and how many
// replicas a rate needs. It knows nothing of a time until it has seen days before it.
type Forecast struct {
	calendar Calendar
	bucket   time.Duration
	days     int
	// rates has the mean of each bucket, the first few from before the run.
	rates  []float64
	before int

	seen       time.Duration
	sum, steps float64
	// needs over load is the replicas that a request a second needs.
	needs, load float64
}

// Forecast needs this many days of history, which it keeps as means over buckets.
func (s Start) Forecast(bucket time.Duration, days int) *Forecast {
	f := &Forecast{calendar: s.Calendar, bucket: bucket, days: days}
	for t := -min(s.History, 14*day).Truncate(bucket); t < 0; t += bucket {
		f.rates = append(f.rates, s.Past(t+bucket/2))
	}
	f.before = len(f.rates)
	return f
}

// Learn takes a step's observation, and the signal and target that size the fleet.
func (f *Forecast) Learn(now time.Duration, o Observation, s model.Signal, target float64) {
	rate, known := o.Totals.Get(model.RPS)
	if total, complete := o.Total(s, 0); known && complete {
		f.needs, f.load = f.needs+total/target, f.load+rate
	}
	if known {
		f.sum, f.steps = f.sum+rate, f.steps+1
	}
	f.seen = f.calendar.Elapsed(now)
	if ended := f.before + int(f.seen/f.bucket); len(f.rates) < ended {
		for len(f.rates) < ended {
			f.rates = append(f.rates, f.sum/max(1, f.steps))
		}
		f.sum, f.steps = 0, 0
	}
}

// Need is the most replicas that it expects to need from now until a lead has passed.
func (f *Forecast) Need(lead time.Duration) int {
	daily := int(day / f.bucket)
	if len(f.rates) < f.days*daily || f.load == 0 {
		return 0
	}
	var most float64
	for i := len(f.rates); i <= f.before+int((f.seen+f.calendar.Elapsed(lead))/f.bucket); i++ {
		season, times := 7*daily, 2
		if i < season {
			season, times = daily, 7
		}
		var sum, n float64
		for j := i - season; j >= 0 && int(n) < times; j -= season {
			if j < len(f.rates) {
				sum, n = sum+f.rates[j], n+1
			}
		}
		most = max(most, sum/max(1, n))
	}
	return units.Ceil(most * f.needs / f.load)
}
