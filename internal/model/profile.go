package model

import "github.com/setpoint/setpoint/internal/units"

// Source says how a figure came to be known.
type Source string

// The sources of a figure.
const (
	Measured  Source = "measured"
	Assumed   Source = "assumed"
	Simulated Source = "simulated"
	// Recorded figures are production's own.
	Recorded Source = "recorded"
)

// Profile describes one service at one SLO.
type Profile struct {
	Capacity   *Capacity  `json:"capacity,omitempty"`
	Saturation units.Rate `json:"saturationRps,omitzero"`
	// AtCapacity is the soak that confirmed the low end of capacity.
	AtCapacity *Point `json:"atCapacity,omitempty"`
	// Requests splits that soak by the kinds of request in the mix.
	Requests []Request `json:"requests,omitempty"`
	// Curve holds the trials of one warm replica, in the order they ran.
	Curve []Point `json:"curve,omitempty"`
	// These three test the signals: one replica under more than it can serve, one
	// whose database refuses it, and two that share the load of one.
	Overload *Stress `json:"overload,omitempty"`
	Outage   *Stress `json:"outage,omitempty"`
	Pair     *Point  `json:"pair,omitempty"`

	CPURequest units.Cores `json:"cpuRequestCores,omitzero"`
	// TypedCPU is what a replica is said to use of its request at capacity, where that could not be read.
	TypedCPU units.Share `json:"typedCpuShare,omitzero"`
	Placement
	Memory *MemoryUse `json:"memory,omitempty"`
	// JobTime is how long a worker's longest job takes, if that was typed in.
	JobTime units.Seconds `json:"jobSeconds,omitzero"`
	Warmup  *Warmup       `json:"warmup,omitempty"`
	Scaling *Scaling      `json:"scaling,omitempty"`
	// Ceiling is absent when no measured fleet reached one, and no dependency has a limit to work one out from.
	Ceiling     *Ceiling     `json:"ceiling,omitempty"`
	Connections *Connections `json:"connections,omitempty"`
	Drain       *Drain       `json:"drain,omitempty"`
	// Reduced is set if a replica was too fast for the harness, and all of this was measured with less CPU
	// than it may use.
	Reduced *Reduction `json:"reduced,omitempty"`
	// Fit and Unsteady are set in a profile that comes from production's history.
	Fit      *Fit     `json:"fit,omitempty"`
	Unsteady Unsteady `json:"unsteady,omitzero"`
	// Sizes are those measured beside the scenario's own, on the machine that measured it.
	Sizes []Size `json:"sizes,omitempty"`
}

// Reduction is the CPU that a replica was given, and what it is taken to use at its own limit.
type Reduction struct {
	CPU    units.Cores `json:"cpuCores"`
	Usable units.Cores `json:"usableCores"`
}

// Size is one replica with another limit on its CPU.
type Size struct {
	CPU     units.Cores `json:"cpuCores"`
	Profile Profile     `json:"profile"`
	// Why says that it has no capacity to go by.
	Why string `json:"why,omitzero"`
}

// Capacity is the highest steady rate at which one warm replica meets the SLO,
// with its 90% interval.
type Capacity struct {
	Source Source     `json:"source"`
	RPS    units.Rate `json:"rps"`
	Low    units.Rate `json:"low"`
	High   units.Rate `json:"high"`
}

// Point is one replica under one steady rate.
type Point struct {
	Rate     units.Rate    `json:"rps"`
	Duration units.Seconds `json:"seconds,omitzero"`
	Requests int           `json:"requests,omitzero"`
	// Saturated marks a trial that kept the replica's queue full. Its rate is
	// what the replica completed, and it has no latency or shares.
	Saturated bool `json:"saturated,omitzero"`
	// Latency is at the SLO's percentile, with failures counted as timeouts.
	Latency units.Seconds `json:"latencySeconds,omitzero"`
	Median  units.Seconds `json:"medianSeconds,omitzero"`
	Bad     *units.Share  `json:"badShare,omitempty"`
	Failed  *units.Share  `json:"failedShare,omitempty"`
	CPU     units.Cores   `json:"cpuCores,omitzero"`
	// Throttled is the share of the scheduler's periods in which it ran into its CPU limit.
	Throttled   units.Share        `json:"throttledShare,omitzero"`
	Memory      units.Bytes        `json:"memoryBytes,omitzero"`
	Connections *int               `json:"connections,omitempty"`
	Signals     map[Signal]float64 `json:"signals,omitempty"`
}

