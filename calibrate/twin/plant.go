package twin

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A plant steps a second at a time, as the live one does, and follows backlogs in
// slices of that. While all is calm it takes strides.
const (
	step          = time.Second
	slicesInAStep = 4
	longestStride = 5 * time.Second
)

// plant implements loop.Plant.
type plant struct {
	*Twin
	Trial
	traits controller.Traits
	rng    *rand.Rand
	// unread are read as zero.
	unread           []profile.Signal
	now, end, stride time.Duration
	// sampleAge is that of the newest sample of usage, as a part of a step.
	sampleAge float64

	// cohorts and present are in the order that they came. present indexes lives.
	cohorts []*cohort
	lives   []loop.Life
	present []int
	// saturations remembers a replica's by the size of the fleet.
	saturations map[int]float64
	sized       int
	saturation  float64

	ledger
	seen     loop.Seen
	readings controller.Readings
}

func newPlant(t *Twin, trial Trial) *plant {
	p := &plant{
		Twin: t, Trial: trial, traits: trial.Config.Traits(), rng: rand.New(rand.NewPCG(trial.Seed, 0)), unread: t.Unread(trial.Config),
		end: trial.Shape.Duration(), stride: longestStride, saturations: map[int]float64{},
	}
	for period := units.Times(p.traits.Period, 1/trial.Speed); p.stride > step && period%p.stride != 0; {
		p.stride -= step
	}
	if trial.Sampled {
		p.stride, p.sampleAge = step, p.rng.Float64()
	}
	p.ledger = newLedger(t.scenario.SLO, &t.queue, p.end)
	if trial.Replicas > 0 {
		const before = -controller.Settled
		p.enlist(&cohort{count: trial.Replicas, launched: before, ready: before, serving: true}, before)
	}
	return p
}

func (p *plant) enlist(c *cohort, ordered time.Duration) {
	p.cohorts = append(p.cohorts, c)
	for range c.count {
		p.present = append(p.present, len(p.lives))
		p.lives = append(p.lives, loop.Life{Ordered: ordered, Launched: c.launched, Ready: c.ready, Left: loop.Never})
	}
}

// Add implements loop.Plant.
func (p *plant) Add(o loop.Order) {
	c := &cohort{count: o.Count, launched: p.now + o.Delay, ready: p.now + o.Delay}
	if !o.Booted {
		c.ready += p.start.boot
	}
	p.enlist(c, p.now)
}

// Remove implements loop.Plant. A replica that goes is drained, as the live ones are.
func (p *plant) Remove(replicas int) {
	for _, unreadyOnly := range []bool{true, false} {
		upTo := len(p.present)
		for _, c := range slices.Backward(p.cohorts) {
			from := upTo - c.count
			if n := min(replicas, c.count); !unreadyOnly || c.ready > p.now {
				for _, life := range p.present[upTo-n : upTo] {
					p.lives[life].Left = p.now
				}
				p.present = slices.Delete(p.present, upTo-n, upTo)
				c.count, replicas = c.count-n, replicas-n
				c.backlogs = c.backlogs[:min(len(c.backlogs), c.count)]
			}
			upTo = from
		}
	}
	p.cohorts = slices.DeleteFunc(p.cohorts, func(c *cohort) bool { return c.count == 0 })
}

// Finish implements loop.Plant.
func (p *plant) Finish() loop.History {
	for i := range p.lives {
		if l := &p.lives[i]; l.Ready > min(l.Left, p.now) {
			l.Ready = loop.Never
		}
	}
	return loop.History{Windows: p.windows, Lives: p.lives}
}

// Advance implements loop.Plant.
func (p *plant) Advance(ctx context.Context) (loop.Seen, bool) {
	if ctx.Err() != nil || p.Patience > 0 && p.breached(p.Patience) {
		return loop.Seen{}, false
	}
	length := min(p.stride, p.end-p.now)
	rate := p.Shape.Rate(p.now + length/2)
	if p.now%p.stride != 0 || p.stride > step && !p.steadyFor(length, rate) {
		length = min(step-p.now%step, p.end-p.now)
		rate = p.Shape.Rate(p.now + length/2)
	}
	pieces := time.Duration(slicesInAStep)
	if length > step || p.calmFor(length, rate) {
		pieces = 1
	}
	for _, c := range p.cohorts {
		c.work, c.earlier = work{seconds: length.Seconds()}, [2]work{c.work, c.earlier[0]}
	}
	w, sum := loadgen.Window{Start: p.now, Length: length}, tally{}
	for i := range pieces {
		w.Offered += p.serve(p.now+i*length/pieces, length/pieces, rate, &sum)
	}
	p.book(&w, &sum)
	if p.now += length; p.now >= p.end {
		return loop.Seen{}, false
	}
	p.merge()
	p.observe(&w)
	return p.seen, true
}

// steadyFor reports whether one rate and one steady state can stand for a stride.
func (p *plant) steadyFor(length time.Duration, rate units.Rate) bool {
	top := p.Shape.Highest(p.now, p.now+length)
	return top <= 1.05*rate && p.calmFor(length, top)
}

