package twin

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// startup is a new replica. Once it is ready, it stands still for as long as its first
// requests were seen to wait, and then speeds up: as it was measured to, or else evenly
// from half its speed, so that at its share of load it is useful when the profile says.
type startup struct {
	boot  time.Duration
	stall float64 // seconds
	// ramp is its speed after the stall, in order.
	ramp []rampPart
	// byRequests has it move along the ramp only while it is busy, as a JIT or a cache does.
	byRequests bool
	// bootCPU is what it reads until it is ready.
	bootCPU float64
	// idle is all that matters of a worker's start.
	idle time.Duration
}

// rampPart is a share of full speed, up to some seconds after the stall, and the seconds of work lost by then.
type rampPart struct{ until, speed, lost float64 }

// coldSpeed is assumed where no ramp was measured.
const coldSpeed = 0.5

// length is the seconds of progress after which it is warm.
func (s *startup) length() float64 {
	if len(s.ramp) == 0 {
		return s.stall
	}
	return s.stall + s.ramp[len(s.ramp)-1].until
}

// speed is the mean over some seconds of progress. It is full during the stall, which is held
// as a backlog to be worked off first.
func (s *startup) speed(progress, seconds float64) float64 {
	if progress >= s.length() {
		return 1
	}
	return 1 - (s.lostBy(progress+seconds)-s.lostBy(progress))/seconds
}

// lostBy is the seconds of work that the ramp has cost at some progress.
func (s *startup) lostBy(progress float64) float64 {
	t := progress - s.stall
	if t <= 0 || len(s.ramp) == 0 {
		return 0
	}
	i := sort.Search(len(s.ramp)-1, func(i int) bool { return s.ramp[i].until >= t })
	p := s.ramp[i]
	return p.lost - (1-p.speed)*max(0, p.until-t)
}

// then adds a part to the ramp.
func (s *startup) then(until, speed float64) {
	var last rampPart
	if len(s.ramp) > 0 {
		last = s.ramp[len(s.ramp)-1]
	}
	lost := last.lost + (1-speed)*(until-last.until)
	s.ramp = append(s.ramp, rampPart{until: until, speed: speed, lost: lost})
}

// slower takes longer over each part by a factor.
func (s startup) slower(by float64) startup {
	s.boot = units.Times(s.boot, by)
	s.idle = units.Times(s.idle, by)
	s.stall *= by
	s.ramp = slices.Clone(s.ramp)
	for i := range s.ramp {
		s.ramp[i].until *= by
		s.ramp[i].lost *= by
	}
	return s
}

// typedInUtilization is assumed for a start whose load the profile does not give. A lighter one would
// not feel half speed.
const typedInUtilization = 0.7

func newStartup(p model.Profile, q *queue, end End) (s startup) {
	w := p.Warmup
	if w == nil || w.Useful == 0 {
		return s
	}
	utilization := typedInUtilization
	if w.Rate > 0 {
		utilization = float64(w.Rate) / q.saturation
	}
	slower := float64(atEnd(end, w.Useful, w.UsefulHigh, w.UsefulLow) / w.Useful)
	warming := w.Useful - w.Ready
	if len(w.Speeds) > 0 {
		s = measuredRamp(w, q, utilization).slower(slower)
	} else {
		s = evenRamp(slower*float64(warming), slower*firstWait(w), q, utilization)
	}
	s.boot = units.Times(w.Ready.Duration(), slower)
	lostOnEvenRamp := warming * (1 - coldSpeed) / 2
	s.idle = units.Times(cmp.Or(w.Idle, w.Ready+lostOnEvenRamp).Duration(), slower)
	if w.Ready > 0 && p.CPURequest > 0 {
		s.bootCPU = 100 * float64(w.BootCPU/w.Ready) / float64(p.CPURequest)
	}
	return s
}

// measuredRamp goes by requests unless going by time explains the cold starts clearly better. Those
// were at a lighter load, which draws out only a ramp that goes by requests.
func measuredRamp(w *model.Warmup, q *queue, utilization float64) (s startup) {
	// Two times are assumed to differ clearly if they do so by a factor, after some seconds for noise.
	const factor, noise = 2, 1
	for _, speed := range w.Speeds {
		if speed.Served == 0 {
			s.stall = float64(speed.Until)
		} else {
			s.then(float64(speed.Until)-s.stall, float64(speed.Share))
		}
	}
	warming := float64(w.Useful - w.Ready)
	misfit := func(byRequests bool) float64 {
		tried := s
		tried.byRequests = byRequests
		return math.Abs(tried.lateUntil(utilization, q.allowedWait, max(warming, 2*s.length(), 1)) - warming)
	}
	s.byRequests = misfit(false) > misfit(true)/factor-noise
	// A replica can be slow to answer and still complete as much, which only the cold starts show.
	explained := s.lateUntil(utilization, q.allowedWait, max(warming, 1))
	if warming > factor*(explained+noise) {
		return evenRamp(warming, firstWait(w), q, utilization)
	}
	return s
}

// evenRamp stalls for the first wait, and then speeds up over as long as leaves it late while it warms.
func evenRamp(warming, firstWait float64, q *queue, utilization float64) startup {
	// These are assumed.
	const (
		// nearlyTimedOut is the share of the timeout from which a wait may have been cut short.
		nearlyTimedOut = 0.95
		// The ramp has some parts, and is one of some lengths up to a multiple of the time to warm.
		parts, lengths, longest = 16, 200, 4
	)
	if warming <= 0 {
		return startup{}
	}
	// A stall this long would by itself leave requests late until the replica is useful.
	wholeStall := q.allowedWait + warming*(1-utilization)
	if firstWait >= min(wholeStall, nearlyTimedOut*q.timeout) {
		return startup{stall: wholeStall}
	}
	lasting := func(length int) startup {
		s := startup{stall: firstWait}
		for i := 0.0; length > 0 && i < parts; i++ {
			until := longest * warming * float64(length) / lengths * (i + 1) / parts
			s.then(until, coldSpeed+(1-coldSpeed)*(i+0.5)/parts)
		}
		return s
	}
	return lasting(sort.Search(lengths, func(length int) bool {
		s := lasting(length)
		return s.lateUntil(utilization, q.allowedWait, warming) >= warming
	}))
}

// firstWait is the median over the starts of the worst latency in each.
func firstWait(w *model.Warmup) float64 {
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

// lateUntil is the last moment, up to twice a span, at which an even load is late.
func (s *startup) lateUntil(utilization, allowedWait, span float64) (last float64) {
	const stepsInASpan = 200 // assumed to be fine enough
	dt := span / stepsInASpan
	backlog := s.stall // in seconds of a warm replica's work
	var progress float64
	for t := 0.0; t < 2*span; t += dt {
		speed := s.speed(progress, dt)
		done := min(backlog+utilization*dt, speed*dt)
		backlog += utilization*dt - done
		if backlog > allowedWait*s.speed(progress, allowedWait) {
			last = t
		}
		progress += s.advance(dt, done/speed)
	}
	return last
}

// advance is the progress in some seconds, for some of which it was busy.
func (s *startup) advance(seconds, busy float64) float64 {
	if s.byRequests {
		return busy
	}
	return seconds
}
