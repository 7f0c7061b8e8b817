// Package spec has the inputs of a run. A Spec is passed by value and nothing writes through it, so a
// stage that wants other inputs changes its own copy.
package spec

import (
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// MostReplicas is the largest fleet that Setpoint plans, and stands in for the max
// of a config that has none. It is a stated limit.
const MostReplicas = 10_000

// Spec is the traffic, the objective and the autoscaler: all of a scenario but the programs to run.
type Spec struct {
	Name    string
	Traffic loadgen.Traffic
	Balance model.Balance
	Clients model.Clients
	// Queue is set if the scenario says where its workers take their jobs from.
	Queue *Queue
	// OwnLoads are the scenario's. Loads gives them their rates.
	OwnLoads []RelativeLoad

	SLO    model.SLO
	Surge  units.Share
	Expect model.Expected
	Plan   Plan

	// HasService is set if there is something to run, and not only a profile.
	HasService bool
	// CPURequest is what a CPU signal is a percentage of, if that is known.
	CPURequest units.Cores
	Placement  model.Placement
	Autoscaler Autoscaler
	Checks     model.HealthChecks
	Limits     Limits
}

// Limits bound what may be recommended, and what is run.
type Limits struct {
	// MinReplicas is the floor. It is the user's own min, where that is known and no limit is given.
	MinReplicas int
	// LowerMin is set in that case, and is how low a min may be offered beside the recommendation.
	LowerMin int
	// OwnMax is the user's own max, if that is known. It is zero for a config that has none.
	OwnMax *int
	// MaxReplicas is zero when there is no limit.
	MaxReplicas int
	// LiveReplicas is the most real replicas at once, and zero for as many as fit.
	LiveReplicas int
}
