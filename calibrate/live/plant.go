package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// usageSpan is derived: it is sure to hold two readings of a replica's usage.
const usageSpan = 2500 * time.Millisecond

// Load is what a plant is to play.
type Load struct {
	loadgen.Plan
	Profile  model.Profile
	StandIns loop.StandIns
	// Simulate makes a plant of no replicas, for those that get no stand-in.
	Simulate func(loadgen.Shape) loop.Plant
	// Manifest is the config for an environment's own autoscaler, and OnDecision is told of each change that it makes.
	Manifest   string
	OnDecision func(result.Decision)
}

// Run is a load that is being played.
type Run interface {
	loop.Plant
	// Evidence is asked for after Finish, with its windows. An error is why the run cannot be trusted.
	Evidence(windows []loadgen.Window) (Evidence, error)
}

// Evidence is what a live run shows beside its history.
type Evidence struct {
	Disturbance
	// Untried names the dependencies that felt only the stand-ins.
	Untried []string
	// Decisions are those of the environment's own autoscaler, if it had the fleet.
	Decisions []result.Decision
}

// Plant is the fleet under one load. It implements Run.
type Plant struct {
	ctx      context.Context
	runner   *Runner
	load     Load
	attack   Attack
	end, now time.Duration
	// tasks change the dependencies' CPU.
	tasks errgroup.Group
	steps []observed
	err   error
	standIns
}

// observed is the evidence of one step.
type observed struct {
	// starved is how the host held the replicas back, if it did, and ours is set if the run was most of its load.
	starved *model.Reason
	ours    bool
	// crowded is set if other programs left little of it.
	crowded bool
	used    []loadgen.Used
	unready int
	// cpu is what a warm replica with time to spare read, and usualCPU what the profile says that it would.
	cpu, usualCPU float64
}

// Play starts a load on the fleet as it is.
func (r *Runner) Play(ctx context.Context, l Load) (Run, error) {
	p := &Plant{ctx: ctx, runner: r, load: l, end: l.Shape.Duration()}
	plan := l.Plan
	plan.Interval = loop.Step
	if l.StandIns.Most > 0 {
		plan = p.standIn(plan)
	}
	r.CheckHealth(true)
	attack, err := r.driver.Start(ctx, plan)
	if err != nil {
		return nil, err
	}
	p.attack = attack
	if r.site.Autoscaler != nil {
		return p.handOver()
	}
	return p, nil
}

// Advance implements loop.Plant.
func (p *Plant) Advance(ctx context.Context) (loop.Snapshot, bool) {
	// The margin lets the requests due at the end of the step be counted in it.
	const margin = 5 * time.Millisecond
	p.burdenDependencies()
	p.now += loop.Step
	if p.now >= p.end || !SleepUntil(ctx, p.attack.Started().Add(p.now+margin)) {
		return loop.Snapshot{}, false
	}
	now := time.Now()
	w := p.attack.Peek(p.now-loop.Step, p.now)
	usage := p.runner.Usage(targets.Span{From: now.Add(-max(usageSpan, 3*p.runner.facts.SampleInterval)), To: now})

	seen := loop.Snapshot{T: p.now}
	seen.Totals = p.totals(w, usage)
	for _, r := range usage.Replicas {
		seen.Groups = append(seen.Groups, p.replica(r, now))
	}
	// These two are counted at the balancer, and shared out over the ready replicas.
	ready := float64(seen.Warm(0))
	for i := range seen.Groups {
		if g := &seen.Groups[i]; g.Ready {
			g.Readings = append(g.Readings,
				controller.Reading{Signal: model.RPS, Value: float64(w.AnsweredRate()) / ready},
				controller.Reading{Signal: model.Concurrency, Value: w.Concurrency() / ready})
		}
	}
	p.steady(&seen.Observation, w)
	p.keep(seen.Observation, usage)
	p.addOthers(ctx, &seen.Observation)
	p.runner.metrics.observe(seen.Observation)
	return seen, true
}

func (p *Plant) totals(w loadgen.Window, usage targets.Usage) controller.Readings {
	slo := p.runner.spec.SLO
	totals := controller.Readings{
		{Signal: model.RPS, Value: float64(w.OfferedRate() + w.RetriedRate())},
		{Signal: model.Tail, Value: p.attack.Recent().Latency(slo.Quantile()).Seconds()},
	}
	if held, read := p.attack.Held(w); read {
		totals = append(totals, controller.Reading{Signal: slo.Work().Held, Value: held})
	}
	for _, d := range usage.Dependencies {
		if d.Connections != nil { // the replicas that are not running would hold as many each
			d.Connections = new(int(float64(*d.Connections) / float64(p.sentShare())))
		}
		for signal, v := range d.Used {
			totals = append(totals, controller.Reading{Signal: signal, Value: v})
		}
	}
	return totals
}

