package reports

import (
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Config is what was read from an autoscaler's config, for a terminal.
func Config(c result.Inspected) string {
	var b strings.Builder
	writeFacts(&b, configFacts(c))
	writeFindings(&b, "", c.Findings)
	for _, name := range c.Unmodelled {
		b.WriteString(hanging("! ", "Not modelled: "+name))
	}
	writeList(&b, "! ", c.Notes)
	b.WriteString(hanging("- ", assumedText(c.Assumptions)))
	return Plain(b.String())
}

func configFacts(c result.Inspected) (facts []fact) {
	add := func(name string, value any, detail string) {
		facts = append(facts, fact{Name: name, Value: fmt.Sprint(value), Detail: detail})
	}
	add("Platform", c.Platform, c.Workload)
	if c.Min == nil {
		add("Replicas", "unknown", "min and max are in some other file")
	} else {
		add("Replicas", boundsText(model.Settings{Min: *c.Min, Max: c.Max}), "")
	}
	for _, s := range c.Signals {
		facts = append(facts, signalFact(s))
	}
	if c.CPURequest > 0 {
		add("CPU request", c.CPURequest, "")
	}
	if c.ProbeDelay+c.ProbePeriod > 0 {
		add("Probes", "after "+c.ProbeDelay.String(), "then every "+c.ProbePeriod.String())
	}
	if c.Warmup != nil {
		add("Warm-up", *c.Warmup, "")
	}
	if c.NoScaleIn {
		add("Scale-in", "never", "")
	} else if c.ScaleInWindow != nil {
		add("Scale-in", "after "+c.ScaleInWindow.String(), "")
	}
	if c.Predictive {
		add("Predictive", "on", "")
	}
	if c.WarmPool > 0 {
		add("Warm pool", c.WarmPool, "at min")
	}
	for _, rule := range c.Rules {
		add("Also", "", rule)
	}
	add("Detection", c.Detection, "is the longest that it takes to act on all of a lasting rise")
	return facts
}

func signalFact(s result.InspectedSignal) fact {
	written := fmt.Sprintf("%s at %s", s.Metric, units.Exact(s.Written))
	switch {
	case s.Custom && !s.Modelled:
		detail := s.Metric + ": say what it stands for in autoscaler.metrics"
		return fact{Name: "Custom metric", Value: units.Exact(s.Written), Detail: detail}
	case !s.Modelled:
		return fact{Name: "Not modelled", Value: s.Metric, Detail: written}
	case s.Target == 0:
		return fact{Name: "Steps on", Value: string(s.Signal), Detail: s.Metric}
	}
	detail := fmt.Sprintf("%s a replica; written as %s", s.Signal, written)
	return fact{Name: "Target", Value: s.Signal.Format(s.Target), Detail: detail}
}
