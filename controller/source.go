package controller

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Query is what the user says of a config file beside its path.
type Query struct {
	// Name picks one of several autoscalers.
	Name string
	// Metrics says which signal each custom metric stands for.
	Metrics map[string]Metric
	// CPURequest is the scenario's, for a file that has none.
	CPURequest units.Cores
	// Platform settles what a file is for, where two are written alike.
	Platform model.Platform
	// Values are a Helm chart's files of them. VarFiles are Terraform's, or CloudFormation's parameters.
	Values, VarFiles []string
}

// Candidate is an autoscaler in a file, not yet read.
type Candidate struct {
	// Names are the ways to pick it, the shortest first.
	Names []string
	// Scales is the same for two that scale one workload, and is empty if that cannot be told.
	Scales string
	Read   func(Query) *Source
}

// Source is an autoscaler as read from the user's files.
type Source struct {
	Config Config
	// Workload is filled in as far as the files go.
	Workload Workload
	// CPURequest is that of all the containers that count, and CPULimit the service's.
	CPURequest, CPULimit units.Cores
	// OnlyContainer names the one whose CPU counts, if not all do.
	OnlyContainer string
	// Placement has the memory request of the same containers.
	model.Placement
	// Partitioned is set if its queue has partitions, be their number known or not.
	Partitioned bool
	// CPUInCores is set if its CPU target is an amount, and not a share of the request.
	CPUInCores bool
	// Problems are what is wrong with it as it is written.
	Problems []model.Reason
	// Object is the autoscaler alone as the user wrote it, if it is a Kubernetes object.
	Object string
	Probe  Probe
	// Checks are the workload's HTTP and gRPC probes. OtherReadiness is set if it has a readiness probe of another kind.
	Checks         model.HealthChecks
	OtherReadiness bool
	// Multiplexed is set if the workload's ports are marked as gRPC or HTTP/2.
	Multiplexed bool
	// Unbounded is set when min and max are in some other file.
	Unbounded bool
	// Metrics lists all that it scales on, modelled or not.
	Metrics []Listed
	// Rules describes what is modelled beyond the shared settings.
	Rules []string
	// Unmodelled names the fields that affect scaling and are left out.
	Unmodelled []string
	// Notes say what was taken for granted in reading it.
	Notes []string
	// Patch gives what must change to hold a config that came from this one through
	// With, to give a workload the time that it needs, and to remove the problems that safely can be.
	Patch func(Config, Workload) (Patched, error)
}

// Patched is a change to the user's files.
type Patched struct {
	Files []model.File
	// ByHand is the rest of the change, which no file that the team edits has a place for.
	ByHand []model.Edit
	// Copies is set if it also copies values that are not settings, which may be secrets.
	Copies bool
}

// Problem finds one by its code.
func (s *Source) Problem(code model.ReasonCode) (model.Reason, bool) {
	i := slices.IndexFunc(s.Problems, func(p model.Reason) bool { return p.Code == code })
	if i < 0 {
		return model.Reason{}, false
	}
	return s.Problems[i], true
}

// Has records a problem that is about something with a name.
func (s *Source) Has(code model.ReasonCode, name string) {
	s.Problems = append(s.Problems, model.Reason{Code: code, Name: name})
}

// FixesCount records a field that sets the fleet's size each time that the file is applied.
func (s *Source) FixesCount(field string, count int) {
	s.Problems = append(s.Problems, model.Reason{Code: model.FixedCount, Name: field, Seen: model.Amounts{Count: count}})
}

// Listed is one thing that a config scales on.
type Listed struct {
	// Name is the platform's. Signal is empty if the metric is not modelled.
	Name string
	Metric
	// Target is in the platform's units, and zero for steps. Effective is the share
	// of it that the platform aims at, if not all.
	Target, Effective float64
	// Custom marks one that a scenario could map to a signal, and has not.
	Custom bool
}

// Probe is when a platform first learns that a replica is ready.
type Probe struct{ Delay, Period time.Duration }

// Lag is the longest that a replica which boots in this time then waits for it.
func (p Probe) Lag(boot time.Duration) time.Duration { return max(p.Delay-boot, 0) + p.Period }

// List records a metric, and reports whether it is modelled. The query's word on it
// comes before what the reader knows.
func (s *Source) List(q Query, name string, known Metric, target float64) (Metric, bool) {
	mapped, said := q.Metrics[name]
	if said {
		known = mapped
	}
	custom := !said && name != "memory"
	s.Metrics = append(s.Metrics, Listed{Name: name, Metric: known, Target: target, Custom: custom})
	return known, known.Signal != ""
}

// mostListed is a limit on the names that an error offers.
const mostListed = 40

// Rivals are the other candidates that scale the same workload.
func (c Candidate) Rivals(all []Candidate) (names []string) {
	for _, other := range all {
		if c.Scales != "" && other.Scales == c.Scales && !slices.Equal(other.Names, c.Names) {
			names = append(names, other.UniqueName(all))
		}
	}
	return names
}

// Choose picks the candidate that a name stands for, or the only one. Of rivals, it picks the first.
func Choose(all []Candidate, name string) (Candidate, error) {
	picked := named(all, name)
	if len(picked) > 0 && len(picked[0].Rivals(picked)) == len(picked)-1 {
		return picked[0], nil
	}
	var choices []string
	for _, c := range all[:min(len(all), mostListed)] {
		choices = append(choices, c.UniqueName(all))
	}
	problem := "it has " + units.Count(len(all), "autoscaler")
	if name != "" {
		problem = fmt.Sprintf("%d of its autoscalers are named %q", len(picked), name)
	}
	return Candidate{}, fmt.Errorf("%s: pick one with --name, or autoscaler.name in a scenario: %s",
		problem, strings.Join(choices, ", "))
}

// named lists the candidates that go by a name. All go by the empty one.
func named(all []Candidate, name string) (found []Candidate) {
	for _, c := range all {
		if name == "" || slices.Contains(c.Names, name) {
			found = append(found, c)
		}
	}
	return found
}

// UniqueName is its first name that no other has, or failing that its first.
func (c Candidate) UniqueName(all []Candidate) string {
	for _, name := range c.Names {
		if len(named(all, name)) == 1 {
			return name
		}
	}
	return c.Names[0]
}