func (p *plant) calmFor(length time.Duration, rate units.Rate) bool {
	ready := p.readyAt(p.now)
	if ready == 0 {
		return rate == 0 && len(p.cohorts) == 0
	}
	saturation := p.saturationAmong(ready)
	load := float64(rate) / float64(ready) / saturation
	for _, c := range p.cohorts {
		if c.ready < p.now+length && !c.calm(p.Twin, p.now, load, saturation) {
			return false
		}
	}
	return true
}

func (p *plant) readyAt(t time.Duration) (n int) {
	for _, c := range p.cohorts {
		if c.ready <= t {
			n += c.count
		}
	}
	return n
}

// saturationAmong discounts a replica by what the dependencies leave it.
func (p *plant) saturationAmong(ready int) float64 {
	if ready != p.sized {
		if p.saturations[ready] == 0 {
			p.saturations[ready] = p.queue.saturation * float64(p.profile.FleetCapacity(ready)/p.profile.Capacity.Low) / float64(ready)
		}
		p.sized, p.saturation = ready, p.saturations[ready]
	}
	return p.saturation
}

// serve offers a slice of the load, and returns how many requests that was.
func (p *plant) serve(at, length time.Duration, rate units.Rate, sum *tally) int {
	offered, ready := p.arrivals(rate.Count(length)), p.readyAt(at+length/2)
	if ready == 0 {
		sum.failed += float64(offered)
		if p.traits.Holds {
			sum.inFlight += p.hold(at, offered) * length.Seconds()
		}
		return offered
	}
	// The replicas beyond the database's connections fail what they are sent.
	refused := 0.0
	if c := p.profile.Connections; c != nil {
		refused = max(0, 1-float64(c.Limit/c.PerReplica)/float64(ready))
	}
	sum.failed, sum.refused = sum.failed+refused*float64(offered), sum.refused+refused*float64(offered)
	each := (1 - refused) / float64(ready)
	s := share{seconds: length.Seconds(), rate: each * float64(rate), arrived: each * float64(offered), fleet: float64(ready), saturation: p.saturationAmong(ready)}
	released := p.release(at, p.start.stall, s.fleet*s.saturation)
	for _, c := range p.cohorts {
		if c.ready <= at+length/2 {
			if released > 0 {
				c.follow(released / s.fleet)
			}
			c.serve(p.Twin, max(at, c.ready), s, p.rng, sum)
		}
	}
	return offered
}

// arrivals draws a count with this mean.
func (p *plant) arrivals(mean float64) (n int) {
	switch {
	case p.scenario.Traffic.Arrivals == loadgen.Even:
		return p.owed.offered.take(mean, math.MaxInt)
	case mean > 30:
		return max(0, int(mean+math.Sqrt(mean)*p.rng.NormFloat64()+0.5))
	}
	chance := math.Exp(-mean)
	for u := p.rng.Float64() - chance; u > 0 && chance > 0; u -= chance {
		n++
		chance *= mean / float64(n)
	}
	return n
}

// merge joins the second cohort to the first once nothing tells them apart.
func (p *plant) merge() {
	if len(p.cohorts) < 2 {
		return
	}
	alike := func(c *cohort) bool { return c.serving && len(c.backlogs) == 0 && p.now-c.ready > p.traits.Young }
	if first, next := p.cohorts[0], p.cohorts[1]; alike(first) && alike(next) {
		first.count += next.count
		p.cohorts = slices.Delete(p.cohorts, 1, 2)
	}
}

// observe reads the fleet as the live plant does.
func (p *plant) observe(w *loadgen.Window) {
	ready, seconds := float64(p.readyAt(p.now)), w.Length.Seconds()
	p.readings = append(p.readings[:0], controller.Reading{Signal: profile.RPS, Value: float64(w.Offered) / seconds}, controller.Reading{Signal: profile.Concurrency, Value: w.Concurrency()})
	p.seen.T, p.seen.Totals, p.seen.Groups = p.now, p.readings, p.seen.Groups[:0]
	for _, c := range p.cohorts {
		g := controller.Group{Count: c.count, Launched: c.launched <= p.now, Ready: c.ready <= p.now, Age: max(0, p.now-c.launched), ReadyFor: max(0, p.now-c.ready)}
		if first := len(p.readings); g.Ready {
			p.readings = append(p.readings,
				controller.Reading{Signal: profile.RPS, Value: float64(w.Served+w.Refused) / seconds / ready}, controller.Reading{Signal: profile.Concurrency, Value: w.Concurrency() / ready})
			for _, curve := range p.signals.own {
				p.readings = append(p.readings, controller.Reading{Signal: curve.signal, Value: p.read(curve, c)})
			}
			for _, s := range p.unread {
				p.readings = append(p.readings, controller.Reading{Signal: s})
			}
			g.Readings = p.readings[first:]
		}
		p.seen.Groups = append(p.seen.Groups, g)
	}
}

// read takes the curve at the noiseless rate and lets chance move it in proportion,
// since a curve of long trials says nothing of how a second's readings bend.
func (p *plant) read(curve *curve, c *cohort) float64 {
	w := c.work
	if p.Sampled {
		w = c.over(p.sampleAge)
	}
	if w.usual <= 0 {
		return 0
	}
	v := min(curve.at(w.usual/w.seconds)*w.worked/w.usual, curve.at(curve.top))
	// A replica that waits for its dependencies does not work itself.
	return v + c.distress*(curve.overload*p.saturation/p.queue.saturation-v)
}
