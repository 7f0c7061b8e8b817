// Package twin is a simulated fleet, built from a profile and from nothing else. It
// is a plant for the same loop as the live fleet, and its cost follows the time
// simulated, not the requests in it.
package twin

import (
	"cmp"
	"context"
	"math"
	"sort"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// End is a place in the profile's uncertainty.
type End int

// The ends.
const (
	Likely      End = iota
	Pessimistic     // the low end of capacity, and the slowest start
	Optimistic
)

// Twin is safe for concurrent use.
type Twin struct {
	spec    spec.Spec
	profile model.Profile
	queue   queue
	start   startup
	signals signals
	supply  controller.Supply
	health  health

	dependencies []dependency
	// connections is the signal of the database that has room for the fewest replicas.
	connections model.Signal
}

// New needs a profile with a capacity.
func New(s spec.Spec, p model.Profile, end End) *Twin {
	t := &Twin{spec: s, profile: p, supply: s.Autoscaler.Supply, queue: newQueue(p, s.SLO, s.Traffic.Timeout)}
	t.start, t.signals = newStartup(p, t.queue, end), newSignals(p, t.queue, s.SLO)
	t.health = newHealth(s.Checks, p.Overload)
	if t.dependencies = newDependencies(p); p.Connections != nil {
		t.connections = model.Downstream(p.Connections.Dependency, model.ItsConnections)
	}
	t.queue.saturation *= float64([]units.Rate{p.Capacity.RPS, p.Capacity.Low, p.Capacity.High}[end] / p.Capacity.RPS)
	return t
}

// Variation has factors on what the profile says of a replica.
type Variation struct {
	// Speed is on what it completes for the same CPU, and Start on the time that it takes to be useful.
	Speed, Start float64
	// Reading is on its signals below their highest.
	Reading float64
}

// Varied has a replica that differs from the profile's.
func (t *Twin) Varied(v Variation) *Twin {
	out := *t
	out.queue.saturation *= v.Speed
	out.start = t.start.slower(v.Start)
	if w := t.profile.Warmup; w != nil {
		factor := units.Seconds(v.Start)
		out.profile.Warmup = &model.Warmup{Ready: factor * w.Ready, Useful: factor * w.Useful, UsefulHigh: factor * w.UsefulHigh}
	}
	out.signals = t.signals.varied(v)
	return &out
}

// Quicker has every wait from ordering a replica until it is useful cut to a share of itself.
func (t *Twin) Quicker(share float64) *Twin {
	out := t.Varied(Variation{Speed: 1, Start: share, Reading: 1})
	out.supply.Provisioning, out.supply.Probe.Delay = units.Times(t.supply.Provisioning, share), units.Times(t.supply.Probe.Delay, share)
	if nodes := t.supply.Nodes; nodes != nil {
		out.supply.Nodes = &controller.Nodes{Spare: nodes.Spare, Pods: nodes.Pods, Delay: units.Times(nodes.Delay, share)}
	}
	return out
}

// Trial is one load against one config.
type Trial struct {
	Shape loadgen.Shape
	Retry model.Retry
	loop.Setup
	// Replicas are warm and ready when it starts.
	Replicas int
	Seed     uint64
	// Sampled has a replica's own signals read as the live plant must read them: from samples
	// a second apart, which a sped-up clock makes stale.
	Sampled bool
	// StandIns, if set, is the most replicas of one age that are followed, as in a live run.
	StandIns int
	// Backlog, if set, is the jobs that wait when it starts.
	Backlog *int
	// Patience, if set, ends the run once a breach has lasted that long.
	Patience time.Duration
}

// Trial is a load at true scale, from a settled fleet. The seed also sets the
// phase of the controller's clock.
func (t *Twin) Trial(l spec.Load, start controller.Start, c controller.Config, seed uint64) Trial {
	_, start.Phase = math.Modf(float64(seed%1024) * math.Phi)
	return Trial{
		Shape: l.Shape, Retry: l.Retry, Replicas: t.Settled(c, start, l.Shape.Rate(0)), Seed: seed,
		Setup: loop.Setup{Config: c, Start: start, Supply: t.supply, Boot: t.start.boot, Speed: 1, Most: spec.MostReplicas, Faults: l.Faults},
	}
}

// Play runs a trial.
func (t *Twin) Play(ctx context.Context, trial Trial) (loop.Record, error) {
	return loop.Run(ctx, t.Plant(trial), trial.Setup)
}

// Plant is the fleet at the start of a trial.
func (t *Twin) Plant(trial Trial) loop.Plant {
	if t.spec.SLO.Queue {
		return newWorkers(t, trial)
	}
	return newPlant(t, trial)
}

// Scorer is for a load at true scale.
func (t *Twin) Scorer(l spec.Load) *score.Scorer { return t.ScorerAt(l, t.profile.Capacity.RPS) }

// ScorerAt counts demand by another capacity.
func (t *Twin) ScorerAt(l spec.Load, capacity units.Rate) *score.Scorer {
	p := model.Profile{Capacity: &model.Capacity{RPS: capacity}, Warmup: t.profile.Warmup}
	return score.New(score.Terms{Shape: l.Shape, Expect: l.Expect, SLO: t.spec.SLO, Profile: p, Faults: l.Faults, Speed: 1})
}

// Run plays a load at true scale, and keeps what a report shows of it.
func (t *Twin) Run(ctx context.Context, l spec.Load, c controller.Config, seed uint64) (result.Run, error) {
	return t.Report(ctx, l, t.Trial(l, l.Begin(), c, seed), 500)
}

// Report is Run for a trial of the load. It keeps the first changes of the fleet, up to a number.
func (t *Twin) Report(ctx context.Context, l spec.Load, trial Trial, mostDecisions int) (result.Run, error) {
	var kept int
	trial.Keep = func(from, to int) bool {
		if from != to {
			kept++
		}
		return from != to && kept <= mostDecisions
	}
	record, err := t.Play(ctx, trial)
	if err != nil {
		return result.Run{}, err
	}
	scorer := t.Scorer(l)
	run := scorer.Run(record)
	scorer.Explain(&run, record)
	run.Load, run.Mode, run.Settings, run.Retry = l.Name, result.Simulated, trial.Config.Settings(), l.Retry
	return run, nil
}

// Settled is the fleet that a controller keeps at a steady rate when a run starts.
// Where that cannot be known, it is one that is comfortable.
func (t *Twin) Settled(c controller.Config, start controller.Start, rate units.Rate) int {
	s := c.Settings()
	enough := func(n int) bool {
		each, read := rate/units.Rate(n), false
		for _, target := range s.Targets() {
			v, known := t.signals.at(target.Signal, each)
			if read = read || known; v > target.Value*(1+1e-9) {
				return false
			}
		}
		return read || each <= 0.8*t.profile.Capacity.Low
	}
	floors := start.Floors(nil, s.Schedules)
	most := cmp.Or(s.Max, spec.MostReplicas)
	least := min(most, max(s.Min, floors.At(0), min(1, units.Ceil(float64(rate)))))
	if least == 0 {
		return 0
	}
	return least + sort.Search(most-least, func(more int) bool { return enough(least + more) })
}

// Unread lists the signals that a config scales on and the profile has no readings
// of. The twin reads them as zero.
func (t *Twin) Unread(c controller.Config) (all []model.Signal) {
	settings := c.Settings()
	signals := settings.Signals()
	for _, limit := range settings.Guardrails.Downstream {
		signals = append(signals, limit.Signal)
	}
	for _, s := range signals {
		if _, known := t.signals.at(s, 0); !known && !t.reads(s) {
			all = append(all, s)
		}
	}
	return all
}

// Floor is the shares of requests that are bad, and that fail, however large the fleet.
func (t *Twin) Floor() (bad, failed units.Share) {
	return units.Share(t.queue.stray.late + t.queue.stray.failed), units.Share(t.queue.stray.failed)
}
