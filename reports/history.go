package reports

import (
	"fmt"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

func backtestSection(r *result.Result) section {
	b := r.Backtest
	if b == nil {
		return section{}
	}
	s := section{Title: "The simulation beside your real autoscaler"}
	if len(r.Runs) > 0 { // otherwise the opening has this
		s.Text = text.BacktestHeadline(*b) + ". " + text.BacktestDetail(*b)
	}
	for _, c := range b.Changes {
		s.Lines = append(s.Lines, text.Change(*r.History, c))
	}
	for _, p := range b.Partings {
		s.Lines = append(s.Lines, text.Parting(*r.History, p))
	}
	s.Lines = append(s.Lines, text.Formula(*b))
	return s
}

func historySection(r *result.Result) section {
	if r.History == nil {
		return section{}
	}
	return section{Title: "In production", Facts: historyFacts(r.History), Folded: len(r.Runs) > 0}
}

func historyFacts(h *result.History) (facts []fact) {
	add := func(name, value, detail string) {
		facts = append(facts, fact{Name: name, Value: value, Detail: detail, Source: model.Recorded})
	}
	source := fmt.Sprintf("It was read from %s.", h.Source)
	if h.Gaps > 0 {
		source += fmt.Sprintf(" Its gaps, %s in all, are left out.", text.Span(h.Gaps))
	}
	add("History", text.Span(h.Length), source)
	fleet := "That is the average."
	if h.AtMin > 0 {
		fleet += fmt.Sprintf(" It was at its min for %s of the time.", units.Share(min(1, h.AtMin/(h.Length-h.Gaps))))
	}
	add("Fleet", units.Number(h.MeanReplicas)+" replicas", fleet)
	if h.CPU > 0 {
		add("CPU used", h.CPU.String(), "That is the average share of what the fleet requested.")
	}
	if h.Missed != nil {
		add("SLO missed", text.Span(*h.Missed), "Only misses that are longer than the SLO allows are counted.")
	}
	return facts
}

// fittedFacts are those of a profile that comes from history.
func fittedFacts(p model.Profile) (facts []fact) {
	source := model.Recorded
	add := func(name, value, detail string) {
		facts = append(facts, fact{Name: name, Value: value, Detail: detail, Source: source})
	}
	switch c := p.Capacity; {
	case p.Fit.Held == model.NeverHeld:
	case p.Fit.LimitSeen:
		add("Known to serve", c.Low.String(), fmt.Sprintf("From %s on, a replica mostly missed the SLO.", c.High))
	default:
		add("Known to serve", c.Low.String(), "No replica was seen to hold more. Its capacity may be higher.")
	}
	if p.Fit.Inferred {
		source = model.Simulated
	}
	if signal := p.Fit.Signal; signal != "" {
		add(curveFact(p))
	}
	source = model.Simulated
	if s := p.Unsteady.Resize; s.Percent >= 1 {
		detail := fmt.Sprintf("Every replica uses this much more for %s after the fleet changes size.", s.For)
		add("After a resize", fmt.Sprintf("+%.0f%% CPU", s.Percent), detail)
	}
	if s := p.Unsteady.Start; s.Percent >= 1 {
		detail := fmt.Sprintf("A new replica uses this much more for its first %s.", s.For)
		add("After a start", fmt.Sprintf("+%.0f%% CPU", s.Percent), detail)
	}
	source = p.Warmup.Source
	if source == model.Assumed {
		add("Start-up", p.Warmup.Ready.String(), "This is assumed, since the history does not show when replicas are ready.")
	} else {
		add("Start-up", p.Warmup.Ready.String(), "A new replica is ready after this long.")
	}
	return facts
}

func curveFact(p model.Profile) (name, value, detail string) {
	signal, rate := p.Fit.Signal, p.Capacity.Low
	idle, _ := p.SignalAt(signal, 0)
	busy, _ := p.SignalAt(signal, rate)
	name, value = string(signal), signal.Format(units.Round(busy, 2))
	detail = fmt.Sprintf("That is at %s, and it is %s with no load.", rate, signal.Format(units.Round(idle, 2)))
	if signal == model.CPU {
		name = "CPU"
	}
	each := units.Seconds((busy - idle) / 100 * float64(p.CPURequest) / float64(rate))
	if signal == model.CPU && each > 0 {
		detail += fmt.Sprintf(" A request takes %s of CPU.", each)
	}
	if p.Fit.Inferred {
		detail += " These are inferred from the sizes that the autoscaler chose."
	}
	return name, value, detail
}
