package tune

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// bench judges the settings of one space on the twin. A verdict depends on nothing
// but the settings and the seed, so the number of cores changes no answer.
type bench struct {
	*space
	// ctx ending makes every trial fail, and so ends the search.
	ctx  context.Context
	twin *twin.Twin
	seed uint64
	// serves is the rate that each size of fleet serves at the SLO.
	serves []units.Rate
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

// memo works each value out once, however many ask at the same time.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, work func() V) V {
	once, _ := m.values.LoadOrStore(key, sync.OnceValue(work))
	return once.(func() V)()
}

// inParallel uses all cores, and keeps the order.
func inParallel[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error { results[i] = work(item); return nil })
	}
	_ = group.Wait() // none returns an error
	return results
}

func newBench(ctx context.Context, s *space, seed uint64, count *counts) *bench {
	b := &bench{
		space: s, ctx: ctx, twin: twin.New(*s.Spec, s.profile, twin.Pessimistic), seed: seed, build: s.configAt, candidates: new(memo[point, *candidate]), count: count,
	}
	for n := range spec.MostReplicas + 1 {
		b.serves = append(b.serves, s.profile.FleetCapacity(n))
	}
	var trials []*trial
	for _, l := range s.loads {
		trials = append(trials, b.trialsOf(l)...)
	}
	return b.on(trials)
}

// on is a bench with other trials. It keeps what was learnt of those that stay.
func (b *bench) on(trials []*trial) *bench {
	out := *b
	out.trials = trials
	out.active = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !t.screening && !slices.Contains(b.active, t) })
	// Short loads go first, since they reject most for least.
	slices.SortStableFunc(out.active, func(a, b *trial) int { return cmp.Compare(a.Shape.Duration(), b.Shape.Duration()) })
	return &out
}

// with is a bench on which points are built, or replicas behave, otherwise.
func (b *bench) with(sim *twin.Twin, build func(point) controller.Config) *bench {
	out := b.on(b.trials)
	out.twin, out.build, out.candidates = sim, build, new(memo[point, *candidate])
	return out
}

func (b *bench) candidate(p point) *candidate {
	return b.candidates.get(p, func() *candidate {
		b.count.settings.Add(1)
		return &candidate{Config: b.build(p)}
	})
}

func (b *bench) run(t twin.Trial, scorer *score.Scorer) (result.Run, loop.Record) {
	b.count.runs.Add(1)
	record, err := b.twin.Play(b.ctx, t)
	if err != nil {
		return result.Run{Bad: 1, Longest: units.Seconds(math.Inf(1))}, record
	}
	return scorer.Run(record), record
}

func (b *bench) outcome(c *candidate, t *trial) outcome {
	return c.outcomes.get(t, func() outcome {
		if t.surging == nil {
			return b.play(c.Config, t)
		}
		return outcome{miss: b.surge(c.Config, t, b.outcome(c, t.surging).weakest, float64(1+b.Surge), b.SLO.MaxBreach/2)}
	})
}

// judged is a point and how it did.
type judged struct {
	point
	// fleet is the mean number of replicas on the everyday loads, and infinite if it did not pass.
	fleet float64
	// miss is how it failed a trial, and oscillation how it oscillated in one.
	miss, oscillation string
}

func (j judged) passed() bool { return !math.IsInf(j.fleet, 1) }

func unjudged(p point) judged { return judged{point: p, fleet: math.Inf(1)} }

// judge stops at the first miss, or as soon as the mean fleet is known to be over a bound.
func (b *bench) judge(p point, bound float64) judged {
	j := b.judgeCandidate(b.candidate(p), bound)
	j.point = p
	return j
}

func (b *bench) judgeCandidate(c *candidate, bound float64) judged {
	var seconds, fleet float64
	for _, t := range b.active {
		if t.costs {
			seconds += t.Shape.Duration().Seconds()
		}
	}
	j := unjudged(point{})
	for _, t := range b.active {
		o := b.outcome(c, t)
		if j.miss, j.oscillation = o.miss, cmp.Or(j.oscillation, o.oscillation); t.costs {
			fleet += o.replicaSeconds / seconds
		}
		if j.miss != "" || fleet > bound {
			return j
		}
	}
	if j.oscillation == "" {
		j.fleet = fleet
	}
	return j
}

// confirms puts a candidate to every trial, and has the search take on the first few that it fails.
func (b *bench) confirms(c *candidate) bool {
	const few = 2
	var failed []*trial
	for batch := range slices.Chunk(b.trials, 16*seeds) {
		for i, o := range inParallel(batch, func(t *trial) outcome { return b.outcome(c, t) }) {
			if o.miss+o.oscillation != "" && len(failed) < few {
				failed = append(failed, batch[i])
			}
		}
		if len(failed) > 0 {
			break
		}
	}
	b.active = append(slices.Clip(b.active), failed...)
	return len(failed) == 0
}
