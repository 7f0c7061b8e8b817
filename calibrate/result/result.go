// Package result is the content of result.json, from which every report is
// drawn. Shares run from 0 to 1, and what is unknown is absent, never zero.
package result

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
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

	SLO     model.SLO `json:"slo"`
	Service Service   `json:"service"`
	Machine *Machine  `json:"machine,omitempty"`
	// Price is that of a replica for an hour.
	Price *Money `json:"price,omitempty"`

	Profile model.Profile `json:"profile"`
	// Production is set when Profile has been rescaled to it, or to the replica's own CPU limit.
	Production     *Production     `json:"production,omitempty"`
	Signals        []SignalChecks  `json:"signals,omitempty"`
	Recommendation *Recommendation `json:"recommendation,omitempty"`
	Runs           []Run           `json:"runs"`
	Findings       []Finding       `json:"findings"`
	// ConfigProblems are those of the user's own file. Each is among the findings too.
	ConfigProblems []model.Reason `json:"configProblems,omitempty"`
	// Connections is set if clients keep theirs, or are likely to.
	Connections  *KeptConnections `json:"keptConnections,omitempty"`
	Expectations []Expectation    `json:"expectations,omitempty"`
	Plan         *Plan            `json:"plan,omitempty"`
	Conditions   *Conditions      `json:"conditions,omitempty"`
	History      *History         `json:"history,omitempty"`
	Backtest     *Backtest        `json:"backtest,omitempty"`
	// Judged is the config that the verdict and the exit code are about.
	Judged      Config       `json:"judged,omitzero"`
	Assumptions []Assumption `json:"assumptions,omitempty"`
	// Modelled is what the twin took for granted where the profile is silent.
	Modelled []string `json:"twinAssumptions,omitempty"`
	// Notes are the caveats that a reader of the figures needs.
	Notes []string `json:"notes,omitempty"`
}

// KeptConnections is what it does to the autoscaler that each client stays with one replica.
type KeptConnections struct {
	// Clients is zero if the scenario does not describe them.
	model.Clients
	// Settings hold the loads where each request is balanced afresh. They are absent if none were found to.
	Settings *Settings `json:"settings,omitempty"`
	// Yours is set if they are the user's own, and Holds if they hold with connections as they are.
	Yours bool `json:"yours,omitzero"`
	Holds bool `json:"holds,omitzero"`
	// Longest is the longest lifetime at which they hold, and is absent if they do at none.
	Longest units.Seconds `json:"longestLifetimeSeconds,omitzero"`
}

// Production is a rescaling, and the profile as it was measured.
type Production struct {
	model.Rescaling
	Measured model.Profile `json:"measured"`
}

// Observed is the reading that the profile was rescaled to, or nil.
func (r *Result) Observed() *model.Observation {
	if r == nil || r.Production == nil || r.Production.Rate == 0 {
		return nil
	}
	return &r.Production.Observation
}

// UnscaledProfile is the profile on the machine that measured it.
func (r *Result) UnscaledProfile() model.Profile {
	if r.Production != nil {
		return r.Production.Measured
	}
	return r.Profile
}

// SignalChecks is how a signal did in the tests that it could be put to.
type SignalChecks struct {
	Signal model.Signal  `json:"signal"`
	Checks []model.Check `json:"checks"`
}

// Service says what was run.
type Service struct {
	// Fingerprint changes with anything in the scenario that a profile depends on.
	Fingerprint string `json:"fingerprint"`
	// Program changes with the files that a local process is run from.
	Program     string      `json:"program,omitzero"`
	Runtime     Runtime     `json:"runtime,omitzero"`
	CPULimit    units.Cores `json:"cpuLimitCores,omitzero"`
	MemoryLimit units.Bytes `json:"memoryLimitBytes,omitzero"`
	// Requests are the kinds of job where the service is a worker.
	Requests []string `json:"requests,omitempty"`
	// Flows is set if some of those are steps of one.
	Flows bool `json:"flows,omitzero"`
}

// Runtime is what the replicas ran as.
type Runtime string

// The runtimes.
const (
	Docker     Runtime = "docker"
	Processes  Runtime = "processes"
	Kubernetes Runtime = "kubernetes"
	// Remote replicas were running already, behind a URL.
	Remote Runtime = "url"
)

// Machine is where the profile was measured. Rates do not carry to another CPU.
type Machine struct {
	// Cluster is the context of one, and the rest is then unknown.
	Cluster string `json:"cluster,omitzero"`
	// Remote is set for a service behind a URL, of whose machines nothing is known.
	Remote bool        `json:"remote,omitzero"`
	CPU    string      `json:"cpu,omitzero"`
	Cores  int         `json:"cores,omitzero"`
	Memory units.Bytes `json:"memoryBytes,omitzero"`
	OS     string      `json:"os,omitzero"`
	Arch   string      `json:"arch,omitzero"`
}

// Finding is a problem, with its evidence and what to do about it.
type Finding struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Config is set if it is about only one of the two.
	Config Config `json:"config,omitzero"`
}

// Code is the stable name of a kind of finding.
type Code string

