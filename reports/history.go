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
	length := "from " + h.Source
	if h.Gaps > 0 {
		length += fmt.Sprintf("; %s of gaps are neither fitted on nor judged", text.Span(h.Gaps))
	}
	add("History", text.Span(h.Length), length)
	fleet := "replicas on average"
	if h.AtMin > 0 {
		fleet += fmt.Sprintf("; at its min for %s of the time", units.Share(min(1, h.AtMin/(h.Length-h.Gaps))))
	}
	add("Fleet", units.Number(h.MeanReplicas), fleet)
	if h.CPU > 0 {
		add("CPU used", h.CPU.String(), "of what the fleet requested, on average")
	}
	if h.Missed != nil {
		add("SLO missed", text.Span(*h.Missed), "counting only misses longer than it allows")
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
		add("Held", c.Low.String(), fmt.Sprintf("a replica; from %s it was mostly in trouble", c.High))
	default:
		add("Held", c.Low.String(), "a replica, which is the most that it was seen to; its capacity may be higher")
	}
	if p.Fit.Inferred {
		source = model.Simulated
	}
	if signal := p.Fit.Signal; signal != "" {
		add(curveFact(p))
	}
	source = model.Simulated
	if s := p.Unsteady.Resize; s.Percent >= 1 {
		add("After a resize", fmt.Sprintf("+%.0f%% CPU", s.Percent), fmt.Sprintf("on every replica, for %s", s.For))
	}
	if s := p.Unsteady.Start; s.Percent >= 1 {
		add("After a start", fmt.Sprintf("+%.0f%% CPU", s.Percent), fmt.Sprintf("on a new replica, for %s", s.For))
	}
	source = p.Warmup.Source
	if source == model.Assumed {
		add("Start-up", p.Warmup.Ready.String(), "assumed, since the history does not show replicas turning ready")
	} else {
		add("Start-up", p.Warmup.Ready.String(), "until a new replica is ready")
	}
	return facts
}

func curveFact(p model.Profile) (name, value, detail string) {
	signal, rate := p.Fit.Signal, p.Capacity.Low
	idle, _ := p.SignalAt(signal, 0)
	busy, _ := p.SignalAt(signal, rate)
	name, value = string(signal), signal.Format(units.Round(busy, 2))
	detail = fmt.Sprintf("at %s, and %s at idle", rate, signal.Format(units.Round(idle, 2)))
	if signal == model.CPU {
		name = "CPU"
	}
	each := units.Seconds((busy - idle) / 100 * float64(p.CPURequest) / float64(rate))
	if signal == model.CPU && each > 0 {
		detail += fmt.Sprintf("; a request takes %s of it", each)
	}
	if p.Fit.Inferred {
		detail += "; inferred from the sizes that the autoscaler chose"
	}
	return name, value, detail
}
