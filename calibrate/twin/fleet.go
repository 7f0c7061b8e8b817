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
	step          = loop.Step
	longestStride = 5 * time.Second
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
	// saturations remembers a replica's by the size of the fleet.
	saturations map[int]float64
	sized       int
	saturation  float64
	// injected are the faults of dependencies so far.
	injected []model.Fault
	// guarded is set if the controller looks at the dependencies.
	guarded bool
	// followed is the most replicas of a cohort that have a backlog of their own.
	followed int

	recorder
	seen     loop.Snapshot
	readings controller.Readings
	usage    []loadgen.Used
}

func newFleet(t *Twin, trial Trial) fleet {
	f := fleet{
		Twin: t, Trial: trial, traits: trial.Config.Traits(), rng: rand.New(rand.NewPCG(trial.Seed, 0)), unread: t.Unread(trial.Config),
		end: trial.Shape.Duration(), stride: longestStride, saturations: map[int]float64{}, guarded: len(trial.Config.Settings().Guardrails.Downstream) > 0,
	}
	f.followed = min(mostFollowed, cmp.Or(trial.StandIns, mostFollowed))
	for period := units.Times(f.traits.Period, 1/trial.Speed); f.stride > step && period%f.stride != 0; {
		f.stride -= step
	}
	if trial.Sampled {
		f.stride, f.sampleAge = step, f.rng.Float64()
	}
	if len(trial.Faults) > 0 {
		f.stride = step
	}
	f.recorder = newRecorder(t.spec.SLO, &t.queue, f.end)
	if trial.Sampled { // a live run has a window for each step
		f.grain = 0
	}
	if trial.Replicas > 0 {
		const before = -controller.Settled
		f.enlist(&cohort{count: trial.Replicas, launched: before, ready: before, serving: true, progress: math.Inf(1)}, loop.Life{Ordered: before})
	}
	return f
}

// left is the time to the end, or to where another plant takes over.
func (f *fleet) left() time.Duration {
	if f.now < f.From {
		return f.From - f.now
	}
	return f.end - f.now
}

func (f *fleet) enlist(c *cohort, life loop.Life) {
	f.cohorts = append(f.cohorts, c)
	life.Launched, life.Ready, life.Left = c.launched, c.ready, loop.Never
	for range c.count {
		f.present, f.lives = append(f.present, len(f.lives)), append(f.lives, life)
	}
}

// Add implements loop.Plant.
func (f *fleet) Add(o loop.Order) { f.order(o, false) }

func (f *fleet) order(o loop.Order, replacement bool) {
	c := &cohort{count: o.Count, launched: f.now + o.Delay, ready: f.now + o.Delay}
	if !o.Booted {
		c.ready += f.start.boot
	}
	f.enlist(c, loop.Life{Ordered: f.now, Replacement: replacement})
}

// Remove implements loop.Plant.
func (f *fleet) Remove(replicas int) {
	replicas = f.remove(replicas, func(c *cohort) bool { return !c.readyAt(f.now) })
	f.remove(replicas, func(*cohort) bool { return true })
}

// remove takes the newest of some cohorts, and returns how many more are to go.
func (f *fleet) remove(replicas int, among func(*cohort) bool) int {
	upTo := len(f.present)
	for _, c := range slices.Backward(f.cohorts) {
		from := upTo - c.count
		if n := min(replicas, c.count); among(c) {
			for _, life := range f.present[upTo-n : upTo] {
				f.lives[life].Left = f.now
			}
			f.present = slices.Delete(f.present, upTo-n, upTo)
			c.count, replicas = c.count-n, replicas-n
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
	} else if victims := fault.Victims(f.readyAt(f.now)); victims > 0 {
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
	if ready != f.sized {
		if f.saturations[ready] == 0 {
			f.saturations[ready] = f.queue.saturation * float64(f.profile.FleetCapacity(ready)/f.profile.Capacity.Low) / float64(ready)
		}
		f.sized, f.saturation = ready, f.saturations[ready]
	}
	if len(f.injected) == 0 && len(f.cohorts) == 1 {
		return f.saturation
	}
	return f.within(f.saturation*float64(ready), rate) / float64(ready)
}

// arrivals draws a count with this mean.
func (f *fleet) arrivals(mean float64) int {
	if f.spec.Traffic.Arrivals == loadgen.Even {
		return f.owed.offered.take(mean, math.MaxInt)
	}
	return poisson(f.rng, mean)
}

func poisson(rng *rand.Rand, mean float64) (n int) {
	if mean > 30 {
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
	if len(f.cohorts) < 2 {
		return
	}
	alike := func(c *cohort) bool {
		return c.serving && len(c.backlogs) == 0 && c.progress >= f.start.length() && f.now-c.ready > f.traits.Young
	}
	if first, next := f.cohorts[0], f.cohorts[1]; alike(first) && alike(next) {
		first.count += next.count
		f.cohorts = slices.Delete(f.cohorts, 1, 2)
	}
}

// observe reads the fleet as the live plant does. held is what the load has waiting, and is
// shared out over the replicas as the answers are, unless it is a queue's.
func (f *fleet) observe(w *loadgen.Window, held controller.Reading) loop.Snapshot {
	ready, seconds := float64(f.readyAt(f.now)), w.Length.Seconds()
	f.readings = append(f.readings[:0], controller.Reading{Signal: model.RPS, Value: float64(w.Offered+w.Retried) / seconds}, held,
		controller.Reading{Signal: model.Tail, Value: w.Tail.Seconds()})
	for _, u := range w.Usage {
		f.readings = append(f.readings, controller.Reading{Signal: u.Signal, Value: u.Mean()})
	}
	f.seen.T, f.seen.Totals, f.seen.Groups = f.now, f.readings, f.seen.Groups[:0]
	for _, c := range f.cohorts {
		g := controller.Group{Count: c.count, Launched: c.launched <= f.now, Ready: c.readyAt(f.now), Age: max(0, f.now-c.launched), ReadyFor: max(0, f.now-c.ready)}
		first := len(f.readings)
		if c.unready > 0 {
			g.UnreadyFor = f.now - c.unready + time.Nanosecond
		}
		if g.Ready {
			f.readings = append(f.readings,
				controller.Reading{Signal: model.RPS, Value: float64(w.Served+w.Refused) / seconds / ready}, controller.Reading{Signal: held.Signal, Value: held.Value / ready})
		}
		if c.ready <= f.now {
			for _, curve := range f.signals.own {
				f.readings = append(f.readings, controller.Reading{Signal: curve.signal, Value: f.read(curve, c)})
			}
			for _, s := range f.unread {
				f.readings = append(f.readings, controller.Reading{Signal: s})
			}
		} else if g.Launched && f.start.bootCPU > 0 {
			f.readings = append(f.readings, controller.Reading{Signal: model.CPU, Value: f.start.bootCPU})
		}
		g.Readings = f.readings[first:]
		f.seen.Groups = append(f.seen.Groups, g)
	}
	return f.seen
}

// read takes the curve at the noiseless rate and lets chance move it in proportion,
// since a curve of long trials says nothing of how a second's readings bend.
func (f *fleet) read(curve *curve, c *cohort) float64 {
	w := c.work
	if f.Sampled {
		w = c.over(f.sampleAge)
	}
	if w.usual <= 0 || f.pausedFor(f.now-step) > 0 {
		return 0
	}
	v := min(curve.at(w.usual/w.seconds)*w.worked/w.usual, curve.at(curve.top))
	// A replica that waits for its dependencies does not work itself.
	return v + c.distress*(curve.overload*f.saturation/f.queue.saturation-v)
}
