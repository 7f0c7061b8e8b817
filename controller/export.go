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
	// HasStartup and HasReadiness are set for the probes that the container has already.
	HasStartup, HasReadiness bool
	Image                    string
	Port                     int
	ReadyPath                string
	// CPURequest is the service's container's.
	CPURequest units.Cores
	// Boot is the slowest time to ready, Warming the time from there to useful, and
	// Drain what requests in flight need.
	Boot, Warming, Drain time.Duration
	Provisioning         time.Duration
	// Queue is set for workers, and is where their backlog is read.
	Queue *model.Counter
}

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
