package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// Autoscaler is what the scenario says of its own autoscaler.
type Autoscaler struct {
	controller.Pacing
	// Targets may name a signal with a value of zero, which asks for that signal
	// to be calibrated.
	Targets []result.Target
	// Max is zero when the file gives none.
	Min, Max int
	// Warmup is nil when it is to come from the profile.
	Warmup *time.Duration
	// Provisioning is what production adds before a replica is launched.
	Provisioning time.Duration
}

// Runnable reports whether there are settings enough to run as they are.
func (a Autoscaler) Runnable() bool {
	unset := func(t result.Target) bool { return t.Value == 0 }
	return len(a.Targets) > 0 && !slices.ContainsFunc(a.Targets, unset) && a.Max > 0
}

type targetFile struct {
	Signal profile.Signal `yaml:"signal"`
	Target string         `yaml:"target"`
}

type autoscalerFile struct {
	Platform platform `yaml:"platform"`
	targetFile
	Signals      []targetFile   `yaml:"signals"`
	Min          replicas       `yaml:"min"`
	Max          replicas       `yaml:"max"`
	Warmup       *time.Duration `yaml:"warmup"`
	Provisioning time.Duration  `yaml:"provisioning"`

	Period           time.Duration  `yaml:"period"`
	Window           time.Duration  `yaml:"window"`
	Tolerance        *units.Share   `yaml:"tolerance"`
	Sustain          *time.Duration `yaml:"sustain"`
	ScaleOutCooldown *time.Duration `yaml:"scaleOutCooldown"`
	ScaleInCooldown  *time.Duration `yaml:"scaleInCooldown"`
	ScaleInWindow    *time.Duration `yaml:"scaleInWindow"`
	ScaleInStep      replicas       `yaml:"scaleInStep"`
}

func (d *decoder) autoscaler(f autoscalerFile, s *Scenario) Autoscaler {
	a := Autoscaler{Pacing: d.pacing(f), Max: cmp.Or(int(f.Max), s.Limits.MaxReplicas), Warmup: f.Warmup, Provisioning: f.Provisioning}
	a.Min = cmp.Or(int(f.Min), min(s.Limits.MinReplicas, cmp.Or(a.Max, s.Limits.MinReplicas)))
	if a.Max > 0 && a.Min > a.Max {
		bound := "autoscaler.max"
		if f.Max == 0 {
			bound = "limits.maxReplicas"
		}
		d.bad("autoscaler.min", "want at most %s (%s)", bound, d.written(bound))
	}
	if f.targetFile != (targetFile{}) {
		a.Targets = append(a.Targets, d.target("autoscaler", f.targetFile, s.Fleet))
	}
	for i, t := range f.Signals {
		a.Targets = append(a.Targets, d.target(index("autoscaler.signals", i), t, s.Fleet))
	}
	return a
}

func (d *decoder) pacing(f autoscalerFile) controller.Pacing {
	p := controller.DefaultPacing(d.span("autoscaler.period", f.Period, controller.DefaultPeriod))
	p.Window = d.span("autoscaler.window", f.Window, p.Window)
	p.Tolerance = valueOr(f.Tolerance, p.Tolerance)
	p.Sustain = valueOr(f.Sustain, p.Sustain)
	p.ScaleOutCooldown = valueOr(f.ScaleOutCooldown, p.ScaleOutCooldown)
	p.ScaleInCooldown = valueOr(f.ScaleInCooldown, p.ScaleInCooldown)
	p.ScaleInWindow = valueOr(f.ScaleInWindow, p.ScaleInWindow)
	p.ScaleInStep = int(f.ScaleInStep)
	if p.Tolerance > 0.5 {
		d.bad("autoscaler.tolerance", "want 0%% to 50%%")
	}
	if p.Period > time.Hour {
		d.bad("autoscaler.period", "want 1s to 1h")
	}
	return p
}

// target also has the fleet scrape the signal, where it is a metric.
func (d *decoder) target(path string, f targetFile, fleet *targets.Spec) result.Target {
	t := result.Target{Signal: f.Signal}
	selector, scraped := f.Signal.Selector()
	switch {
	case f.Signal == "":
		d.missing(path+".signal", "rps, cpu, concurrency or metric:NAME")
	case scraped && d.secrets.Hide(selector) != selector && strings.Contains(d.nodes[path+".signal"].Value, "${"):
		d.bad(path+".signal", "want a metric written out, since reports show it")
	case fleet == nil:
	case scraped:
		parsed, _ := targets.ParseSelector(selector) // checked when it was decoded
		fleet.Selectors = append(fleet.Selectors, parsed)
	case f.Signal == profile.CPU && fleet.Service.CPURequest == 0:
		d.bad(path+".signal", "want service.cpu too, since this signal is a percentage of it")
	}
	if d.has(path + ".target") {
		var want string
		if t.Value, want = targetValue(f); want != "" {
			d.bad(path+".target", "want %s", want)
		}
	}
	return t
}

// targetValue takes a bare number too, since the signal gives its unit.
func targetValue(f targetFile) (v float64, want string) {
	v, ok := positive(f.Target)
	switch f.Signal {
	case profile.RPS:
		if rate, err := units.ParseRate(f.Target); err == nil {
			v, ok = float64(rate), rate > 0
		}
		want = "a rate for each replica, such as 50/s"
	case profile.CPU:
		v, ok = positive(strings.TrimSuffix(f.Target, "%"))
		ok = ok && v > 1 // 0.6 could mean 60%
		want = "a percentage of the CPU request above 1, such as 60%"
	default:
		want = "a number above 0"
	}
	if ok {
		want = ""
	}
	return v, want
}
