package controller

import (
	"slices"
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
	// Builtin are the signals that it scales on whether or not they are wanted.
	Builtin []model.Signal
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

// Metric ties a platform's metric to a signal.
type Metric struct {
	Signal model.Signal `json:"signal"`
	// Scale is the platform's units in one of the signal's: 60 for a count a minute.
	Scale float64 `json:"scale"`
}

// Is gives a metric in the signal's own units.
func Is(s model.Signal) Metric { return Metric{Signal: s, Scale: 1} }

// TargetDigits is the precision of a target that is converted from or to a platform's units.
// It is assumed to be finer than anyone writes, and coarser than the conversion's error.
const TargetDigits = 6

// Whole rounds a time up to seconds.
func Whole(d time.Duration) int { return units.Ceil(d.Seconds()) }

// RoundUp is a setting as a platform that takes whole seconds holds it.
func RoundUp(s units.Seconds) time.Duration {
	return time.Duration(Whole(s.Duration())) * time.Second
}

// Retarget gives each target to the items that track its signal, and adds an item
// for one that none does.
func Retarget[T any](
	items []T, targets []model.Target,
	signal func(T) model.Signal, fresh func(model.Signal) T, set func(*T, float64),
) []T {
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
