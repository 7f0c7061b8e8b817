package reports

import (
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func profileFacts(p model.Profile, slo model.SLO) (facts []fact) {
	if p.FromHistory() {
		return fittedFacts(p)
	}
	// A figure with no source of its own has that of capacity.
	source := model.Measured
	add := func(name, value, detail string) {
		facts = append(facts, fact{Name: name, Value: value, Detail: detail, Source: source})
	}
	if p.Capacity != nil {
		source = p.Capacity.Source
		facts = append(facts, capacityFact(*p.Capacity))
	}
	if at := p.AtCapacity; at != nil {
		add("At "+at.Rate.String(), "CPU "+cpuText(*at), usageText(*at))
	}
	if first, limit := p.FirstToLimit(slo); limit > 0 && !slo.Queue {
		detail := fmt.Sprintf("of the %s that it may take, at that rate: %s is the first to reach its limit",
			limit, first.Name)
		add("Tightest route", first.Latency.String(), detail)
	}
	if p.Saturation > 0 {
		add("Saturation", p.Saturation.String(), "the most that a replica completes at any "+slo.Work().Delay)
	}
	if p.Warmup != nil {
		facts = append(facts, startupFact(*p.Warmup))
	}
	if requests, took := p.Warmup.Warm(); requests > 0 {
		detail := fmt.Sprintf("until a new replica is at full speed, which takes %s if it is kept busy", took)
		add("Warm-up", units.Count(requests, "request"), detail)
	}
	if o := p.Overload; o != nil && o.Speed > 0 {
		const detail = "of its saturation is all that it gets through with a long queue; it recovered in "
		add("In overload", o.Speed.String(), detail+o.Recovery.String())
	}
	if p.Ceiling != nil {
		facts = append(facts, ceilingFact(*p.Ceiling))
	} else if p.Scaling != nil {
		facts = append(facts, unreachedCeilingFact(*p.Scaling))
	}
	if p.Drain != nil {
		facts = append(facts, drainFact(*p.Drain))
	}
	return facts
}

func capacityFact(c model.Capacity) fact {
	detail := "a replica"
	if c.Low < c.High {
		detail += fmt.Sprintf("; 90%% interval %s to %s", c.Low, c.High)
	}
	return fact{Name: "Capacity", Value: c.RPS.String(), Detail: detail, Source: c.Source}
}

func startupFact(w model.Warmup) fact {
	detail := fmt.Sprintf("to useful; ready after %s", w.Ready)
	if w.Scheduled > 0 {
		detail += fmt.Sprintf(", scheduled after %s and started after %s", w.Scheduled, w.Started)
	}
	if w.Pull > 0 {
		detail += fmt.Sprintf(", with %s to pull its image", w.Pull)
	} else if w.Scheduled > 0 {
		detail += ", with its image already on the node"
	}
	if len(w.Starts) > 0 {
		detail += fmt.Sprintf("; %s to %s over %s", w.UsefulLow, w.UsefulHigh, units.Count(len(w.Starts), "start"))
	}
	if w.BootCPU > 0 {
		detail += fmt.Sprintf("; %s of CPU to boot", w.BootCPU)
	}
	return fact{Name: "Start-up", Value: w.Useful.String(), Detail: detail, Source: w.Source}
}

func ceilingFact(c model.Ceiling) fact {
	detail := fmt.Sprintf("at %s: %s", units.Count(c.Replicas, "replica"), c.Explain())
	return fact{Name: "Ceiling", Value: c.RPS.String(), Detail: detail, Source: c.Source}
}

func unreachedCeilingFact(s model.Scaling) fact {
	largest := s.Largest()
	detail := "not reached with " + units.Count(largest.Replicas, "replica")
	switch s.End {
	case model.EndHost:
		detail += "; this machine can run no more"
	case model.EndLimit:
		detail += "; no larger fleet was tried"
	}
	return fact{Name: "Ceiling", Value: "at least " + largest.Saturation.String(), Detail: detail, Source: s.Source}
}

func drainFact(d model.Drain) fact {
	end := fmt.Sprintf("ends %s after SIGTERM", d.Exit)
	if d.Killed {
		end = fmt.Sprintf("ignores SIGTERM, and is killed after %s", d.Exit)
	}
	if d.Repeated > 0 {
		end += fmt.Sprintf("; %d done twice", d.Repeated)
	}
	return fact{
		Name:   "Scale-in",
		Value:  fmt.Sprintf("loses %d of %d", d.Lost, d.InFlight),
		Detail: fmt.Sprintf("in flight; needs %s to drain; %s", d.Wait(), end),
		Source: model.Measured,
	}
}

// lawText gives the fitted scalability law.
func lawText(l model.Law) string {
	text := fmt.Sprintf("Universal Scalability Law: %s a replica, contention %.3f, crosstalk %.4f",
		l.Single, l.Contention, l.Crosstalk)
	if l.Peak == 0 {
		return text + ". These fleets do not support a peak, so none is fitted."
	}
	return fmt.Sprintf("%s, peaking at about %.0f replicas.", text, l.Peak)
}

func cpuText(p model.Point) string {
	if p.CPU == 0 {
		return "unknown"
	}
	return p.CPU.String()
}

func usageText(p model.Point) string {
	var parts []string
	if v, ok := p.Signals[model.CPU]; ok {
		parts = append(parts, model.CPU.Format(v)+" of its request")
	}
	if p.Throttled > 0 {
		parts = append(parts, fmt.Sprintf("throttled in %s of periods", p.Throttled))
	}
	if p.Memory > 0 {
		parts = append(parts, p.Memory.String())
	}
	if p.Connections != nil {
		parts = append(parts, units.Count(*p.Connections, "database connection"))
	}
	return strings.Join(parts, ", ")
}
