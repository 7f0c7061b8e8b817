package live

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Under random balancing, replicas of one age are interchangeable, and each gets the load over the
// ready ones. So a few real ones are sent just that, and count for all of their age. When the whole
// fleet runs, each stands for one, and nothing here changes anything.

// standIns is a plant's account of the replicas that are not really running.
type standIns struct {
	// others simulates those of an age that has no real one. It is nil where there is never such an age.
	others        loop.Plant
	othersDesired int
	othersReady   atomic.Int64
	// sampled counts the requests that the real ones were sent.
	sampled atomic.Int64
	// mostRunning, mostOthers and stoodForMore are over the whole run.
	mostRunning, mostOthers int
	stoodForMore            bool
	// excess is the rate by which chance sent a replica more than its share, in the last step.
	excess float64
	// limited are the dependencies that have a limit here, and a known cost.
	limited []model.Cost
	// taken is the share of each dependency's CPU that was last kept from it.
	taken map[string]units.Share
}

// standIn cuts a plan to the share of the real replicas, and has the rest simulated.
func (p *Plant) standIn(plan loadgen.Plan) loadgen.Plan {
	p.others = p.load.Simulate(loadgen.Portion{Shape: plan.Shape, Share: p.othersShare})
	p.limited = slices.DeleteFunc(p.load.Profile.Costs(), func(c model.Cost) bool {
		return c.CPULimit == 0 || !p.runner.Limits(c.Name)
	})
	plan.Shape = loadgen.Portion{Shape: plan.Shape, Share: p.sentShare}
	plan.Weight = p.weight
	return plan
}

// order gives a group its stand-ins, or has it simulated if there is no room for one.
func (p *Plant) order(o loop.Order, replacement bool) {
	running, _ := p.runner.Size()
	// A replica from a running pool has booted already, which a new one cannot be made to have.
	pooled := o.Booted && !p.load.StandIns.Whole
	standIns := p.load.StandIns.For(o.Count, running)
	if standIns > 0 && !pooled {
		p.runner.ScaleOut(standIns, o.Count, o.Delay, replacement)
		return
	}
	p.others.Add(o)
	p.othersDesired += o.Count
	p.mostOthers = max(p.mostOthers, p.othersDesired)
}

// sentShare is the part of the load that the real replicas get.
func (p *Plant) sentShare() units.Share {
	running, standFor := p.runner.Routed()
	if running == 0 {
		return units.Of(1, p.perStandIn())
	}
	return units.Of(running, standFor+int(p.othersReady.Load()))
}

// othersShare is the part that the simulated ones get.
func (p *Plant) othersShare() units.Share {
	_, standFor := p.runner.Routed()
	others := int(p.othersReady.Load())
	return units.Of(others, max(1, standFor+others))
}

// weight is how many requests one counts as. While only simulated replicas are ready, they have them all.
func (p *Plant) weight(addr string) int {
	p.sampled.Add(1)
	switch {
	case addr != "":
		return p.runner.StandsFor(addr)
	case p.othersReady.Load() > 0:
		return 0
	}
	return p.perStandIn()
}

func (p *Plant) perStandIn() int {
	running, standFor := p.runner.Size()
	return max(1, standFor/max(1, running))
}

// each is the noiseless rate that a ready replica had in the last step.
func (p *Plant) each() units.Rate {
	_, standFor := p.runner.Routed()
	return p.load.Shape.Rate(p.now-loop.Step/2) / units.Rate(max(1, standFor+int(p.othersReady.Load())))
}

