package model

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// SignalAt is what a signal reads on a replica that serves this rate. It is
// unknown when the signal was not measured.
func (p Profile) SignalAt(s Signal, rate units.Rate) (float64, bool) {
	switch s {
	case RPS:
		return float64(rate), true
	case Memory:
		return p.MemoryAt(rate)
	}
	if s == CPU && p.TypedCPU > 0 {
		return 100 * float64(p.TypedCPU) * float64(rate/p.Capacity.RPS), true
	}
	return p.along(s, s.readFrom, rate)
}

// FirstToLimit is the kind of request that was nearest its latency at capacity, and that latency.
func (p Profile) FirstToLimit(slo SLO) (first Request, limit units.Seconds) {
	for _, r := range p.Requests {
		if own := cmp.Or(r.Limit, slo.Latency); limit == 0 || r.Latency/own > first.Latency/limit {
			first, limit = r, own
		}
	}
	return first, limit
}

func (s Signal) readFrom(point Point) (float64, bool) {
	v, ok := point.Signals[s]
	return v, ok
}

func readCores(point Point) (float64, bool) { return float64(point.CPU), point.CPU > 0 }

// RateAt is the most, up to the low end of capacity, that a replica serves with a signal within a value.
func (p Profile) RateAt(s Signal, value float64) units.Rate {
	const steps = 200 // assumed: half a percent of capacity is fine enough
	above := func(i int) bool {
		v, _ := p.SignalAt(s, p.Capacity.Low*units.Rate(i+1)/steps)
		return v > value
	}
	return p.Capacity.Low * units.Rate(max(1, sort.Search(steps, above))) / steps
}

// CPUAt is what a replica uses at a rate, if that was read.
func (p Profile) CPUAt(rate units.Rate) (units.Cores, bool) {
	v, known := p.along(CPU, readCores, rate)
	return units.Cores(v), known
}

// along reads the curve of one quantity at a rate.
func (p Profile) along(s Signal, read func(Point) (float64, bool), rate units.Rate) (float64, bool) {
	var knots []knot
	for _, point := range p.Curve {
		if v, ok := read(point); ok {
			knots = append(knots, knot{x: float64(point.Rate), y: v, weight: 1})
		}
	}
	if len(knots) == 0 {
		return 0, false
	}
	if s == CPU {
		knots = pooled(knots)
	}
	return interpolate(rising(knots), float64(rate)), true
}

// FleetCapacity is the rate that n replicas serve at the SLO: the low end of
// capacity, discounted as saturation is on a fleet of that size.
func (p Profile) FleetCapacity(n int) units.Rate {
	return min(units.Rate(n), p.completes(float64(n))/p.completes(1)) * p.Capacity.Low
}

// completes is a fleet's saturation. Past the largest fleet known it stays flat
// after a ceiling, and otherwise follows the scalability law.
func (p Profile) completes(n float64) units.Rate {
	if p.Partitions > 0 {
		n = min(n, float64(p.Partitions))
	}
	served := n * float64(max(p.Saturation, p.Capacity.Low))
	if s := p.Scaling; s != nil {
		var knots []knot
		for _, f := range s.unhindered() {
			knots = append(knots, knot{x: float64(f.Replicas), y: float64(f.Saturation)})
		}
		served = interpolate(knots, n)
		if last := knots[len(knots)-1]; n > last.x && s.End != EndCeiling {
			served *= s.Law.Worth(n) / s.Law.Worth(last.x)
		}
	}
	if p.Ceiling != nil {
		return min(units.Rate(served), p.Ceiling.RPS)
	}
	return units.Rate(served)
}

// BestCapacity is the most that any fleet of up to n replicas serves at the SLO.
func (p Profile) BestCapacity(n int) (best units.Rate) {
	for size := 1; size <= n; size++ {
		best = max(best, p.FleetCapacity(size))
	}
	return best
}

// Startup is the longest time seen from launch to useful, and zero when unknown.
func (p Profile) Startup() time.Duration {
	if p.Warmup == nil {
		return 0
	}
	return p.Warmup.UsefulHigh.Duration()
}

// LongestJob is how long a worker needs for the job that it has in hand. Where that is
// unknown, it is assumed to do one at a time.
func (p Profile) LongestJob() units.Seconds {
	if p.JobTime == 0 && p.Drain != nil {
		return p.Drain.Needed
	}
	return cmp.Or(p.JobTime, units.Seconds(1/max(p.Saturation, p.Capacity.RPS)))
}

// StopTime is what a replica should be given to finish its work, or zero if that is unknown.
func (p Profile) StopTime(w Work) units.Seconds {
	switch {
	case w.SharedQueue:
		return Drain{Needed: p.LongestJob()}.Wait()
	case p.Drain != nil:
		return p.Drain.Wait()
	}
	return 0
}

// Room is the most replicas whose pools fit, with more of them running during a rolling deploy.
func (c Connections) Room() int {
	const surgePercent = 25 // a Deployment's default maxSurge
	pools := c.Limit / c.PerReplica
	return pools * 100 / (100 + surgePercent)
}

// Boot is the usual time from launch to ready, and zero when unknown.
func (p Profile) Boot() time.Duration {
	if p.Warmup == nil {
		return 0
	}
	return p.Warmup.Ready.Duration()
}

// Warming is the usual time from ready to useful, and zero when unknown.
func (p Profile) Warming() units.Seconds {
	if p.Warmup == nil {
		return 0
	}
	return max(0, p.Warmup.Useful-p.Warmup.Ready)
}

// Explain names the cause with its evidence.
func (c Ceiling) Explain() string {
	d := c.Evidence
	switch {
	case c.Source == Assumed:
		return "as typed in"
	case c.From > 0:
		return fmt.Sprintf("extrapolated, as %s used %s of its %s at %s", d.Name, d.CPU, d.CPULimit, c.From)
	case d == nil:
		return "cause unknown: no dependency was at a CPU or connection limit"
	case c.Cause == DatabaseConnections && d.Connections != nil:
		return fmt.Sprintf("database %s is out of connections at %d of %d", d.Name, *d.Connections, d.ConnectionLimit)
	case c.Cause == DatabaseCPU:
		return fmt.Sprintf("database %s is out of CPU at %s of %s", d.Name, d.CPU, d.CPULimit)
	default:
		return fmt.Sprintf("%s is out of CPU at %s of %s", d.Name, d.CPU, d.CPULimit)
	}
}

// Held is the work in hand. Jobs that a worker had fetched ahead show only among those that it lost.
func (d Drain) Held() int { return max(d.InFlight, d.Lost) }

// Wait is the time to allow for draining, in whole seconds.
func (d Drain) Wait() units.Seconds {
	const margin = 1.5 // assumed: on the time that was needed
	return units.Seconds(max(1, units.Ceil(margin*float64(d.Needed))))
}

// Warm is the requests after which a new replica reached its full speed, and the time that they took
// when it was kept busy.
func (w *Warmup) Warm() (requests int, took units.Seconds) {
	if w == nil || len(w.Speeds) == 0 {
		return 0, 0
	}
	last := w.Speeds[len(w.Speeds)-1]
	return last.Served, last.Until
}

// Reached is the ceiling, unless it was only extrapolated.
func (p Profile) Reached() *Ceiling {
	if p.Ceiling == nil || p.Ceiling.From > 0 {
		return nil
	}
	return p.Ceiling
}

// AssumedWarmup is one that was not measured.
func AssumedWarmup(ready, useful units.Seconds) *Warmup {
	return &Warmup{Source: Assumed, Ready: ready, Useful: useful, UsefulLow: useful, UsefulHigh: useful}
}