// Stress is a trial in which a replica was not expected to cope.
type Stress struct {
	Point
	// Served is the expected answers a second at its end, and Rejected the share of
	// its requests that failed without timing out.
	Served   units.Rate  `json:"servedRps"`
	Rejected units.Share `json:"rejectedShare"`
	// Recovery is how long after it the replica was still working off its queue.
	Recovery units.Seconds `json:"recoverySeconds,omitzero"`
	Probes   *Probes       `json:"readiness,omitempty"`
	Liveness *Probes       `json:"liveness,omitempty"`
	// Speed is the share of its saturation that it got through with a long queue, if that was less.
	Speed units.Share `json:"speedShare,omitzero"`
	// Crashed is how far into the trial it died, as at its memory limit.
	Crashed units.Seconds `json:"crashedSeconds,omitzero"`
}

// Drain is what came of stopping a replica with a full queue.
type Drain struct {
	InFlight int `json:"inFlight"`
	Lost     int `json:"lost"`
	// Needed is how long such a queue takes to finish.
	Needed units.Seconds `json:"neededSeconds"`
	// PreStop was waited before SIGTERM, and Exit is the time from then to its end.
	PreStop units.Seconds `json:"preStopSeconds"`
	Exit    units.Seconds `json:"exitSeconds"`
	// Killed is set when it had not ended by the end of its grace period.
	Killed bool `json:"killed,omitzero"`
	// Repeated counts the jobs of a worker that were then done twice.
	Repeated int `json:"repeated,omitzero"`
	// Net is set where only completions were counted, so that a repeat hides a loss.
	Net bool `json:"net,omitzero"`
}

// Request is how one kind of request in the mix fared.
type Request struct {
	Name    string        `json:"name"`
	Count   int           `json:"count"`
	Latency units.Seconds `json:"latencySeconds"`
	// Limit is its own latency, if it has one in place of the SLO's.
	Limit  units.Seconds `json:"limitSeconds,omitzero"`
	Median units.Seconds `json:"medianSeconds"`
	Bad    units.Share   `json:"badShare"`
	Failed units.Share   `json:"failedShare"`
	// Misses is set when, taken alone, it misses the SLO by more than chance.
	Misses bool `json:"missesSlo,omitzero"`
}

// Warmup gives the median times from launch over several cold starts.
type Warmup struct {
	Source Source `json:"source"`
	Steps
	Started units.Seconds `json:"startedSeconds,omitzero"`
	Ready   units.Seconds `json:"readySeconds"`
	Useful  units.Seconds `json:"usefulSeconds"`
	// UsefulLow and UsefulHigh are the quickest and the slowest start.
	UsefulLow  units.Seconds `json:"usefulLowSeconds"`
	UsefulHigh units.Seconds `json:"usefulHighSeconds"`
	// BootCPU is the CPU time used from launch to ready.
	BootCPU units.Seconds `json:"bootCpuSeconds,omitzero"`
	// DependencyCPU is what each dependency with a limit used in that time.
	DependencyCPU map[string]units.Seconds `json:"dependencyCpuSeconds,omitempty"`
	// Idle is what its start costs a worker, as the time for which it might as well have done nothing.
	Idle units.Seconds `json:"idleSeconds,omitzero"`
	// Rate is the share of load that each new replica was given.
	Rate   units.Rate  `json:"rps,omitzero"`
	Starts []ColdStart `json:"starts,omitempty"`
	// Speeds follow a new replica that was kept busy from the moment that it was ready until it was warm.
	Speeds []Speed `json:"speeds,omitempty"`
}

