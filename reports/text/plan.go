package text

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// PlanMonthDone is the line of progress for one month of a plan.
func PlanMonthDone(m result.Month) string {
	return fmt.Sprintf("month %d: a peak of %s, %s", m.Month, m.Peak, m.Outlook.Name())
}

// PlanTrendSource says what a trend was fitted to.
func PlanTrendSource(weeks int, load string) string {
	return fmt.Sprintf("%d weeks of %s", weeks, load)
}

// The notes on a plan that have no number to give.
const (
	PlanHasNoEverydayLoad = "No load is a diurnal one or a trace, so the cost is that of a month made of the loads given."
	PlanTrendIsShort      = "A trend from under two years cannot tell growth from the season, " +
		"and its interval is only that of the weeks seen."
	PlanCapacityAssumed = "Capacity is assumed, not measured here, and every figure rests on it."
	PlanCeilingUnknown  = "The database's limit was not measured, so replicas are taken to add up without limit. " +
		"Run `setpoint measure`, or give profile.ceiling, to see when it runs out."
	PlanCeilingMeasured = "The throughput limit is that of the dependencies in the scenario, with their test data. " +
		"It holds for production only if they are sized as they are there."
)

// PlanAssumesNoGrowth is the note for want of a trace of some weeks.
func PlanAssumesNoGrowth(leastWeeks int) string {
	return fmt.Sprintf("No growth was given, and no trace has %d weeks of traffic to show a trend, "+
		"so this plan assumes none: give --growth.", leastWeeks)
}

// PlanSamplesTrace is the note on a long trace, whose last days give the cost.
func PlanSamplesTrace(load string, days int) string {
	return fmt.Sprintf("%s is sized by its busiest week and its last, and its cost is that of its last %s.",
		load, units.Count(days, "day"))
}

// PlanCeilingNotFound is the note on scaling that was measured without reaching one.
func PlanCeilingNotFound(largest model.Fleet) string {
	return fmt.Sprintf("No limit on throughput was found up to %s, which complete %s. "+
		"Larger fleets are extrapolated, and the database may run out at any size beyond that.",
		units.Count(largest.Replicas, "replica"), largest.Saturation)
}

// PlanSmallerReplicas is the note on a cheapest size that is below the present one.
func PlanSmallerReplicas(database string) string {
	return fmt.Sprintf("Smaller replicas are more replicas, each with its pool, "+
		"so the connections on %s would run out sooner.", database)
}

// PlanLimitOwner names what has a limit on throughput. It is empty for the database, and for other limits.
func PlanLimitOwner(b model.ReplicaBound) string {
	c := b.Ceiling
	switch {
	case c == nil:
		return ""
	case c.Cause == model.DependencyCPU && c.Evidence != nil:
		return c.Evidence.Name
	case c.Cause == model.UnknownCause && c.Source == model.Measured:
		return "what the replicas share"
	}
	return ""
}

func planLimitName(b model.ReplicaBound) string {
	switch b.Kind {
	case model.BoundByCeiling:
		return cmp.Or(PlanLimitOwner(b), "the database")
	case model.BoundByMaxReplicas:
		return "the quota"
	}
	return BoundName(b)
}

// PlanLimitSize says how large a limit is.
func PlanLimitSize(b model.ReplicaBound) string {
	replicas := units.Count(b.Replicas, "replica")
	switch b.Kind {
	case model.BoundByCeiling:
		return fmt.Sprintf("%s at any latency: %s", b.Ceiling.RPS, b.Ceiling.Explain())
	case model.BoundByConnections:
		c := b.Connections
		return fmt.Sprintf("%d connections on %s, for %s with pools of %d and a quarter more in a deploy",
			c.Limit, c.Dependency, replicas, c.PerReplica)
	}
	return replicas
}

// PlanNeedsCeiling is a ceiling that is higher by a factor.
func PlanNeedsCeiling(c model.Ceiling, factor float64) string {
	ceiling := fmt.Sprintf("a throughput of %s", c.RPS*units.Rate(factor))
	if d := c.Evidence; d != nil && d.CPULimit > 0 {
		return fmt.Sprintf("%s, which is %s cores for %s if its throughput follows its CPU",
			ceiling, units.Number(float64(d.CPULimit)*factor), d.Name)
	}
	return ceiling
}

// PlanNeedsConnections is a higher connection limit.
func PlanNeedsConnections(connections, replicas int) string {
	return fmt.Sprintf("%d connections, for %d replicas, or smaller pools", connections, replicas)
}

// PlanNeedsQuota is a higher quota.
func PlanNeedsQuota(replicas int) string { return units.Count(replicas, "replica") }

// PlanPeakUnserved says which limit a peak is over.
func PlanPeakUnserved(b model.ReplicaBound, allows units.Rate) string {
	return fmt.Sprintf("%s allows %s within the SLO", planLimitName(b), allows)
}

// PlanSurgeUnserved says which limit a surge on a peak is over.
func PlanSurgeUnserved(b model.ReplicaBound, allows units.Rate, surge units.Share) string {
	return fmt.Sprintf("%s, which leaves no room for a sudden rise of %s", PlanPeakUnserved(b, allows), surge)
}

// PlanEventUnserved is PlanPeakUnserved, with what the event needs of each limit in its way.
func PlanEventUnserved(b model.ReplicaBound, allows units.Rate, needs []string) string {
	if len(needs) == 0 {
		return PlanPeakUnserved(b, allows)
	}
	return PlanPeakUnserved(b, allows) + ". With room for a sudden rise it takes " + strings.Join(needs, "; and ")
}

// PlanEventBelowPeak is for an event that is smaller than the peak of its month.
func PlanEventBelowPeak(monthPeak units.Rate) string {
	return fmt.Sprintf("its peak is below that month's own, %s, and is taken to be all the traffic then", monthPeak)
}

// PlanTraceIsOld is for one that is taken as this month's traffic all the same.
func PlanTraceIsOld(load string, until time.Time) string {
	return fmt.Sprintf("The load %s ends in %s, and is taken to be this month's traffic. If it has grown since, "+
		"every date here is too late: give --start %s to grow it from then.",
		Load(load), until.Format("January 2006"), until.Format("2006-01"))
}
