package tune

import (
	"context"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// worthRetuning is the factor by which last month's settings must cost more than the best
// before they are changed, since a smaller saving may be chance. Assumed.
const worthRetuning = 1.05

// Sized is the search's answer without its report.
type Sized struct {
	// Config passes unless there are Obstacles, and is then the least bad.
	Config    controller.Config
	Signal    model.Signal
	Obstacles []result.Finding
	// Fixed is the smallest fixed fleet that passes the same, or else the one for the peak.
	Fixed int
}

// Cheapest is Recommend's search alone.
func Cheapest(ctx context.Context, t Task) (Sized, error) {
	s, winner, err := search(ctx, t)
	if err != nil {
		return Sized{}, err
	}
	return s.answer(winner), context.Cause(ctx)
}

// Regrown is Cheapest for loads that have grown since an earlier answer. It keeps that
// one's signal and pacing, and moves only target, min and max, if that will do.
func Regrown(ctx context.Context, t Task, earlier Sized) (Sized, error) {
	inputs := t.Spec
	inputs.Autoscaler.Base = earlier.Config
	inputs.Autoscaler.Signals = []model.Signal{earlier.Signal}
	all, err := rules(inputs, t.Profile, t.Loads)
	if err != nil {
		return Sized{}, model.NewInputError("%w", err)
	}
	s := newSearcher(ctx, newSpace(all[0]), t.Seed, new(counts))
	if len(s.obstacles()) > 0 {
		return s.answer(notPassed(s.origin)), context.Cause(ctx)
	}
	// The earlier settings are the likeliest place for these.
	start := s.nearest(earlier.Config.Settings())
	winner := s.solve(start, anyCost, targetAndMin)
	if !winner.passed() {
		return Cheapest(ctx, t)
	}
	same := s.judge(start, anyCost)
	if same.passed() && same.cost <= worthRetuning*winner.cost && s.confirm(start) {
		winner = same
	}
	return s.answer(winner), context.Cause(ctx)
}

// nearest is the point with the min of some settings, and the highest target that is not above theirs.
func (s *space) nearest(settings model.Settings) point {
	p := s.origin.withMin(min(max(settings.Min, s.lowestMin), s.highestMin))
	targets := settings.Targets()
	own := slices.IndexFunc(targets, s.onSignal)
	if own < 0 {
		return p
	}
	for i, top := range s.tops {
		if s.target(s.signal, plan{top: top}) <= targets[own].Value {
			p.target = i
		}
	}
	return p
}

func (s *searcher) answer(winner judged) Sized {
	sized := Sized{Signal: s.signal, Obstacles: s.obstaclesTo(winner), Fixed: s.fixedFleet().Settings().Min}
	if len(sized.Obstacles) > 0 {
		winner.point = s.leastBad()
	}
	sized.Config = s.configAt(winner.point)
	return sized
}
