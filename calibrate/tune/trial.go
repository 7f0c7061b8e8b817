package tune

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

const (
	day      = 24 * time.Hour
	weekDays = 7
)

// These are assumed, as a balance of certainty against the time that a search takes.
const (
	// seeds is how many each load is tried on. Each has its own phase of the controller's clock.
	seeds = 4
	// shortLoad is the longest that is screened on every seed.
	shortLoad = time.Hour
	// mostDaysWhole is the longest trace that is not cut into days.
	mostDaysWhole = 9
	// dayOverlap is how far each such day runs into the next.
	dayOverlap = time.Hour
	// aheadSamples is how many moments of a load are looked at for its weakest, from a second to a minute apart.
	aheadSamples = 8000
)

// trial is one thing that settings must pass: a segment on one seed.
type trial struct {
	*segment
	seed uint64
	// surgeOn, if set, makes it the surges at the weakest moments of that trial.
	surgeOn *trial
	// costs marks those on which replica-hours are counted. The search starts with
	// the screening ones, and takes on another only when its winner fails it.
	costs, screening bool
}

func (t *trial) isSurge() bool { return t.surgeOn != nil }

// segment is a load, or a part of a long one, with what its trials share.
type segment struct {
	spec.Load
	start  controller.Start
	scorer *score.Scorer
	demand loadgen.Shape
	peakAt time.Duration
	// ahead has the highest rate within a reaction time of each multiple of aheadStep.
	ahead     []units.Rate
	aheadStep time.Duration
}

func (s *searcher) newSegment(l spec.Load, start controller.Start) *segment {
	seg := &segment{
		Load:      l,
		start:     start,
		scorer:    s.twin.Scorer(l),
		demand:    s.demand(l),
		aheadStep: min(max(time.Second, l.Shape.Duration()/aheadSamples), time.Minute),
	}
	seg.peakAt = loadgen.PeakTime(seg.demand)
	if !seg.grows() {
		return seg
	}
	for t := time.Duration(0); t < l.Shape.Duration(); t += seg.aheadStep {
		seg.ahead = append(seg.ahead, l.Shape.Highest(t, t+s.reaction))
	}
	return seg
}

// grows reports whether a surge comes on top of the load's own growth. It is not
// timed to hit a step, or a rise that the fleet need only recover from.
func (seg *segment) grows() bool {
	_, sharp := seg.Shape.Rise()
	return seg.Everyday && !sharp && seg.Expect == model.Hold
}

// traceSegment is a part of a trace. A forecast has seen what came before it, and no more.
func (s *searcher) traceSegment(l spec.Load, from, to time.Duration) *segment {
	whole := l.Shape.(loadgen.Recorded)
	first := int(from / whole.Step)
	last := min(len(whole.Rates), int((to+whole.Step-1)/whole.Step))
	part := l.Part(first, last)

	skipped := time.Duration(first) * whole.Step
	start := part.Begin()
	start.Past = func(t time.Duration) float64 { return float64(whole.Rate(skipped + t)) }
	start.History = skipped
	return s.newSegment(part, start)
}

func (s *searcher) trialsOf(l spec.Load) []*trial {
	_, recorded := l.Shape.(loadgen.Recorded)
	days := units.Ceil(float64(l.Shape.Duration()) / float64(day))
	if recorded && days > mostDaysWhole {
		return s.dailyTrials(l, days)
	}
	// A forecast is not given the days before a diurnal load, which are the load itself.
	start := controller.Start{Calendar: l.Begin().Calendar}
	return s.onEachSeed(s.newSegment(l, start), true)
}

// dailyTrials cuts a trace into days, so that a year costs little more to search than
// a week. Seven of them, spread evenly, give the cost.
func (s *searcher) dailyTrials(l spec.Load, days int) (all []*trial) {
	apart := days / weekDays
	if apart%weekDays == 0 {
		apart-- // not the same weekday each time
	}
	for i := range days {
		from := min(time.Duration(i)*day, l.Shape.Duration()-day)
		sampled := i%apart == 0 && i/apart < weekDays
		all = append(all, s.onEachSeed(s.traceSegment(l, from, from+day+dayOverlap), sampled)...)
	}
	// The busiest days are the likeliest to fail.
	peak := func(t *trial) units.Rate { return slices.Max(t.Shape.(loadgen.Recorded).Rates) }
	slices.SortStableFunc(all, func(a, b *trial) int { return cmp.Compare(peak(b), peak(a)) })
	all[0].screening = true
	return all
}

// onEachSeed makes a segment's trials. If it is sampled, its first seed screens and counts towards the cost.
func (s *searcher) onEachSeed(seg *segment, sampled bool) (all []*trial) {
	for i := range uint64(seeds) {
		first := sampled && i == 0
		t := &trial{
			segment:   seg,
			seed:      s.firstSeed() + i,
			costs:     first && seg.Everyday,
			screening: first || seg.Shape.Duration() <= shortLoad,
		}
		all = append(all, t)
		if seg.Everyday && s.Surge > 0 {
			all = append(all, &trial{segment: seg, seed: t.seed, surgeOn: t, screening: first})
		}
	}
	return all
}

// firstSeed leaves the task's own unused, for judging the winner afresh.
func (s *searcher) firstSeed() uint64 { return s.seed + 1 }
