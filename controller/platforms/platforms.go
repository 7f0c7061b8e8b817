// Package platforms has the table of platforms, and finds one by its name or in a user's files.
// A new platform is a package that supplies a row.Platform, and a line in the table.
package platforms

import (
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/aws"
	"github.com/setpoint/setpoint/controller/builtin"
	"github.com/setpoint/setpoint/controller/cloudrun"
	"github.com/setpoint/setpoint/controller/gcp"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/controller/keda"
	"github.com/setpoint/setpoint/controller/knative"
	"github.com/setpoint/setpoint/controller/platforms/row"
	"github.com/setpoint/setpoint/internal/model"
)

// table is in the order in which platforms are listed and looked for.
var table = []row.Platform{
	builtin.Row(),
	hpa.Row(),
	keda.Row(),
	knative.Row(),
	aws.EC2Row(),
	aws.ECSRow(),
	gcp.Row(),
	cloudrun.Row(),
}

// rowOf gives the built-in controller's for a name that has no row, such as the empty one.
func rowOf(name model.Platform) row.Platform {
	for _, p := range table {
		if p.Name == name {
			return p
		}
	}
	return builtin.Row()
}

// All lists them.
func All() []model.Platform {
	names := make([]model.Platform, len(table))
	for i, p := range table {
		names[i] = p.Name
	}
	return names
}

// Default is a platform's own defaults, with no target and no max.
func Default(p model.Platform) controller.Config { return rowOf(p).Default() }

// Target is the one that a platform takes when it is given none, if it does.
func Target(p model.Platform) (model.Target, bool) {
	t := rowOf(p).Target
	return t, t.Signal != ""
}

// HealthChecks are those that a platform makes unless it is told otherwise. They have no path.
func HealthChecks(p model.Platform) model.HealthChecks { return rowOf(p).HealthChecks() }

// Scales reports whether a platform can scale the replicas that do a kind of work.
func Scales(p model.Platform, w model.Work) bool { return !w.SharedQueue || !rowOf(p).RequestsOnly }
