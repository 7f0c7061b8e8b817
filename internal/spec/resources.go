package spec

import (
	"github.com/setpoint/setpoint/internal/units"
)

// Resources are what an environment has to run replicas and send load with.
type Resources struct {
	// Replicas is the most that it allows, and zero for no such limit.
	Replicas int
	// Cores are shared by the fleet and the harness. They are zero where the replicas have nodes of their own.
	Cores      units.Cores
	FreeMemory units.Bytes
	// Generators is the CPU that sends load, where that is apart from the harness.
	Generators units.Cores
}
