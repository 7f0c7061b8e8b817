package controller

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
)

// never is a time so long ago that every cooldown since has run out.
const never = time.Duration(math.MinInt64 / 2)

// Builtin is a target-tracking controller.
type Builtin struct {
	config Config

	current, warming int
	totals           []history[total] // one for each target
	needs            history[int]

	started             bool
	aboveSince          time.Duration
	lastOut, lastChange time.Duration
}

// total is a signal summed over the fleet. An incomplete one is a lower bound.
type total struct {
	value    float64
	complete bool
}

// NewBuiltin returns a controller that has seen nothing yet.
func NewBuiltin(c Config) *Builtin {
	b := &Builtin{config: c, needs: history[int]{span: c.ScaleInWindow}, aboveSince: never, lastOut: never, lastChange: never}
	for range c.Targets {
		b.totals = append(b.totals, history[total]{span: c.Window})
	}
	return b
}

// Period implements Controller.
func (b *Builtin) Period() time.Duration { return b.config.Period }

// Observe implements Controller.
func (b *Builtin) Observe(now time.Duration, o Observation) {
	warm := slices.DeleteFunc(slices.Clone(o.Replicas), func(r Replica) bool { return !r.Ready || r.Age < b.config.Warmup })
	b.current, b.warming = len(o.Replicas), len(o.Replicas)-len(warm)
	if !b.started {
		// Knowing nothing of the past, assume that the fleet was needed.
		b.needs.add(now, b.current)
		b.started = true
	}
	for i, target := range b.config.Targets {
		b.totals[i].add(now, sum(target.Signal, o.Offered, warm))
	}
}

func sum(signal profile.Signal, offered *units.Rate, warm []Replica) total {
	if signal == profile.RPS {
		if offered == nil {
			return total{}
		}
		return total{float64(*offered), true}
	}
	t := total{complete: len(warm) > 0}
	for _, r := range warm {
		v, ok := r.Readings[signal]
		t.value += v
		t.complete = t.complete && ok
	}
	return t
}

// demand is what the signals ask for.
type demand struct {
	replicas float64 // not yet rounded
	reading  string  // of the signal that asks for most
	missing  profile.Signal
}

func (b *Builtin) demand(now time.Duration) demand {
	d := demand{replicas: -1}
	for i, target := range b.config.Targets {
		recent := b.totals[i].recent(now)
		var mean float64
		for _, t := range recent {
			mean += t.value / float64(len(recent))
		}
		if len(recent) == 0 || slices.ContainsFunc(recent, func(t total) bool { return !t.complete }) {
			d.missing = target.Signal
		}
		if replicas := mean / target.Value; replicas > d.replicas {
			d.replicas = replicas
			d.reading = fmt.Sprintf("%s is %s a replica against a target of %s", target.Signal,
				target.Signal.Format(mean/float64(max(1, b.current))), target.Signal.Format(target.Value))
		}
	}
	return d
}

// Decide implements Controller.
func (b *Builtin) Decide(now time.Duration) Decision {
	d := b.decide(now)
	if d.Replicas > b.current {
		b.lastOut, b.aboveSince = now, never
	}
	if d.Replicas != b.current {
		b.lastChange = now
	}
	return d
}

func (b *Builtin) decide(now time.Duration) Decision {
	c := b.config
	if bounded := min(max(b.current, c.Min), c.Max); bounded != b.current {
		return Decision{bounded, fmt.Sprintf("outside the bounds of %d to %d", c.Min, c.Max)}
	}
	d := b.demand(now)
	want := units.Ceil(d.replicas)
	band := float64(b.current) * float64(c.Tolerance)
	above := d.replicas > float64(b.current)+band+1e-9
	below := d.replicas < float64(b.current)-band-1e-9

	// Only a clear and complete reading below the band counts towards a scale-in.
	if below && d.missing == "" && b.warming == 0 {
		b.needs.add(now, want)
	} else {
		b.needs.add(now, max(b.current, min(want, c.Max)))
	}
	need := slices.Max(b.needs.recent(now))
	if above {
		return b.scaleOut(now, want, d.reading)
	}
	b.aboveSince = never
	switch {
	case d.missing != "":
		return b.hold(string(d.missing)+" is missing", "never shrinking on missing metrics")
	case !below:
		return b.hold(d.reading, "within the dead band")
	case want >= b.current:
		return b.hold(d.reading, "one fewer would be over the target")
	}
	return b.scaleIn(now, need, d.reading)
}

func (b *Builtin) hold(reading, why string) Decision {
	return Decision{b.current, reading + ": " + why}
}

func (b *Builtin) scaleOut(now time.Duration, want int, reading string) Decision {
	c := b.config
	if b.aboveSince == never {
		b.aboveSince = now
	}
	switch {
	case b.current == c.Max:
		return b.hold(reading, fmt.Sprintf("needs %d, but is at max", want))
	case now-b.aboveSince < c.Sustain:
		return b.hold(reading, "waiting to see if it lasts")
	case now-b.lastOut < c.ScaleOutCooldown:
		return b.hold(reading, "in the scale-out cooldown")
	case want > c.Max:
		return Decision{c.Max, fmt.Sprintf("%s: needs %d, capped at max", reading, want)}
	}
	return Decision{want, fmt.Sprintf("%s: needs %d", reading, want)}
}

func (b *Builtin) scaleIn(now time.Duration, need int, reading string) Decision {
	c := b.config
	floor := b.current - c.scaleInStep()
	switch {
	case b.current == c.Min:
		return b.hold(reading, "at min")
	case b.warming > 0:
		return b.hold(reading, units.Count(b.warming, "replica")+" still warming up")
	case need >= b.current:
		return b.hold(reading, fmt.Sprintf("needed %d within the scale-in window", need))
	case now-b.lastChange < c.ScaleInCooldown:
		return b.hold(reading, "in the scale-in cooldown")
	case floor > max(need, c.Min):
		return Decision{floor, fmt.Sprintf("%s: needs %d, limited by the scale-in step", reading, need)}
	case need < c.Min:
		return Decision{c.Min, fmt.Sprintf("%s: needs %d, kept at min", reading, need)}
	}
	return Decision{need, fmt.Sprintf("%s: needs %d", reading, need)}
}
