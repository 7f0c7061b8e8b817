package tune

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// surgeTime is how quickly a surge arrives.
const surgeTime = 10 * time.Second

// moment is where a load is given a surge, and the fleet that it had then.
type moment struct {
	at       time.Duration
	replicas int
}

// weakest stands for "at any hour". At each level of the load, it is the moment when
// what is about to arrive is greatest beside the fleet, and the peak tries max. Where the load is taken as
// steady, the fleet is the smallest that the dead band allows.
func (b *bench) weakest(c controller.Config, p *piece, fleet score.Counts) (all []moment) {
	if !p.grows() {
		for _, at := range []time.Duration{0, p.peak} {
			rate := p.demand.Rate(at)
			if !b.onBacklog() {
				rate /= units.Rate(1 + b.traits.Tolerance)
			}
			all = append(all, moment{at, b.twin.Settled(c, p.start.Later(at), rate)})
		}
		return all
	}
	const levels = 8 // each √2 under the last
	var exposures [levels]float64
	all, peak := make([]moment, levels), slices.Max(p.ahead)
	for i, ahead := range p.ahead {
		m := moment{at: time.Duration(i) * p.every}
		m.replicas = fleet.At(m.at)
		level := int(min(levels-1, 2*math.Log2(float64(max(1, peak/max(ahead, 1e-9))))))
		if exposure := float64(ahead / b.serves[max(1, m.replicas)]); exposure > exposures[level] {
			exposures[level], all[level] = exposure, m
		}
	}
	return append(slices.DeleteFunc(all, func(m moment) bool { return m == moment{} }), moment{p.peak, fleet.At(p.peak)})
}

// Surge is a lasting rise on top of a load, after a lead that fills the controller's windows.
type Surge struct {
	twin.Trial
	// At is where in the load it comes.
	At time.Duration
}

// surging is the load of one.
type surging struct {
	loadgen.Recorded
	lead time.Duration
}

func (s surging) Rise() (time.Duration, bool) { return s.lead, true }

// Surges are those that the search would put a config to on an everyday load. Each is at one of
// the load's weakest moments, and on one of several seeds.
func Surges(ctx context.Context, t Task, l spec.Load, c controller.Config) (all []Surge) {
	pr := problem{Spec: &t.Spec, profile: t.Profile, signal: c.Settings().Signal, traits: c.Traits()}
	pr.reaction = pr.worstReaction()
	b := newBench(ctx, &space{rule: rule{problem: pr}}, t.Seed, new(counts))
	for _, trial := range b.seeded(b.newPiece(l, l.Begin()), true) {
		if trial.surging == nil {
			continue
		}
		_, record := b.run(b.twin.Trial(l, trial.start, c, trial.seed), trial.scorer)
		for i, m := range b.weakest(c, trial.piece, score.Desired(record.Lives)) {
			all = append(all, Surge{b.surgeAt(c, trial, m, i, float64(1+b.Surge), b.SLO.MaxBreach), m.at})
		}
	}
	return all
}

// surge gives a load a lasting rise by a factor at each moment, and says how the first
// breach of over a length came about.
func (b *bench) surge(c controller.Config, t *trial, moments []moment, factor float64, longest units.Seconds) (miss string) {
	for i, m := range moments {
		trial := b.surgeAt(c, t, m, i, factor, longest)
		trial.Patience = longest.Duration() + time.Second
		l := spec.Load{Shape: trial.Shape, Expect: t.Expect}
		if run, _ := b.run(trial, b.twin.Scorer(l)); run.Longest > longest {
			return fmt.Sprintf("a %s surge on %s, at %s with %s, has a breach of over %s",
				units.Share(factor-1), t.Name, t.demand.Rate(m.at), units.Count(m.replicas, "replica"), longest)
		}
	}
	return ""
}

// surgeAt lasts long enough to show a breach of a length.
func (b *bench) surgeAt(c controller.Config, t *trial, m moment, index int, factor float64, longest units.Seconds) twin.Trial {
	lead := min(b.traits.Detection, time.Hour)
	enough := min(max(t.demand.Rate(m.at), 0.1).Time(3*score.MinRequests), time.Hour)
	if b.SLO.Queue {
		enough = max(enough, 3*(b.SLO.Latency.Duration()+b.reaction))
	}
	length := lead + surgeTime + max(min(3*b.reaction, 2*time.Hour), enough) + 2*longest.Duration()
	rates := make([]units.Rate, length/time.Second)
	for second := range rates {
		since := time.Duration(second)*time.Second - lead
		rates[second] = t.demand.Rate(m.at)
		if t.grows() {
			rates[second] = t.Shape.Rate(m.at + since)
		}
		rates[second] *= units.Rate(1 + (factor-1)*min(1, max(0, float64(since)/float64(surgeTime))))
	}
	l := t.Load
	l.Shape = surging{loadgen.Recorded{Step: time.Second, Rates: rates}, lead}
	l.Faults = nil
	trial := b.twin.Trial(l, t.start.Later(m.at-lead), c, t.seed*16+uint64(index))
	trial.Replicas = m.replicas
	return trial
}

// largestSpike is the most, in steps of 5% and up to ten times, by which the everyday
// loads can rise at any hour and be held. It is zero if they are not held at all.
func (b *bench) largestSpike(c controller.Config) float64 {
	const grain, most = 0.05, 180
	held := most
	for _, t := range b.trials {
		if !t.Everyday || t.seed != b.seed+1 || t.surging != nil {
			continue
		}
		trial := b.twin.Trial(t.Load, t.start, c, t.seed)
		if t.grows() {
			trial.Patience = b.SLO.MaxBreach.Duration() + time.Second
		}
		run, record := b.run(trial, t.scorer)
		if t.grows() && !run.Held {
			return 0
		}
		moments := b.weakest(c, t.piece, score.Desired(record.Lives))
		low, high := -1, held+1
		// The answer so far is tried first. Most are small, so the halving is by ratio.
		for i := held; low+1 < high; i = int((math.Sqrt((1+grain*float64(low))*(1+grain*float64(high))) - 1) / grain) {
			i = min(max(i, low+1), high-1)
			if b.surge(c, t, moments, 1+grain*float64(i), b.SLO.MaxBreach) == "" {
				low = i
			} else {
				high = i
			}
		}
		if held = low; held < 0 {
			return 0
		}
	}
	return units.Round(1+grain*float64(held), 3)
}
