package tune

import (
	"context"
	"math"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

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
	b, winner, err := search(ctx, t)
	if err != nil {
		return Sized{}, err
	}
	return b.result(winner), context.Cause(ctx)
}

// Regrown is Cheapest for loads that have grown since an earlier answer. It keeps that
// one's signal and pacing, and moves only target, min and max, if that will do.
func Regrown(ctx context.Context, t Task, earlier Sized) (Sized, error) {
	s := t.Spec
	s.Autoscaler.Base, s.Autoscaler.Signals = earlier.Config, []model.Signal{earlier.Signal}
	all, err := rules(s, t.Profile, t.Loads)
	if err != nil {
		return Sized{}, model.NewInputError("%w", err)
	}
	b := newBench(ctx, newSpace(all[0]), t.Seed, new(counts))
	if len(b.obstacles()) > 0 {
		return b.result(unjudged(b.origin)), context.Cause(ctx)
	}
	// The earlier target is the likeliest place for this one.
	start, targets := b.origin, earlier.Config.Settings().Targets()
	if i := slices.IndexFunc(targets, func(t model.Target) bool { return t.Signal == b.signal }); i >= 0 {
		for j, top := range b.tops {
			if b.target(b.signal, plan{top: top}) <= targets[i].Value {
				start.target = j
			}
		}
	}
	start.min = min(max(earlier.Config.Settings().Min, b.least), b.most)
	if winner := b.solve(start, math.Inf(1), false); winner.passed() {
		// Settings are not changed from one month to the next for a saving that may be chance.
		const worthChanging = 1.05
		if same := b.judge(start, math.Inf(1)); same.passed() && same.fleet <= worthChanging*winner.fleet && b.confirms(b.candidate(start)) {
			winner = same
		}
		return b.result(winner), context.Cause(ctx)
	}
	return Cheapest(ctx, t)
}

func (b *bench) result(winner judged) Sized {
	s := Sized{Signal: b.signal, Obstacles: b.against(winner), Fixed: b.fixed().Settings().Min}
	if len(s.Obstacles) > 0 {
		winner.point = b.leastBad()
	}
	s.Config = b.configAt(winner.point)
	return s
}
