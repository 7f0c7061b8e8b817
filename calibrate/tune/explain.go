package tune

import (
	"fmt"
	"strconv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// sheet collects the lines of the arithmetic.
type sheet []result.Step

func (s *sheet) add(name, value, format string, args ...any) {
	*s = append(*s, result.Step{Name: name, Value: value, Working: fmt.Sprintf(format, args...)})
}

func (pr problem) explain(pl plan, s model.Settings) (result.SetBy, []result.Step) {
	var steps sheet
	by := result.SetBy{
		Target:  pr.explainTarget(&steps, pl, s),
		Min:     pr.fewestWhy,
		Warmup:  "the slowest time from launch to useful",
		ScaleIn: "the autoscaler's own window",
	}
	switch {
	case pl.min > pr.fewest && pr.onBacklog():
		by.Min = "new workers would come too late for a surge"
	case pl.min > pr.fewest:
		by.Min = fmt.Sprintf("holds sharp rises up to %s more cheaply than a lower target", units.Rate(pl.min)*pr.size.each)
	case pl.min < pr.fewest:
		by.Min = pr.size.bound.name
	}
	if pr.onBacklog() {
		steps.add("Min", strconv.Itoa(pl.min), "%s", by.Min)
	} else {
		steps.add("Min", strconv.Itoa(pl.min), "%s; the everyday loads then average %s replicas", by.Min, units.Number(pl.cost))
	}
	by.Max = pr.explainMax(&steps, pl, s)
	if pr.profile.Warmup == nil {
		by.Warmup = "unknown, assumed zero"
	}
	switch {
	case !pr.traits.Has(controller.Warmup) && pr.SLO.Queue:
		by.Warmup += "; this autoscaler has no setting for it"
	case !pr.traits.Has(controller.Warmup):
		by.Warmup += "; carried by the probes"
	case pr.traits.Stale > 0:
		by.Warmup += fmt.Sprintf(", and %s for metrics to catch up", units.InSeconds(pr.traits.Stale))
	}
	switch {
	case pr.traits.NoScaleIn:
		by.ScaleIn = "but your config has scale-in switched off, and that is left as it is"
	case s.ScaleInWindow > pr.Autoscaler.Base.Settings().ScaleInWindow:
		by.ScaleIn = "the reaction time, which it takes to get one back"
	case !pr.traits.Has(controller.ScaleInWindow):
		by.ScaleIn = "this config has no field for it"
	}
	return by, steps
}

func (pr problem) explainTarget(steps *sheet, pl plan, s model.Settings) string {
	a, c := pr.traits, pr.profile.Capacity
	if c.Low < c.High {
		steps.add("Capacity", c.Low.String(), "the low end of the %s %s to %s", c.Source, c.Low, c.High)
	} else {
		steps.add("Capacity", c.Low.String(), "assumed, as typed in")
	}
	if pr.size.each < c.Low*0.999 {
		steps.add("Capacity in a fleet", pr.size.each.String(), "%s × %s, since %d replicas complete less than %d times what one does",
			c.Low, units.Number(float64(pr.size.each/c.Low)), pr.size.need, pr.size.need)
	}
	reaction := units.InSeconds(pr.reaction)
	steps.add("Reaction time, at worst", reaction.String(), "%s to detect (%s) + %s provisioning + %s from launch to useful",
		units.InSeconds(a.Detection), a.How, units.InSeconds(pr.Autoscaler.Supply.Longest(pr.profile.Boot())), units.InSeconds(pr.profile.Startup()))

	if pr.onBacklog() {
		return pr.explainBacklog(steps, pl, s)
	}
	w := pl.worst
	surge := fmt.Sprintf("a %s surge", pr.Surge)
	if pr.reaction < surgeTime {
		surge = fmt.Sprintf("the first %s of %s that takes %s", reaction, surge, units.InSeconds(surgeTime))
	}
	growth := fmt.Sprintf("%s growing from %s to %s", w.load, w.from, w.to)
	cause := surge
	switch {
	case w.load != "" && w.surge == 1:
		cause = growth
	case w.load != "" && w.to >= 1.01*w.from:
		cause = fmt.Sprintf("%s, on top of %s", surge, growth)
	}
	steps.add("Load that arrives meanwhile", "×"+units.Number(w.factor()), "%s", cause)
	steps.add("Most for a replica before it", pl.top.String(), "%s ÷ %s", pr.size.each, units.Number(w.factor()))
	top, _ := pr.profile.SignalAt(s.Signal, pl.top)
	if s.Signal != model.RPS {
		steps.add(fmt.Sprintf("%s at that rate", s.Signal), s.Signal.Format(top), "read from the profile's curve")
	}
	steps.add("Target", s.Signal.Format(s.Target), "%s ÷ %s for the dead band, rounded down", s.Signal.Format(top), units.Number(float64(1+a.Tolerance)))

	if w.load == "" || w.surge > 1 && w.to < 1.05*w.from {
		cause = fmt.Sprintf("a %s surge", pr.Surge)
	} else {
		cause = w.load
	}
	return fmt.Sprintf("room for %s during a reaction of %s", cause, reaction)
}

func (pr problem) explainMax(steps *sheet, pl plan, s model.Settings) string {
	wanted := pr.atTarget(pr.size.peak, pl)
	steps.add("Replicas for the peak", strconv.Itoa(wanted), "%s peaks at %s ÷ %s a replica, rounded up",
		pr.size.peakLoad.Name, pr.peakText(pr.size), units.Rate(pr.target(model.RPS, pl)))
	for _, b := range bounds(pr.profile, pr.Limits) {
		if b.working != "" {
			steps.add("Allowed by "+b.name, strconv.Itoa(b.replicas), "%s", b.working)
		}
	}
	by := fmt.Sprintf("the peak of %s at the target", pr.size.peak)
	if pr.onBacklog() {
		by = fmt.Sprintf("the peak of %s, with a fifth to spare for draining", pr.size.peak)
	}
	switch {
	case s.Max >= pr.size.bound.replicas && wanted >= pr.size.bound.replicas:
		by = pr.size.bound.name
	case s.Max > wanted:
		by = "min, which already covers the peak"
	}
	steps.add("Max", strconv.Itoa(s.Max), "the least of these, and no less than min; they serve %s at the SLO", pr.profile.BestCapacity(s.Max))
	return by
}
