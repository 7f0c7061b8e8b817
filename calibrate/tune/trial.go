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
	// mostDaysWhole is the longest trace that is tried whole, and costDays how many of its days give the cost.
	mostDaysWhole = 9
	costDays      = 2
	// seededDays are the busiest, which are tried on every seed. The rest differ enough among themselves.
	seededDays = 14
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
	// readsHigh has the autoscaler see more of each signal than the profile does.
	readsHigh bool
}

func (t *trial) isSurge() bool { return t.surgeOn != nil }

// segment is a load, or a part of a long one, with what its trials share.
type segment struct {
	spec.Load
	start  controller.Start
	scorer *score.Scorer
	demand loadgen.Shape
	peakAt time.Duration
	// aheadStep is the time between the moments that are looked at for its weakest.
	aheadStep time.Duration
	aheadBy   memo[time.Duration, []units.Rate]
}

// ahead has the highest rate within a reaction time of each multiple of aheadStep.
func (seg *segment) ahead(reaction time.Duration) []units.Rate {
	return seg.aheadBy.get(reaction, func() (all []units.Rate) {
		for t := time.Duration(0); t < seg.Shape.Duration(); t += seg.aheadStep {
			all = append(all, seg.Shape.Highest(t, t+reaction))
		}
		return all
	})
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
	// A forecast is not given the days before a diurnal load, which are the load itself.
	start := controller.Start{Calendar: l.Begin().Calendar}
	if !recorded || days <= costDays {
		return s.onEachSeed(s.newSegment(l, start), true)
	}
	daily := s.dailyTrials(l, days)
	if days > mostDaysWhole {
		return daily
	}
	// A few days steer the search, and the whole trace judges what it finds.
	steering := slices.DeleteFunc(daily, func(t *trial) bool { return !t.screening })
	return append(steering, s.onEachSeed(s.newSegment(l, start), false)...)
}

// dailyTrials cuts a trace into days, so that a year costs little more to search than a day.
// A few, spread evenly from the busiest to the quietest, give the cost.
func (s *searcher) dailyTrials(l spec.Load, days int) (all []*trial) {
	segments := make([]*segment, days)
	for i := range segments {
		from := min(time.Duration(i)*day, l.Shape.Duration()-day)
		segments[i] = s.traceSegment(l, from, from+day+dayOverlap)
	}
	// The busiest days are the likeliest to fail.
	slices.SortStableFunc(segments, func(a, b *segment) int { return cmp.Compare(b.peak(), a.peak()) })
	var sampled int
	for i, seg := range segments {
		isSample := i == (2*sampled+1)*days/(2*costDays)
		if isSample {
			sampled++
		}
		trials := s.onEachSeed(seg, isSample)
		all = append(all, slices.DeleteFunc(trials, func(t *trial) bool {
			return t.seed != s.firstSeed() && i >= seededDays
		})...)
	}
	all[0].screening = all[0].screening || days > mostDaysWhole
	return all
}

func (seg *segment) peak() units.Rate { return seg.demand.Rate(seg.peakAt) }

// onEachSeed makes a segment's trials. If it is sampled, its first seed screens and counts towards the cost.
func (s *searcher) onEachSeed(seg *segment, sampled bool) (all []*trial) {
	for i := range s.seedCount() {
		first := sampled && i == 0
		t := &trial{
			segment:   seg,
			seed:      s.firstSeed() + i,
			costs:     first && seg.Everyday,
			screening: first || seg.Shape.Duration() <= shortLoad,
			readsHigh: i >= seeds,
		}
		all = append(all, t)
		if seg.Everyday && s.Surge > 0 {
			all = append(all, &trial{segment: seg, seed: t.seed, surgeOn: t, screening: first, readsHigh: t.readsHigh})
		}
	}
	return all
}

// scaleOutHurts reports whether a new replica is slow for long enough to be a breach by itself.
func (pr problem) scaleOutHurts() bool {
	slowest := units.InSeconds(pr.profile.Startup() - pr.profile.Boot())
	return slowest > allowance*pr.SLO.MaxBreach
}

// seedCount has one more where settings could pass by only just not scaling out, which a signal
// that reads a little high would undo.
func (pr problem) seedCount() uint64 {
	if pr.scaleOutHurts() {
		return seeds + 1
	}
	return seeds
}

// firstSeed leaves the task's own unused, for judging the winner afresh.
func (s *searcher) firstSeed() uint64 { return s.seed + 1 }
