package cloudrun

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// Row is Cloud Run in the table of platforms.
func Row() row.Platform {
	return row.Platform{
		Name:         model.CloudRun,
		Default:      func() controller.Config { return Default() },
		Target:       model.Target{Signal: model.CPU, Value: 100 * float64(defaultShare)},
		HealthChecks: func() model.HealthChecks { return model.HealthChecks{} },
		RequestsOnly: true,
		InManifest:   findInManifest,
		InTerraform:  findInTerraform,
		Object:       "a Cloud Run Service",
		Resource:     v2Type,
	}
}
