package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// capacity searches between two measurements of saturation. A service can go on getting faster for
// minutes. If it has, the trials were of a replica that was not warm, and the search starts again.
func (m requestMethod) capacity(ctx context.Context) error {
	const searches = 3 // assumed
	saturated, err := m.saturate(ctx)
	if err != nil {
		return err
	}
	m.reachedFullSpeed()
	for n := 1; ; n++ {
		e := m.newEvidence(saturated)
		after, gained, err := m.searchAndRecheck(ctx, e)
		if err != nil {
			return err
		}
		if !gained {
			return m.confirm(ctx, e, after)
		}
		if n == searches {
			m.note(text.TrialsEndedCold(units.InSeconds(m.warmupTime)))
			return m.confirm(ctx, e, after)
		}
		m.say(text.TrialsStartAgain(after.served))
		m.discardCurve()
		saturated, err = m.saturateUntilSteady(ctx, after.served)
		if err != nil {
			return err
		}
		m.reachedFullSpeed()
	}
}

// searchAndRecheck follows a search with trials at saturation, and reports whether the replica has sped up.
// A shared machine speeds up too, but seldom for long, so a gain must last.
func (m requestMethod) searchAndRecheck(ctx context.Context, e *evidence) (after saturationTrial, _ bool, err error) {
	// A gain within either of the first two, or for fewer trials than the third, is assumed to be the machine's.
	const (
		drift          = 0.15
		standardErrors = 3
		lasting        = 3
	)
	unchanged := e.saturation * units.Rate(1+max(drift, standardErrors*e.saturationError))
	if err := m.search(ctx, e); err != nil {
		return after, false, err
	}
	expected := e.saturation
	for range lasting {
		if after.full {
			e.addSaturated(after)
		}
		after, err = m.saturateOnce(ctx, expected)
		if err != nil {
			return after, false, err
		}
		if !after.full { // it kept up, so the trial was too brief to give a rate
			expected *= oversupply
			after.served = max(after.served, expected)
			continue
		}
		if after.served <= unchanged {
			return after, false, nil
		}
	}
	return after, true, nil
}

// discardCurve counts the trials so far as warm-up.
func (m requestMethod) discardCurve() {
	for _, p := range m.Profile.Curve {
		m.warmupTime += p.Duration.Duration()
	}
	m.Profile.Curve = nil
}

// confirm ends a search, given the trial at saturation that came after it.
func (m requestMethod) confirm(ctx context.Context, e *evidence, after saturationTrial) error {
	if after.full {
		e.addSaturated(after)
		m.recordSaturation(after)
	}
	m.Profile.Saturation = e.saturation
	if err := m.midLoads(ctx, e); err != nil {
		return err
	}
	return m.soak(ctx, e, func() model.Capacity { return e.fit().capacity() })
}

// All of these are assumed.
const (
	// narrow is the share of capacity above which its low end is near enough. A target rests
	// on the low end, and should come out within 8% from one calibration to the next.
	narrow = 0.92
	// steadyEnough is the error of saturation below which trials near capacity tell more.
	steadyEnough = 0.025
	// nearSaturation is the share of it above which capacity depends on it.
	nearSaturation = 0.9
	// leastCost is the share of a whole trial that even the shortest counts as.
	leastCost = 0.5
)

// aims are quantiles of the estimate so far: its middle, and a little over and under it. They are assumed.
var aims = []float64{0.5, 0.8, 0.3}

// search spends the effort's trials. What one saves by ending early goes to further ones.
func (m requestMethod) search(ctx context.Context, e *evidence) error {
	if err := m.lightLoad(ctx, e); err != nil {
		return err
	}
	if err := m.midLoads(ctx, e); err != nil {
		return err
	}
	spent := 1.0 // the mid loads feed the fit too, and count as a trial
	for i := 0; spent+leastCost <= float64(m.Effort.MostTrials); i++ {
		fit := e.fit()
		c := fit.capacity()
		if spent+leastCost > float64(m.Effort.Trials) && c.Low >= narrow*c.RPS {
			break
		}
		setBySaturation := c.High >= nearSaturation*e.saturation
		if i%2 == 1 && setBySaturation && e.saturationError > steadyEnough {
			if err := m.refineSaturation(ctx, e); err != nil {
				return err
			}
			spent++
			continue
		}
		cost, err := m.tryRate(ctx, e, fit.quantile(aims[i%len(aims)]))
		if err != nil {
			return err
		}
		spent += cost
	}
	return nil
}

// tryRate runs a trial near capacity, and returns the share of a whole one that it counts as.
func (m requestMethod) tryRate(ctx context.Context, e *evidence, rate units.Rate) (cost float64, err error) {
	plan := Plan{Rate: rate, Duration: m.timeForTail(m.Effort.Trial, rate)}
	plan.Enough = m.farFromCapacity(plan)
	t, err := m.runOpen(ctx, e, plan)
	if err != nil {
		return 0, err
	}
	return max(leastCost, float64(loadgen.Merge(t.Windows).Length)/float64(plan.Duration)), nil
}

// refineSaturation is for a service or a machine whose speed wanders. A short trial near capacity cannot
// build a long queue, so under a loose SLO it is saturation that sets the answer.
func (m requestMethod) refineSaturation(ctx context.Context, e *evidence) error {
	s, err := m.saturateOnce(ctx, e.saturation)
	if err == nil && s.full {
		m.say(text.TrialSaturated(s.served))
		e.addSaturated(s)
	}
	return err
}

// targetLoads are shares of saturation. A target is assumed usually to lie between the first two,
// and a surge on it to reach the last.
var targetLoads = []units.Rate{0.45, 0.65, 0.8}

// midLoads reads the signals at those. It is done before the search and after it, so that
// the machine's drift averages out.
func (m requestMethod) midLoads(ctx context.Context, e *evidence) error {
	for _, load := range targetLoads {
		plan := Plan{Rate: load * e.saturation, Duration: m.midLoadTime(e.saturation)}
		plan.Enough = m.hopeless(plan)
		if _, err := m.runOpen(ctx, e, plan); err != nil {
			return err
		}
	}
	return nil
}

func (m *Measurer) midLoadTime(saturation units.Rate) time.Duration {
	const fourReadings = 4*time.Second + Interval // derived: CPU is read each second, from the second window on
	return timeAtRate(max(fourReadings, m.Effort.Trial/2), saturation)
}
