package score

import (
	"slices"
	"sort"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Explain adds what a report shows of a run, and a search has no use for: its
// timeline, and the evidence of why each breach came about.
func (s *Scorer) Explain(run *result.Run, r loop.Record) {
	f := fleet{
		desired:  Desired(r.Lives),
		launched: census(r.Lives, func(l loop.Life) time.Duration { return l.Launched }, resolution),
		ready:    Ready(r.Lives),
		useful:   census(r.Lives, s.useful, resolution),
	}
	run.Timeline = s.timeline(r.Windows, f)
	for i := range run.Breaches {
		s.evidence(&run.Breaches[i], r.Windows, f)
	}
	if len(run.Breaches) == 0 && !run.Held {
		whole := result.Breach{End: run.Duration}
		s.evidence(&whole, r.Windows, f)
		run.Bottlenecks = whole.Bottlenecks
	}
}

// fleet counts the replicas that have reached each moment of their life.
type fleet struct{ desired, launched, ready, useful Counts }

// starting is the replicas that have been launched, and are not yet useful.
func (f fleet) starting(at time.Duration) int { return f.launched.At(at) - f.useful.At(at) }

func middle(w loadgen.Window) time.Duration { return w.Start + w.Length/2 }

// timeline has a tick for each window, or for several in a long run.
func (s *Scorer) timeline(windows []loadgen.Window, f fleet) (ticks []result.Tick) {
	const mostTicks = 720 // a limit on the size of a result
	least := s.Shape.Duration() / mostTicks
	for len(windows) > 0 {
		n := 1
		for n < len(windows) && windows[n].Start < windows[0].Start+least {
			n++
		}
		ticks = append(ticks, s.tick(loadgen.Merge(windows[:n]), f))
		windows = windows[n:]
	}
	return ticks
}

func (s *Scorer) tick(w loadgen.Window, f fleet) result.Tick {
	at := middle(w)
	tick := result.Tick{
		T:       units.InSeconds(w.Start),
		Offered: w.OfferedRate(),
		Served:  w.ServedRate(),
		Retried: w.RetriedRate(),
		Needed:  s.needed.At(at),
		Desired: f.desired.At(at),
		Ready:   max(0, f.ready.At(at)-w.Unready),
		Useful:  max(0, f.useful.At(at)-w.Unready),
		Backlog: s.variant.backlog(w.Backlog),
	}
	if w.Offered > 0 {
		tick.Latency = units.InSeconds(w.Latency(s.SLO.Quantile()))
		tick.Bad = new(w.BadShare())
		// Latency is only approximate, and must not contradict the count of bad requests.
		if w.BadShare() <= s.SLO.AllowedBad() {
			tick.Latency = min(tick.Latency, s.SLO.Latency)
		}
	}
	for _, u := range w.Usage {
		if tick.Usage == nil {
			tick.Usage = map[model.Signal]float64{}
		}
		tick.Usage[u.Signal] = units.Round(u.Mean(), 3)
	}
	return tick
}

func (s *Scorer) evidence(b *result.Breach, windows []loadgen.Window, f fleet) {
	from := func(t time.Duration) int {
		return sort.Search(len(windows), func(i int) bool { return middle(windows[i]) >= t })
	}
	// A job is late for what happens while it waits.
	end := b.End.Duration() + s.SLO.Buffer()
	during := windows[from(b.Start.Duration()):from(end)]
	tooFew := func(w loadgen.Window) bool { return f.useful.At(middle(w)) < s.needed.At(middle(w)) }
	b.Enough = !slices.ContainsFunc(during, tooFew)
	for _, u := range loadgen.Merge(during).Usage {
		if u.Signal == model.CPU {
			b.CPU = new(units.Round(u.Mean(), 3))
		} else if bottleneck, found := bottleneckOf(u.Signal, during, f); found {
			b.Bottlenecks = append(b.Bottlenecks, bottleneck)
		}
	}
}

// bottleneckOf sums up the windows in which a dependency was at a limit, if they are more than a blip.
func bottleneckOf(signal model.Signal, windows []loadgen.Window, f fleet) (result.Bottleneck, bool) {
	const (
		atLimit = 100 * model.Near
		// blip is assumed, and readOver is about the time over which usage is read.
		blip, readOver = 2 * time.Second, 2 * time.Second
	)
	var sum loadgen.Window
	var ready, starting []int
	for _, w := range windows {
		if w.Used(signal) >= atLimit {
			sum.Add(&w)
			at := middle(w)
			ready = append(ready, f.ready.At(at))
			starting = append(starting, max(f.starting(at), f.starting(max(0, at-readOver))))
		}
	}
	if sum.Length < blip {
		return result.Bottleneck{}, false
	}
	median := func(counts []int) int { return slices.Sorted(slices.Values(counts))[len(counts)/2] }
	return result.Bottleneck{
		Signal:   signal,
		Value:    units.Round(sum.Used(signal), 3),
		For:      units.InSeconds(sum.Length),
		Served:   sum.ServedRate(),
		Ready:    median(ready),
		Starting: median(starting),
	}, true
}
