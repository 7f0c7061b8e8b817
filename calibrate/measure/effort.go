package measure

import (
	"errors"
	"time"
)

// Effort trades time for narrower answers. Its times are for a service that
// takes 40 requests a second or more; a slower one gets as many requests.
type Effort struct {
	Name string
	// Saturation is the length of a trial at saturation, of one replica or a fleet.
	Saturation time.Duration
	// Trials near capacity each last for Trial. While they leave the answer wide, they go on up to MostTrials.
	Trials, MostTrials int
	Trial              time.Duration
	Soak               time.Duration
	// Patience is how long a replica that goes on getting faster is waited for.
	Patience time.Duration
	// Starts is how many cold starts are timed.
	Starts int
	// Fleet is the replicas that are run together even if no ceiling is in reach.
	Fleet int
	// Moments is the most time for which loads are played live.
	Moments time.Duration
	// Comparison is the most time for which two services are measured against each other.
	Comparison time.Duration
}

// The efforts. Their numbers are assumed, and BenchmarkSearch shows what those of Normal achieve.
var (
	Quick = Effort{
		Name: "quick", Saturation: 4 * time.Second,
		Trials: 6, MostTrials: 14, Trial: 5 * time.Second, Soak: 15 * time.Second,
		Patience: 3 * time.Minute, Starts: 3, Fleet: 2, Moments: 4 * time.Minute, Comparison: 3 * time.Minute,
	}
	Normal = Effort{
		Name: "normal", Saturation: 7 * time.Second,
		Trials: 8, MostTrials: 10, Trial: 7 * time.Second, Soak: time.Minute,
		Patience: 6 * time.Minute, Starts: 5, Fleet: 4, Moments: 10 * time.Minute, Comparison: 12 * time.Minute,
	}
	Thorough = Effort{
		Name: "thorough", Saturation: 15 * time.Second,
		Trials: 12, MostTrials: 16, Trial: 15 * time.Second, Soak: 3 * time.Minute,
		Patience: 20 * time.Minute, Starts: 9, Fleet: 16, Moments: 45 * time.Minute, Comparison: 40 * time.Minute,
	}
)

// shortTrial is the length of a trial well below capacity, which is assumed to need less time.
func (e Effort) shortTrial() time.Duration { return e.Trial * 3 / 5 }

// ParseEffort finds an effort by its name.
func ParseEffort(name string) (Effort, error) {
	for _, e := range []Effort{Quick, Normal, Thorough} {
		if e.Name == name {
			return e, nil
		}
	}
	return Effort{}, errors.New("want quick, normal or thorough")
}

// Part is one of the things that can be measured.
type Part string

// The parts, in the order that they are measured.
const (
	Capacity Part = "capacity"
	Warmup   Part = "warmup"
	Scaling  Part = "scaling"
	Drain    Part = "drain"
)

// Parts lists them all.
func Parts() []Part { return []Part{Capacity, Warmup, Scaling, Drain} }
