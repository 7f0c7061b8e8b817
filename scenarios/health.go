package scenarios

import (
	"cmp"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

type probesFile struct {
	Readiness *probeFile `yaml:"readiness"`
	Liveness  *probeFile `yaml:"liveness"`
}

type probeFile struct {
	Path      string        `yaml:"path"`
	Delay     time.Duration `yaml:"delay"`
	Period    time.Duration `yaml:"period"`
	Timeout   time.Duration `yaml:"timeout"`
	Failures  replicas      `yaml:"failures"`
	Successes replicas      `yaml:"successes"`
}

// healthChecks takes each value from the scenario, or else from the user's Deployment, or else from the platform.
func (d *decoder) healthChecks(f file, s *Scenario) model.HealthChecks {
	if d.has("service.probes") {
		d.require("service.probes", healthProbes)
	}
	if !d.supports(healthProbes) {
		return model.HealthChecks{}
	}
	checks := platforms.HealthChecks(s.Autoscaler.Base.Settings().Platform)
	if file := s.Autoscaler.File; file != nil {
		liveness, readiness := d.ifAskable(file.Checks.Liveness), d.ifAskable(file.Checks.Readiness)
		checks.Liveness = cmp.Or(liveness, checks.Liveness)
		checks.Readiness = cmp.Or(readiness, checks.Readiness)
		if file.OtherReadiness || readiness != file.Checks.Readiness {
			checks.Readiness = nil
		}
	}
	if f.Service == nil {
		return checks
	}
	own := f.Service.Probes
	ready := s.Fleet.Service.Ready
	checks.Readiness = d.healthCheck("service.probes.readiness", own.Readiness, checks.Readiness, ready)
	checks.Liveness = d.healthCheck("service.probes.liveness", own.Liveness, checks.Liveness, ready)
	return checks
}

// ifAskable leaves out a check that is not in the service's protocol, and so must be meant for another port.
func (d *decoder) ifAskable(c *model.HealthCheck) *model.HealthCheck {
	if c == nil {
		return nil
	}
	if _, isGRPC := model.GRPCService(c.Path); isGRPC != (d.transport.Protocol == model.GRPC) {
		return nil
	}
	return c
}

// healthPath is a path, or of a gRPC service the name to give its health check.
func (d *decoder) healthPath(path, text string) string {
	if d.transport.Protocol == model.GRPC && strings.HasPrefix(path, "service.") && !strings.HasPrefix(text, "/") {
		return model.GRPCCheck(text)
	}
	return d.urlPath(path, text)
}

// healthCheck is nil if there is no path to ask.
func (d *decoder) healthCheck(path string, f *probeFile, base *model.HealthCheck, ready string) *model.HealthCheck {
	if f == nil && base == nil {
		return nil
	}
	c := valueOr(base, model.KubernetesCheck())
	own := valueOr(f, probeFile{})
	if own.Path != "" {
		c.Path = d.healthPath(path+".path", own.Path)
	}
	c.Path = cmp.Or(c.Path, ready)
	c.Delay = cmp.Or(units.InSeconds(own.Delay), c.Delay)
	c.Period = units.InSeconds(d.span(path+".period", own.Period, c.Period.Duration()))
	c.Timeout = units.InSeconds(d.span(path+".timeout", own.Timeout, c.Timeout.Duration()))
	c.Failures = cmp.Or(int(own.Failures), c.Failures)
	c.Successes = cmp.Or(int(own.Successes), c.Successes)
	if c.Path != "" {
		return &c
	}
	if f != nil {
		d.missing(path+".path", "the path to ask, or service.ready")
	}
	return nil
}
