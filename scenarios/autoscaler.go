package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

type targetFile struct {
	Signal model.Signal `yaml:"signal"`
	Target string       `yaml:"target"`
}

type autoscalerFile struct {
	Platform model.Platform `yaml:"platform"`
	configFile
	targetFile
	Signals []targetFile `yaml:"signals"`
	Min     *count       `yaml:"min"`
	Max     replicas     `yaml:"max"`

	Warmup        *time.Duration `yaml:"warmup"`
	ScaleInWindow *time.Duration `yaml:"scaleInWindow"`
	ScaleInStep   replicas       `yaml:"scaleInStep"`
	Schedules     []scheduleFile `yaml:"schedules"`
	Predictive    bool           `yaml:"predictive"`
	WarmPool      count          `yaml:"warmPool"`
	builtinFile

	Provisioning time.Duration     `yaml:"provisioning"`
	Nodes        *nodesFile        `yaml:"nodes"`
	Assume       map[string]string `yaml:"assume"`
}

type nodesFile struct {
	Spare count         `yaml:"spare"`
	Pods  replicas      `yaml:"pods"`
	Delay time.Duration `yaml:"delay"`
}

func (d *decoder) autoscaler(f autoscalerFile, s *Scenario) spec.Autoscaler {
	a := spec.Autoscaler{Base: platforms.Default(f.Platform), Supply: controller.Supply{Provisioning: f.Provisioning, Nodes: d.nodesOf(f.Nodes)}}
	d.configFile(f, s, &a)
	a.Base = d.builtin(f.builtinFile, a.Base)
	d.assume(f.Assume, a.Base)

	settings := a.Base.Settings()
	d.bounds(f, s, a, &settings)
	d.knobs(f, a.Base, &settings)
	settings.Guardrails = d.guardrails(f.Guardrails, settings.Max, s.Fleet)
	a.Base = a.Base.With(settings)
	a.OwnWarmup = settings.Platform == model.Builtin && f.Warmup == nil

	var inline []model.Target
	for path, t := range f.targets {
		target := d.target(path, t, s.Fleet)
		if traits := a.Base.Traits(); t.Signal != "" && !traits.ScalesOn(t.Signal) || traits.OneSignal && len(a.Signals) > 0 {
			d.bad(path+".signal", "want one that this %s config can scale on: one of %s", settings.Platform, traits.Signals)
		}
		if a.Signals = append(a.Signals, t.Signal); target.Value > 0 {
			inline = append(inline, target)
		}
	}
	complete := len(inline) == len(a.Signals) && len(inline)+len(f.Steps) > 0 && settings.Max > 0
	for _, t := range settings.Targets() {
		a.Signals = append(a.Signals, t.Signal)
	}
	if a.File != nil {
		a.Signals, complete = append(a.Signals, settings.Signal), true
	}
	a.Signals = slices.DeleteFunc(a.Signals, func(s model.Signal) bool { return s == "" })
	settings.SetTargets(inline)
	if settings.Steps = d.steps(f.Steps, s.Fleet); len(inline) == 0 && len(f.Steps) > 0 {
		settings.Signal = settings.Steps[0].Signal
	}
	if s.SLO.Queue && settings.Platform == model.Knative {
		d.report(d.line("autoscaler"), "Knative sees only requests: for workers, want another platform, such as keda")
	}
	if complete && len(d.problems) == 0 {
		a.Current = a.Base.With(settings)
	}
	return a
}

// targets yields each with its path.
func (f autoscalerFile) targets(yield func(string, targetFile) bool) {
	if f.targetFile != (targetFile{}) && !yield("autoscaler", f.targetFile) {
		return
	}
	for i, t := range f.Signals {
		if !yield(index("autoscaler.signals", i), t) {
			return
		}
	}
}

func (d *decoder) bounds(f autoscalerFile, s *Scenario, a spec.Autoscaler, settings *model.Settings) {
	if a.File == nil || a.File.Unbounded {
		settings.Max = s.Limits.MaxReplicas
		settings.Min = min(s.Limits.MinReplicas, cmp.Or(int(f.Max), settings.Max, s.Limits.MinReplicas))
		if !a.Base.Traits().Has(controller.Zero) {
			settings.Min = max(1, settings.Min)
		}
	}
	if a.File != nil && a.File.Unbounded && (f.Min == nil || f.Max == 0) {
		d.bad("autoscaler.file", "its min and max are in some other file: give the folder, or autoscaler.min and max")
	}
	settings.Min, settings.Max = int(valueOr(f.Min, count(settings.Min))), cmp.Or(int(f.Max), settings.Max)
	switch {
	case f.Min == nil && settings.Max > 0 && settings.Min > settings.Max:
		d.bad("autoscaler.max", "want at least the file's min (%d)", settings.Min)
	case settings.Max > 0 && settings.Min > settings.Max && f.Max > 0:
		d.bad("autoscaler.min", "want at most autoscaler.max (%s)", d.written("autoscaler.max"))
	case settings.Max > 0 && settings.Min > settings.Max && a.File == nil:
		d.bad("autoscaler.min", "want at most limits.maxReplicas (%s)", d.written("limits.maxReplicas"))
	case settings.Max > 0 && settings.Min > settings.Max:
		d.bad("autoscaler.min", "want at most the file's max (%d)", settings.Max)
	case f.Min != nil && *f.Min == 0 && !a.Base.Traits().Has(controller.Zero):
		d.bad("autoscaler.min", "want at least 1: only keda and knative start a replica from zero")
	}
}

