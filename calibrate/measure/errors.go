package measure

import (
	"errors"
	"fmt"

	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// HarnessError says that the generator or the host was the limit, not the service.
type HarnessError struct {
	Evidence string
	usage    targets.Usage
}

func (e *HarnessError) Error() string {
	return "the harness, not the service, was the limit: " + e.Evidence +
		". Give a replica less CPU (service.cpu in a container, or fewer workers), " +
		"stop other work on this machine, or use a larger one; on a cluster, add generators"
}

func isHarnessError(err error) bool {
	_, is := errors.AsType[*HarnessError](err)
	return is
}

// UnreachableError says that even a nearly idle replica misses the SLO.
type UnreachableError struct{ Evidence string }

func (e *UnreachableError) Error() string {
	return "no number of replicas can meet the SLO: " + e.Evidence +
		". Make the service faster, give a replica more CPU, or loosen the SLO"
}

// unreachable is the error for a light load that missed the SLO.
func (m *Measurer) unreachable(w loadgen.Window) error {
	evidence := fmt.Sprintf("at only %s, %s is %s against %s",
		w.OfferedRate(), m.SLO.Rank(), tailLatency(w, m.SLO), m.SLO.Latency)
	if w.FailedShare() > m.SLO.Errors {
		evidence = fmt.Sprintf("at only %s, %s of %ss fail", w.OfferedRate(), w.FailedShare(), m.SLO.Unit())
		for cause, n := range w.Failures {
			if 2*n > w.Failed {
				evidence += " (" + cause + ")"
			}
		}
	}
	return &UnreachableError{Evidence: evidence}
}
