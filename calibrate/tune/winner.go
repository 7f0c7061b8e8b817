package tune

import (
	"strconv"

	"github.com/setpoint/setpoint/calibrate/result"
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
	if winner.target+1 < len(s.tops) {
		higher := winner.withTarget(winner.target + 1)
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
