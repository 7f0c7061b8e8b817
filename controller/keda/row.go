package keda

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// Row is KEDA in the table of platforms.
func Row() row.Platform {
	return row.Platform{
		Name:         model.KEDA,
		Default:      func() controller.Config { return Default() },
		HealthChecks: row.KubernetesChecks,
		InManifest:   find,
		Object:       "a KEDA ScaledObject",
	}
}
