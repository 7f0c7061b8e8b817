package manifest

import (
	"cmp"
	"fmt"

	"github.com/setpoint/setpoint/controller"
)

// Metadata is an exported autoscaler's. It keeps the user's name for it, so that
// applying it does not make a second one.
func Metadata(w controller.Workload) Map {
	return Map{"name", cmp.Or(w.Autoscaler, w.Name), "namespace", w.Namespace}
}

// Target is what an exported autoscaler scales.
func Target(w controller.Workload) Map {
	return Map{"apiVersion", apiVersionOf(w), "kind", kindOf(w), "name", w.Name}
}

func apiVersionOf(w controller.Workload) string {
	if w.APIVersion == "" || kindOf(w) == deployment { // older versions of that are gone
		return "apps/v1"
	}
	return w.APIVersion
}

// Resources is the CPU request that a target in percent is of, or nil.
func Resources(w controller.Workload) any {
	if w.CPURequest == 0 {
		return nil
	}
	return Map{"requests", Map{"cpu", fmt.Sprintf("%.0fm", 1000*float64(w.CPURequest))}}
}
