package tune

import (
	"cmp"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// The differences that an explanation leaves out. All are assumed.
const (
	// noLossInFleet is the share of its capacity above which a replica in a fleet is taken to have all of it.
	noLossInFleet = 0.999
	// A load's own growth, under a surge, is mentioned from the first factor and named as the cause from the second.
	growthToMention = 1.01
	growthToBlame   = 1.05
)

// explain says what set each of the rule's settings, and shows the arithmetic.
func (r rule) explain(settings model.Settings) (result.SetBy, []result.Step) {
	by := result.SetBy{
		Target:  r.targetSetBy(),
		Min:     r.minSetBy(),
		Max:     r.maxSetBy(r.plan, settings),
		Warmup:  r.warmupSetBy(),
		ScaleIn: r.scaleInSetBy(settings),
	}
	steps := r.capacitySteps()
	if r.onBacklog() {
		steps = append(steps, r.backlogSteps(settings)...)
		steps = append(steps, text.MinStep(r.plan.min, by.Min))
	} else {
		steps = append(steps, r.headroomSteps(settings)...)
		steps = append(steps, text.MinAndCostStep(r.plan.min, by.Min, r.plan.cost))
	}
	return by, append(steps, r.maxSteps(settings)...)
}

// capacitySteps say what a replica serves, and how soon there can be another.
func (r rule) capacitySteps() []result.Step {
	capacity := *r.profile.Capacity
	steps := []result.Step{text.CapacityStep(capacity)}
	if r.size.each < capacity.Low*noLossInFleet {
		steps = append(steps, text.FleetCapacityStep(capacity.Low, r.size.each, r.size.need))
	}
	return append(steps, text.ReactionStep(text.WorstReactionParts{
		Total:        r.reaction,
		Detection:    r.traits.Detection,
		How:          r.traits.How,
		Provisioning: r.provisioning(),
		Startup:      r.profile.Startup(),
	}))
}

func (r rule) headroomSteps(settings model.Settings) []result.Step {
	worst := r.plan.worst
	growthAlone := worst.ofLoad() && worst.surge == 1
	steps := []result.Step{
		text.RiseStep(text.RiseInReaction{
			Factor:     worst.factor(),
			Reaction:   r.reaction,
			WithSurge:  !growthAlone,
			Surge:      r.Surge,
			SurgeTime:  surgeTime,
			WithGrowth: growthAlone || worst.ofLoad() && worst.to >= growthToMention*worst.from,
			Load:       worst.load,
			From:       worst.from,
			To:         worst.to,
		}),
		text.HeadroomStep(r.plan.top, r.size.each, worst.factor()),
	}
	top, _ := r.profile.SignalAt(settings.Signal, r.plan.top)
	if settings.Signal != model.RPS {
		steps = append(steps, text.ReadingStep(settings.Signal, top))
	}
	return append(steps, text.TargetStep(settings.Signal, settings.Target, top, r.traits.Tolerance))
}

func (r rule) backlogSteps(settings model.Settings) []result.Step {
	cleared := r.reading(model.Backlog, plan{top: r.size.each})
	top := r.reading(model.Backlog, r.plan)
	return []result.Step{
		text.ClearedInTimeStep(cleared, r.size.each, r.SLO.Latency),
		text.BacklogHeadroomStep(top, r.Surge, r.reaction, r.plan.worst.surge),
		text.TargetStep(settings.Signal, settings.Target, top, r.traits.Tolerance),
	}
}

func (r rule) maxSteps(settings model.Settings) []result.Step {
	each := units.Rate(r.target(model.RPS, r.plan))
	steps := []result.Step{text.PeakReplicasStep(r.peakAtTarget(r.plan), r.peakDemand(), each)}
	for _, b := range bounds(r.profile, r.Limits) {
		if b.Kind != model.BoundByLargestFleet {
			steps = append(steps, text.BoundStep(b))
		}
	}
	most := cmp.Or(settings.Max, r.peakAtTarget(r.plan))
	return append(steps, text.MaxStep(most, r.profile.BestCapacity(most)))
}

func (r rule) targetSetBy() string {
	worst := r.plan.worst
	mostlySurge := worst.surge > 1 && worst.to < growthToBlame*worst.from
	if !worst.ofLoad() || mostlySurge {
		return text.TargetSetBySurge(r.Surge, r.reaction)
	}
	return text.TargetSetByLoad(worst.load, r.reaction)
}

func (r rule) minSetBy() string {
	switch {
	case r.plan.min == r.fewest:
		return text.MinSetByLowest(r.fewestSetBy)
	case r.plan.min < r.fewest:
		return text.SetByBound(r.size.bound)
	case r.onBacklog():
		return text.MinSetBySlowWorkers
	}
	return text.MinSetByRises(units.Rate(r.plan.min) * r.size.each)
}

func (pr problem) maxSetBy(pl plan, settings model.Settings) string {
	wanted, allowed := pr.peakAtTarget(pl), pr.size.bound.Replicas
	own := pr.Limits.OwnMax
	switch {
	case own != nil && *own == settings.Max && (wanted < *own || *own == 0):
		return text.MaxSetByOwn(wanted)
	case own != nil && wanted < settings.Max && settings.Max == pr.firmBound().Replicas:
		return text.SetByBound(pr.firmBound())
	case settings.Max >= allowed && wanted >= allowed:
		return text.SetByBound(pr.size.bound)
	case settings.Max > wanted:
		return text.MaxSetByMin
	case pr.onBacklog():
		return text.MaxSetByPeakAndDrain(pr.size.peak)
	}
	return text.MaxSetByPeak(pr.size.peak)
}

func (pr problem) warmupSetBy() string {
	return text.WarmupSetBy(text.WarmupBasis{
		Known:      pr.profile.Warmup != nil,
		HasSetting: pr.traits.Has(controller.Warmup),
		Stale:      pr.traits.Stale,
		Own:        pr.Autoscaler.Current != nil,
	})
}

func (pr problem) scaleInSetBy(settings model.Settings) string {
	switch {
	case pr.traits.NoScaleIn:
		return text.ScaleInSwitchedOff
	case settings.ScaleInWindow > pr.Autoscaler.Base.Settings().ScaleInWindow:
		return text.ScaleInSetByReaction
	case !pr.traits.Has(controller.ScaleInWindow):
		return text.ScaleInHasNoSetting
	}
	return text.ScaleInSetByPlatform
}
