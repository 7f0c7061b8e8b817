package tune

import (
	"context"
	"slices"
	"sort"

	"github.com/setpoint/setpoint/internal/parallel"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// lifetimes are those of a connection that are tried. A shorter one is assumed to cost too many handshakes.
var lifetimes = []units.Seconds{5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600}

// Lifetime finds the longest for which the task's clients may keep a connection: under its current
// settings if any will do for those, and otherwise under the arithmetic's.
func Lifetime(ctx context.Context, t Task) *result.KeptConnections {
	kept := &result.KeptConnections{Clients: t.Spec.Clients}
	byRule, _ := ByRule(t.Spec, t.Profile, t.Loads) // it is nil for a profile with no signal to scale on
	for i, c := range []controller.Config{t.Current, byRule} {
		if c == nil || !holds(ctx, t, c, model.Clients{}) {
			continue
		}
		fails := func(i int) bool {
			return !holds(ctx, t, c, model.Clients{Count: kept.Count, Lifetime: lifetimes[i]})
		}
		found := result.KeptConnections{
			Clients: kept.Clients, Settings: new(c.Settings()), Yours: i == 0, Holds: holds(ctx, t, c, kept.Clients),
		}
		if first := sort.Search(len(lifetimes), fails); first > 0 {
			found.Longest = lifetimes[first-1]
		}
		if found.Holds || found.Longest > 0 {
			return &found
		}
		if kept.Settings == nil {
			*kept = found
		}
	}
	return kept
}

// holds reports whether every load passes on each of several seeds, at the low end of the profile.
func holds(ctx context.Context, t Task, c controller.Config, clients model.Clients) bool {
	t.Spec.Clients = clients
	sim := twin.New(t.Spec, t.Profile, twin.Pessimistic)
	var all []uint64
	for i := range uint64(seeds) {
		all = append(all, t.Seed+i)
	}
	for _, l := range t.Loads {
		l = l.Busiest(weekDays * day)
		failed := parallel.Map(all, func(seed uint64) bool {
			trial := sim.Trial(l, l.Begin(), c, seed)
			if l.Expect == model.Hold {
				trial.Patience = patienceFor(t.Spec.SLO.MaxBreach)
			}
			record, err := sim.Play(ctx, trial)
			return err != nil || sim.Scorer(l).Run(record).Verdict == result.Failed
		})
		if slices.Contains(failed, true) {
			return false
		}
	}
	return true
}
