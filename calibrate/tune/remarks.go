package tune

import (
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// Both are assumed.
const (
	// flatLoad is the ratio of peak to lowest rate up to which a load hardly varies.
	flatLoad = 1.25
	// nearPeakPercent is the min, of the replicas that the peak needs, from which little is left to scale.
	nearPeakPercent = 80
)

// remarks say when autoscaling is hardly worth having.
func (s *searcher) remarks(r *result.Recommendation, found judged) []result.Finding {
	winner, fixed := r.Row(result.Winner), r.Row(result.Fixed)
	more := units.Share(max(0, fixed.ReplicaHours/winner.ReplicaHours-1))
	lowest, peak := s.demandRange()
	switch {
	case r.Fixed && peak > flatLoad*lowest && slices.Contains(r.Signals(), model.Memory):
		return []result.Finding{{Code: result.MemoryBlocksScaleIn, Message: text.MemoryFixesTheFleet(r.Min)}}
	case r.Fixed || fixed.Barred != "":
		message := text.FixedFleetIsCheapest(fixed.Settings.Min, r.Fixed)
		return []result.Finding{{Code: result.FlatLoad, Message: message}}
	case peak <= flatLoad*lowest, fixed.Settings.Min <= s.lowestMin:
		message := text.FixedFleetWillDo(lowest, peak, fixed.Settings.Min, more)
		return []result.Finding{{Code: result.FlatLoad, Message: message}}
	case r.Min > s.lowestMin && 100*r.Min >= nearPeakPercent*s.size.need:
		return []result.Finding{s.minNearPeak(found.withMin(r.Min-1), r.Min, more)}
	}
	return nil
}

// minNearPeak blames reversals if a lower min holds the load and fails only by those.
func (s *searcher) minNearPeak(lower point, least int, fixedCostsMore units.Share) result.Finding {
	lead := text.MinNearPeak(least, s.size.need, fixedCostsMore)
	onlyReverses := func(p point) bool {
		j := s.judge(p, anyCost)
		return p.min < least && j.miss == nil && j.oscillation != nil
	}
	if onlyReverses(lower) || onlyReverses(s.origin) {
		return result.Finding{Code: result.Oscillation, Message: lead + text.MinStopsReversals}
	}
	return result.Finding{Code: result.SpikeOutrunsScaling, Message: lead + text.MinHoldsRises(s.reaction)}
}

// demandRange is over all the loads.
func (pr problem) demandRange() (lowest, peak units.Rate) {
	lowest = units.Rate(math.Inf(1))
	for _, l := range pr.loads {
		demand := pr.demand(l)
		peak = max(peak, loadgen.Peak(demand))
		for t := time.Duration(0); t < l.Shape.Duration(); t += l.Shape.Duration() / shapeSamples {
			lowest = min(lowest, demand.Rate(t))
		}
	}
	return lowest, peak
}

// caveats say what was assumed or extrapolated on the way to a config.
func (s *searcher) caveats(c controller.Config) (all []string) {
	if caps := s.traits.Caps; len(caps) > 0 && slices.Max(caps) >= s.size.need {
		all = append(all, text.CaveatScheduledMax(caps))
	}
	for _, signal := range s.twin.Unread(c) {
		if signal != model.Memory { // that has a finding
			all = append(all, text.CaveatUnreadSignal(signal))
		}
	}
	p := s.profile
	all = append(all, s.platformCaveats(c.Settings())...)
	if p.FromHistory() {
		all = append(all, text.CaveatHistoryAlone(p))
	}
	if p.Warmup == nil {
		all = append(all, text.CaveatStartupUnknown)
	}
	if most := c.Settings().Max; Extrapolated(p, most) {
		all = append(all, text.CaveatMaxExtrapolated(p.Scaling.Largest().Replicas, most))
	}
	for _, cost := range p.Costs() {
		if cost.CPULimit == 0 && s.size.peak > cost.Rate {
			all = append(all, text.CaveatUnlimitedDependency(cost.Name, cost.At(s.size.peak)))
		}
	}
	if !s.HasLoads() {
		all = append(all, text.CaveatDefaultLoads)
	}
	return all
}

// platformCaveats are what the settings need of a platform, and its config does not show.
func (s *searcher) platformCaveats(settings model.Settings) (all []string) {
	if file := s.Autoscaler.File; file != nil && file.Partitioned && file.Partitions == 0 {
		all = append(all, text.CaveatPartitionsUnknown(s.size.need))
	}
	if settings.Platform == model.HPA && settings.Min == 0 {
		all = append(all, text.CaveatHPAAtZero)
	}
	if job := s.profile.LongestJob(); s.SLO.Queue && settings.Grace == 0 && job > usualGrace {
		all = append(all, text.CaveatGraceUnknown(job))
	}
	if c := s.profile.Ceiling; c != nil && c.From > 0 && (settings.Max == 0 || settings.Max > c.Replicas) {
		all = append(all, text.CaveatMaxOverExtrapolated(c.Replicas))
	}
	return all
}

// usualGrace is the default of Kubernetes and of ECS.
const usualGrace units.Seconds = 30

// Extrapolated reports whether a fleet is larger than any measured, where none of those reached a ceiling.
func Extrapolated(p model.Profile, replicas int) bool {
	return p.Reached() == nil && p.Scaling != nil && replicas > p.Scaling.Largest().Replicas
}
