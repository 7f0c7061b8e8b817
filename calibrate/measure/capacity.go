package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/setpoint/setpoint/internal/model"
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
		evidence = fmt.Sprintf("at only %s, %s of %ss fail", w.OfferedRate(), w.FailedShare(), m.SLO.Unit())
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
	for {
		err := m.capacity(ctx)
		harness, invalid := errors.AsType[*HarnessError](err)
		if !invalid || !m.reducible(harness.usage) {
			return err
		}
		if err := m.reduce(ctx, harness.usage); err != nil {
			return err
		}
		m.Progress("%s, so a replica is measured with %s of CPU", harness.Evidence, m.CPULimit)
	}
}

func (m *Measurer) capacity(ctx context.Context) error {
	m.Profile.Capacity, m.Profile.AtCapacity, m.Profile.Curve, m.Profile.Requests = nil, nil, nil, nil
	if m.SLO.Queue {
		return m.throughput(ctx)
	}
	saturated, err := m.saturate(ctx)
	if err != nil {
		return err
	}
	m.reachedFullSpeed()
	// A service can go on getting faster for minutes. If it has, the trials so far
	// were of a replica that was not warm.
	const searches = 3
	for n := 1; ; n++ {
		e := &evidence{slo: m.SLO, timeout: m.Timeout}
		e.addSaturated(saturated...)
		// A gain of less than 15% is assumed to be the machine's drift.
		faster := e.saturation * units.Rate(1+max(0.15, 3*e.saturationError))
		if err := m.search(ctx, e); err != nil {
			return err
		}
		after, err := m.runSaturated(ctx, 1, e.saturation, lasting(m.Effort.Saturation, e.saturation))
		if err != nil {
			return err
		}
		if !after.full { // it kept up, so the trial was too brief to give a rate
			after.served = max(after.served, overload*e.saturation)
		}
		gained := after.served > faster
		if gained && n == searches {
			m.Note("The replica was still getting faster after %s of load, so its capacity may be higher than measured.", units.InSeconds(m.warmupTime))
		}
		if !gained || n == searches {
			if after.full {
				e.addSaturated(after)
				m.recordSaturation(after)
			}
			m.Profile.Saturation = e.saturation
			if err := m.middling(ctx, e); err != nil {
				return err
			}
			return m.soak(ctx, e, func() model.Capacity { return e.fit().capacity() })
		}
		m.Progress("the replica has sped up to %s, so the search starts again", after.served)
		for _, p := range m.Profile.Curve {
			m.warmupTime += p.Duration.Duration()
		}
		m.Profile.Curve = nil
		if saturated, err = m.steady(ctx, after.served); err != nil {
			return err
		}
	}
}

func (m *Measurer) search(ctx context.Context, e *evidence) error {
	// Light loads give the latency with no queue, and the low end of each signal.
	if err := m.light(ctx, e); err != nil {
		return err
	}
	if err := m.middling(ctx, e); err != nil {
		return err
	}
	// Each trial aims at the estimate so far, and then a little over and under it.
	// What one saves by ending early goes to further ones.
	aims := []float64{0.5, 0.8, 0.3}
	for i, made := 0, 0.0; made+0.5 <= float64(m.Effort.MostTrials); i++ {
		fit := e.fit()
		if c := fit.capacity(); made+0.5 > float64(m.Effort.Trials) && c.Low >= narrow*c.RPS {
			break
		}
		if i%2 == 1 && e.saturationError > steadyEnough {
			if err := m.saturateAgain(ctx, e); err != nil {
				return err
			}
			made++
			continue
		}
		plan := Plan{Rate: fit.quantile(aims[i%len(aims)])}
		plan.Duration = m.lasting(m.Effort.Trial, plan.Rate)
		plan.Enough = m.clear(plan)
		t, err := m.open(ctx, e, plan)
		if err != nil {
			return err
		}
		made += max(0.5, float64(loadgen.Merge(t.Windows).Length)/float64(plan.Duration))
	}
	return nil
}

// steadyEnough is the error of saturation below which trials near capacity tell more. It is assumed.
const steadyEnough = 0.025

// saturateAgain is for a service or a machine whose speed wanders. A short trial near capacity cannot
// build a long queue, so under a loose SLO it is saturation that sets the answer.
func (m *Measurer) saturateAgain(ctx context.Context, e *evidence) error {
	s, err := m.runSaturated(ctx, 1, e.saturation, lasting(m.Effort.Saturation, e.saturation))
	if err == nil && s.full {
		m.Progress("one replica completes %s at full stretch", s.served)
		e.addSaturated(s)
	}
	return err
}

// middling reads the signals at the loads where a target usually lies. It is done before the search and
// after it, so that the machine's drift averages out.
func (m *Measurer) middling(ctx context.Context, e *evidence) error {
	for _, load := range []units.Rate{0.45, 0.65} {
		plan := Plan{Rate: load * e.saturation, Duration: m.middlingTime(e.saturation)}
		plan.Enough = m.hopeless(plan)
		if _, err := m.open(ctx, e, plan); err != nil {
			return err
		}
	}
	return nil
}

