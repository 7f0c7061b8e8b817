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
		desired: Desired(r.Lives), useful: census(r.Lives, s.useful, grain),
		launched: census(r.Lives, func(l loop.Life) time.Duration { return l.Launched }, grain),
		ready:    census(r.Lives, func(l loop.Life) time.Duration { return l.Ready }, grain),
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

func middle(w loadgen.Window) time.Duration { return w.Start + w.Length/2 }

// timeline has a tick for each window, or for several in a long run.
func (s *Scorer) timeline(windows []loadgen.Window, f fleet) (ticks []result.Tick) {
	const most = 720
	for rest, least := windows, s.Shape.Duration()/most; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start < rest[0].Start+least {
			n++
		}
		w := loadgen.Merge(rest[:n])
		at := middle(w)
		tick := result.Tick{
			T: units.InSeconds(w.Start), Offered: w.OfferedRate(), Served: w.ServedRate(), Retried: w.RetriedRate(),
			Needed: s.needed.At(at), Desired: f.desired.At(at), Ready: max(0, f.ready.At(at)-w.Unready), Useful: max(0, f.useful.At(at)-w.Unready),
		}
		if w.Offered > 0 {
			tick.Latency, tick.Bad = units.InSeconds(w.Latency(s.SLO.Quantile())), new(w.BadShare())
		}
		if s.SLO.Queue {
			tick.Backlog = &w.Backlog
		}
		for _, u := range w.Usage {
			if tick.Usage == nil {
				tick.Usage = map[model.Signal]float64{}
			}
			tick.Usage[u.Signal] = units.Round(u.Mean(), 3)
		}
		ticks, rest = append(ticks, tick), rest[n:]
	}
	return ticks
}

func (s *Scorer) evidence(b *result.Breach, windows []loadgen.Window, f fleet) {
	from := func(t time.Duration) int {
		return sort.Search(len(windows), func(i int) bool { return middle(windows[i]) >= t })
	}
	// A job is late for what happens while it waits.
	end := b.End.Duration() + s.SLO.Buffer()
	during := windows[from(b.Start.Duration()):from(end)]
	b.Enough = !slices.ContainsFunc(during, func(w loadgen.Window) bool { return f.useful.At(middle(w)) < s.needed.At(middle(w)) })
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
	const limit, least = 100 * model.Near, 2 * time.Second
	var sum loadgen.Window
	var ready, starting []int
	for _, w := range windows {
		if w.Used(signal) >= limit {
			sum.Add(&w)
			// Usage is read over the last few seconds.
			at, before := middle(w), max(0, middle(w)-least)
			ready = append(ready, f.ready.At(at))
			starting = append(starting, max(f.launched.At(at)-f.useful.At(at), f.launched.At(before)-f.useful.At(before)))
		}
	}
	if sum.Length < least {
		return result.Bottleneck{}, false
	}
	median := func(counts []int) int { return slices.Sorted(slices.Values(counts))[len(counts)/2] }
	return result.Bottleneck{
		Signal: signal, Value: units.Round(sum.Used(signal), 3), For: units.InSeconds(sum.Length), Served: sum.ServedRate(), Ready: median(ready), Starting: median(starting),
	}, true
}
