package controller

import (
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Workload is what an exported config must know of the service.
type Workload struct {
	// Name is safe as a name on every platform. The others come from the user's file,
	// and may be empty.
	Name, Namespace, Container, Autoscaler, Kind, APIVersion string
	Image                                                    string
	Port                                                     int
	ReadyPath                                                string
	// CPURequest is the service's container's.
	CPURequest units.Cores
	// Pod is set if the user's file has it. Nothing of a pod is changed unseen.
	Pod *Pod
	// Boot is the slowest time to ready, or zero if that is unknown. Drain is what the work in hand needs.
	Boot, Drain  time.Duration
	Provisioning time.Duration
	// DropsWork is set if a replica was seen to lose requests when it was stopped.
	DropsWork bool
	// Queue is set for workers, and is where their backlog is read.
	Queue *model.Counter
}

// Pod is how the service's container is started and stopped.
type Pod struct {
	Grace time.Duration
	// HasPreStop is set for a hook of any kind, and PreStop is the time that it is known to wait.
	HasPreStop bool
	PreStop    time.Duration
	// Startup and Liveness are nil for a probe that it lacks.
	Startup, Liveness *KillingProbe
}

// KillingProbe is one that restarts a container for failing.
type KillingProbe struct {
	// Kind and Check are what it asks, as the key and the JSON that the file has.
	Kind, Check            string
	Delay, Period, Timeout time.Duration
	Failures               int
}

// Allows is how long a container may take to pass it.
func (p KillingProbe) Allows() time.Duration { return p.Delay + time.Duration(p.Failures)*p.Period }

// What an export allows a replica as it starts and stops. All are assumed.
const (
	// BootMargin is how many times its slowest boot a replica gets before it is taken for dead.
	BootMargin = 3

	leastGraceSeconds = 60
	leastDrainSeconds = 5
)

// GraceSeconds is how long a cloud should overlook the failed health checks of a replica that
// starts in this time. It is no warm-up, and too short a one kills replicas as they boot.
func GraceSeconds(start time.Duration) int { return max(leastGraceSeconds, BootMargin*Whole(start)) }

// DrainSeconds is how long a cloud's balancer should wait for the requests in flight.
func (w Workload) DrainSeconds() int { return max(leastDrainSeconds, Whole(w.Drain)) }

// Comments heads a YAML or Terraform file with a line for each.
func Comments(all []string) (text string) {
	for _, comment := range all {
		text += "# " + strings.Join(strings.Fields(comment), " ") + "\n"
	}
	return text
}
