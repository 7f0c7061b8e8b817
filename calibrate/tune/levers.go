package tune

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// All of these are assumed.
const (
	// fasterStartShare is what that lever leaves of the time from order to useful.
	fasterStartShare = 0.5
	// A running warm pool is poolShareOfSurge of the replicas that a surge adds to the mean fleet.
	// poolNudge rounds a whole number, and so also none, up to the next.
	poolShareOfSurge = 0.5
	poolNudge        = 0.1
)

// levers says what would help most. Each is judged by tuning target and min for it, and is nil if it does not apply.
func (s *searcher) levers(winner judged) []result.Lever {
	tried := []*result.Lever{s.fasterStart(winner), s.warmPool(winner), s.eventSchedule(winner)}
	if h, ok := s.holdOut(winner); ok {
		tried = append(tried, h.dailySchedule(), h.prediction())
	} else if s.couldPredict() {
		tried = append(tried, text.PredictionNotJudged())
	}
	all := make([]result.Lever, 0, len(tried))
	for _, l := range tried {
		if l != nil {
			all = append(all, *l)
		}
	}
	slices.SortStableFunc(all, func(a, b result.Lever) int { return cmp.Compare(rank(b), rank(a)) })
	return all
}

// rank is a lever's saving, and below any saving if it was not judged.
func rank(l result.Lever) units.Share {
	if l.Saving == nil {
		return -1
	}
	return *l.Saving
}

// couldPredict reports whether the platform has a forecast that is switched off.
func (pr problem) couldPredict() bool {
	return pr.traits.Has(controller.Predictive) && !pr.Autoscaler.Base.Settings().Predictive
}

// lever tunes a searcher that has an idea built in, and sets what it finds against a baseline.
func (s *searcher) lever(idea text.LeverIdea, baseline judged) *result.Lever {
	found := s.solve(baseline.point, baseline.cost*(1-worthAChange), targetAndLowerMin)
	if !found.passed() {
		return idea.SavesNothing()
	}
	return idea.Saves(units.Share(1-found.cost/baseline.cost), s.settingsAt(found.point))
}

func (s *searcher) fasterStart(winner judged) *result.Lever {
	start := units.InSeconds(s.reaction - s.traits.Detection)
	if start == 0 {
		return nil
	}
	faster := s.variant(s.twin.Quicker(fasterStartShare), s.build)
	return faster.lever(text.FasterStartLever(fasterStartShare*start, start), winner)
}

func (s *searcher) warmPool(winner judged) *result.Lever {
	if !s.traits.Has(controller.WarmPool) || s.Autoscaler.Base.Settings().WarmPool > 0 {
		return nil
	}
	pool := s.size.need
	if s.traits.Booted { // one that is kept running is paid for
		pool = units.Ceil(float64(s.Surge)*winner.cost*poolShareOfSurge + poolNudge)
	}
	pooled := s.withSettings(func(settings *model.Settings) { settings.WarmPool = pool })
	return pooled.lever(text.WarmPoolLever(pool, s.traits.Booted), winner)
}

// eventSchedule is for the steps and spikes that are known to be coming.
func (s *searcher) eventSchedule(winner judged) *result.Lever {
	var events []string
	for _, l := range s.loads {
		if !l.Everyday && l.Expect == model.Hold {
			events = append(events, l.Name)
		}
	}
	if len(events) == 0 {
		return nil
	}
	idea := text.EventScheduleLever(s.fixedFleet().Settings().Min, events)
	return s.withTrials(s.trialsWithout(events...)).lever(idea, winner)
}
