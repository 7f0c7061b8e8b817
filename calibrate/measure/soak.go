package measure

import (
	"context"
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// soak confirms the low end at length, and records the capacity. It can only lower the answer.
func (m *Measurer) soak(ctx context.Context, e *evidence, estimate func() model.Capacity) error {
	const attempts = 4 // assumed
	c := estimate()
	var last loadgen.Window
	var route string
	for attempt := 1; attempt <= attempts; attempt++ {
		m.say(text.TrialSoaking(c.Low))
		plan := Plan{Rate: c.Low, Duration: m.timeForReadings(m.timeForTail(m.Effort.Soak, c.Low))}
		plan.Enough = m.hopeless(plan)
		t, err := m.runOpen(ctx, e, plan)
		if err != nil {
			return err
		}
		last = loadgen.Merge(t.Windows)
		route = missedRoute(t.ByName, m.SLO)
		if m.met(last) && route == "" {
			m.recordCapacity(afterPass(c, estimate()), t)
			return nil
		}
		c = afterMiss(c, estimate(), attempt)
	}
	if route != "" && m.met(last) {
		return &UnreachableError{Evidence: fmt.Sprintf("at only %s, %s misses its own latency", last.OfferedRate(), route)}
	}
	met := func(p model.Point) bool { return !p.Saturated && m.SLO.Met(*p.Bad, *p.Failed) }
	if !slices.ContainsFunc(m.Profile.Curve, met) {
		return m.unreachable(last)
	}
	return fmt.Errorf("capacity is inconclusive: %d soaks in a row missed the SLO, "+
		"the last at %s with %s bad and %s failed, though shorter trials met it. "+
		"The service or the machine is unsteady",
		attempts, last.OfferedRate(), last.BadShare(), last.FailedShare())
}

// afterPass lets a soak that only just passed still lower the capacity, by way of the fit that includes it.
func afterPass(c, refit model.Capacity) model.Capacity {
	const leastKept = 0.85 // assumed: the share of a low end that stands once it has passed
	c.Low = min(c.Low, max(refit.Low, leastKept*c.Low))
	c.RPS = max(c.Low, min(c.RPS, refit.RPS))
	return c
}

// afterMiss lowers the capacity after a number of soaks have missed. The fit was wrong once,
// so it does not have the last word on how far to go down.
func afterMiss(c, refit model.Capacity, misses int) model.Capacity {
	// Both are assumed, as shares of the low end.
	const (
		firstCut   = 0.04 // the least, which grows as the square of the misses
		furtherCut = 0.25 // what the fit may take beyond the least
	)
	least := units.Rate(firstCut * float64(misses*misses))
	c.Low *= min(max(refit.Low/c.Low, 1-furtherCut-least), 1-least)
	c.High = max(c.Low, min(c.High, refit.High))
	c.RPS = max(c.Low, min(c.RPS, refit.RPS))
	return c
}

// recordCapacity takes the soak that confirmed it, which is the last point of the curve.
func (m *Measurer) recordCapacity(c model.Capacity, soak Trial) {
	const wide = 0.7 // assumed: a low end under this share of capacity is worth a note
	p := m.Profile
	p.Capacity = &c
	p.AtCapacity = new(p.Curve[len(p.Curve)-1])
	p.Requests = Requests(soak.ByName, m.SLO)
	// A queue can itself slow a service down.
	p.Saturation = max(p.Saturation, c.RPS)
	if all := loadgen.Merge(soak.Windows); all.Logins > 0 {
		const noticeable = 0.02 // assumed
		counted := all.Offered
		if m.Remote != nil {
			counted *= m.Remote.Replicas
		}
		if share := units.Of(all.Logins, counted); share > noticeable {
			m.note(text.LoginsWereMany(share))
		}
	}
	if c.Low < wide*c.RPS {
		m.note(text.TrialsDisagreed())
	}
}
