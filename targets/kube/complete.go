package kube

import (
	"cmp"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// complete gives a spec what it leaves to the template.
func (t template) complete(spec *targets.Spec) error {
	service := &spec.Service
	c := t.Spec.Containers[t.main]
	service.Image = cmp.Or(service.Image, c.Image)
	if get := readinessOnOwnPort(c); get != nil {
		service.Ready = cmp.Or(service.Ready, get.Path)
		service.Port = cmp.Or(service.Port, int(get.Port.IntVal))
	}
	if port, ok := httpPort(c); ok {
		service.Port = cmp.Or(service.Port, port)
	} else if service.Port == 0 && len(c.Ports) > 1 && !spec.Workers {
		return model.NewInputError("container %s has %d ports, and none is named http: want service.port",
			c.Name, len(c.Ports))
	}
	if grace := t.Spec.TerminationGracePeriodSeconds; grace != nil && spec.Grace == targets.UsualGrace {
		spec.Grace = time.Duration(*grace) * time.Second
	}
	if err := completeCPU(service, longRunning(t.Spec)); err != nil {
		return err
	}
	service.Memory = cmp.Or(service.Memory, units.Bytes(c.Resources.Limits.Memory().Value()))
	return nil
}

// readinessOnOwnPort is a container's readiness check, if that is plain HTTP to its only port.
func readinessOnOwnPort(c core.Container) *core.HTTPGetAction {
	if c.ReadinessProbe == nil || len(c.Ports) > 1 {
		return nil
	}
	get := c.ReadinessProbe.HTTPGet
	if get == nil || get.Scheme == core.URISchemeHTTPS {
		return nil
	}
	if len(c.Ports) == 0 || get.Port.StrVal != "" || get.Port.IntVal == c.Ports[0].ContainerPort {
		return get
	}
	return nil
}

// httpPort is a container's only port, or the one named http.
func httpPort(c core.Container) (port int, ok bool) {
	for _, p := range c.Ports {
		if p.Name == "http" || len(c.Ports) == 1 {
			return int(p.ContainerPort), true
		}
	}
	return 0, false
}

// completeCPU gives the service the CPU of the whole pod, as an HPA counts it.
// Only a pod of one container can be given another size.
func completeCPU(service *targets.Program, containers []core.Container) error {
	const digits = 6 // assumed to hide the error of a sum, and no real difference
	request, limit := totalCPU(containers)
	hasSidecars := len(containers) > 1
	differs := units.Round(float64(service.CPURequest), digits) != units.Round(float64(request), digits)
	if service.CPURequest > 0 && hasSidecars && differs {
		return model.NewInputError("the pod's %d containers request %s in all, and the scenario has %s: "+
			"leave service.cpu out", len(containers), request, service.CPURequest)
	}
	if service.CPURequest == 0 || hasSidecars {
		service.CPURequest, service.CPULimit = request, limit
	}
	if service.CPURequest == 0 {
		return model.NewInputError("a replica requests no CPU, so what it gets depends on its neighbours: " +
			"want service.cpu")
	}
	return nil
}

// totalCPU has a limit of zero unless every container has one. A container with only a limit requests that.
func totalCPU(containers []core.Container) (request, limit units.Cores) {
	unlimited := false
	for _, c := range containers {
		own := cores(c.Resources.Limits.Cpu())
		request += cmp.Or(cores(c.Resources.Requests.Cpu()), own)
		limit += own
		if own <= 0 {
			unlimited = true
		}
	}
	if unlimited {
		return request, 0
	}
	return request, limit
}

// longRunning lists the containers that run as long as the pod does.
func longRunning(spec core.PodSpec) []core.Container {
	runsOnce := func(c core.Container) bool { return c.RestartPolicy == nil }
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), runsOnce)
	return append(sidecars, spec.Containers...)
}

func cores(q *quantity.Quantity) units.Cores { return units.Cores(q.MilliValue()) / 1000 }
