package builtin

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// Row is the built-in controller in the table of platforms. Only a scenario configures it.
func Row() row.Platform {
	return row.Platform{
		Name:         model.Builtin,
		Default:      func() controller.Config { return Default(DefaultPeriod) },
		HealthChecks: row.KubernetesChecks,
	}
}
