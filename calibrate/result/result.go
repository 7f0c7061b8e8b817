// Package result is the content of result.json, from which every report is
// drawn. Shares run from 0 to 1, and what is unknown is absent, never zero.
package result

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
)

// Version is the format that this release writes.
const Version = 1

// Result is all that the stages found out about one scenario.
type Result struct {
	Version int       `json:"version"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Seed    uint64    `json:"seed"`
	// Partial marks a run that ended early, and Stopped says why it did.
	Partial bool   `json:"partial,omitzero"`
	Stopped string `json:"stopped,omitzero"`

	SLO     profile.SLO `json:"slo"`
	Service Service     `json:"service"`
	Machine *Machine    `json:"machine,omitempty"`

	Profile profile.Profile `json:"profile"`
	// Production is set when Profile has been rescaled to it.
	Production     *Production     `json:"production,omitempty"`
	Signals        []SignalChecks  `json:"signals,omitempty"`
	Recommendation *Recommendation `json:"recommendation,omitempty"`
	Runs           []Run           `json:"runs"`
	Findings       []Finding       `json:"findings"`
	// Judged is the config that the verdict and the exit code are about.
	Judged      Config       `json:"judged,omitzero"`
	Assumptions []Assumption `json:"assumptions,omitempty"`
	// Notes are the caveats that a reader of the figures needs.
	Notes []string `json:"notes,omitempty"`
}

// Production is a rescaling, and the profile as it was measured.
type Production struct {
	profile.Rescaling
	Measured profile.Profile `json:"measured"`
}

// Here is the profile on the machine that measured it.
func (r *Result) Here() profile.Profile {
	if r.Production != nil {
		return r.Production.Measured
	}
	return r.Profile
}

// SignalChecks is how a signal did in the tests that it could be put to.
type SignalChecks struct {
	Signal profile.Signal  `json:"signal"`
	Checks []profile.Check `json:"checks"`
}

// Service says what was run.
type Service struct {
	// Fingerprint changes with anything in the scenario that a profile depends on.
	Fingerprint string      `json:"fingerprint"`
	Runtime     Runtime     `json:"runtime,omitzero"`
	CPULimit    units.Cores `json:"cpuLimitCores,omitzero"`
	MemoryLimit units.Bytes `json:"memoryLimitBytes,omitzero"`
	Requests    []string    `json:"requests,omitempty"`
}

// Runtime is what the replicas ran as.
type Runtime string

// The runtimes.
const (
	Docker    Runtime = "docker"
	Processes Runtime = "processes"
)

// Machine is where the profile was measured. Rates do not carry to another CPU.
type Machine struct {
	CPU    string      `json:"cpu,omitzero"`
	Cores  int         `json:"cores"`
	Memory units.Bytes `json:"memoryBytes,omitzero"`
	OS     string      `json:"os"`
	Arch   string      `json:"arch"`
}

// Recommendation is the answer. When it is not feasible, the settings are the
// least bad ones and Obstacles says what is in the way.
type Recommendation struct {
	Feasible  bool      `json:"feasible"`
	Obstacles []Finding `json:"obstacles,omitempty"`
	Settings
	SetBy SetBy `json:"setBy"`
	// Equivalents are targets for other signals that leave the same headroom.
	Equivalents []Target `json:"equivalents,omitempty"`
	Arithmetic  []Step   `json:"arithmetic"`
	Prices      []Price  `json:"prices,omitempty"`
	// Files are the config in the platform's own terms. Diff has the lines that change
	// in the user's own. Tuned has those files and the whole diff, and is not stored
	// because they may hold secrets.
	Files []File `json:"files,omitempty"`
	Diff  string `json:"diff,omitzero"`
	Tuned []File `json:"-"`
	// Caveats say what was assumed or extrapolated on the way.
	Caveats []string `json:"caveats,omitempty"`
}

// SetBy names what decided each recommended value.
type SetBy struct {
	Target  string `json:"target"`
	Min     string `json:"min"`
	Max     string `json:"max"`
	Warmup  string `json:"warmup"`
	ScaleIn string `json:"scaleIn"`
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

// Finding is a problem, with its evidence and what to do about it.
type Finding struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Code is the stable name of a kind of finding.
type Code string

// The finding codes.
const (
	CPUNotASignal           Code = "cpu-not-a-signal"
	ReadyBeforeUseful       Code = "ready-before-useful"
	ReadinessFailsUnderLoad Code = "readiness-fails-under-load"
	ScaleInDropsWork        Code = "scale-in-drops-work"
	SlowRequest             Code = "slow-request"
	DownstreamBottleneck    Code = "downstream-bottleneck"
	ConnectionLimit         Code = "connection-limit"
	Oscillation             Code = "oscillation"
	MaxReached              Code = "max-reached"
	SpikeOutrunsScaling     Code = "spike-outruns-scaling"
	HarnessSaturated        Code = "harness-saturated"
)

// Verdict is the worst of the verdicts on the runs of one config. An
// infeasible recommendation fails whatever its runs did.
func (r *Result) Verdict(config Config) Verdict {
	if config == Recommended && r.Recommendation != nil && !r.Recommendation.Feasible {
		return Failed
	}
	worst := Passed
	for _, run := range r.Runs {
		if run.Config == config && run.Verdict != Passed && worst != Failed {
			worst = run.Verdict
		}
	}
	return worst
}
