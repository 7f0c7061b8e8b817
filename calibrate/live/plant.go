package live

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Step is how often a live plant is observed.
const Step = time.Second

// usageSpan is sure to hold two readings of a replica's usage.
const usageSpan = 2500 * time.Millisecond

// Plant is the fleet under one load. It implements loop.Plant.
type Plant struct {
	ctx      context.Context
	rig      *Rig
	attack   attack
	end, now time.Duration
	faults   errgroup.Group
	// usage has the machine's state at each step, to tell a full host from a slow service.
	usage []targets.Usage
	used  [][]loadgen.Used
	since tally
	// Err is why a run that has finished cannot be trusted.
	Err error

	// Real has the changes that the cluster's own HPA made, if the fleet was handed over to it.
	Real   []result.Decision
	wanted int
	hear   func(result.Decision)
}

// Settle starts a fleet of this size, with spares for a warm pool, and warms it at a rate.
func (r *Rig) Settle(ctx context.Context, replicas, spares int, rate units.Rate, warming time.Duration) error {
	r.Reserve(spares)
	if err := r.Resize(ctx, replicas); err != nil || replicas == 0 {
		return err
	}
	_, err := r.Trial(ctx, measure.Plan{Rate: rate, Duration: warming})
	return err
}

// Play starts a load on the fleet as it is. A queue is first filled with the jobs that are to be ahead.
func (r *Rig) Play(ctx context.Context, plan loadgen.Plan) (_ *Plant, err error) {
	p := &Plant{ctx: ctx, rig: r, end: plan.Shape.Duration()}
	if plan.Interval = Step; r.queue != nil {
		if p.since, err = r.queue.tally(ctx); err == nil {
			plan.Ahead, err = r.fill(ctx, plan.Ahead)
		}
		if err != nil {
			return nil, err
		}
	}
	p.attack = r.launch(ctx, plan, r.scenario.Balance)
	return p, nil
}

// Advance implements loop.Plant.
func (p *Plant) Advance(ctx context.Context) (loop.Seen, bool) {
	// The margin lets the requests due at the end of the step be counted in it.
	const margin = 5 * time.Millisecond
	if p.now += Step; p.now >= p.end || !sleepUntil(ctx, p.attack.Began.Add(p.now+margin)) {
		return loop.Seen{}, false
	}
	now := time.Now()
	w := p.attack.Peek(p.now-Step, p.now)
	usage := p.rig.Usage(targets.Span{From: now.Add(-max(usageSpan, 3*p.rig.Grain)), To: now})
	p.usage = append(p.usage, targets.Usage{HostBusy: usage.HostBusy, HostOurs: usage.HostOurs})

	seen := loop.Seen{T: p.now}
	seen.Totals = p.totals(w, usage)
	for _, r := range usage.Replicas {
		seen.Groups = append(seen.Groups, p.replica(r, now))
	}
	// These two are counted at the balancer, and shared out over the ready replicas.
	ready := float64(seen.Warm(0))
	for i := range seen.Groups {
		if g := &seen.Groups[i]; g.Ready {
			g.Readings = append(g.Readings, controller.Readings{
				{Signal: profile.RPS, Value: float64(w.AnsweredRate()) / ready}, {Signal: profile.Concurrency, Value: w.Concurrency() / ready},
			}...)
		}
	}
	p.rig.metrics.observe(seen.Observation)
	if p.keep(seen.Observation); p.rig.handover != nil {
		p.follow()
	}
	return seen, true
}

func (p *Plant) totals(w loadgen.Window, usage targets.Usage) controller.Readings {
	totals := controller.Readings{
		{Signal: profile.RPS, Value: float64(w.OfferedRate() + w.RetriedRate())},
		{Signal: profile.Tail, Value: p.attack.Recent().Latency(p.rig.scenario.SLO.Quantile()).Seconds()},
	}
	if p.rig.queue == nil {
		totals = append(totals, controller.Reading{Signal: profile.Concurrency, Value: w.Concurrency()})
	} else if jobs, read := p.attack.Backlog(); read {
		totals = append(totals, controller.Reading{Signal: profile.Backlog, Value: float64(jobs)})
	}
	for _, d := range usage.Dependencies {
		for signal, v := range d.Used {
			totals = append(totals, controller.Reading{Signal: signal, Value: v})
		}
	}
	return totals
}