// The finding codes.
const (
	CPUNotASignal           Code = "cpu-not-a-signal"
	ReadyBeforeUseful       Code = "ready-before-useful"
	ReadinessFailsUnderLoad Code = "readiness-fails-under-load"
	LivenessFailsUnderLoad  Code = "liveness-fails-under-load"
	CrashesUnderLoad        Code = "crashes-under-load"
	ScaleInDropsWork        Code = "scale-in-drops-work"
	SlowRequest             Code = "slow-request"
	DownstreamBottleneck    Code = "downstream-bottleneck"
	ConnectionLimit         Code = "connection-limit"
	Oscillation             Code = "oscillation"
	MaxReached              Code = "max-reached"
	SpikeOutrunsScaling     Code = "spike-outruns-scaling"
	TargetTooHigh           Code = "target-too-high"
	LaunchStorm             Code = "launch-storm"
	RetryStorm              Code = "retry-storm"
	FaultBreaksSLO          Code = "fault-breaks-slo"
	FlatLoad                Code = "flat-load"
	MemoryBlocksScaleIn     Code = "memory-blocks-scale-in"
	StartupCPU              Code = "startup-cpu-scales-out"
	TooFewPartitions        Code = "too-few-partitions"
	ConnectionsKept         Code = "kept-connections"
	MissedInProduction      Code = "missed-in-production"
	HistoryDisagrees        Code = "history-disagrees"
	OtherSettingsRun        Code = "other-settings-run"
	HarnessSaturated        Code = "harness-saturated"
)

// Today is the user's own settings, or nil if they are unknown.
func (r *Result) Today() *Settings {
	if c := r.Conditions; c != nil && c.Current != nil {
		return &c.Current.Settings
	}
	for i, run := range r.Runs {
		if run.Config == Current {
			return &r.Runs[i].Settings
		}
	}
	return nil
}

// IsEveryday reports whether a load is known to be normal traffic.
func (r *Result) IsEveryday(load string) bool {
	everyday := func(l Load) bool { return l.Name == load && l.Everyday }
	return r.Conditions != nil && slices.ContainsFunc(r.Conditions.Loads, everyday)
}

// Monthly is the cost of a mean number of replicas, or nil without a price.
func (r *Result) Monthly(replicas float64) *Money { return r.Price.For(replicas * HoursInAMonth) }

// Find is the run of a load, or nil.
func (r *Result) Find(load string, config Config, mode Mode) *Run {
	for i, run := range r.Runs {
		if run.Load == load && run.Config == config && run.Mode == mode {
			return &r.Runs[i]
		}
	}
	return nil
}

// Whole is the live run of all of a load, or nil.
func (r *Result) Whole(load string, config Config) *Run {
	for i, run := range r.Runs {
		if run.Load == load && run.Config == config && run.Mode == Live && run.Moment == nil {
			return &r.Runs[i]
		}
	}
	return nil
}

// Decides reports whether a run's verdict counts. The twin's does unless the whole load ran
// live, whose verdict has taken the twin's into account.
func (r *Result) Decides(run Run) bool {
	return run.Mode == Live || r.Whole(run.Load, run.Config) == nil
}

// SpeaksForLoad picks the runs that speak for a load: a live one of all of it, unless that was a rehearsal,
// or else the twin's. A live moment speaks only of a failure that the twin's run does not have.
func (r *Result) SpeaksForLoad(run Run) bool {
	simulated := r.Find(run.Load, run.Config, Simulated)
	if run.Moment != nil {
		return simulated == nil || run.Verdict == Failed && simulated.Verdict != Failed
	}
	live := r.Whole(run.Load, run.Config)
	liveSpeaks := live != nil && (live.Rehearsal == nil || simulated == nil)
	if run.Mode == Live {
		return liveSpeaks
	}
	return !liveSpeaks
}

// Confirmed reports whether the recommendation passed, and did so live as the twin had predicted.
func (r *Result) Confirmed() bool {
	var predicted bool
	for _, run := range r.Runs {
		if run.Config != Recommended || run.Mode != Live {
			continue
		}
		if run.Prediction == nil {
			return false
		}
		predicted = true
	}
	return predicted && r.Verdict(Recommended) == Passed
}

// Overall is the verdict that the exit code gives: on the judged config, and on what was expected.
func (r *Result) Overall() Verdict {
	worst := Passed
	// A plan only carries the runs that came before it, and advice to change nothing needs no proof.
	if r.Plan == nil && !r.ChangesNothingUnproven() {
		worst = r.Verdict(r.Judged)
	}
	for _, e := range r.Expectations {
		worst = worst.Worse(e.Verdict)
	}
	if r.Plan != nil && r.Plan.Months[0].Outlook == Unserved {
		return Failed
	}
	return worst
}

// ChangesNothingUnproven reports whether the advice is to keep a target that history can neither prove nor fault.
func (r *Result) ChangesNothingUnproven() bool {
	return r.Judged == Recommended && r.Recommendation != nil && r.Recommendation.Unproven && r.Verdict(r.Judged) != Failed
}

// Add keeps a run.
func (r *Result) Add(run Run) {
	run.LeastBad = r.infeasible(run.Config)
	r.Runs = append(r.Runs, run)
}

func (r *Result) infeasible(config Config) bool {
	return config == Recommended && r.Recommendation != nil && !r.Recommendation.Feasible
}

// Verdict is the worst of the verdicts on the runs of one config. An
// infeasible recommendation fails whatever its runs did.
func (r *Result) Verdict(config Config) Verdict {
	if r.infeasible(config) {
		return Failed
	}
	worst := Passed
	for _, run := range r.Runs {
		if run.Config == config && r.Decides(run) {
			worst = worst.Worse(run.Verdict)
		}
	}
	return worst
}
