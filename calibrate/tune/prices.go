package tune

import (
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// mostPrices is a stated limit, since each takes a search.
const mostPrices = 4

// prices sets holding each of the first few steps and spikes against recovering from it.
func (s *searcher) prices(winner judged) (all []result.Price) {
	for _, l := range s.loads {
		if _, sharp := l.Shape.Rise(); !sharp || len(all) == mostPrices {
			continue
		}
		if price, ok := s.price(l, winner); ok {
			all = append(all, price)
		}
	}
	return all
}

// price tunes again with a load expecting the opposite of what it does. It fails if nothing then passes.
func (s *searcher) price(l spec.Load, winner judged) (result.Price, bool) {
	opposite := l
	opposite.Expect = model.Hold
	if l.Expect == model.Hold {
		opposite.Expect = model.Recover
	}
	trials := append(s.trialsWithout(l.Name), s.trialsOf(opposite)...)
	other := s.withTrials(trials).solve(winner.point, anyCost, targetAndMin)
	if !other.passed() {
		return result.Price{}, false
	}
	if l.Expect == model.Hold {
		return result.Price{Load: l.Name, Hold: s.option(winner), Recover: s.option(other)}, true
	}
	return result.Price{Load: l.Name, Hold: s.option(other), Recover: s.option(winner)}, true
}

func (s *space) option(j judged) result.Option {
	return result.Option{Min: j.min, Target: s.settingsAt(j.point).Target, MeanReplicas: units.Round(j.cost, 3)}
}
