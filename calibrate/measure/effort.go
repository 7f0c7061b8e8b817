package measure

import (
	"errors"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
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

// Estimate is roughly how long a part will take, from what is known so far.
func (m *Measurer) Estimate(p Part) time.Duration {
	e, startup := m.Effort, max(3*time.Second, m.Profile.Startup())
	switch p {
	case Capacity:
		overload := min(2*m.Timeout, 30*time.Second) * 3 / 2
		return 25*time.Second + 4*e.Saturation + time.Duration(e.Trials+1)*e.Trial + e.Soak + overload
	case Warmup:
		return time.Duration(e.Starts+1) * (3*time.Second + max(startup, m.seasoning*2/3))
	case Scaling:
		return time.Duration(m.fleetsToCome()) * (e.Saturation + time.Second + max(startup, m.seasoning))
	default:
		return 2*time.Second + max(m.Profile.Boot(), 3*time.Second)
	}
}

// fleetsToCome is about how many Scaling will measure.
func (m *Measurer) fleetsToCome() int {
	const usual, toACeiling = 2, 5
	if m.single == nil {
		return usual
	}
	first := m.fleetOf(1, *m.single)
	switch {
	case !first.AtQuota, inReach([]profile.Fleet{first}, m.single.Usage):
		return toACeiling
	case m.warmsSlowly():
		return 0
	}
	return 1
}
