package scenarios

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/targets"
)

// localSite runs a fleet on this machine, as processes or in Docker.
type localSite struct{ *decoder }

const localReadyTimeout = time.Minute // assumed

func (localSite) readyTimeout() time.Duration { return localReadyTimeout }

func (l localSite) placeService(fleet *targets.Spec) {
	if fleet.Service.InContainer() {
		return
	}
	if len(fleet.Service.Command) == 0 {
		l.missing("service.image", "an image, a build or a command")
	}
	l.executable("service.command", fleet.Service.Command)
	l.executable("setup", fleet.Setup)
}

func (localSite) needsContainers(service targets.Program) bool { return service.InContainer() }

func (l localSite) checkVolumes(path string, p targets.Program) {
	if !p.InContainer() {
		l.bad(path, "want none for a local process, which reads this machine's files as they are")
	}
}

func (localSite) knowsCPURequest(fleet *targets.Spec) bool { return fleet.Service.CPURequest != 0 }

func (l localSite) adoptCPURequest(config *controller.File, s *Scenario, a *spec.Autoscaler) {
	service := &s.Fleet.Service
	switch {
	case !l.has("service.cpu"):
		service.CPULimit = config.CPULimit
	case service.CPULimit != config.CPULimit,
		service.CPURequest != cmp.Or(config.Workload.CPURequest, config.CPURequest):
		a.Notes = append(a.Notes, fmt.Sprintf("CPU is a percentage of the request in %s, %s. "+
			"Its replicas are not sized as service.cpu is, so their capacity may differ from that measured.",
			filepath.Base(config.Path), config.CPURequest))
	}
	service.CPURequest = config.CPURequest
}

func (localSite) finish(file, *Scenario) {}
