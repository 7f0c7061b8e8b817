package calibrate

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/calibrate/diagnose"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/trace"
)

// Describe says what was read from an autoscaler's config.
func Describe(s *controller.Source) result.Inspected {
	settings, traits := s.Config.Settings(), s.Config.Traits()
	out := result.Inspected{
		Platform: settings.Platform, Workload: s.Workload.Name, Signals: []result.InspectedSignal{},
		Rules: s.Rules, NoScaleIn: traits.NoScaleIn, CPURequest: s.CPURequest,
		ProbeDelay: units.InSeconds(s.Probe.Delay), ProbePeriod: units.InSeconds(s.Probe.Period),
		Detection: units.InSeconds(traits.Detection), Predictive: settings.Predictive,
		WarmPool: settings.WarmPool, Unmodelled: s.Unmodelled, Notes: s.Notes,
	}
	if !s.Unbounded {
		out.Min, out.Max = &settings.Min, settings.Max
	}
	if traits.Has(controller.Warmup) {
		out.Warmup = &settings.Warmup
	}
	if !traits.NoScaleIn && (traits.Has(controller.ScaleInWindow) || settings.ScaleInWindow > 0) {
		out.ScaleInWindow = &settings.ScaleInWindow
	}
	for _, m := range s.Metrics {
		signal := result.InspectedSignal{
			Signal: cmp.Or(m.Signal, model.Signal(m.Name)), Metric: m.Name,
			Target: units.Round(m.Target*cmp.Or(m.Effective, 1)/cmp.Or(m.Scale, 1), 6), Written: m.Target,
			Modelled: m.Signal != "", Custom: m.Custom,
		}
		if !slices.Contains(out.Signals, signal) {
			out.Signals = append(out.Signals, signal)
		}
	}
	out.Findings = diagnose.Config(s.Problems, 0)
	out.Assumptions = assumptions(s.Config)
	return out
}

// DescribeTrace says what was read from a traffic export.
func DescribeTrace(t *trace.Trace) result.InspectedTrace {
	peak, when := t.Peak()
	step := units.InSeconds(t.Step)
	return result.InspectedTrace{
		Step: step, Peak: peak, Mean: t.Mean, PeakAt: when, Start: t.Start, End: t.End(), ZoneAssumed: t.ZoneAssumed,
		Series: t.Series, Values: t.Values, Unit: string(t.Unit), Evidence: t.Evidence,
		Gaps: t.Gaps.Count, Missing: units.InSeconds(t.Gaps.Total), Notes: t.Notes,
	}
}

func assumptions(c controller.Config) []result.Assumption {
	var out []result.Assumption
	for _, a := range c.Assumptions() {
		out = append(out, result.Assumption{Key: a.Key, What: a.What, Value: a.Value.String()})
	}
	return out
}
