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
	a := spec.Autoscaler{
		Base:   platforms.Default(f.Platform),
		Supply: controller.Supply{Provisioning: f.Provisioning, Nodes: d.nodesOf(f.Nodes)},
	}
	d.configFile(f, s, &a)
	a.Base = d.builtin(f.builtinFile, a.Base)
	d.assume(f.Assume, a.Base)

	settings := a.Base.Settings()
	d.bounds(f, s, a, &settings)
	d.ownBounds(f, s, a, settings)
	d.knobs(f, a.Base, &settings)
	settings.Guardrails = d.guardrails(f.Guardrails, settings.Max, s.Fleet)
	a.Base = a.Base.With(settings)
	a.OwnWarmup = settings.Platform == model.Builtin && f.Warmup == nil

	// The targets and the steps go into Current alone.
	named, inline := d.inlineTargets(f, a.Base, s.Fleet)
	a.Signals = allSignals(named, settings, a.File != nil)
	settings.SetTargets(inline)
	settings.Steps = d.steps(f.Steps, s.Fleet)
	if len(inline) == 0 && len(f.Steps) > 0 {
		settings.Signal = settings.Steps[0].Signal
	}
	if !platforms.Scales(settings.Platform, s.SLO.Work()) {
		d.report(d.line("autoscaler"),
			"%s sees only requests: for workers, want another platform, such as keda", settings.Platform)
	}
	completeInline := len(inline) == len(named) && len(inline)+len(f.Steps) > 0 && settings.Max > 0
	if (a.File != nil || completeInline) && len(d.problems) == 0 {
		a.Current = a.Base.With(settings)
	}
	if f.Min != nil && *f.Min == 0 && !wakes(a, s.SLO.Work()) {
		d.bad("autoscaler.min", "want at least 1: this %s config cannot start a replica from zero", settings.Platform)
	}
	return a
}

// wakes reports whether a config can start a replica from zero, on the signals that it has or is likeliest to get.
func wakes(a spec.Autoscaler, work model.Work) bool {
	signals := a.Signals
	if len(signals) == 0 {
		signals = work.Signals[:1]
	}
	settings := a.Base.Settings()
	for _, signal := range signals {
		settings.SetTargets(append(settings.Targets(), model.Target{Signal: signal, Value: 1}))
	}
	return a.Base.With(settings).Traits().Has(controller.Zero)
}

// inlineTargets lists the signals that the scenario itself names, and the targets of those that have one.
func (d *decoder) inlineTargets(
	f autoscalerFile, base controller.Config, fleet *targets.Spec,
) (named []model.Signal, inline []model.Target) {
	traits := base.Traits()
	for path, t := range f.targets {
		target := d.target(path, t, fleet)
		unsupported := t.Signal != "" && !traits.ScalesOn(t.Signal)
		tooMany := traits.OneSignal && len(named) > 0
		if unsupported || tooMany {
			d.bad(path+".signal", "want one that this %s config can scale on: one of %s",
				base.Settings().Platform, traits.Signals)
		}
		named = append(named, t.Signal)
		if target.Value > 0 {
			inline = append(inline, target)
		}
	}
	return named, inline
}

// allSignals are those that the scenario names, and then those of its config.
func allSignals(named []model.Signal, config model.Settings, fromFile bool) []model.Signal {
	signals := slices.Clone(named)
	for _, t := range config.Targets() {
		signals = append(signals, t.Signal)
	}
	if fromFile {
		signals = append(signals, config.Signal)
	}
	return slices.DeleteFunc(signals, func(s model.Signal) bool { return s == "" })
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
		d.bad("autoscaler.file",
			"its min and max are in some other file: give the folder, or autoscaler.min and max")
	}
	settings.Min = int(valueOr(f.Min, count(settings.Min)))
	settings.Max = cmp.Or(int(f.Max), settings.Max)
	if settings.Max > 0 && settings.Min > settings.Max {
		d.minAboveMax(f, *settings, a.File != nil)
	}
}

// ownBounds makes limits of the user's own min and max. Either may stand for something that no load shows.
func (d *decoder) ownBounds(f autoscalerFile, s *Scenario, a spec.Autoscaler, own model.Settings) {
	inFile := a.File != nil && !a.File.Unbounded
	if inFile || f.Max > 0 {
		s.Limits.OwnMax = &own.Max
	}
	if (inFile || f.Min != nil) && !d.has("limits.minReplicas") {
		s.Limits.LowerMin = max(1, s.Limits.MinReplicas)
		s.Limits.MinReplicas = min(own.Min, cmp.Or(s.Limits.MaxReplicas, own.Min))
	}
}

// minAboveMax blames the bound that the scenario sets, and says where the other came from.
func (d *decoder) minAboveMax(f autoscalerFile, settings model.Settings, fromFile bool) {
	switch {
	case f.Min == nil:
		d.bad("autoscaler.max", "want at least the file's min (%d)", settings.Min)
	case f.Max > 0:
		d.bad("autoscaler.min", "want at most autoscaler.max (%s)", d.written("autoscaler.max"))
	case fromFile:
		d.bad("autoscaler.min", "want at most the file's max (%d)", settings.Max)
	default:
		d.bad("autoscaler.min", "want at most limits.maxReplicas (%s)", d.written("limits.maxReplicas"))
	}
}

func (d *decoder) knobs(f autoscalerFile, c controller.Config, s *model.Settings) {
	knobs := []controller.Knob{
		controller.Warmup, controller.ScaleInWindow, controller.ScaleInStep,
		controller.Schedules, controller.Predictive, controller.WarmPool,
	}
	for _, k := range knobs {
		if path := child("autoscaler", string(k)); d.has(path) && !c.Traits().Has(k) {
			d.bad(path, "this %s config has no such setting", s.Platform)
		}
	}
	s.Warmup = secondsOr(f.Warmup, s.Warmup)
	s.ScaleInWindow = secondsOr(f.ScaleInWindow, s.ScaleInWindow)
	s.ScaleInStep = cmp.Or(int(f.ScaleInStep), s.ScaleInStep)
	s.WarmPool = cmp.Or(int(f.WarmPool), s.WarmPool)
	s.Predictive = s.Predictive || f.Predictive
	s.Schedules = d.schedules(f.Schedules)
}

func secondsOr(given *time.Duration, fallback units.Seconds) units.Seconds {
	return units.InSeconds(valueOr(given, fallback.Duration()))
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
			known := cmp.Or(strings.Join(keys, ", "), "nothing")
			d.report(d.line(child("autoscaler.assume", key)),
				"unknown key %.80q in autoscaler.assume: %s assumes %s", key, c.Settings().Platform, known)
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
