package text

import (
	"fmt"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The lines of the arithmetic behind a recommendation, in the order in which they are shown.

func arithmeticStep(name, value, format string, args ...any) result.Step {
	return result.Step{Name: name, Value: value, Working: fmt.Sprintf(format, args...)}
}

// CapacityStep is the capacity that the arithmetic starts from.
func CapacityStep(c model.Capacity) result.Step {
	if c.Low < c.High {
		return arithmeticStep("Capacity", c.Low.String(), "the low end of the %s %s to %s", c.Source, c.Low, c.High)
	}
	return arithmeticStep("Capacity", c.Low.String(), "assumed, as typed in")
}

// FleetCapacityStep is what each of some replicas serves, where that is less than one does alone.
func FleetCapacityStep(alone, each units.Rate, replicas int) result.Step {
	return arithmeticStep("Capacity in a fleet", each.String(),
		"%s × %s, since %d replicas complete less than %d times what one does",
		alone, units.Number(float64(each/alone)), replicas, replicas)
}

// WorstReactionParts are a reaction time and what it is the sum of.
type WorstReactionParts struct {
	Total, Detection, Provisioning, Startup time.Duration
	// How is the platform's account of Detection.
	How string
}

// ReactionStep is the time from a rise until added replicas are useful.
func ReactionStep(r WorstReactionParts) result.Step {
	return arithmeticStep("Reaction time, at worst", units.InSeconds(r.Total).String(),
		"%s to detect (%s) + %s provisioning + %s for a new replica to serve well",
		units.InSeconds(r.Detection), r.How, units.InSeconds(r.Provisioning), units.InSeconds(r.Startup))
}

// RiseInReaction is the load that arrives during a reaction time.
type RiseInReaction struct {
	Factor   float64
	Reaction time.Duration

	// WithSurge is set if a surge, which takes SurgeTime to arrive, is a part of it.
	WithSurge bool
	Surge     units.Share
	SurgeTime time.Duration

	// WithGrowth is set if a load's own growth is.
	WithGrowth bool
	Load       string
	From, To   units.Rate
}

func (r RiseInReaction) cause() string {
	surge := fmt.Sprintf("a sudden rise of %s", r.Surge)
	if r.Reaction < r.SurgeTime {
		surge = fmt.Sprintf("the first %s of %s that takes %s",
			units.InSeconds(r.Reaction), surge, units.InSeconds(r.SurgeTime))
	}
	growth := fmt.Sprintf("%s growing from %s to %s", Load(r.Load), r.From, r.To)
	switch {
	case r.WithSurge && r.WithGrowth:
		return surge + ", on top of " + growth
	case r.WithGrowth:
		return growth
	}
	return surge
}

// RiseStep is the factor by which the load grows before help comes.
func RiseStep(r RiseInReaction) result.Step {
	return arithmeticStep("Load that arrives meanwhile", "×"+units.Number(r.Factor), "%s", r.cause())
}

// HeadroomStep is the most that a replica may serve, with room left for a rise by a factor.
func HeadroomStep(top, capacity units.Rate, factor float64) result.Step {
	return arithmeticStep("Most for a replica before it", top.String(), "%s ÷ %s", capacity, units.Number(factor))
}

// ReadingStep is what a signal reads at that rate.
func ReadingStep(s model.Signal, reading float64) result.Step {
	return arithmeticStep(fmt.Sprintf("%s at that rate", Signal(s)), s.Format(reading), "what one replica reads")
}

// ClearedInTimeStep is the backlog that one worker gets through within the wait allowed.
func ClearedInTimeStep(jobs float64, capacity units.Rate, wait units.Seconds) result.Step {
	return arithmeticStep("What a worker clears in time", model.Backlog.Format(jobs),
		"%s × a wait of %s", capacity, wait)
}

// BacklogHeadroomStep is the most that may wait for a worker, with room left for a surge.
func BacklogHeadroomStep(jobs float64, surge units.Share, reaction time.Duration, factor float64) result.Step {
	return arithmeticStep("Most before a sudden rise", model.Backlog.Format(jobs),
		"less what a rise of %s adds in %s, ÷ %s, and at least a tenth",
		surge, units.InSeconds(reaction), units.Number(factor))
}

// TargetStep is the target that puts the top of the dead band at a reading.
func TargetStep(s model.Signal, target, top float64, tolerance units.Share) result.Step {
	reading := s.Format(top)
	if s == model.Backlog {
		reading = units.Number(top)
	}
	return arithmeticStep("Target", s.Format(target),
		"%s ÷ %s, rounded down, since the autoscaler does nothing within %s of its target",
		reading, units.Number(float64(1+tolerance)), tolerance)
}

// MinStep is a min and what set it.
func MinStep(replicas int, setBy string) result.Step {
	return arithmeticStep("Min", strconv.Itoa(replicas), "%s", setBy)
}

// MinAndCostStep is MinStep with the mean fleet that results.
func MinAndCostStep(replicas int, setBy string, meanFleet float64) result.Step {
	cost := fmt.Sprintf(" The fleet then averages %s replicas.", units.Number(meanFleet))
	return MinStep(replicas, setBy+cost)
}

// PeakReplicasStep is the fleet that keeps the peak at a rate for each replica.
func PeakReplicasStep(replicas int, peak PeakDemand, each units.Rate) result.Step {
	return arithmeticStep("Replicas for the peak", strconv.Itoa(replicas),
		"%s peaks at %s ÷ %s a replica, rounded up", Load(peak.Load), peak.rateAndParts(), each)
}

// BoundStep is the fleet that a bound allows.
func BoundStep(b model.ReplicaBound) result.Step {
	return arithmeticStep("Allowed by "+BoundName(b), strconv.Itoa(b.Replicas), "%s", boundWorking(b))
}

// MaxStep is a max and what it serves.
func MaxStep(replicas int, served units.Rate) result.Step {
	return arithmeticStep("Max", strconv.Itoa(replicas),
		"the least of these, and no less than min; they serve %s at the SLO", served)
}
