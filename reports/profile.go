package reports

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

func serviceSection(r *result.Result) section {
	s := section{Title: "What one replica can do", Facts: profileFacts(r.Profile, r.SLO)}
	if len(s.Facts) > 0 {
		s.Source = s.Facts[0].Source
	}
	s.Folded = r.Recommendation != nil || len(r.Runs) > 0
	return s
}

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
		facts = append(facts, capacityFact(*p.Capacity, slo))
	}
	if at := p.AtCapacity; at != nil {
		add("At "+at.Rate.String(), "CPU "+cpuText(*at), usageText(*at))
	}
	if first, limit := p.FirstToLimit(slo); limit > 0 && !slo.Queue {
		detail := fmt.Sprintf("At that rate, %s is the nearest to its limit, which is %s.", first.Name, limit)
		add("Slowest route", first.Latency.String(), detail)
	}
	if p.Saturation > 0 {
		add("Flat out", p.Saturation.String(), "It completes no more than this, at any "+slo.Work().Delay+".")
	}
	if p.Warmup != nil {
		facts = append(facts, startupFact(*p.Warmup))
	}
	if requests, took := p.Warmup.Warm(); requests > 0 {
		detail := fmt.Sprintf("A new replica needs these to reach full speed, which takes %s if it is kept busy.", took)
		add("Warm-up", units.Count(requests, "request"), detail)
	}
	if o := p.Overload; o != nil && o.Speed > 0 {
		const detail = "With a long queue it slows to this share of its speed. It recovered in %s."
		add("In overload", o.Speed.String(), fmt.Sprintf(detail, o.Recovery))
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

func capacityFact(c model.Capacity, slo model.SLO) fact {
	detail := fmt.Sprintf("It is the most that one replica serves within the SLO: %s.", slo)
	if c.Low < c.High {
		detail += fmt.Sprintf(" The true figure is from %s to %s, with 90%% confidence.", c.Low, c.High)
	}
	return fact{Name: "Capacity", Value: c.RPS.String(), Detail: detail, Source: c.Source}
}

func startupFact(w model.Warmup) fact {
	detail := fmt.Sprintf("A new replica is ready after %s, and serves well after this long.", w.Ready)
	if w.Scheduled > 0 {
		image := "its image was already on the node"
		if w.Pull > 0 {
			image = fmt.Sprintf("its image took %s to pull", w.Pull)
		}
		detail += fmt.Sprintf(" It was scheduled after %s and started after %s, and %s.", w.Scheduled, w.Started, image)
	}
	if len(w.Starts) > 0 {
		detail += fmt.Sprintf(" That took from %s to %s over %s.",
			w.UsefulLow, w.UsefulHigh, units.Count(len(w.Starts), "start"))
	}
	if w.BootCPU > 0 {
		detail += fmt.Sprintf(" Booting uses %s of CPU.", w.BootCPU)
	}
	return fact{Name: "Start-up", Value: w.Useful.String(), Detail: detail, Source: w.Source}
}

const ceilingName = "All replicas"

func ceilingFact(c model.Ceiling) fact {
	detail := fmt.Sprintf("Together they complete no more than this, from %s on: %s.",
		units.Count(c.Replicas, "replica"), c.Explain())
	return fact{Name: ceilingName, Value: c.RPS.String(), Detail: detail, Source: c.Source}
}

func unreachedCeilingFact(s model.Scaling) fact {
	largest := s.Largest()
	detail := "No shared limit was reached with " + units.Count(largest.Replicas, "replica")
	switch s.End {
	case model.EndHost:
		detail += ", and this machine can run no more"
	case model.EndLimit:
		detail += ", and no larger fleet was tried"
	}
	value := "at least " + largest.Saturation.String()
	return fact{Name: ceilingName, Value: value, Detail: detail + ".", Source: s.Source}
}

func drainFact(d model.Drain) fact {
	end := fmt.Sprintf("It ends %s after SIGTERM.", d.Exit)
	if d.Killed {
		end = fmt.Sprintf("It ignores SIGTERM, and is killed after %s.", d.Exit)
	}
	if d.Repeated > 0 {
		end += fmt.Sprintf(" It had %s done twice.", units.Count(d.Repeated, "job"))
	}
	return fact{
		Name:   "When stopped",
		Value:  "loses " + units.Number(float64(d.Lost)) + " of " + units.Number(float64(d.Held())),
		Detail: fmt.Sprintf("That is of the work that it had in hand, which needs %s to finish. %s", d.Wait(), end),
		Source: model.Measured,
	}
}

// lawText gives the fitted scalability law.
func lawText(l model.Law) string {
	law := fmt.Sprintf("The fitted curve is the Universal Scalability Law: %s a replica, contention %.3f, crosstalk %.4f",
		l.Single, l.Contention, l.Crosstalk)
	if l.Peak == 0 {
		return law + ". These fleets do not support a peak, so none is fitted."
	}
	return fmt.Sprintf("%s, peaking at about %.0f replicas.", law, l.Peak)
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
		parts = append(parts, model.CPU.Format(v)+" of its CPU request")
	}
	if p.Memory > 0 {
		parts = append(parts, p.Memory.String()+" of memory")
	}
	if p.Connections != nil {
		parts = append(parts, units.Count(*p.Connections, "database connection"))
	}
	var used, throttled string
	if len(parts) > 0 {
		used = "It uses " + text.List(parts) + "."
	}
	if p.Throttled > 0 {
		throttled = fmt.Sprintf("Its CPU limit holds it up in %s of the scheduler's periods.", p.Throttled)
	}
	return paragraph(used, throttled)
}
