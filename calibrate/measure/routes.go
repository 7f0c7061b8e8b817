package measure

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A route is one kind of request in the mix. One that has a latency of its own must meet the SLO by itself.

// Requests gives the figures of each kind of request, those with most bad ones
// first, or nothing for a mix of one.
func Requests(byName map[string]*loadgen.Window, slo model.SLO) (all []model.Request) {
	const shown = 30 // a limit on the size of a result
	if len(byName) < 2 {
		return nil
	}
	for name, w := range byName {
		if w.Offered == 0 {
			continue // none of its requests was among those that are counted
		}
		all = append(all, model.Request{
			Name: name, Count: w.Offered, Limit: units.InSeconds(w.Limit),
			Latency: tailLatency(*w, slo), Median: medianLatency(*w),
			Bad: w.BadShare(), Failed: w.FailedShare(), Misses: clearlyMissed(*w, slo),
		})
	}
	slices.SortFunc(all, func(a, b model.Request) int {
		return cmp.Or(
			cmp.Compare(byName[b.Name].Bad(), byName[a.Name].Bad()),
			cmp.Compare(b.Latency, a.Latency),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return all[:min(shown, len(all))]
}

// judged reports whether a route has its own latency, and enough requests for one to lie beyond the percentile.
func judged(route *loadgen.Window, slo model.SLO) bool {
	return route.Limit > 0 && float64(route.Offered)*float64(slo.AllowedBad()) >= 1
}

// slowestRoute is the latency of the one that is nearest its own limit, on the scale of the SLO's.
func slowestRoute(byName map[string]*loadgen.Window, slo model.SLO) (slowest time.Duration) {
	for _, route := range byName {
		if judged(route, slo) {
			ofLimit := float64(route.Latency(slo.Quantile())) / float64(route.Limit)
			slowest = max(slowest, units.Times(slo.Latency.Duration(), ofLimit))
		}
	}
	return slowest
}

// missedRoute names one that has its own latency and has clearly missed it. Otherwise it is empty.
func missedRoute(byName map[string]*loadgen.Window, slo model.SLO) string {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if route := byName[name]; route.Limit > 0 && clearlyMissed(*route, slo) {
			return name
		}
	}
	return ""
}