// Speed is how fast a new replica worked, up to a time since it was ready.
type Speed struct {
	Until units.Seconds `json:"untilSeconds"`
	// Served counts all its answers by then.
	Served int `json:"served"`
	// Share is of a warm replica's saturation.
	Share units.Share `json:"share"`
}

// ColdStart is one replica's way from launch to useful.
type ColdStart struct {
	Steps
	Started units.Seconds `json:"startedSeconds"`
	Ready   units.Seconds `json:"readySeconds"`
	Useful  units.Seconds `json:"usefulSeconds"`
	Idle    units.Seconds `json:"idleSeconds,omitzero"`
	Latency []Latency     `json:"latency"`
}

// Steps are the parts of a start that only a cluster has.
type Steps struct {
	// Scheduled is when it had a node, and Pull how long its images then took to fetch.
	Scheduled units.Seconds `json:"scheduledSeconds,omitzero"`
	Pull      units.Seconds `json:"pullSeconds,omitzero"`
}

// Latency is the latency at the SLO's percentile of requests sent at T.
type Latency struct {
	T     units.Seconds `json:"t"`
	Value units.Seconds `json:"seconds"`
}

// Scaling is saturation by replica count, in rising order.
type Scaling struct {
	Source Source  `json:"source"`
	Fleets []Fleet `json:"fleets"`
	// Law is absent with fewer than three fleets.
	Law *Law `json:"usl,omitempty"`
	// End says why no larger fleet was measured.
	End ScalingEnd `json:"end,omitzero"`
}

// ScalingEnd is the reason that the search for a ceiling stopped.
type ScalingEnd string

// The ends of that search.
const (
	EndCeiling ScalingEnd = "ceiling"
	EndHost    ScalingEnd = "host"  // this machine could run no more
	EndLimit   ScalingEnd = "limit" // the largest fleet that the scenario or the search allows
)

// Fleet is a number of replicas under more load than they can serve.
type Fleet struct {
	Replicas   int          `json:"replicas"`
	Saturation units.Rate   `json:"saturationRps"`
	Failed     *units.Share `json:"failedShare,omitempty"`
	// Refused marks a fleet that wanted more connections than its database has.
	Refused bool `json:"refused,omitzero"`
	// AtQuota marks one whose replicas each used all the CPU that they may, so that nothing shared held them back.
	AtQuota      bool         `json:"atQuota,omitzero"`
	HostCPU      units.Share  `json:"hostCpuShare,omitzero"`
	Dependencies []Dependency `json:"dependencies,omitempty"`
}

// Dependency is what one dependency used during a trial.
type Dependency struct {
	Name     string      `json:"name"`
	CPU      units.Cores `json:"cpuCores,omitzero"`
	CPULimit units.Cores `json:"cpuLimitCores,omitzero"`
	// ConnectionLimit is set for PostgreSQL, less the slots it keeps for superusers.
	ConnectionLimit int  `json:"connectionLimit,omitzero"`
	Connections     *int `json:"connections,omitempty"`
}

// Ceiling is where more replicas stop helping.
type Ceiling struct {
	Source   Source     `json:"source"`
	RPS      units.Rate `json:"rps"`
	Replicas int        `json:"replicas"`
	Cause    Cause      `json:"cause"`
	// Evidence is the dependency at its limit, when the cause is known.
	Evidence *Dependency `json:"evidence,omitempty"`
	// From is set if no fleet reached it. It was then worked out from what Evidence used at this rate.
	From units.Rate `json:"extrapolatedFromRps,omitzero"`
}

// Cause is what sets a ceiling.
type Cause string

// The causes of a ceiling.
const (
	DatabaseCPU         Cause = "database-cpu"
	DatabaseConnections Cause = "database-connections"
	DependencyCPU       Cause = "dependency-cpu"
	UnknownCause        Cause = "unknown"
)

// Connections describes the database that has room for the fewest replicas.
type Connections struct {
	Dependency string `json:"dependency"`
	PerReplica int    `json:"perReplica"`
	Limit      int    `json:"limit"`
}
