package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// UnreachableError says that even a nearly idle replica misses the SLO.
type UnreachableError struct{ Evidence string }

func (e *UnreachableError) Error() string {
	return "no number of replicas can meet the SLO: " + e.Evidence + ". Make the service faster, give a replica more CPU, or loosen the SLO"
}

func (m *Measurer) unreachable(w loadgen.Window) error {
	evidence := fmt.Sprintf("at only %s, %s is %s against %s", w.OfferedRate(), m.SLO.Rank(), units.InSeconds(w.Latency(m.SLO.Quantile())), m.SLO.Latency)
	if w.FailedShare() > m.SLO.Errors {
		evidence = fmt.Sprintf("at only %s, %s of requests fail", w.OfferedRate(), w.FailedShare())
		for cause, n := range w.Failures {
			if 2*n > w.Failed {
				evidence += " (" + cause + ")"
			}
		}
	}
	return &UnreachableError{evidence}
}

// Capacity finds the highest rate at which one warm replica meets the SLO. No
// single trial passes or fails a rate: all of them feed one fit.
func (m *Measurer) Capacity(ctx context.Context) error {
	m.Profile.Capacity, m.Profile.AtCapacity, m.Profile.Curve = nil, nil, nil
	stretches, err := m.saturate(ctx)
	if err != nil {
		return err
	}
	// A service can go on getting faster for minutes. If it has, the trials so far
	// were of a replica that was not warm.
	const searches = 3
	for n := 1; ; n++ {
		e := &evidence{slo: m.SLO, timeout: m.Timeout}
		e.saturation, e.saturationError = saturation(stretches)
		if err := m.search(ctx, e); err != nil {
			return err
		}
		after, err := m.stretch(ctx, 1, e.saturation, lasting(m.Effort.Saturation, e.saturation))
		if err != nil {
			return err
		}
		if float64(after.served/e.saturation) < 1+max(0.15, 5*e.saturationError) || n == searches {
			e.saturation, e.saturationError = saturation(append(stretches, after))
			m.Profile.Saturation = e.saturation
			m.recordStretch(after)
			return m.soak(ctx, e)
		}
		m.Progress("the replica has sped up to %s, so the search starts again", after.served)
		for _, p := range m.Profile.Curve {
			m.seasoning += p.Duration.Duration()
		}
		m.Profile.Curve = nil
		if stretches, err = m.steady(ctx, after.served); err != nil {
			return err
		}
	}
}

func (m *Measurer) search(ctx context.Context, e *evidence) error {
	// Light loads give the latency with no queue, and the low end of each signal.
	if err := m.light(ctx, e); err != nil {
		return err
	}
	if _, err := m.open(ctx, e, 0.5*e.saturation, lasting(m.Effort.Trial*3/5, e.saturation)); err != nil {
		return err
	}
	// Each trial aims at the estimate so far, and every third a little under it.
	aims := []float64{0.5, 0.5, 0.2}
	for i := range m.Effort.Trials {
		rate := e.fit().quantile(aims[i%len(aims)])
		if _, err := m.open(ctx, e, rate, m.lasting(m.Effort.Trial, rate)); err != nil {
			return err
		}
	}
	return nil
}

// lasting also makes room for a few requests beyond a high percentile.
func (m *Measurer) lasting(d time.Duration, rate units.Rate) time.Duration {
	return max(lasting(d, rate), rate.Time(int(3/m.SLO.AllowedBad())).Round(Interval))
}

// light lowers the load until the SLO is met, and gives up when that is clearly
// out of reach.
func (m *Measurer) light(ctx context.Context, e *evidence) error {
	rate := e.saturation / 5
	for attempt := 1; ; attempt++ {
		w, err := m.open(ctx, e, rate, max(m.Effort.Trial*3/5, rate.Time(30)).Round(Interval))
		if err != nil || !m.clearlyMissed(w) {
			return err
		}
		if attempt == 2 {
			return m.unreachable(w)
		}
		rate = max(rate/5, min(rate/2, 1))
	}
}

// clearlyMissed reports whether chance cannot explain the bad or failed requests.
func (m *Measurer) clearlyMissed(w loadgen.Window) bool {
	beyond := func(count int, allowed units.Share) bool {
		return count > 1 && distuv.Binomial{N: float64(w.Offered), P: float64(allowed)}.Survival(float64(count-1)) < 0.005
	}
	return beyond(w.Bad(), m.SLO.AllowedBad()) || beyond(w.Failed+w.Unsent, m.SLO.Errors)
}

// open runs an open-loop trial and adds it to the evidence and the curve. It ends
// early once half of all that was planned is bad, to spare the wait and the service.
func (m *Measurer) open(ctx context.Context, e *evidence, rate units.Rate, d time.Duration) (loadgen.Window, error) {
	hopeless := func(settled []loadgen.Window) bool {
		var bad int
		for _, w := range settled {
			bad += w.Bad()
		}
		return float64(bad) > rate.Count(d)/2
	}
	t, err := m.trial(ctx, Plan{Rate: rate, Duration: d, Enough: hopeless})
	if err != nil {
		return loadgen.Window{}, err
	}
	w := loadgen.Merge(t.Windows)
	if w.Offered == 0 {
		return w, nil
	}
	p := m.point(t)
	m.Profile.Curve = append(m.Profile.Curve, p)
	e.add(w)
	m.Progress("%s for %s: %s %s, %s bad", p.Rate, p.Duration, m.SLO.Rank(), p.Latency, w.BadShare())
	return w, nil
}

// soak confirms the low end at length. It can only lower the answer.
func (m *Measurer) soak(ctx context.Context, e *evidence) error {
	const attempts = 4
	c := e.fit().capacity()
	var w loadgen.Window
	for attempt := 1; attempt <= attempts; attempt++ {
		m.Progress("confirming %s with a soak", c.Low)
		var err error
		if w, err = m.open(ctx, e, c.Low, m.lasting(m.Effort.Soak, c.Low)); err != nil {
			return err
		}
		if m.met(w) {
			m.Profile.Capacity, m.Profile.AtCapacity = &c, new(m.Profile.Curve[len(m.Profile.Curve)-1])
			return nil
		}
		refit := e.fit().capacity()
		c.Low = min(refit.Low, c.Low*units.Rate(1-0.04*float64(attempt*attempt)))
		c.RPS, c.High = min(c.RPS, refit.RPS), min(c.High, refit.High)
	}
	met := func(p profile.Point) bool { return !p.Saturated && m.SLO.Met(*p.Bad, *p.Failed) }
	if !slices.ContainsFunc(m.Profile.Curve, met) {
		return m.unreachable(w)
	}
	return fmt.Errorf("capacity is inconclusive: %d soaks in a row missed the SLO, the last at %s with %s bad and %s failed, though shorter trials met it. The service or the machine is unsteady",
		attempts, w.OfferedRate(), w.BadShare(), w.FailedShare())
}
