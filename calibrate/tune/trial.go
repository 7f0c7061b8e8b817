package tune

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// seeds is how many each load is tried on. Each has its own phase of the controller's clock.
const seeds = 4

const day = 24 * time.Hour

// trial is one thing that settings must pass: a load, or a part of a long one, on one seed.
type trial struct {
	*piece
	seed uint64
	// surging, if set, makes it the surges at the weakest moments of that trial.
	surging *trial
	// costs marks those on which replica-hours are counted. The search starts with
	// the screening ones, and takes on another only when its winner fails it.
	costs, screening bool
}

// piece is what the trials of one load share.
type piece struct {
	spec.Load
	start  controller.Start
	scorer *score.Scorer
	demand loadgen.Shape
	// ahead has the highest rate within a reaction time of each multiple of every.
	ahead       []units.Rate
	every, peak time.Duration
}

func (b *bench) newPiece(l spec.Load, start controller.Start) *piece {
	p := &piece{Load: l, start: start, scorer: b.twin.Scorer(l), demand: b.demand(l), every: min(max(time.Second, l.Shape.Duration()/8000), time.Minute)}
	p.peak = loadgen.PeakTime(p.demand)
	for t := time.Duration(0); p.grows() && t < l.Shape.Duration(); t += p.every {
		p.ahead = append(p.ahead, l.Shape.Highest(t, t+b.reaction))
	}
	return p
}

// grows reports whether a surge comes on top of the load's own growth. It is not
// timed to hit a step, or a rise that the fleet need only recover from.
func (p *piece) grows() bool {
	_, sharp := p.Shape.Rise()
	return p.Everyday && !sharp && p.Expect == model.Hold
}

// part is a stretch of a trace. A forecast has seen what came before it, and no more.
func (b *bench) part(l spec.Load, from, to time.Duration) *piece {
	whole := l.Shape.(loadgen.Recorded)
	first, last := int(from/whole.Step), min(len(whole.Rates), int((to+whole.Step-1)/whole.Step))
	from = time.Duration(first) * whole.Step
	l = l.Part(first, last)
	start := l.Begin()
	start.Past, start.History = func(t time.Duration) float64 { return float64(whole.Rate(from + t)) }, from
	return b.newPiece(l, start)
}

// trialsOf cuts a trace of much over a week into days, so that a year costs little
// more to search than a week. Seven of them, spread evenly, give the cost.
func (b *bench) trialsOf(l spec.Load) (all []*trial) {
	_, recorded := l.Shape.(loadgen.Recorded)
	days := units.Ceil(float64(l.Shape.Duration()) / float64(day))
	if !recorded || days <= 9 {
		// A forecast is not given the days before a diurnal load, which are the load itself.
		return b.seeded(b.newPiece(l, controller.Start{Calendar: l.Begin().Calendar}), true)
	}
	apart := days / 7
	if apart%7 == 0 {
		apart-- // not the same weekday each time
	}
	for i := range days {
		from := min(time.Duration(i)*day, l.Shape.Duration()-day)
		all = append(all, b.seeded(b.part(l, from, from+day+time.Hour), i%apart == 0 && i/apart < 7)...)
	}
	// The busiest days are the likeliest to fail.
	slices.SortStableFunc(all, func(a, b *trial) int {
		return cmp.Compare(slices.Max(b.Shape.(loadgen.Recorded).Rates), slices.Max(a.Shape.(loadgen.Recorded).Rates))
	})
	all[0].screening = true
	return all
}

func (b *bench) seeded(p *piece, sampled bool) (all []*trial) {
	for i := range uint64(seeds) {
		first := sampled && i == 0
		t := &trial{piece: p, seed: b.seed + 1 + i, costs: first && p.Everyday, screening: first || p.Shape.Duration() <= time.Hour}
		if all = append(all, t); p.Everyday && b.Surge > 0 {
			all = append(all, &trial{piece: p, seed: t.seed, surging: t, screening: first})
		}
	}
	return all
}

// outcome is how settings did in a trial.
type outcome struct {
	// miss says how they failed, and oscillation how they oscillated.
	miss, oscillation string
	// replicaSeconds includes a warm pool that is kept running.
	replicaSeconds float64
	weakest        []moment
}

func (b *bench) play(c controller.Config, t *trial) (o outcome) {
	trial := b.twin.Trial(t.Load, t.start, c, t.seed)
	if t.Expect == model.Hold {
		trial.Patience = b.SLO.MaxBreach.Duration() + time.Second
	}
	run, record := b.run(trial, t.scorer)
	o.replicaSeconds, o.miss = float64(run.ReplicaSeconds+run.Standby), b.shortfall(run, t.piece)
	if run.Restless(0.5) {
		o.oscillation = fmt.Sprintf("the fleet reverses %d times on %s", run.Reversals, t.Name)
		if run.Jobs != nil && run.Jobs.Swings > 0 {
			o.oscillation += fmt.Sprintf(", %d of them by over a third", run.Jobs.Swings)
		}
	}
	if o.miss == "" && t.Everyday {
		o.weakest = b.weakest(c, t.piece, score.Desired(record.Lives))
	}
	return o
}

// shortfall allows half of what the SLO does, so that a winner is neither lucky nor
// inside the twin's error. What is bad at any load is not scaling's to spend.
func (b *bench) shortfall(r result.Run, p *piece) string {
	bad, failed := b.twin.Floor()
	bad, failed = (bad+b.SLO.AllowedBad())/2, (failed+b.SLO.Errors)/2
	from, deadline := p.scorer.Recovery()
	// Chance can add a span to a breach, however short the peak.
	margin := max(units.Times(deadline-from, 0.15), score.SpanTime+time.Second)
	switch by := units.InSeconds(deadline - margin); {
	case r.Longest <= b.SLO.MaxBreach/2 && r.Bad <= bad && r.Failed <= failed:
	case p.Expect == model.Recover && len(r.Breaches) > 0:
		if end := r.Breaches[len(r.Breaches)-1].End; end > by {
			return fmt.Sprintf("%s is still in breach at %s", p.Name, end)
		}
	case p.Expect == model.Recover && r.Held:
	case r.Longest > b.SLO.MaxBreach/2:
		return fmt.Sprintf("%s has a breach of over %s", p.Name, b.SLO.MaxBreach/2)
	case r.Bad > bad:
		return fmt.Sprintf("%s of %s is bad", r.Bad, p.Name)
	default:
		return fmt.Sprintf("%s of %s fails", r.Failed, p.Name)
	}
	return ""
}
