package measure

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// Capacity finds the highest rate at which one warm replica meets the SLO. No
// single trial passes or fails a rate: all of them feed one fit.
func (m *Measurer) Capacity(ctx context.Context) error {
	for {
		m.Profile.Capacity = nil
		m.Profile.AtCapacity = nil
		m.Profile.Curve = nil
		m.Profile.Requests = nil
		err := m.method().capacity(ctx)
		harness, invalid := errors.AsType[*HarnessError](err)
		if !invalid || !m.reducible(harness.usage) {
			return err
		}
		if err := m.reduce(ctx, harness.usage); err != nil {
			return err
		}
		m.say(text.TrialWithLessCPU(harness.Evidence, m.CPULimit))
	}
}

// newEvidence starts from some trials at saturation.
func (m *Measurer) newEvidence(saturated []saturationTrial) *evidence {
	e := &evidence{slo: m.SLO, timeout: m.Timeout}
	e.addSaturated(saturated...)
	return e
}

// runOpen runs an open-loop trial and adds it to the evidence and the curve.
func (m *Measurer) runOpen(ctx context.Context, e *evidence, plan Plan) (Trial, error) {
	t, err := m.trial(ctx, plan)
	w := loadgen.Merge(t.Windows)
	if err != nil || w.Offered == 0 {
		return t, err
	}
	p := m.point(t)
	m.Profile.Curve = append(m.Profile.Curve, p)
	e.add(w, slowestRoute(t.ByName, m.SLO))
	m.say(text.TrialAtRate(p, m.SLO, w.BadShare()))
	return t, nil
}

// lightLoad gives the latency with no queue, and the low end of each signal. It lowers
// the load if the SLO is missed, and gives up when that is clearly out of reach.
func (m *Measurer) lightLoad(ctx context.Context, e *evidence) error {
	// All are assumed.
	const (
		attempts      = 2
		lighter       = 5 // each is at this many times less than the last, starting from saturation
		leastRequests = 30
		slowRate      = 1 // below this, a trial takes so long that the load is only halved
	)
	rate := e.saturation / lighter
	for attempt := 1; ; attempt++ {
		d := max(m.Effort.shortTrial(), rate.Time(leastRequests)).Round(Interval)
		t, err := m.runOpen(ctx, e, Plan{Rate: rate, Duration: d})
		w := loadgen.Merge(t.Windows)
		if err != nil || !clearlyMissed(w, m.SLO) {
			return err
		}
		if attempt == attempts {
			return m.unreachable(w)
		}
		rate = max(rate/lighter, min(rate/2, slowRate))
	}
}

// clearlyMissed reports whether chance cannot explain the bad or failed requests.
func clearlyMissed(w loadgen.Window, slo model.SLO) bool {
	const significance = 0.005 // assumed
	beyond := func(count int, allowed units.Share) bool {
		byChance := distuv.Binomial{N: float64(w.Offered), P: float64(allowed)}
		return count > 1 && byChance.Survival(float64(count-1)) < significance
	}
	return beyond(w.Bad(), slo.AllowedBad()) || beyond(w.Failed+w.Unsent, slo.Errors)
}
