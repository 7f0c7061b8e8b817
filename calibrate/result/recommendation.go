package result

import "github.com/setpoint/setpoint/internal/units"

// Recommendation is the answer. When it is not feasible, the settings are the
// least bad ones and Obstacles says what is in the way.
type Recommendation struct {
	Feasible  bool      `json:"feasible"`
	Obstacles []Finding `json:"obstacles,omitempty"`
	// Remarks are findings that are not in its way.
	Remarks []Finding `json:"remarks,omitempty"`
	Settings
	SetBy SetBy `json:"setBy"`
	// Keep is set if these are the user's own, and Fixed if they are a fleet of one size.
	Keep  bool `json:"keep,omitzero"`
	Fixed bool `json:"fixed,omitzero"`
	// Unproven is set if they have the user's own target only because history shows nothing for or against it.
	Unproven bool `json:"unproven,omitzero"`
	// Saving is against the user's own settings, if those could be simulated.
	Saving   *Saving   `json:"saving,omitempty"`
	LowerMin *LowerMin `json:"lowerMin,omitempty"`
	// Equivalents are targets for other signals that leave the same headroom.
	Equivalents []Target `json:"equivalents,omitempty"`
	// Arithmetic is the rule from which the search started.
	Arithmetic []Step  `json:"arithmetic"`
	Search     *Search `json:"search,omitempty"`
	// Hours is the length of the everyday loads, over which replica-hours are counted. An older result lacks it.
	Hours float64 `json:"everydayHours,omitzero"`
	// These four are simulated.
	Alternatives []Alternative `json:"alternatives,omitempty"`
	Frontier     []Alternative `json:"frontier,omitempty"`
	Prices       []Price       `json:"prices,omitempty"`
	Levers       []Lever       `json:"levers,omitempty"`
	// Burst and Elsewhere are for workers, and simulated too.
	Burst     *Burst      `json:"burst,omitempty"`
	Elsewhere []Elsewhere `json:"elsewhere,omitempty"`
	// Files are the config in the platform's own terms. Diff has the lines that change
	// in the user's own. Tuned has those files and the whole diff, and is not stored
	// because they may hold secrets.
	Files []File `json:"files,omitempty"`
	Diff  string `json:"diff,omitzero"`
	Tuned []File `json:"-"`
	// ByHand is what the diff cannot change, and the settings need.
	ByHand []Edit `json:"byHand,omitempty"`
	// Caveats say what was assumed or extrapolated on the way.
	Caveats []string `json:"caveats,omitempty"`
}

// Row is the alternative of a kind, or nil.
func (r *Recommendation) Row(k Kind) *Alternative {
	for i, a := range r.Alternatives {
		if a.Kind == k {
			return &r.Alternatives[i]
		}
	}
	return nil
}

// Saving is on the everyday loads, and is negative for a higher cost.
type Saving struct {
	ReplicaHours float64     `json:"replicaHours"`
	Share        units.Share `json:"share"`
	// Error is the backtest's, if there was one. A smaller saving is given as none.
	Error *units.Share `json:"backtestError,omitempty"`
}

// LowerMin is the best settings with a min under the user's own.
type LowerMin struct {
	Settings
	// Saving is against the recommendation, and Diff goes on top of the recommendation's.
	Saving Saving `json:"saving"`
	Diff   string `json:"diff,omitzero"`
}

// Burst is the time until the last of some jobs that come at once has been taken.
type Burst struct {
	Jobs int `json:"jobs"`
	// On is the steady rate that goes on beside them.
	On    units.Rate    `json:"onRps"`
	Drain units.Seconds `json:"drainSeconds"`
}

// Elsewhere is what the same search found for another platform.
type Elsewhere struct {
	Settings
	// Obstacle says why nothing passed, and there is then no file.
	Obstacle string `json:"obstacle,omitzero"`
	File     string `json:"file,omitzero"`
}

// SetBy names what decided each recommended value.
type SetBy struct {
	Target  string `json:"target"`
	Min     string `json:"min"`
	Max     string `json:"max"`
	Warmup  string `json:"warmup"`
	ScaleIn string `json:"scaleIn"`
	// Others has the further settings that the search changed.
	Others []Step `json:"others,omitempty"`
}

// Step is one line of the arithmetic behind a recommendation.
type Step struct {
	Name    string `json:"name"`
	Working string `json:"working"`
	Value   string `json:"value"`
}

// Price sets holding a step or spike against only recovering from it.
type Price struct {
	Load    string `json:"load"`
	Hold    Option `json:"hold"`
	Recover Option `json:"recover"`
}

// Option is a pair of settings, and the mean fleet they keep on the everyday loads.
type Option struct {
	Min          int     `json:"min"`
	Target       float64 `json:"target"`
	MeanReplicas float64 `json:"meanReplicas"`
}

// Search says how much was tried on the twin.
type Search struct {
	Settings int `json:"settings"`
	Runs     int `json:"runs"`
	// Seeds is how many the winner passed each load on.
	Seeds int `json:"seeds"`
}

// Alternative is one way to run the service, on the twin.
type Alternative struct {
	Kind Kind `json:"kind"`
	// Settings and Verdict are absent for the ideal fleet, which is not simulated.
	Settings *Settings `json:"settings,omitempty"`
	Verdict  Verdict   `json:"verdict,omitzero"`
	// Why says what it failed on, and Barred why it is not recommended though it passed for less.
	Why    string `json:"why,omitzero"`
	Barred string `json:"barred,omitzero"`
	// Range has the least and the most replica-hours, where a memory target may hold the fleet.
	Range []float64 `json:"replicaHoursRange,omitempty"`
	// ReplicaHours is for the everyday loads, and the next two for all.
	ReplicaHours float64       `json:"replicaHours"`
	Breach       units.Seconds `json:"breachSeconds"`
	Reversals    int           `json:"reversals"`
	// Spike is the largest factor by which the everyday loads can rise within 10 s, at any
	// hour, and be held. It is absent if they are not held as they are.
	Spike float64 `json:"largestSpike,omitzero"`
}

// Kind says where an alternative comes from.
type Kind string

// The kinds.
const (
	Winner     Kind = "recommended"
	Own        Kind = "current"
	Rule       Kind = "arithmetic"
	Defaults   Kind = "defaults"
	Fixed      Kind = "fixed"
	Ideal      Kind = "ideal"
	OnFrontier Kind = "frontier"
)

// Lever is a change beyond the settings, and what it saves once they are tuned for it.
type Lever struct {
	Name string `json:"name"`
	// Saving is of replica-hours, and absent if it could not be judged.
	Saving *units.Share `json:"saving,omitempty"`
	Detail string       `json:"detail"`
}
