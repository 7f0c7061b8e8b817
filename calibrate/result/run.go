package result

import (
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Run is one load against one controller. Its times are the seconds that
// passed, except in Reaction and Settling, which a rehearsal converts to true ones.
type Run struct {
	Load      string     `json:"load"`
	Mode      Mode       `json:"mode"`
	Config    Config     `json:"config"`
	Settings  Settings   `json:"settings"`
	Rehearsal *Rehearsal `json:"rehearsal,omitempty"`
	// LeastBad is set if the settings are the search's best, and none were good enough to recommend.
	LeastBad bool `json:"leastBad,omitzero"`
	// Moment is set if only a part of the load was played. The run's times count from its start.
	Moment *Moment `json:"moment,omitempty"`
	// StandIns is the most real replicas that ran, if they stood for more. Simulated is the most
	// that had none, and came from the measured cold starts.
	StandIns  int `json:"standIns,omitzero"`
	Simulated int `json:"simulatedReplicas,omitzero"`
	// Untried names the dependencies that felt only the stand-ins.
	Untried []string `json:"untriedDependencies,omitempty"`
	// Earlier are the attempts at this run that were played again.
	Earlier []Attempt `json:"earlierAttempts,omitempty"`

	Expect  Expect  `json:"expect"`
	Verdict Verdict `json:"verdict"`
	// Reason explains a verdict other than passed, and Why puts that into words. An older result has only the words.
	Reason    *model.Reason `json:"reason,omitempty"`
	Why       string        `json:"why,omitzero"`
	Held      bool          `json:"held"`
	Recovered bool          `json:"recovered"`
	// Invalid says how the harness or the host, not the service, spoiled the run,
	// and InvalidReason puts that into words.
	Invalid       *model.Reason `json:"-"`
	InvalidReason string        `json:"void,omitzero"`

	Duration units.Seconds `json:"durationSeconds"`
	Requests int           `json:"requests"`
	// Sent is the requests that were really sent, if each counts as several.
	Sent int `json:"sentRequests,omitzero"`
	// WithRest has a moment's shares once the rest of its load is counted too.
	WithRest *Shares         `json:"withRestOfLoad,omitempty"`
	Bad      units.Share     `json:"badShare"`
	Failed   units.Share     `json:"failedShare"`
	Failures []Failure       `json:"failures,omitempty"`
	Mix      []model.Request `json:"mix,omitempty"`
	Crashes  int             `json:"crashes,omitzero"`
	// MostUnready is the most replicas that a failed readiness check kept out of the balancer.
	MostUnready int `json:"mostUnready,omitzero"`
	// Dropped counts the requests that were lost with replicas that were scaled in.
	Dropped int `json:"dropped,omitzero"`
	// Retried counts the repeats that clients sent, which are not among Requests.
	Retried int     `json:"retried,omitzero"`
	Retry   Retry   `json:"retry,omitzero"`
	Faults  []Fault `json:"faults,omitempty"`
	// Jobs is set for workers, whose jobs are the run's requests.
	Jobs *Jobs `json:"jobs,omitempty"`

	Breach units.Seconds `json:"breachSeconds"`
	// Longest is the longest breach, in true seconds.
	Longest  units.Seconds `json:"longestBreachSeconds,omitzero"`
	Breaches []Breach      `json:"breaches,omitempty"`
	// Bottlenecks are those of a run that missed its SLO with no breach.
	Bottlenecks    []Bottleneck   `json:"strains,omitempty"`
	Reaction       *units.Seconds `json:"reactionSeconds,omitempty"`
	ReactionParts  *Parts         `json:"reactionParts,omitempty"`
	Settling       *units.Seconds `json:"settlingSeconds,omitempty"`
	Reversals      int            `json:"reversals"`
	ReplicaSeconds units.Seconds  `json:"replicaSeconds"`
	MostNeeded     int            `json:"mostNeeded,omitzero"`
	MostDesired    int            `json:"mostDesired,omitzero"`
	// Standby is the replica-seconds of a warm pool that is kept running.
	Standby    units.Seconds `json:"standbySeconds,omitzero"`
	Elasticity Elasticity    `json:"elasticity"`

	// Prediction is what the twin made of a live run, before it.
	Prediction *Prediction `json:"prediction,omitempty"`

	Timeline  []Tick     `json:"timeline"`
	Decisions []Decision `json:"decisions"`
	// Real is set if the cluster's own HPA made those. Modelled then has those that its model made on the twin.
	Real     bool       `json:"realController,omitzero"`
	Modelled []Decision `json:"modelDecisions,omitempty"`
	// Memory is set on a simulated run of a config that scales on it.
	Memory *MemoryCost `json:"memory,omitempty"`
}

// MemoryCost is what a memory target may do to a run's replica-seconds.
type MemoryCost struct {
	// Source is that of the memory that was played, and is absent if it is unknown.
	Source model.Source `json:"source,omitzero"`
	// Without is if memory never binds, and AtMax if it keeps the fleet at its max.
	Without units.Seconds `json:"withoutSeconds"`
	AtMax   units.Seconds `json:"atMaxSeconds"`
}

// Shares are the parts of some requests that were bad, and that failed.
type Shares struct {
	Bad    units.Share `json:"badShare"`
	Failed units.Share `json:"failedShare"`
}

// WholeLoad has the shares that the SLO is on.
func (r *Run) WholeLoad() Shares {
	if r.WithRest != nil {
		return *r.WithRest
	}
	return Shares{Bad: r.Bad, Failed: r.Failed}
}

// Mode says what a load ran against.
type Mode string

// The modes.
const (
	Live      Mode = "live"
	Simulated Mode = "simulated"
)

// Config says whose settings a run used.
type Config string

// The configs.
const (
	Current     Config = "current"
	Recommended Config = "recommended"
)

// Whose names the run's settings in a report.
func (r Run) Whose() string {
	switch {
	case r.Config == Current:
		return "today"
	case r.LeastBad:
		return "least bad"
	}
	return "recommended"
}

// Verdict says whether a load did what it expects.
type Verdict string

// The verdicts.
const (
	Passed       Verdict = "passed"
	Failed       Verdict = "failed"
	Inconclusive Verdict = "inconclusive"
)

// Worse puts a failure before doubt, and doubt before a pass.
func (v Verdict) Worse(other Verdict) Verdict {
	if v == Failed || other == Passed {
		return v
	}
	return other
}

// MeanReplicas counts a warm pool that is kept running.
func (r Run) MeanReplicas() float64 { return float64((r.ReplicaSeconds + r.Standby) / r.Duration) }

// Most is the largest fleet that a run could have, and zero if there was no limit.
func (r Run) Most() int {
	if r.Rehearsal != nil {
		return r.Rehearsal.Max
	}
	return r.Settings.Max
}

// Failure counts the requests that failed in one way.
type Failure struct {
	Cause string `json:"cause"`
	Count int    `json:"count"`
}

// Jobs is how a queue fared in a run.
type Jobs struct {
	MostBacklog int           `json:"mostBacklog"`
	LongestWait units.Seconds `json:"longestWaitSeconds"`
	// Swings are the reversals that undid over a third of the fleet, and over two workers.
	Swings int `json:"swings"`
	// Account is absent unless completions were counted.
	Account *model.Account `json:"account,omitempty"`
}

// Parts splits a reaction time.
type Parts struct {
	Detecting    units.Seconds `json:"detectingSeconds"`
	Provisioning units.Seconds `json:"provisioningSeconds"`
	Booting      units.Seconds `json:"bootingSeconds"`
	Warming      units.Seconds `json:"warmingSeconds"`
}

// Total is the sum of the parts.
func (p Parts) Total() units.Seconds { return p.Detecting + p.Provisioning + p.Booting + p.Warming }

// Elasticity holds the SPEC Research Group's measures of how supply followed demand.
type Elasticity struct {
	// Under and Over are the mean numbers of replicas short and in excess.
	Under     float64     `json:"underReplicas"`
	Over      float64     `json:"overReplicas"`
	TimeUnder units.Share `json:"underShare"`
	TimeOver  units.Share `json:"overShare"`
	// Jitter is the changes in supply less those in demand, a second.
	Jitter float64 `json:"jitter"`
}

// Tick is one step of a run, from T to the next tick. Replica counts are those in its middle.
type Tick struct {
	T       units.Seconds `json:"t"`
	Offered units.Rate    `json:"offered"`
	Served  units.Rate    `json:"served"`
	// Retried comes on top of Offered.
	Retried units.Rate `json:"retried,omitzero"`
	Needed  int        `json:"needed"`
	Desired int        `json:"desired"`
	Ready   int        `json:"ready"`
	Useful  int        `json:"useful"`
	// Latency is at the SLO's percentile, with failures counted as timeouts.
	Latency units.Seconds `json:"latencySeconds,omitzero"`
	Bad     *units.Share  `json:"badShare,omitempty"`
	Backlog *int          `json:"backlog,omitempty"`
	// Usage has the replicas' CPU and the downstream signals, in percent.
	Usage map[model.Signal]float64 `json:"usage,omitempty"`
}

// Decision is one of the controller's answers, whether or not it changed anything.
type Decision struct {
	T      units.Seconds `json:"t"`
	From   int           `json:"from"`
	To     int           `json:"to"`
	Reason string        `json:"reason"`
}
