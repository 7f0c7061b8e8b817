// Package kinds lists the environments and the drivers, and picks those of a scenario.
package kinds

import (
	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/live/cluster"
	"github.com/setpoint/setpoint/calibrate/live/jobs"
	"github.com/setpoint/setpoint/calibrate/live/local"
	"github.com/setpoint/setpoint/calibrate/live/remote"
	"github.com/setpoint/setpoint/calibrate/live/requests"
	"github.com/setpoint/setpoint/targets"
)

// Environment is where a fleet is to run.
func Environment(fleet targets.Spec) live.Environment {
	if fleet.Cluster != nil {
		return cluster.New(fleet)
	}
	if fleet.Remote != nil {
		return remote.New(fleet)
	}
	return local.New(fleet)
}

// Driver is for the kind of work that a fleet does.
func Driver(s live.DriverSetup) (live.Driver, error) {
	if s.Spec.Queue != nil {
		return jobs.New(s)
	}
	return requests.New(s)
}