func (d *decoder) knobs(f autoscalerFile, c controller.Config, s *model.Settings) {
	for _, k := range []controller.Knob{
		controller.Warmup, controller.ScaleInWindow, controller.ScaleInStep, controller.Schedules, controller.Predictive, controller.WarmPool,
	} {
		if path := child("autoscaler", string(k)); d.has(path) && !c.Traits().Has(k) {
			d.bad(path, "this %s config has no such setting", s.Platform)
		}
	}
	s.Warmup = units.InSeconds(valueOr(f.Warmup, s.Warmup.Duration()))
	s.ScaleInWindow = units.InSeconds(valueOr(f.ScaleInWindow, s.ScaleInWindow.Duration()))
	s.ScaleInStep, s.WarmPool = cmp.Or(int(f.ScaleInStep), s.ScaleInStep), cmp.Or(int(f.WarmPool), s.WarmPool)
	s.Predictive, s.Schedules = s.Predictive || f.Predictive, d.schedules(f.Schedules)
}

func (d *decoder) assume(values map[string]string, c controller.Config) {
	var keys []string
	for _, a := range c.Assumptions() {
		if text, given := values[a.Key]; given {
			if err := a.Value.Set(text); err != nil {
				d.bad(child("autoscaler.assume", a.Key), "%v", err)
			}
		}
		keys = append(keys, a.Key)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(keys, key) {
			d.report(d.line(child("autoscaler.assume", key)), "unknown key %.80q in autoscaler.assume: %s assumes %s", key, c.Settings().Platform, cmp.Or(strings.Join(keys, ", "), "nothing"))
		}
	}
}

func (d *decoder) nodesOf(f *nodesFile) *controller.Nodes {
	if f == nil {
		return nil
	}
	if f.Delay == 0 {
		d.missing("autoscaler.nodes.delay", "the time until a new node takes pods, such as 90s")
	}
	return &controller.Nodes{Spare: int(f.Spare), Pods: int(cmp.Or(f.Pods, 1)), Delay: f.Delay}
}

// watch has the fleet scrape a signal, where it is a metric, and checks that it can be read.
func (d *decoder) watch(path string, s model.Signal, fleet *targets.Spec) {
	switch selector, scraped := s.Selector(); {
	case s == "":
		d.missing(path, "rps, cpu, concurrency, backlog or metric:NAME")
	case scraped && d.secrets.Hide(selector) != selector && d.has(path) && strings.Contains(d.nodes[path].Value, "${"):
		d.bad(path, "want a metric written out, since reports show it")
	case s == model.Backlog && !d.has("slo.wait"):
		d.bad(path, "it scales on a queue's backlog, and this scenario sends HTTP requests: for workers, give queue and slo.wait")
	case s == model.Concurrency && d.has("slo.wait"):
		d.bad(path, "want backlog, since workers have no requests in flight")
	case fleet == nil:
	case scraped && !slices.ContainsFunc(fleet.Selectors, func(s targets.Selector) bool { return s.String() == selector }):
		parsed, err := targets.ParseSelector(selector)
		if fleet.Selectors = append(fleet.Selectors, parsed); err != nil {
			d.bad(path, "%v", err)
		}
	case s == model.CPU && fleet.Service.CPURequest == 0 && !fleet.Cluster.Copies():
		d.bad(path, "want service.cpu too, since a CPU target is a percentage of it")
	}
}

func (d *decoder) target(path string, f targetFile, fleet *targets.Spec) model.Target {
	d.watch(path+".signal", f.Signal, fleet)
	return model.Target{Signal: f.Signal, Value: d.reading(path+".target", f.Signal, f.Target)}
}

// reading takes a bare number too, since the signal gives its unit. It is zero if not given.
func (d *decoder) reading(path string, s model.Signal, text string) float64 {
	v, ok := positive(text)
	want := "a number above 0"
	switch _, _, downstream := s.Downstream(); {
	case s == model.RPS:
		if rate, err := units.ParseRate(text); err == nil {
			v, ok = float64(rate), rate > 0
		}
		want = "a rate for each replica, such as 50/s"
	case s == model.CPU, downstream:
		v, ok = positive(strings.TrimSuffix(text, "%"))
		ok = ok && v > 1 // 0.6 could mean 60%
		if want = "a percentage of the CPU request above 1, such as 60%"; downstream {
			want = "a percentage of its limit above 1, such as 80%"
		}
	}
	if !ok && d.has(path) {
		d.bad(path, "want %s", want)
	}
	return v
}
