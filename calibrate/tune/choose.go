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

// usualError is the twin's median error in replica-seconds on real applications, rounded up.
const usualError units.Share = 0.05

// twinError is the saving under which the user's own settings are kept.
func (s *searcher) twinError() units.Share {
	if s.backtestError == nil {
		return usualError
	}
	return max(usualError, *s.backtestError)
}

// claimed is none of a saving that is smaller than the backtest's error.
func (s *searcher) claimed(saved result.Saving) result.Saving {
	if s.backtestError != nil && saved.Share > 0 && saved.Share < *s.backtestError {
		saved = result.Saving{}
	}
	saved.Error = s.backtestError
	return saved
}

// choose takes the cheapest row that passes and may be recommended, or the user's own if that is about as cheap.
// Without a pass it takes the search's least bad.
func (s *searcher) choose(f field, possible bool) *row {
	own := f.mended
	if !possible && own.unproven() {
		return own
	}
	if !possible {
		return f.winner
	}
	best := f.winner
	for _, r := range append([]*row{f.plain, f.rule, f.defaults, f.fixed}, f.frontier...) {
		if !s.beats(r, best) {
			continue
		}
		if r.point == nil {
			r = s.assess(rowOf(r.Kind, s.inOwnConfig(r, f.winner)))
		} else if r.Kind == result.OnFrontier {
			r = s.assess(s.rowAt(r.Kind, *r.point))
		}
		if s.beats(r, best) {
			best = r
		}
	}
	// To spend more needs evidence too, and a load that was never seen is none.
	sound := own.passed() && s.bar(own) == "" || own.unproven()
	if sound && (!best.passed() || saving(own, best).Share < s.twinError()) {
		return own
	}
	return best
}

func (s *searcher) beats(r, best *row) bool {
	return r.passed() && s.bar(r) == "" && (!best.passed() || r.ReplicaHours < best.ReplicaHours)
}

// inOwnConfig carries the platform's defaults, or a fixed fleet, into the user's config.
func (s *searcher) inOwnConfig(r, winner *row) controller.Config {
	settings, wanted := winner.Config.Settings(), r.Config.Settings()
	settings.Min, settings.Max = wanted.Min, wanted.Max
	if r.Kind == result.Defaults {
		settings.SetTargets(wanted.Targets())
		settings.ScaleInWindow, settings.Warmup, settings.Pacing = wanted.ScaleInWindow, wanted.Warmup, wanted.Pacing
	}
	return s.Autoscaler.Base.With(settings)
}

// bar is the rule that keeps a row from being recommended, and is empty if there is none.
func (s *searcher) bar(r *row) string {
	settings := r.Config.Settings()
	most := cmp.Or(settings.Max, s.firmBound().Replicas)
	switch own := s.Limits.OwnMax; {
	case r.point != nil:
		return ""
	case settings.Min < min(s.Limits.MinReplicas, s.lowestMin):
		return text.BarredByFloor(s.Limits.MinReplicas)
	case settings.Max != s.ownMax(settings.Max):
		return text.BarredByBound(s.firmBound())
	case own != nil && most < cmp.Or(s.ownMax(*own), s.firmBound().Replicas):
		return text.BarredAsLowerMax
	case settings.Min != settings.Max && s.onPlateau(r.Config):
		return text.BarredByPlateau
	case r.Kind == result.Defaults && s.Autoscaler.File != nil && !slices.Equal(settings.Signals(), s.ownSignals()):
		return text.BarredAsFewerSignals
	}
	return ""
}

func (s *searcher) ownSignals() []model.Signal { return s.Autoscaler.Base.Settings().Signals() }

// onPlateau reports whether a config has targets, and none that more load could clearly pass.
func (s *searcher) onPlateau(c controller.Config) bool {
	targets := c.Settings().Targets()
	band := float64(1 + c.Traits().Tolerance)
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(t model.Target) bool {
		return t.Signal != model.Memory && band*t.Value <= s.plateau(t.Signal)
	})
}

// mended brings the user's own settings within the limits, and gives them the time that the work needs.
func (s *searcher) mended(own model.Settings) model.Settings {
	own.Max = s.ownMax(s.maxForHistory(own))
	own.Min = max(own.Min, s.Limits.MinReplicas)
	if own.Max > 0 {
		own.Max = max(own.Max, min(own.Min, s.firmBound().Replicas))
		own.Min = min(own.Min, own.Max)
	}
	return s.madeSafe(own)
}

// maxForHistory raises a max that kept the recorded peak above its target, and leaves room for a surge.
func (s *searcher) maxForHistory(own model.Settings) int {
	i := slices.IndexFunc(own.Targets(), s.onSignal)
	if !s.profile.FromHistory() || own.Max == 0 || own.Max == own.Min || i < 0 {
		return own.Max
	}
	target := own.Targets()[i].Value
	atPeak, _ := s.profile.SignalAt(s.signal, s.size.peak/units.Rate(1+s.Surge)/units.Rate(own.Max))
	if atPeak <= target*float64(1+s.traits.Tolerance) {
		return own.Max
	}
	return max(own.Max, units.Ceil(float64(s.size.peak/s.profile.RateAt(s.signal, target))))
}

func saving(from, to *row) result.Saving {
	saved := from.ReplicaHours - to.ReplicaHours
	if from.ReplicaHours == 0 {
		return result.Saving{ReplicaHours: saved}
	}
	return result.Saving{ReplicaHours: units.Round(saved, hoursDigits), Share: units.Share(saved / from.ReplicaHours)}
}

// lowerMin is the search's best with a min under the user's own, if that saves anything.
func (s *searcher) lowerMin(winner judged, chosen *row) *result.LowerMin {
	lowest, floor := s.Limits.LowerMin, s.Limits.MinReplicas
	if lowest == 0 || floor <= lowest {
		return nil
	}
	below := s.withTrials(s.trials)
	below.space = new(*s.space)
	below.lowestMin, below.highestMin = lowest, floor-1
	found := below.solve(winner.withMin(floor-1), winner.cost*(1-worthAChange), targetAndMin)
	if !found.passed() || found.min >= floor {
		return nil
	}
	lower := below.rowAt(chosen.Kind, found.point)
	below.addFigures(lower, s.loads)
	saved := saving(chosen, lower)
	if saved.Share < s.twinError() {
		return nil
	}
	return &result.LowerMin{Settings: s.shown(lower.Config), Saving: saved}
}
