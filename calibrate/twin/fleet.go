package twin

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// A plant steps a second at a time, as the live one does. While all is calm it takes strides.
const (
	step = loop.Step
	// longestStride is assumed to hide nothing, being no longer than the spans in which a breach is judged.
	longestStride = 5 * time.Second
	// steadyRise is the factor by which a rate is assumed to be able to rise, and still be taken as steady.
	steadyRise = 1.05
	// slicesInAStep is how finely backlogs are followed. It is assumed.
	slicesInAStep = 4
)

// fleet is what the plants share: replicas that come and go, and what a controller sees of them.
type fleet struct {
	*Twin
	Trial
	traits controller.Traits
	rng    *rand.Rand
	// unread are read as zero.
	unread           []model.Signal
	now, end, stride time.Duration
	// sampleAge is that of the newest sample of usage, as a part of a step.
	sampleAge float64

	// cohorts and present are in the order that they came. present indexes lives.
	cohorts []*cohort
	lives   []loop.Life
	present []int
	// saturations remembers a replica's by the size of the fleet, and saturation is that for the last size.
	saturations map[int]float64
	lastSize    int
	saturation  float64
	// injected are the faults of dependencies so far.
	injected []model.Fault
	// guarded is set if the controller looks at the dependencies.
	guarded  bool
	onMemory bool
	// followed is the most replicas of a cohort that have a backlog of their own.
	followed int
	clients  clients
	unsteady unsteady

	recorder
	// These are used again in each step, so that a step allocates nothing.
	seen     loop.Snapshot
	readings controller.Readings
	usage    []loadgen.Used
}

func newFleet(t *Twin, trial Trial) fleet {
	f := fleet{
		Twin:        t,
		Trial:       trial,
		traits:      trial.Config.Traits(),
		rng:         rand.New(rand.NewPCG(trial.Seed, 0)),
		unread:      t.Unread(trial.Config),
		end:         trial.Shape.Duration(),
		saturations: map[int]float64{},
		guarded:     len(trial.Config.Settings().Guardrails.Downstream) > 0,
		onMemory:    slices.Contains(trial.Config.Settings().Signals(), model.Memory),
		clients:     clients{connected: make([]*cohort, t.spec.Clients.Count), stranded: true},
		unsteady:    unsteady{ready: trial.Replicas},
		followed:    min(mostFollowed, cmp.Or(trial.StandIns, mostFollowed)),
	}
	f.stride = strideWithin(longestStride, units.Times(f.traits.Period, 1/trial.Speed))
	if trial.Sampled || len(trial.Faults) > 0 {
		f.stride = step
	}
	f.recorder = newRecorder(t.spec.SLO, &t.queue, f.end)
	if trial.Sampled {
		f.sampleAge = f.rng.Float64()
		f.longestWindow = 0 // a live run has a window for each step
	}
	if trial.Replicas > 0 {
		const longAgo = -controller.Settled
		warm := &cohort{count: trial.Replicas, launched: longAgo, ready: longAgo, serving: true, progress: math.Inf(1)}
		f.enlist(warm, loop.Life{Ordered: longAgo})
	}
	return f
}

// strideWithin is the longest whole number of steps, up to a limit, that divides a controller's period.
func strideWithin(limit, period time.Duration) time.Duration {
	stride := max(step, limit.Truncate(step))
	for stride > step && period%stride != 0 {
		stride -= step
	}
	return stride
}

// timeLeft is that to the end, or to where another plant takes over.
func (f *fleet) timeLeft() time.Duration {
	if f.now < f.From {
		return f.From - f.now
	}
	return f.end - f.now
}

// outOfPatience reports whether a breach has lasted long enough to end the trial.
func (f *fleet) outOfPatience() bool { return f.Patience > 0 && f.breached(f.Patience) }

func (f *fleet) beginStep(length time.Duration) {
	for _, c := range f.cohorts {
		c.begin(length)
	}
}

func (f *fleet) enlist(c *cohort, life loop.Life) {
	for f.keepsConnections() && c.count > 1 {
		one := *c
		one.count = 1
		c.count--
		f.enlist(&one, life)
	}
	f.cohorts = append(f.cohorts, c)
	life.Launched = c.launched
	life.Ready = c.ready
	life.Left = loop.Never
	for range c.count {
		f.present = append(f.present, len(f.lives))
		f.lives = append(f.lives, life)
	}
}

// Add implements loop.Plant.
func (f *fleet) Add(o loop.Order) { f.order(o, false) }

