package spec

import (
	"io/fs"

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
	File   *ConfigFile
	// Notes say what is left out of the model.
	Notes []string
}

// ConfigFile is the user's own autoscaler config.
type ConfigFile struct {
	*controller.Source
	Path string
	// Folder is the one that its files are named from.
	Folder fs.FS
	// Read reads the same autoscaler from a changed copy of that.
	Read func(fs.FS) (*controller.Source, error)
}