// keep holds on to a step's usage, as evidence.
func (p *Plant) keep(o controller.Observation) {
	var used []loadgen.Used
	if cpu, complete := o.Each(profile.CPU, 0); complete {
		used = append(used, loadgen.Using(profile.CPU, cpu, Step))
	}
	for _, r := range o.Totals {
		if _, _, downstream := r.Signal.Downstream(); downstream {
			used = append(used, loadgen.Using(r.Signal, r.Value, Step))
		}
	}
	p.used = append(p.used, used)
}

func (p *Plant) replica(u targets.ReplicaUsage, now time.Time) controller.Group {
	g := controller.Group{Count: 1, Launched: !u.Launched.IsZero(), Ready: !u.Ready.IsZero()}
	switch {
	case g.Ready && u.Ready.Before(p.attack.Began):
		g.Age, g.ReadyFor = controller.Settled, controller.Settled
	case g.Ready:
		g.Age, g.ReadyFor = now.Sub(u.Launched), now.Sub(u.Ready)
	case g.Launched:
		g.Age = now.Sub(u.Launched)
	}
	if request := p.rig.scenario.CPURequest; u.CPU != nil && request > 0 {
		g.Readings = append(g.Readings, controller.Reading{Signal: profile.CPU, Value: 100 * float64(*u.CPU/request)})
	}
	for selector, v := range u.Metrics {
		g.Readings = append(g.Readings, controller.Reading{Signal: profile.Scraped(selector), Value: v})
	}
	return g
}

// Add implements loop.Plant.
func (p *Plant) Add(o loop.Order) {
	if p.rig.handover != nil {
		return
	}
	for range o.Count {
		if p.rig.replicas++; !o.Booted || !p.rig.Promote(o.Delay) {
			p.rig.Scale(p.rig.replicas, o.Delay)
		}
	}
}

// Remove implements loop.Plant.
func (p *Plant) Remove(replicas int) {
	if p.rig.handover == nil {
		p.rig.replicas -= replicas
		p.rig.ScaleIn(replicas)
	}
}

// Finish implements loop.Plant. The last jobs of a queue are left to the fleet as it is, or to one worker.
func (p *Plant) Finish() loop.History {
	if p.rig.queue != nil && p.rig.replicas == 0 && sleepUntil(p.ctx, p.attack.Began.Add(p.end)) {
		p.Add(loop.Order{Count: 1})
	}
	h := loop.History{Windows: p.attack.Wait(), ByName: p.attack.ByName()}
	if p.Err = p.faults.Wait(); p.Err == nil && p.rig.queue != nil {
		h.Account, p.Err = p.rig.account(p.ctx, p.since)
	}
	for i, used := range p.used {
		h.Windows[i].Usage = used
	}
	since := func(t time.Time) time.Duration {
		if t.IsZero() {
			return loop.Never
		}
		return t.Sub(p.attack.Began)
	}
	for _, l := range p.rig.Lives() {
		if since(l.Left) > 0 {
			h.Dropped += l.Dropped
			h.Lives = append(h.Lives, loop.Life{
				Ordered: since(l.Ordered), Launched: since(l.Launched), Ready: since(l.Ready), Left: since(l.Left), Replacement: l.Replacement,
			})
		}
	}
	p.rig.metrics.signals.Reset()
	return h
}

// Void says how the harness or the host was behind most of a run's bad requests,
// and is empty if it was not.
func (p *Plant) Void(windows []loadgen.Window) (evidence string) {
	var bad, spoiled int
	for i, w := range windows[:min(len(windows), len(p.usage))] {
		bad += w.Bad()
		if void := measure.Void(w, p.usage[i], p.rig.scenario.SLO, 0); void != "" && w.Bad() > 0 {
			spoiled, evidence = spoiled+w.Bad(), void
		}
	}
	if 2*spoiled <= bad {
		return ""
	}
	return evidence
}