// keep holds on to a step's usage, as evidence.
func (p *Plant) keep(o controller.Observation, usage targets.Usage) {
	step := observed{
		starved: measure.Starved(usage, p.runner.CPULimit()),
		ours:    usage.MostlyOurs(),
		crowded: crowded(usage, p.runner.Cores()),
	}
	if cpu, complete := o.Each(model.CPU, 0); complete {
		step.used = append(step.used, loadgen.Using(model.CPU, cpu, loop.Step))
	}
	for _, r := range o.Totals {
		if _, _, downstream := r.Signal.Downstream(); downstream {
			step.used = append(step.used, loadgen.Using(r.Signal, r.Value, loop.Step))
		}
	}
	for _, g := range o.Groups {
		if g.UnreadyFor > 0 {
			step.unready += g.Count
		}
	}
	cpu, complete := o.Each(model.CPU, controller.Settled)
	if complete && p.each() < p.load.Profile.Capacity.Low {
		step.cpu = cpu
		step.usualCPU, _ = p.load.Profile.SignalAt(model.CPU, p.each())
	}
	p.steps = append(p.steps, step)
}

func (p *Plant) replica(u targets.ReplicaUsage, now time.Time) controller.Group {
	g := controller.Group{Count: u.StandsFor, Launched: !u.Launched.IsZero(), Ready: !u.Ready.IsZero()}
	switch {
	case g.Ready && u.Ready.Before(p.attack.Started()):
		g.Age, g.ReadyFor = controller.Settled, controller.Settled
	case g.Ready:
		g.Age, g.ReadyFor = now.Sub(u.Launched), now.Sub(u.Ready)
	case g.Launched:
		g.Age = now.Sub(u.Launched)
	}
	if !u.Unready.IsZero() {
		g.Ready = false
		g.UnreadyFor = max(1, now.Sub(u.Unready))
	}
	if request := p.runner.facts.Service.CPURequest; u.CPU != nil && request > 0 {
		g.Readings = append(g.Readings, controller.Reading{Signal: model.CPU, Value: 100 * float64(*u.CPU/request)})
	}
	if request := p.runner.spec.Placement.MemoryRequest; request == 0 { // it then never binds, as on the twin
		g.Readings = append(g.Readings, controller.Reading{Signal: model.Memory})
	} else if u.Memory > 0 {
		percent := 100 * float64(u.Memory) / float64(request)
		g.Readings = append(g.Readings, controller.Reading{Signal: model.Memory, Value: percent})
	}
	for selector, v := range u.Metrics {
		g.Readings = append(g.Readings, controller.Reading{Signal: model.Scraped(selector), Value: v})
	}
	return g
}

// Add implements loop.Plant.
func (p *Plant) Add(o loop.Order) {
	for o.Booted && o.Count > 0 && p.load.StandIns.Whole && p.runner.Promote(o.Delay) {
		o.Count--
	}
	if o.Count > 0 {
		p.order(o, false)
	}
}

// Remove implements loop.Plant. The simulated replicas are the newest.
func (p *Plant) Remove(replicas int) {
	if simulated := min(replicas, p.othersDesired); simulated > 0 {
		p.others.Remove(simulated)
		p.othersDesired -= simulated
		p.othersReady.Store(min(p.othersReady.Load(), int64(p.othersDesired)))
		replicas -= simulated
	}
	p.runner.ScaleIn(replicas)
}

// Finish implements loop.Plant. The last jobs of a queue are left to the fleet as it is, or to one worker.
func (p *Plant) Finish() loop.History {
	_, size := p.runner.Size()
	if p.runner.site.Fleet.Workers && size == 0 && SleepUntil(p.ctx, p.attack.Started().Add(p.end)) {
		p.Add(loop.Order{Count: 1})
	}
	h := loop.History{Windows: p.attack.Wait(), ByName: p.attack.ByName()}
	p.runner.CheckHealth(false)
	p.err = errors.Join(p.tasks.Wait(), p.relieveDependencies())
	if p.err == nil {
		h.Account, p.err = p.attack.Account(p.ctx)
	}
	for i, step := range p.steps {
		h.Windows[i].Usage = step.used
		h.Windows[i].Unready = step.unready
	}
	p.addLives(&h)
	p.finishOthers(&h)
	p.runner.metrics.signals.Reset()
	return h
}

// addLives has one for each replica that a real one stood for during the load.
func (p *Plant) addLives(h *loop.History) {
	since := func(t time.Time) time.Duration {
		if t.IsZero() {
			return loop.Never
		}
		return t.Sub(p.attack.Started())
	}
	for _, l := range p.runner.Lives() {
		if since(l.Left) <= 0 {
			continue
		}
		h.Dropped += l.Dropped * l.StandsFor
		life := loop.Life{
			Ordered: since(l.Ordered), Launched: since(l.Launched), Ready: since(l.Ready), Left: since(l.Left),
			Replacement: l.Replacement,
		}
		h.Lives = append(h.Lives, slices.Repeat([]loop.Life{life}, l.StandsFor)...)
	}
}

// Evidence implements Run.
func (p *Plant) Evidence(windows []loadgen.Window) (Evidence, error) {
	return Evidence{Disturbance: p.disturbance(windows), Untried: p.untried()}, p.err
}
