package twin

import (
	"cmp"
	"context"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// MemoryCost is what a memory target may do to the cost of a run that this twin has played. It is nil without one.
func (t *Twin) MemoryCost(
	ctx context.Context, l spec.Load, c controller.Config, seed uint64, played result.Run,
) *result.MemoryCost {
	settings := c.Settings()
	if !slices.Contains(settings.Signals(), model.Memory) {
		return nil
	}
	most := units.Seconds(cmp.Or(settings.Max, spec.MostReplicas))
	cost := &result.MemoryCost{Without: played.ReplicaSeconds, AtMax: most * units.InSeconds(l.Shape.Duration())}
	if t.signals.memory == nil {
		return cost
	}
	cost.Source = t.profile.Memory.Source
	without := *t
	without.signals.memory = nil
	if record, err := without.Play(ctx, without.Trial(l, l.Begin(), c, seed)); err == nil {
		cost.Without = t.Scorer(l).Run(record).ReplicaSeconds
	}
	return cost
}
