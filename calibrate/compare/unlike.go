package compare

import (
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports/text"
)

// Unlike says why two results cannot be held against each other, and is empty if they can.
func Unlike(base, other *result.Result) string {
	a, b := base.Machine, other.Machine
	switch {
	case base.SLO != other.SLO:
		return text.ResultsDifferInSLO(base.SLO, other.SLO)
	case (a == nil) != (b == nil):
		return text.ResultsDifferInSource()
	case a == nil: // both are typed in
		return ""
	case !result.SameMachine(*a, *b):
		return text.ResultsDifferInMachine(*a, *b)
	case base.Service.Runtime != other.Service.Runtime:
		return text.ResultsDifferInRuntime()
	case !slices.Equal(base.Service.Requests, other.Service.Requests):
		return text.ResultsDifferInRequests()
	case base.Service.CPULimit != other.Service.CPULimit:
		return text.ResultsDifferInCPULimit()
	case a.Cluster != "" && base.Profile.CPURequest != other.Profile.CPURequest:
		return text.ResultsDifferInCPURequest()
	case (base.Production == nil) != (other.Production == nil):
		return text.ResultsDifferInRescaling()
	}
	return ""
}
