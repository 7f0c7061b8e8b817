package tune

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

const (
	// shortestHoldout is derived: a day to learn from, and one to be judged on.
	shortestHoldout = 2 * day
	// longestLearnt and longestJudged are stated limits.
	longestLearnt = 14 * day
	longestJudged = 7 * day
	// scheduleGrain is what a schedule's times are multiples of. Assumed.
	scheduleGrain = 15 * time.Minute
)

// scheduleSpans are how far a daily schedule reaches to each side of a rise: for a rush, or a busy part
// of the day. Assumed.
var scheduleSpans = []time.Duration{30 * time.Minute, 3 * time.Hour}

// holdout is a searcher on the later days of a trace, for the levers that learn from the earlier ones.
type holdout struct {
	*searcher
	// baseline is the best on those days with no lever.
	baseline judged
	load     spec.Load
	// The trace is learnt from up to learnt, and judged on from then to end.
	learnt, end time.Duration
}

// holdOut splits the longest trace in two, at the nearest whole day.
func (s *searcher) holdOut(winner judged) (holdout, bool) {
	load, ok := s.longestTrace()
	if !ok || load.Shape.Duration() < shortestHoldout {
		return holdout{}, false
	}
	whole := load.Shape.Duration()
	h := holdout{load: load, learnt: min((whole/2 + day/2).Truncate(day), longestLearnt)}
	h.end = min(whole, h.learnt+longestJudged)
	later := s.onEachSeed(s.traceSegment(load, h.learnt, h.end), true)
	h.searcher = s.withTrials(append(s.trialsWithout(load.Name), later...))
	h.baseline = h.solve(winner.point, anyCost, targetAndLowerMin)
	return h, h.baseline.passed()
}

func (pr problem) longestTrace() (longest spec.Load, found bool) {
	for _, l := range pr.loads {
		_, recorded := l.Shape.(loadgen.Recorded)
		if recorded && (!found || l.Shape.Duration() > longest.Shape.Duration()) {
			longest, found = l, true
		}
	}
	return longest, found
}

func (h holdout) split() text.LearntAndJudged {
	return text.LearntAndJudged{Load: h.load.Name, DaysLearnt: int(h.learnt / day), Judged: h.end - h.learnt}
}

func (h holdout) prediction() *result.Lever {
	predicting := h.withSettings(func(s *model.Settings) { s.Predictive = true })
	// A platform that has a forecast may not have one for these settings.
	if !h.couldPredict() || !predicting.build(h.baseline.point).Settings().Predictive {
		return nil
	}
	return predicting.lever(text.PredictionLever(h.split()), h.baseline)
}

// dailySchedule raises min around the time of day at which the load rose most steeply.
func (h holdout) dailySchedule() (best *result.Lever) {
	steepest := h.steepestRise()
	for _, span := range scheduleSpans {
		schedule := h.scheduleAround(steepest, span)
		scheduled := h.variant(h.twin, func(p point) controller.Config {
			return scheduledConfig{Config: h.build(p), schedule: schedule}
		})
		lever := scheduled.lever(text.DailyScheduleLever(schedule, h.split()), h.baseline)
		if best == nil || *lever.Saving > *best.Saving {
			best = lever
		}
	}
	return best
}

// steepestRise is the minute of the days learnt from which the load rose most within a reaction time.
func (h holdout) steepestRise() (steepest time.Duration) {
	shape := h.load.Shape
	riseAt := func(t time.Duration) units.Rate { return shape.Highest(t, t+h.reaction) - shape.Rate(t) }
	for t := time.Duration(0); t < h.learnt; t += time.Minute {
		if riseAt(t) > riseAt(steepest) {
			steepest = t
		}
	}
	return steepest
}

// scheduleAround has a min for the most that came in those hours on any day learnt, and a surge.
func (h holdout) scheduleAround(at, span time.Duration) model.Schedule {
	start := h.load.Start
	from := start.Add(at - span - h.reaction).UTC().Truncate(scheduleGrain)
	to := start.Add(at + span + scheduleGrain).UTC().Truncate(scheduleGrain)
	var peak units.Rate
	for t := from.Sub(start)%day - day; t < h.learnt; t += day {
		end := min(h.learnt, t+to.Sub(from))
		if end > 0 {
			peak = max(peak, h.load.Shape.Highest(max(0, t), end))
		}
	}
	needed := units.Ceil(float64(peak/h.size.each) * float64(1+h.Surge))
	return model.Schedule{From: model.TimeOfDayAt(from), To: model.TimeOfDayAt(to), Min: min(h.highestMin, needed)}
}
