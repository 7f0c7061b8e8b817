package diagnose

import (
	"maps"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// ownBottlenecks are those of the breaches that no fault of a dependency accounts for.
func ownBottlenecks(run result.Run) (all []result.Bottleneck) {
	wholeRun := result.Breach{End: run.Duration, Bottlenecks: run.Bottlenecks}
	for _, breach := range append([]result.Breach{wholeRun}, run.Breaches...) {
		caused := slices.ContainsFunc(run.Faults, func(fault model.Fault) bool {
			return fault.Dependency != "" && breach.During(fault)
		})
		if !caused {
			all = append(all, breach.Bottlenecks...)
		}
	}
	return all
}

// launchStorm finds a dependency that was at its limit while replicas started, and was at
// ease when as many were running and serving as much.
func (f *findings) launchStorm(run result.Run) (found bool) {
	const leastStarting = 2 // assumed: one start is no storm
	for _, b := range ownBottlenecks(run) {
		if b.Starting < leastStarting {
			continue
		}
		if i := slices.IndexFunc(run.Timeline, func(t result.Tick) bool { return calmAtLikeLoad(t, b) }); i >= 0 {
			f.add(result.LaunchStorm, text.LaunchStormFinding(run, b, run.Timeline[i]))
			return true
		}
	}
	return false
}

// calmAtLikeLoad reports whether a tick had the bottleneck's fleet and goodput, with its dependency at ease.
func calmAtLikeLoad(t result.Tick, b result.Bottleneck) bool {
	const (
		atEase = 80  // assumed: percent of the dependency's limit
		asMuch = 0.9 // assumed: the share of the goodput that counts as the same
	)
	used, read := t.Usage[b.Signal]
	settled := t.Useful == t.Desired
	asMany := t.Useful >= b.Ready+b.Starting/2 // assumed: half of those that started will do
	return read && used < atEase && settled && asMany && t.Served >= asMuch*b.Served
}

// bottlenecks adds the dependencies that were at a limit for much of the time in breach.
func (f *findings) bottlenecks(run result.Run) (found bool) {
	const partOfBreach = 3 // assumed: a third of that time is much
	longest := map[model.Signal]result.Bottleneck{}
	total := map[model.Signal]units.Seconds{}
	for _, b := range ownBottlenecks(run) {
		total[b.Signal] += b.For
		if b.For > longest[b.Signal].For {
			longest[b.Signal] = b
		}
	}
	for _, signal := range slices.Sorted(maps.Keys(longest)) {
		b := longest[signal]
		_, resource, _ := signal.Downstream()
		ofConnections := resource == model.ItsConnections
		if total[signal] < run.Breach/partOfBreach || ofConnections && !refusedConnections(run, b) {
			continue
		}
		found = true
		evidence := text.BottleneckEvidence{Longest: b, Total: total[signal]}
		evidence.SmallerFleet, evidence.SmallerServed = betterSmallerFleet(run, b)
		if ofConnections {
			f.add(result.ConnectionLimit, text.FullPoolsFinding(run, evidence))
		} else {
			f.add(result.DownstreamBottleneck, text.BusyDependencyFinding(run, evidence))
		}
	}
	return found
}

// refusedConnections reports whether full pools can have done harm, which takes a refused connection.
// That fails a request, but only delays a job.
func refusedConnections(run result.Run, b result.Bottleneck) bool {
	const allInUse = 99 // assumed: percent of the limit
	return b.Value >= allInUse && (run.Failed != 0 || run.Jobs != nil)
}

// betterSmallerFleet is the smaller fleet that served the most, and zero unless that was clearly more.
func betterSmallerFleet(run result.Run, b result.Bottleneck) (replicas int, served units.Rate) {
	const (
		leastTicks  = 3    // assumed: fewer give no median to go by
		clearlyMore = 1.05 // assumed
	)
	ratesByFleet := map[int][]units.Rate{}
	for _, t := range run.Timeline {
		ratesByFleet[t.Ready] = append(ratesByFleet[t.Ready], min(t.Served, t.Offered))
	}
	toBeat := clearlyMore * b.Served
	for n := 1; n < b.Ready; n++ {
		rates := slices.Sorted(slices.Values(ratesByFleet[n]))
		if len(rates) < leastTicks {
			continue
		}
		if median := rates[len(rates)/2]; median > toBeat {
			replicas, served = n, median
			toBeat = median
		}
	}
	return replicas, served
}