func (f *fleet) order(o loop.Order, replacement bool) *cohort {
	c := &cohort{count: o.Count, launched: f.now + o.Delay, ready: f.now + o.Delay}
	if !o.Booted {
		c.ready += f.start.boot
	}
	f.enlist(c, loop.Life{Ordered: f.now, Replacement: replacement})
	return c
}

// Remove implements loop.Plant.
func (f *fleet) Remove(replicas int) {
	replicas = f.remove(replicas, func(c *cohort) bool { return !c.readyAt(f.now) })
	f.remove(replicas, func(*cohort) bool { return true })
}

// remove takes the newest of some cohorts, and returns how many more are to go.
func (f *fleet) remove(replicas int, among func(*cohort) bool) int {
	f.clients.stranded = true
	upTo := len(f.present)
	for _, c := range slices.Backward(f.cohorts) {
		from := upTo - c.count
		if among(c) {
			n := min(replicas, c.count)
			for _, life := range f.present[upTo-n : upTo] {
				f.lives[life].Left = f.now
			}
			f.present = slices.Delete(f.present, upTo-n, upTo)
			replicas -= n
			c.count -= n
			c.backlogs = c.backlogs[:min(len(c.backlogs), c.count)]
		}
		upTo = from
	}
	f.cohorts = slices.DeleteFunc(f.cohorts, func(c *cohort) bool { return c.count == 0 })
	return replicas
}

// InjectFault implements loop.Plant.
func (f *fleet) InjectFault(fault model.Fault, delay time.Duration) {
	if fault.Kind != model.Kill {
		f.injected = append(f.injected, fault)
		return
	}
	if victims := fault.Victims(f.readyAt(f.now)); victims > 0 {
		f.remove(victims, func(c *cohort) bool { return c.readyAt(f.now) })
		f.order(loop.Order{Count: victims, Delay: delay}, true)
	}
}

// Finish implements loop.Plant.
func (f *fleet) Finish() loop.History {
	for i := range f.lives {
		if l := &f.lives[i]; l.Ready > min(l.Left, f.now) {
			l.Ready = loop.Never
		}
	}
	return loop.History{Windows: f.windows, Lives: f.lives}
}

func (f *fleet) readyAt(t time.Duration) (n int) {
	for _, c := range f.cohorts {
		if c.readyAt(t) {
			n += c.count
		}
	}
	return n
}

// saturationAmong discounts a replica by what the dependencies leave it under a rate.
func (f *fleet) saturationAmong(ready int, rate float64) float64 {
	ready = max(1, ready)
	if ready != f.lastSize {
		if f.saturations[ready] == 0 {
			// worth is how many single replicas the fleet equals.
			worth := float64(f.profile.FleetCapacity(ready) / f.profile.Capacity.Low)
			f.saturations[ready] = f.queue.saturation * worth / float64(ready)
		}
		f.lastSize = ready
		f.saturation = f.saturations[ready]
	}
	if len(f.injected) == 0 && len(f.cohorts) == 1 {
		return f.saturation
	}
	return f.throughputLimit(f.saturation*float64(ready), rate) / float64(ready)
}

// arrivals draws a count with this mean.
func (f *fleet) arrivals(mean float64) int {
	if f.spec.Traffic.Arrivals == loadgen.Even {
		return f.owed.offered.take(mean, math.MaxInt)
	}
	return poisson(f.rng, mean)
}

func poisson(rng *rand.Rand, mean float64) (n int) {
	const nearlyNormal = 30 // the mean above which a normal draw is assumed to do
	if mean > nearlyNormal {
		return max(0, int(mean+math.Sqrt(mean)*rng.NormFloat64()+0.5))
	}
	chance := math.Exp(-mean)
	for u := rng.Float64() - chance; u > 0 && chance > 0; u -= chance {
		n++
		chance *= mean / float64(n)
	}
	return n
}

// merge joins the second cohort to the first once nothing tells them apart.
func (f *fleet) merge() {
	if len(f.cohorts) < 2 || f.keepsConnections() {
		return
	}
	mature := func(c *cohort) bool {
		return c.serving && len(c.backlogs) == 0 && c.progress >= f.start.length() && f.now-c.ready > f.traits.Young
	}
	if first, next := f.cohorts[0], f.cohorts[1]; mature(first) && mature(next) {
		first.count += next.count
		f.cohorts = slices.Delete(f.cohorts, 1, 2)
	}
}
