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
	ramp []pace
	// byRequests has it move along the ramp only while it is busy, as a JIT or a cache does.
	byRequests bool
	// bootCPU is what it reads until it is ready.
	bootCPU float64
	// idle is all that matters of a worker's start.
	idle time.Duration
}

// pace is a share of full speed, up to some seconds after the stall, and the seconds of work lost by then.
type pace struct{ until, speed, lost float64 }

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
	var last pace
	if len(s.ramp) > 0 {
		last = s.ramp[len(s.ramp)-1]
	}
	s.ramp = append(s.ramp, pace{until, speed, last.lost + (1-speed)*(until-last.until)})
}

// slower takes longer over each part by a factor.
func (s startup) slower(by float64) startup {
	s.boot, s.idle = units.Times(s.boot, by), units.Times(s.idle, by)
	s.stall *= by
	s.ramp = slices.Clone(s.ramp)
	for i := range s.ramp {
		s.ramp[i].until *= by
		s.ramp[i].lost *= by
	}
	return s
}

func newStartup(p model.Profile, q queue, end End) (s startup) {
	w := p.Warmup
	if w == nil || w.Useful == 0 {
		return s
	}
	// A typed-in profile does not say at what load. A lighter one than this would not feel half speed.
	load := 0.7
	if w.Rate > 0 {
		load = float64(w.Rate) / q.saturation
	}
	slower := float64([]units.Seconds{w.Useful, w.UsefulHigh, w.UsefulLow}[end] / w.Useful)
	if len(w.Speeds) > 0 {
		s = measuredRamp(w, q, load).slower(slower)
	} else {
		s = evenRamp(slower*float64(w.Useful-w.Ready), slower*firstWait(w), q, load)
	}
	s.boot = units.Times(w.Ready.Duration(), slower)
	s.idle = units.Times(cmp.Or(w.Idle, w.Ready+(w.Useful-w.Ready)*(1-coldSpeed)/2).Duration(), slower)
	if w.Ready > 0 && p.CPURequest > 0 {
		s.bootCPU = 100 * float64(w.BootCPU/w.Ready) / float64(p.CPURequest)
	}
	return s
}

// measuredRamp goes by requests unless going by time explains the cold starts clearly better. Those
// were at a lighter load, which draws out only a ramp that goes by requests.
func measuredRamp(w *model.Warmup, q queue, load float64) (s startup) {
	for _, speed := range w.Speeds {
		if speed.Served == 0 {
			s.stall = float64(speed.Until)
		} else {
			s.then(float64(speed.Until)-s.stall, float64(speed.Share))
		}
	}
	warming := float64(w.Useful - w.Ready)
	miss := func(byRequests bool) float64 {
		s.byRequests = byRequests
		return math.Abs(s.coldFor(load, q.patience, max(warming, 2*s.length(), 1)) - warming)
	}
	byTime := miss(false)
	s.byRequests = byTime > miss(true)/2-1
	// A replica can be slow to answer and still complete as much, which only the cold starts show.
	if explained := s.coldFor(load, q.patience, max(warming, 1)); warming > 2*explained+2 {
		return evenRamp(warming, firstWait(w), q, load)
	}
	return s
}

func evenRamp(warming, firstWait float64, q queue, load float64) (s startup) {
	if warming <= 0 {
		return s
	}
	whole := q.patience + warming*(1-load)
	if firstWait >= min(whole, 0.95*q.timeout) {
		return startup{stall: whole}
	}
	const tries, steps = 200, 16
	lasting := func(try int) startup {
		s := startup{stall: firstWait}
		for i := 0.0; try > 0 && i < steps; i++ {
			until := 4 * warming * float64(try) / tries * (i + 1) / steps
			s.then(until, coldSpeed+(1-coldSpeed)*(i+0.5)/steps)
		}
		return s
	}
	return lasting(sort.Search(tries, func(try int) bool {
		s := lasting(try)
		return s.coldFor(load, q.patience, warming) >= warming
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

// coldFor is the last moment, up to twice a span, at which an even load is late.
func (s *startup) coldFor(load, patience, span float64) (last float64) {
	backlog, progress, dt := s.stall, 0.0, span/200
	for t := 0.0; t < 2*span; t += dt {
		speed := s.speed(progress, dt)
		done := min(backlog+load*dt, speed*dt)
		backlog += load*dt - done
		if backlog > patience*s.speed(progress, patience) {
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
