package spec

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// Autoscaler is what the scenario says of its own autoscaler.
type Autoscaler struct {
	// Base is what a recommendation is made from: the user's file, or else the
	// platform with all that the scenario sets but targets and steps.
	Base controller.Config
	// Current is what runs today, and is nil if the scenario does not say enough.
	Current controller.Config
	// Signals are the ones that the scenario names, in its order.
	Signals []model.Signal
	// OwnWarmup is set when Current's warm-up is to come from the profile.
	OwnWarmup bool
	// Real is set when live runs leave the scaling to the cluster's own HPA.
	Real   bool
	Supply controller.Supply
	File   *controller.File
	// Notes say what is left out of the model.
	Notes []string
}

// CPUInCores reports whether the user's CPU target is an amount, and not a share of the request.
func (a Autoscaler) CPUInCores() bool { return a.File != nil && a.File.CPUInCores }
