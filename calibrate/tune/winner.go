package tune

import (
	"slices"
	"strconv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// explainWinner names what set each value that the search had a say in, by what happens next to it.
// The others keep the rule's reasons.
func (s *searcher) explainWinner(by *result.SetBy, winner judged) {
	if !winner.passed() {
		if winner.min != s.origin.min {
			by.Min = text.MinSetByLeastBad(s.SLO.Work())
		}
		return
	}
	by.Target = text.TargetSetByCapacity
	if s.profile.FromHistory() {
		by.Target = text.TargetSetByHistory
	}
	if s.highestTop < s.profile.Capacity.Low {
		by.Target = text.TargetSetByPlateau
	}
	if higher := winner.withTarget(min(winner.target+1, len(s.tops)-1)); s.sameTargets(higher, winner.point) {
		if higher != winner.point {
			by.Target = text.TargetSetByPlatform
		}
	} else {
		by.Target = s.whyNot(higher, s.signal.Format(s.settingsAt(higher).Target), winner)
	}
	switch {
	case winner.min > s.lowestMin:
		lower := winner.withMin(winner.min - 1)
		by.Min = s.whyNot(lower, strconv.Itoa(lower.min), winner)
	case winner.min == s.fewest:
		by.Min = text.MinSetByLowest(s.fewestSetBy)
	}
	by.Max = s.maxSetBy(s.planAt(winner.point), s.settingsAt(winner.point))
	s.explainKnobs(by, winner)
}

func (s *searcher) sameTargets(a, b point) bool {
	return slices.Equal(s.configAt(a).Settings().Targets(), s.configAt(b).Settings().Targets())
}

// explainKnobs says what is wrong with the rule's value, for each knob that has left it.
func (s *searcher) explainKnobs(by *result.SetBy, winner judged) {
	for i, k := range s.knobs {
		if winner.knobs[i] == ruleValue {
			continue
		}
		back := winner.withKnob(i, ruleValue)
		_, was := text.ShowTuned(k.setting, s.settingsAt(back))
		why := s.whyNot(back, was, winner)
		switch k.setting {
		case model.TunedMax:
			by.Max = why
		case model.TunedWarmup:
			by.Warmup = why
		case model.TunedScaleInWindow:
			by.ScaleIn = why
		default:
			name, value := text.ShowTuned(k.setting, s.settingsAt(winner.point))
			by.Others = append(by.Others, result.Step{Name: name, Value: value, Working: why})
		}
	}
}

// whyNot judges a point that differs from the winner in one value.
func (s *searcher) whyNot(next point, value string, winner judged) string {
	j := s.judge(next, anyCost)
	switch {
	case j.failure() != nil:
		return text.NextValueFails(value, j.failure())
	case j.cost > sameCost*winner.cost:
		return text.NextValueCostsMore(value, units.Share(j.cost/winner.cost-1))
	}
	return text.NextValueSavesNothing(value)
}

func (s *searcher) judgedAt(p point, passed bool) judged {
	if !passed {
		return notPassed(p)
	}
	return s.judge(p, anyCost)
}

// explainRow is for settings that did not come from the search.
func (s *searcher) explainRow(r *row, ofRule result.SetBy) result.SetBy {
	why := text.SetByRow(r.Kind)
	by := result.SetBy{Target: why, Min: why, Max: why, Warmup: why, ScaleIn: why}
	if !s.traits.Has(controller.Warmup) {
		by.Warmup = ofRule.Warmup
	}
	settings := r.Config.Settings()
	if own := s.Autoscaler.Base.Settings(); r.Kind == result.Own && own.Min != settings.Min {
		by.Min = text.MinSetByLowest(s.fewestSetBy)
	}
	if own := s.Limits.OwnMax; r.Kind == result.Own && own != nil && *own != settings.Max {
		by.Max = text.SetByBound(s.firmBound())
		if *own < settings.Max && s.profile.FromHistory() {
			by.Max = text.MaxSetByHistory
		}
	}
	return by
}

// explainSafety adds what madeSafe has changed.
func (s *searcher) explainSafety(by *result.SetBy, settings model.Settings) {
	own := s.Autoscaler.Base.Settings()
	if settings.Grace > own.Grace {
		by.Others = append(by.Others, text.GraceStep(settings.Grace))
	}
	if settings.Activation < own.Activation && settings.Min == 0 {
		by.Others = append(by.Others, text.ActivationStep)
	}
}