// middlingTime holds four readings of CPU.
func (m *Measurer) middlingTime(saturation units.Rate) time.Duration {
	return lasting(max(4*time.Second+Interval, m.Effort.Trial/2), saturation)
}

// narrow is the share of capacity above which its low end is near enough. It is assumed: a target
// rests on the low end, and should come out within 8% from one calibration to the next.
const narrow = 0.92

// clear ends a trial that is far from capacity on either side.
func (m *Measurer) clear(plan Plan) func([]loadgen.Window) bool {
	return func(settled []loadgen.Window) bool {
		w := loadgen.Merge(settled)
		easy := w.Length >= plan.Duration/2 && w.Bad() == 0 && w.Latency(m.SLO.Quantile()) < m.SLO.Latency.Duration()/5
		return easy || m.hopeless(plan)(settled)
	}
}

// hopeless ends a trial once a quarter of all that was planned is bad, to spare the
// wait and the service.
func (m *Measurer) hopeless(plan Plan) func([]loadgen.Window) bool {
	return func(settled []loadgen.Window) bool {
		var bad int
		for _, w := range settled {
			bad += w.Bad()
		}
		return float64(bad) > plan.Rate.Count(plan.Duration)*max(0.25, 2*float64(m.SLO.AllowedBad()))
	}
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
		t, err := m.open(ctx, e, Plan{Rate: rate, Duration: max(m.Effort.Trial*3/5, rate.Time(30)).Round(Interval)})
		w := loadgen.Merge(t.Windows)
		if err != nil || !clearlyMissed(w, m.SLO) {
			return err
		}
		if attempt == 2 {
			return m.unreachable(w)
		}
		rate = max(rate/5, min(rate/2, 1))
	}
}

// clearlyMissed reports whether chance cannot explain the bad or failed requests.
func clearlyMissed(w loadgen.Window, slo model.SLO) bool {
	beyond := func(count int, allowed units.Share) bool {
		return count > 1 && distuv.Binomial{N: float64(w.Offered), P: float64(allowed)}.Survival(float64(count-1)) < 0.005
	}
	return beyond(w.Bad(), slo.AllowedBad()) || beyond(w.Failed+w.Unsent, slo.Errors)
}

// open runs an open-loop trial and adds it to the evidence and the curve.
func (m *Measurer) open(ctx context.Context, e *evidence, plan Plan) (Trial, error) {
	t, err := m.trial(ctx, plan)
	w := loadgen.Merge(t.Windows)
	if err != nil || w.Offered == 0 {
		return t, err
	}
	p := m.point(t)
	m.Profile.Curve = append(m.Profile.Curve, p)
	e.add(w)
	m.Progress("%s for %s: %s %s, %s bad", p.Rate, p.Duration, m.SLO.Rank(), p.Latency, w.BadShare())
	return t, nil
}

// soak confirms the low end at length. It can only lower the answer.
func (m *Measurer) soak(ctx context.Context, e *evidence, estimate func() model.Capacity) error {
	const attempts = 4
	c := estimate()
	var w loadgen.Window
	for attempt := 1; attempt <= attempts; attempt++ {
		m.Progress("confirming %s with a soak", c.Low)
		plan := Plan{Rate: c.Low, Duration: m.read(m.lasting(m.Effort.Soak, c.Low))}
		plan.Enough = m.hopeless(plan)
		t, err := m.open(ctx, e, plan)
		if err != nil {
			return err
		}
		refit := estimate()
		if w = loadgen.Merge(t.Windows); m.met(w) {
			// One that only just passed still lowers it.
			c.Low = min(c.Low, max(refit.Low, 0.85*c.Low))
			c.RPS = max(c.Low, min(c.RPS, refit.RPS))
			m.Profile.Capacity, m.Profile.AtCapacity = &c, new(m.Profile.Curve[len(m.Profile.Curve)-1])
			m.Profile.Requests = Requests(t.ByName, m.SLO)
			// A queue can itself slow a service down.
			m.Profile.Saturation = max(m.Profile.Saturation, c.RPS)
			if c.Low < 0.7*c.RPS {
				m.Note("The trials disagreed with each other, so the interval of capacity is wide. Look for pauses or other work on this machine, or raise --effort.")
			}
			return nil
		}
		// The fit was wrong once, so it does not have the last word on how far to go down.
		least := units.Rate(0.04 * float64(attempt*attempt))
		c.Low *= min(max(refit.Low/c.Low, 0.75-least), 1-least)
		c.High = max(c.Low, min(c.High, refit.High))
		c.RPS = max(c.Low, min(c.RPS, refit.RPS))
	}
	met := func(p model.Point) bool { return !p.Saturated && m.SLO.Met(*p.Bad, *p.Failed) }
	if !slices.ContainsFunc(m.Profile.Curve, met) {
		return m.unreachable(w)
	}
	return fmt.Errorf("capacity is inconclusive: %d soaks in a row missed the SLO, the last at %s with %s bad and %s failed, though shorter trials met it. The service or the machine is unsteady",
		attempts, w.OfferedRate(), w.BadShare(), w.FailedShare())
}
