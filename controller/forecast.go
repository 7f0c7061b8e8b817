package controller

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// SeasonalNote is for the report on any config that predicts.
const SeasonalNote = "Prediction uses a plain seasonal forecast: the mean of the same time in the last two weeks, " +
	"or else on the last seven days. The clouds do not publish theirs."

const (
	day        = 24 * time.Hour
	daysInWeek = 7
)

// How many earlier weeks a forecast averages, or days if it has not seen a week. Both are assumed.
const (
	weeksAveraged = 2
	daysAveraged  = 7
)

// Forecast learns the daily and weekly pattern of the offered rate, and how many
// replicas a rate needs. It knows nothing of a time until it has seen days before it.
type Forecast struct {
	calendar Calendar
	bucket   time.Duration
	days     int
	// rates has the mean of each bucket, the first few from before the run.
	rates  []float64
	before int

	// seen is how far into the load it has learnt, and sum over steps the rate in the bucket under way.
	seen       time.Duration
	sum, steps float64
	// needs over load is the replicas that a request a second needs.
	needs, load float64
}

// Forecast needs this many days of history, which it keeps as means over buckets.
func (s Start) Forecast(bucket time.Duration, days int) *Forecast {
	f := &Forecast{calendar: s.Calendar, bucket: bucket, days: days}
	history := min(s.History, weeksAveraged*daysInWeek*day).Truncate(bucket)
	for t := -history; t < 0; t += bucket {
		f.rates = append(f.rates, s.Past(t+bucket/2))
	}
	f.before = len(f.rates)
	return f
}

// Learn takes a step's observation, and the signal and target that size the fleet.
func (f *Forecast) Learn(now time.Duration, o Observation, s model.Signal, target float64) {
	rate, known := o.Totals.Get(model.RPS)
	if total, complete := o.Total(s, 0); known && complete {
		f.needs += total / target
		f.load += rate
	}
	if known {
		f.sum += rate
		f.steps++
	}
	f.seen = f.calendar.Elapsed(now)
	if ended := f.bucketAt(f.seen); len(f.rates) < ended {
		for len(f.rates) < ended {
			f.rates = append(f.rates, f.sum/max(1, f.steps))
		}
		f.sum, f.steps = 0, 0
	}
}

// bucketAt is the index in rates of a time in the load.
func (f *Forecast) bucketAt(t time.Duration) int { return f.before + int(t/f.bucket) }

// Need is the most replicas that it expects to need from now until a lead has passed.
func (f *Forecast) Need(lead time.Duration) int {
	daily := int(day / f.bucket)
	if len(f.rates) < f.days*daily || f.load == 0 {
		return 0
	}
	var most float64
	last := f.bucketAt(f.seen + f.calendar.Elapsed(lead))
	for i := len(f.rates); i <= last; i++ {
		most = max(most, f.expected(i, daily))
	}
	return units.Ceil(most * f.needs / f.load)
}

// expected is the rate in a bucket to come, given how many there are in a day.
func (f *Forecast) expected(bucket, daily int) float64 {
	season, times := daysInWeek*daily, weeksAveraged
	if bucket < season {
		season, times = daily, daysAveraged
	}
	var sum, n float64
	for i := bucket - season; i >= 0 && int(n) < times; i -= season {
		if i < len(f.rates) {
			sum += f.rates[i]
			n++
		}
	}
	return sum / max(1, n)
}
