package measure

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// jobMethod measures workers on a shared queue.
type jobMethod struct{ *Measurer }

// A worker takes no more than it can do, so there is no stress to read its signals under.
func (jobMethod) overload(context.Context) error { return nil }
func (jobMethod) outage(context.Context) error   { return nil }

// speeds has nothing to add, since a worker's cold start already keeps it busy.
func (jobMethod) speeds(context.Context) error { return nil }

// saturatedWait is assumed. It is short because each trial ends by draining the queue.
func (jobMethod) saturatedWait() time.Duration { return time.Second }

// Jobs wait in the queue and not in a worker, so what is in flight says nothing of one.
func (jobMethod) keepsUp(Plan, time.Duration) func([]loadgen.Window) bool { return nil }
func (jobMethod) addHeld(*model.Point, loadgen.Window, float64)           {}

// wasRefused is taken to be so, since the generator does not see a worker's failures.
func (jobMethod) wasRefused(model.Fleet) bool { return true }

func (m jobMethod) noteUnknownDrain() { m.note(text.TrialOfDrainSawNoJobs()) }

// finishTurn needs no trials. A worker's wait at a light load is less than can be measured,
// and its capacity follows its saturation.
func (m jobMethod) finishTurn(_ context.Context, s *Side, e *evidence) (Turn, error) {
	return Turn{Capacity: s.ownKnee * e.saturation}, nil
}

// capacity is worked out from what the worker completes flat out, because a trial
// would have to last many times the wait allowed to find it.
func (m jobMethod) capacity(ctx context.Context) error {
	saturated, err := m.saturate(ctx)
	if err != nil {
		return err
	}
	m.reachedFullSpeed()
	e := m.newEvidence(saturated)
	if err := m.lightLoad(ctx, e); err != nil {
		return err
	}
	// pickup is how long a job waits with no others ahead of it.
	pickup := m.Profile.Curve[len(m.Profile.Curve)-1].Median
	more, err := m.alternate(ctx, e)
	if err != nil {
		return err
	}
	e.addSaturated(more...)
	m.Profile.Saturation = e.saturation
	m.say(text.TrialsOfWorker(e.saturation, len(e.saturated)))
	return m.soak(ctx, e, func() model.Capacity { return m.capacityAround(e, pickup) })
}

// alternate runs lighter trials, for the signals, between more at saturation. It returns the latter.
func (m jobMethod) alternate(ctx context.Context, e *evidence) ([]saturationTrial, error) {
	// Both are assumed: the shares of saturation where a target usually lies, and what a round is worth.
	loads := []units.Rate{0.5, 0.75}
	const trialsPerRound = 3

	var saturated []saturationTrial
	for i := range m.Effort.Trials / trialsPerRound {
		load := loads[i%len(loads)]
		plan := Plan{Rate: load * e.saturation, Duration: timeAtRate(m.Effort.shortTrial(), e.saturation)}
		if _, err := m.runOpen(ctx, e, plan); err != nil {
			return nil, err
		}
		s, err := m.saturateOnce(ctx, e.saturation)
		if err != nil {
			return nil, err
		}
		m.recordSaturation(s)
		saturated = append(saturated, s)
	}
	return saturated, nil
}

// capacityAround gives capacity the interval of saturation.
func (m jobMethod) capacityAround(e *evidence, pickup units.Seconds) model.Capacity {
	const (
		// standardErrors is derived: about Student's t at 95% for the four trials that there are at least.
		standardErrors = 2.4
		// leastError is what even a quiet machine is assumed to drift by.
		leastError = 0.01
	)
	margin := units.Rate(math.Exp(standardErrors * max(e.saturationError, leastError)))
	return model.Capacity{
		Source: model.Measured,
		RPS:    m.withinWait(e.saturation, e.burstiness, pickup),
		Low:    m.withinWait(e.saturation/margin, e.burstiness, pickup),
		High:   m.withinWait(e.saturation*margin, e.burstiness, pickup),
	}
}

// withinWait is the highest rate at which few enough jobs wait too long. At a load ρ that
// share is ρ·exp(−(μ−λ)·t) for one server with exponential work, and no more for steadier work.
func (m jobMethod) withinWait(saturation units.Rate, burstiness float64, pickup units.Seconds) units.Rate {
	const precision = 1e-6          // the limit of the bisection
	leastLeft := m.SLO.Latency / 10 // assumed, so that a slow pickup leaves some capacity
	t := float64(max(m.SLO.Latency-pickup, leastLeft)) / burstiness
	low, high := 0.0, 1.0
	for high-low > precision {
		load := (low + high) / 2
		late := load * math.Exp(-float64(saturation)*(1-load)*t)
		if late > float64(m.SLO.AllowedBad()) {
			high = load
		} else {
			low = load
		}
	}
	return units.Rate(low) * saturation
}

// coldStart launches a worker with a backlog waiting for it.
func (m jobMethod) coldStart(ctx context.Context, _ units.Rate) (model.ColdStart, error) {
	if err := m.Bench.Resize(ctx, 0); err != nil {
		return model.ColdStart{}, err
	}
	full := m.Profile.Saturation
	plan := m.saturationPlan(1, full, startPatience)
	plan.Launch = true
	plan.Enough = func(windows []loadgen.Window) bool {
		return m.stayedWarm(len(windows), slowWindows(windows, full), full)
	}
	t, life, err := m.runStart(ctx, plan)
	if err != nil {
		return model.ColdStart{}, err
	}
	slow := loadgen.Merge(t.Windows[:slowWindows(t.Windows, full)])
	atSpeed := t.Began.Sub(life.Launched) + slow.Length
	start := untilReady(life)
	start.Useful = max(start.Ready, units.InSeconds(atSpeed))
	start.Idle = units.InSeconds(max(nonZeroTime, atSpeed-full.Time(slow.Served)))
	m.say(text.TrialOfNewWorker(start))
	return start, nil
}

// slowWindows counts those before a worker reached its speed: up to its first job, or to
// where it was furthest behind a pace near that speed, if by more than chance.
func slowWindows(windows []loadgen.Window, full units.Rate) int {
	const (
		pace     = 0.8 // assumed: the share of its full speed at which a worker counts as warm
		byChance = 8.0 // assumed: the jobs by which a warm one may fall behind that
	)
	slow := slices.IndexFunc(windows, func(w loadgen.Window) bool { return w.Served > 0 })
	if slow < 0 {
		return len(windows)
	}
	var behind float64
	most := byChance
	for i := slow + 1; i < len(windows); i++ {
		behind += pace*full.Count(Interval) - float64(windows[i].Served)
		if behind > most {
			most = behind
			slow = i + 1
		}
	}
	return slow
}
