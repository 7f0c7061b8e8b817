package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// credit names what set each value that the search had a say in, by what happens next to it.
func (b *bench) credit(by *result.SetBy, winner judged) {
	if !winner.passed() {
		if winner.min != b.origin.min {
			by.Min = fmt.Sprintf("it leaves the fewest bad %ss", b.SLO.Unit())
		}
		return
	}
	against := func(p point, value string) string {
		j := b.judge(p, math.Inf(1))
		switch fault := cmp.Or(j.miss, j.oscillation); {
		case fault != "":
			return fmt.Sprintf("at %s, %s", value, fault)
		case j.fleet > 1.001*winner.fleet:
			return fmt.Sprintf("%s costs %s more", value, units.Share(j.fleet/winner.fleet-1))
		}
		return value + " saves nothing"
	}
	by.Target = "the most that keeps the dead band within capacity"
	if higher := (point{winner.target + 1, winner.min, winner.knobs}); higher.target < len(b.tops) {
		by.Target = against(higher, b.signal.Format(b.settingsAt(higher).Target))
	}
	if winner.min > b.least {
		by.Min = against(point{winner.target, winner.min - 1, winner.knobs}, fmt.Sprint(winner.min-1))
	} else if winner.min == b.fewest {
		by.Min = b.fewestWhy
	}
	settings := b.settingsAt(winner.point)
	by.Max = b.explainMax(new(sheet), b.planAt(winner.point), settings)
	for i, k := range b.knobs {
		if winner.knobs[i] == 0 {
			continue
		}
		back := winner.turned(i, 0)
		why := against(back, cmp.Or(k.show(b.settingsAt(back)), "the default"))
		if named := map[string]*string{maxKnob: &by.Max, warmupKnob: &by.Warmup, scaleInKnob: &by.ScaleIn}[k.name]; named != nil {
			*named = why
		} else {
			by.Others = append(by.Others, result.Step{Name: k.name, Value: k.show(settings), Working: why})
		}
	}
}

// remarks say when autoscaling is hardly worth having.
func (b *bench) remarks(r *result.Recommendation) []result.Finding {
	fixed := r.Alternatives[slices.IndexFunc(r.Alternatives, func(a result.Alternative) bool { return a.Kind == result.Fixed })]
	more := units.Share(max(0, fixed.ReplicaHours/r.Alternatives[0].ReplicaHours-1))
	lowest, peak := units.Rate(math.Inf(1)), units.Rate(0)
	for _, l := range b.loads {
		demand := b.demand(l)
		peak = max(peak, loadgen.Peak(demand))
		for t := time.Duration(0); t < l.Shape.Duration(); t += l.Shape.Duration() / samples {
			lowest = min(lowest, demand.Rate(t))
		}
	}
	switch {
	case peak <= 1.25*lowest, fixed.Settings.Min <= b.least:
		return []result.Finding{{Code: result.FlatLoad, Message: fmt.Sprintf(
			"The load stays between %s and %s, so a fixed fleet of %d will do, for %s more replica-hours. Autoscale only as a guard against what these loads leave out.",
			lowest, peak, fixed.Settings.Min, more)}}
	case r.Min > b.least && 5*r.Min >= 4*b.size.need:
		return []result.Finding{{Code: result.SpikeOutrunsScaling, Message: fmt.Sprintf(
			"Min (%d) is near the %d that the peak needs, so a fixed fleet costs only %s more. Added replicas take up to %s to be useful, and only running ones hold a sharp rise: schedule it, start faster, or expect it to recover.",
			r.Min, b.size.need, more, units.InSeconds(b.reaction))}}
	}
	return nil
}

func (b *bench) caveats(c controller.Config) (all []string) {
	p, most := b.profile, c.Settings().Max
	if caps := b.traits.Caps; len(caps) > 0 && slices.Max(caps) >= b.size.need {
		all = append(all, fmt.Sprintf("Your scheduled actions set max to %v, and are left as they are: check that each covers its hours and is safe for the dependencies.", caps))
	}
	for _, s := range b.twin.Unread(c) {
		all = append(all, fmt.Sprintf("Your config also scales on %s, which is left as it is and was simulated as idle.", s))
	}
	if p.Warmup == nil {
		all = append(all, "Start-up time is unknown and was assumed to be zero, so the target may be too high: give profile.useful, or measure it.")
	}
	if p.Reached() == nil && p.Scaling != nil && most > p.Scaling.Largest().Replicas {
		all = append(all, fmt.Sprintf("Max is extrapolated: the largest fleet known is %d, and a ceiling may lie between that and %d.", p.Scaling.Largest().Replicas, most))
	}
	for _, cost := range p.Costs() {
		if cost.CPULimit == 0 && b.size.peak > cost.Rate {
			all = append(all, fmt.Sprintf("At the peak, %s would use about %.2g cores. Give it production's limit "+
				"(dependencies.%[1]s.cpu) to have that checked.", cost.Name, float64(cost.At(b.size.peak))))
		}
	}
	if !b.HasLoads() {
		all = append(all, "The loads are defaults, sized to ten replicas at capacity or to the ceiling: give your own for a min and max that fit them.")
	}
	return all
}
