package controller

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config is one autoscaler as its platform is told it.
type Config interface {
	// Settings is the config in the terms that all platforms share.
	Settings() model.Settings
	// With is a copy that has these settings, as nearly as the platform can say
	// them. All else stays as it is, a signal that they do not name included.
	With(model.Settings) Config
	Traits() Traits
	// Assumptions point into the config, so that setting one changes it.
	Assumptions() []Assumption
	New(Start) Controller
	// Export writes the config in the platform's own terms.
	Export(Workload) []model.File
}

// Traits are what the other stages need to know of a config.
type Traits struct {
	// Period is the time between decisions.
	Period time.Duration
	// Detection is the longest that a lasting rise takes to be acted on in full, and
	// Release the time from a lasting fall to a scale-in. How names Detection's parts.
	Detection, Release time.Duration
	How                string
	// Stale is how old a reading can be when it is acted on, where warm-up must cover that.
	Stale time.Duration
	// Young is the time after it is ready for which a replica is told from older ones.
	Young time.Duration
	// Tolerance is how far a signal must pass its target for a scale-out.
	Tolerance units.Share
	// Signals can be scaled on, the most usual first. Scraped ones can if Custom is set.
	Signals []model.Signal
	// With OneSignal, a new one takes the place of the old.
	Custom, OneSignal bool
	Knobs             []Knob
	// Caps are the values that scheduled actions give max. NoScaleIn is set if that is switched off.
	Caps      []int
	NoScaleIn bool
	// Wake is the longest from the first work for a fleet of none until a replica is ordered.
	Wake time.Duration
	// Holds is set when requests wait for a replica while there is none.
	Holds bool
	// A replica from the warm pool takes Resume in place of provisioning, and if it
	// is Booted, of booting too.
	Resume time.Duration
	Booted bool
}

// Knob is a setting that only some platforms have, by its key in a scenario.
type Knob string

// The knobs.
const (
	Warmup        Knob = "warmup"
	ScaleInWindow Knob = "scaleInWindow"
	ScaleInStep   Knob = "scaleInStep"
	ScaleOutStep  Knob = "scaleOutStep"
	Schedules     Knob = "schedules"
	Predictive    Knob = "predictive"
	WarmPool      Knob = "warmPool"
	Zero          Knob = "min"
)

// Has reports whether With heeds a knob.
func (t Traits) Has(k Knob) bool { return slices.Contains(t.Knobs, k) }

// ScalesOn reports whether the platform can be given a signal.
func (t Traits) ScalesOn(s model.Signal) bool {
	_, scraped := s.Selector()
	return scraped && t.Custom || slices.Contains(t.Signals, s)
}

// Assumption is something about a platform that its makers do not publish, or that
// is set outside the config.
type Assumption struct {
	Key, What string
	Value     Value
}

// Value is an assumption's.
type Value interface {
	fmt.Stringer
	Set(text string) error
}

// Time is a duration of up to an hour, and at least Least.
type Time struct {
	Of    *time.Duration
	Least time.Duration
}

func (t Time) String() string { return units.InSeconds(*t.Of).String() }

// Set implements Value.
func (t Time) Set(text string) (err error) {
	if *t.Of, err = units.ParseDuration(text); err != nil || *t.Of < t.Least || *t.Of > time.Hour {
		return fmt.Errorf("want a time from %s to 1h, with its unit", t.Least)
	}
	return nil
}

// Share is a percentage under 100.
type Share struct{ Of *units.Share }

func (s Share) String() string { return s.Of.String() }

// Set implements Value.
func (s Share) Set(text string) (err error) {
	if *s.Of, err = units.ParseShare(text); err != nil || *s.Of >= 1 {
		return errors.New("want a percentage under 100%, with its sign")
	}
	return nil
}

// Factor is a number above 1.
type Factor struct{ Of *float64 }

func (f Factor) String() string { return units.Exact(*f.Of) }

// Set implements Value.
func (f Factor) Set(text string) (err error) {
	if *f.Of, err = strconv.ParseFloat(text, 64); err != nil || !(*f.Of > 1 && *f.Of <= 1e6) {
		return errors.New("want a number above 1")
	}
	return nil
}

// Count is a small whole number.
type Count struct{ Of *int }

func (c Count) String() string { return strconv.Itoa(*c.Of) }

// Set implements Value.
func (c Count) Set(text string) (err error) {
	if *c.Of, err = strconv.Atoi(text); err != nil || *c.Of < 1 || *c.Of > 60 {
		return errors.New("want a whole number from 1 to 60")
	}
	return nil
}

// Workload is what an exported config must know of the service.
type Workload struct {
	// Name is safe as a name on every platform. The others come from the user's file,
	// and may be empty.
	Name, Namespace, Container, Autoscaler, Kind, APIVersion string
	// HasStartup and HasReadiness are set for the probes that the container has already.
	HasStartup, HasReadiness bool
	Image                    string
	Port                     int
	ReadyPath                string
	// CPURequest is the service's container's.
	CPURequest units.Cores
	// Boot is the slowest time to ready, Warming the time from there to useful, and
	// Drain what requests in flight need.
	Boot, Warming, Drain time.Duration
	Provisioning         time.Duration
	// Queue is set for workers, and is where their backlog is read.
	Queue *model.Counter
}

// Metric ties a platform's metric to a signal.
type Metric struct {
	Signal model.Signal `json:"signal"`
	// Scale is the platform's units in one of the signal's: 60 for a count a minute.
	Scale float64 `json:"scale"`
}

// Whole rounds a time up to seconds.
func Whole(d time.Duration) int { return units.Ceil(d.Seconds()) }

// RoundUp is a setting as a platform that takes whole seconds holds it.
func RoundUp(s units.Seconds) time.Duration {
	return time.Duration(Whole(s.Duration())) * time.Second
}

// Retarget gives each target to the items that track its signal, and adds an item
// for one that none does.
func Retarget[T any](items []T, targets []model.Target, signal func(T) model.Signal, fresh func(model.Signal) T, set func(*T, float64)) []T {
	items = slices.Clone(items)
	for _, t := range targets {
		if !slices.ContainsFunc(items, func(item T) bool { return signal(item) == t.Signal }) {
			items = append(items, fresh(t.Signal))
		}
		for i := range items {
			if signal(items[i]) == t.Signal {
				set(&items[i], t.Value)
			}
		}
	}
	return items
}
