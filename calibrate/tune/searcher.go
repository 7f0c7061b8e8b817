package tune

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// searcher judges the settings of one space on the twin. A verdict depends on nothing
// but the settings and the seed, so the number of cores changes no answer.
type searcher struct {
	*space
	// ctx ending makes every trial fail, and so ends the search.
	ctx  context.Context
	twin *twin.Twin
	seed uint64
	// backtestError is nil without a history.
	backtestError *units.Share
	// fleetCapacities has the rate that each size of fleet serves at the SLO. It is worked out on first use.
	fleetCapacities func() []units.Rate
	// build turns a point into what is tried.
	build func(point) controller.Config

	// trials are all that a winner must pass, and active those that the search uses.
	trials, active []*trial
	candidates     *memo[point, *candidate]
	count          *counts
}

type counts struct{ settings, runs atomic.Int64 }

// candidate is a config and what is known of it.
type candidate struct {
	controller.Config
	outcomes memo[*trial, outcome]
}

func newSearcher(ctx context.Context, sp *space, seed uint64, count *counts) *searcher {
	s := &searcher{
		space:           sp,
		ctx:             ctx,
		twin:            twin.New(*sp.Spec, sp.profile, twin.Pessimistic),
		seed:            seed,
		fleetCapacities: sync.OnceValue(func() []units.Rate { return fleetCapacities(sp.profile) }),
		build:           sp.configAt,
		candidates:      new(memo[point, *candidate]),
		count:           count,
	}
	var trials []*trial
	for _, l := range sp.loads {
		trials = append(trials, s.trialsOf(l)...)
	}
	return s.withTrials(trials)
}

func fleetCapacities(p model.Profile) []units.Rate {
	all := make([]units.Rate, spec.MostReplicas+1)
	for n := range all {
		all[n] = p.FleetCapacity(n)
	}
	return all
}

// withTrials is a searcher with other trials. It keeps what was learnt of those that stay.
func (s *searcher) withTrials(trials []*trial) *searcher {
	out := *s
	out.trials = trials
	out.active = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool {
		return !t.screening && !slices.Contains(s.active, t)
	})
	// Short loads go first, since they reject most for least.
	slices.SortStableFunc(out.active, func(a, b *trial) int {
		return cmp.Compare(a.Shape.Duration(), b.Shape.Duration())
	})
	return &out
}

// trialsWithout leaves out those of some loads.
func (s *searcher) trialsWithout(loads ...string) []*trial {
	return slices.DeleteFunc(slices.Clone(s.trials), func(t *trial) bool { return slices.Contains(loads, t.Name) })
}

// variant is a searcher whose points are built, or whose replicas behave, otherwise. It knows no outcomes yet.
func (s *searcher) variant(sim *twin.Twin, build func(point) controller.Config) *searcher {
	out := s.withTrials(s.trials)
	out.twin = sim
	out.build = build
	out.candidates = new(memo[point, *candidate])
	return out
}

// withSettings is a variant that makes a change to the settings of every point.
func (s *searcher) withSettings(change func(*model.Settings)) *searcher {
	return s.variant(s.twin, func(p point) controller.Config {
		settings := s.settingsAt(p)
		change(&settings)
		return s.Autoscaler.Base.With(settings)
	})
}

func (s *searcher) candidate(p point) *candidate {
	return s.candidates.get(p, func() *candidate {
		s.count.settings.Add(1)
		return &candidate{Config: s.build(p)}
	})
}
