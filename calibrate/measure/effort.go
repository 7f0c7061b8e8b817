package measure

import (
	"errors"
	"time"
)

// Effort trades time for narrower answers. Its times are for a service that
// takes 40 requests a second or more; a slower one gets as many requests.
type Effort struct {
	Name string
	// Saturation is the length of a trial at full stretch, of one replica or a fleet.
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
}

// The efforts.
var (
	Quick    = Effort{"quick", 4 * time.Second, 6, 14, 5 * time.Second, 15 * time.Second, 3 * time.Minute, 3, 2, 4 * time.Minute}
	Normal   = Effort{"normal", 7 * time.Second, 8, 10, 7 * time.Second, time.Minute, 6 * time.Minute, 5, 4, 10 * time.Minute}
	Thorough = Effort{"thorough", 15 * time.Second, 12, 16, 15 * time.Second, 3 * time.Minute, 20 * time.Minute, 9, 16, 45 * time.Minute}
)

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