// steady takes out of the readings the chance that a fleet would have averaged away. The requests
// that the stand-ins drew are known, so what is over or under their share is subtracted. The noise
// of n replicas is that of k times √(k/n), so that much is left in.
func (p *Plant) steady(o *controller.Observation, w loadgen.Window) {
	running, standFor := p.runner.Routed()
	before := p.excess
	p.excess = 0
	if running == standFor {
		return
	}
	each := p.each()
	averaged := 1 - math.Sqrt(float64(running)/float64(standFor))
	p.excess = averaged * (float64(w.OfferedRate())/float64(standFor) - float64(each))
	subtract(o.Totals, model.RPS, p.excess*float64(standFor))
	if each > p.load.Profile.Capacity.Low || each == 0 {
		return // a replica with a queue works as hard whatever it drew
	}
	cpu, _ := p.load.Profile.SignalAt(model.CPU, each)
	for _, g := range o.Groups {
		if g.Ready {
			subtract(g.Readings, model.RPS, p.excess)
			// CPU is read over about two steps.
			subtract(g.Readings, model.CPU, cpu/float64(each)*(before+p.excess)/2)
		}
	}
}

func subtract(readings controller.Readings, s model.Signal, amount float64) {
	for i := range readings {
		if readings[i].Signal == s {
			readings[i].Value = max(0, readings[i].Value-amount)
		}
	}
}

// addOthers takes the simulated replicas through the step that the real ones have just had.
func (p *Plant) addOthers(ctx context.Context, o *controller.Observation) {
	running, standFor := p.runner.Size()
	p.mostRunning = max(p.mostRunning, running)
	p.stoodForMore = p.stoodForMore || standFor+p.othersDesired > running
	if p.others == nil {
		return
	}
	seen, _ := p.others.Advance(ctx)
	p.othersReady.Store(int64(seen.Warm(0)))
	o.Groups = append(o.Groups, seen.Groups...)
	for _, s := range []model.Signal{model.RPS, model.Concurrency} {
		theirs, _ := seen.Totals.Get(s)
		subtract(o.Totals, s, -theirs)
	}
}

func (p *Plant) finishOthers(h *loop.History) {
	if p.stoodForMore {
		h.StandIns, h.Simulated = p.mostRunning, p.mostOthers
		h.Sampled = int(p.sampled.Load())
	}
	if p.mostOthers == 0 {
		return
	}
	p.others.Advance(p.ctx) // the last step, which is never observed
	theirs := p.others.Finish()
	h.Lives = append(h.Lives, theirs.Lives...)
	for i := range min(len(h.Windows), len(theirs.Windows)) {
		w := theirs.Windows[i]
		unready := h.Windows[i].Unready + w.Unready
		w.Usage = nil
		w.Rank()
		h.Windows[i].Join(&w)
		h.Windows[i].Unready = unready
	}
}

// burdenDependencies takes from each the CPU that the rest of the fleet would use. That leaves it
// as much to spare as it would have, and so its queue as long. Past its limit, it is shared out evenly.
func (p *Plant) burdenDependencies() {
	const worthChanging = 0.02 // assumed
	sent, rate := p.sentShare(), p.load.Shape.Rate(p.now+loop.Step/2)
	for _, cost := range p.limited {
		taken := (1 - sent) * units.Share(min(1, rate/cost.Limit()))
		if math.Abs(float64(taken-p.taken[cost.Name])) <= worthChanging*float64(1-taken) {
			continue
		}
		if p.taken == nil {
			p.taken = map[string]units.Share{}
		}
		p.taken[cost.Name] = taken
		p.tasks.Go(func() error { return p.runner.Take(context.WithoutCancel(p.ctx), cost.Name, taken) })
	}
}

func (p *Plant) relieveDependencies() (err error) {
	for name := range p.taken {
		err = errors.Join(err, p.runner.Take(context.WithoutCancel(p.ctx), name, 0))
	}
	return err
}

func (p *Plant) untried() (names []string) {
	for _, d := range p.runner.site.Fleet.Dependencies {
		felt := slices.ContainsFunc(p.limited, func(c model.Cost) bool { return c.Name == d.Name })
		if p.stoodForMore && !felt {
			names = append(names, d.Name)
		}
	}
	return names
}
