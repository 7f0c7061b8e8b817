package twin

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
)

// startup is a new replica. Once it is ready, it stands still for as long as its
// first requests were seen to wait, and then speeds up evenly from half its speed,
// so that at its share of load it is useful when the profile says.
type startup struct {
	boot        time.Duration
	stall, ramp float64 // seconds
	// idle is all that matters of a worker's start.
	idle time.Duration
}

const coldSpeed = 0.5

// speed is full during the stall, which is held as a backlog to be worked off first.
func (s startup) speed(readyFor float64) float64 {
	if readyFor < s.stall || readyFor >= s.stall+s.ramp {
		return 1
	}
	return coldSpeed + (1-coldSpeed)*(readyFor-s.stall)/s.ramp
}

func newStartup(w *profile.Warmup, q queue, end End) (s startup) {
	if w == nil || w.Useful == 0 {
		return s
	}
	slower := float64([]units.Seconds{w.Useful, w.UsefulHigh, w.UsefulLow}[end] / w.Useful)
	s.boot = units.Times(w.Ready.Duration(), slower)
	s.idle = units.Times(cmp.Or(w.Idle, w.Ready+(w.Useful-w.Ready)*(1-coldSpeed)/2).Duration(), slower)
	warming := slower * float64(w.Useful-w.Ready)
	if warming <= 0 {
		return s
	}
	// A typed-in profile does not say at what load. A lighter one than this would not feel half speed.
	load := 0.7
	if w.Rate > 0 {
		load = float64(w.Rate) / q.saturation
	}
	whole := q.patience + warming*(1-load)
	if s.stall = slower * firstWait(w); s.stall >= min(whole, 0.95*q.timeout) {
		s.stall = whole
		return s
	}
	const tries = 200
	rampOf := func(i int) float64 { return 4 * warming * float64(i) / tries }
	s.ramp = rampOf(sort.Search(tries, func(i int) bool {
		return startup{stall: s.stall, ramp: rampOf(i)}.coldFor(load, q.patience, warming) >= warming
	}))
	return s
}

// firstWait is the median over the starts of the worst latency in each.
func firstWait(w *profile.Warmup) float64 {
	waits := make([]float64, max(1, len(w.Starts)))
	for i, start := range w.Starts {
		for _, l := range start.Latency {
			if l.T < start.Useful {
				waits[i] = max(waits[i], float64(l.Value))
			}
		}
	}
	slices.Sort(waits)
	return waits[len(waits)/2]
}

// coldFor is the last moment, up to twice a span, at which an even load is late.
func (s startup) coldFor(load, patience, span float64) (last float64) {
	backlog, dt := s.stall, span/200
	for t := 0.0; t < 2*span; t += dt {
		speed := s.speed(t)
		if backlog = max(0, backlog+(load-speed)*dt); backlog > patience*speed {
			last = t
		}
	}
	return last
}
