package measure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// saturationTrial is a trial with more offered than the fleet was expected to serve.
type saturationTrial struct {
	Trial
	// steady leaves out the first windows, in which the queue fills.
	steady []loadgen.Window
	served units.Rate
	// full is false when the fleet served nearly all of it after all.
	full bool
	// refused marks a fleet that wanted more connections than its database has.
	refused bool
}

// All of these are assumed.
const (
	// oversupply is how much more is offered than the fleet is expected to serve.
	oversupply = 1.5
	// fellBehind is the share of what was offered under which a fleet was saturated.
	fellBehind = 0.85
	// busyThreads is the requests that keep all of a replica's threads busy.
	busyThreads = 12
	// loneRequests is the least wait, and the time for a queue to fill, as multiples of a lone request's time.
	loneRequests = 2
)

// saturationPlan keeps a queue deep enough never to run dry, and too short to time out.
func (m *Measurer) saturationPlan(replicas int, expected units.Rate, d time.Duration) Plan {
	wait := max(m.method().saturatedWait(), loneRequests*m.idle)
	inFlight := max(m.method().leastInFlight()*replicas, units.Ceil(expected.Count(wait)))
	return Plan{Rate: oversupply * expected, Duration: d, InFlight: inFlight}
}

func (*Measurer) leastInFlight() int { return busyThreads }

// runSaturated returns the trial too when its error is a HarnessError.
func (m *Measurer) runSaturated(
	ctx context.Context, replicas int, expected units.Rate, d time.Duration,
) (saturationTrial, error) {
	filling := max(loneRequests*m.idle, Interval).Round(Interval)
	plan := m.saturationPlan(replicas, expected, filling+d)
	if replicas == 1 {
		plan.Enough = m.method().keepsUp(plan, filling)
	}
	t, err := m.trial(ctx, plan)
	s := saturationTrial{Trial: t}
	if skip := int(filling / Interval); skip < len(t.Windows) {
		s.steady = t.Windows[skip:]
		s.served = throughput(s.steady)
		whole := t.BackedOff || len(t.Windows) >= int(plan.Duration/Interval)
		s.full = whole && s.served < fellBehind*loadgen.Merge(s.steady).OfferedRate()
	}
	if err == nil && !s.full && m.allowed(plan.Rate) < plan.Rate {
		return s, fmt.Errorf("it kept up with %s, which is all that it may be sent, so its capacity is unknown: "+
			"raise limits.maxRate, or measure fewer replicas", m.Remote.MaxRate)
	}
	if s.full && replicas == 1 {
		m.pace = append(m.pace, paceAt{loaded: m.loaded, served: s.served})
	}
	return s, err
}

// saturateOnce is one more trial of a replica whose saturation is about known.
func (m *Measurer) saturateOnce(ctx context.Context, expected units.Rate) (saturationTrial, error) {
	return m.runSaturated(ctx, 1, expected, timeAtRate(m.Effort.Saturation, expected))
}

// saturationTime is the length of a trial at saturation whose CPU matters.
func (m *Measurer) saturationTime(expected units.Rate) time.Duration {
	return m.timeForReadings(timeAtRate(m.Effort.Saturation, expected))
}

// ensureSaturation measures it if it is unknown.
func (m *Measurer) ensureSaturation(ctx context.Context) error {
	if m.Profile.Saturation != 0 {
		return nil
	}
	_, err := m.saturate(ctx)
	return err
}

// oneIdleReplica leaves one running, and times a lone request to it.
func (m *Measurer) oneIdleReplica(ctx context.Context) error {
	if err := m.Bench.Resize(ctx, 1); err != nil {
		return err
	}
	m.idle = m.Bench.Idle(ctx)
	return nil
}

// saturate finds the most that one replica completes, and returns the trials at
// its full speed.
func (m *Measurer) saturate(ctx context.Context) ([]saturationTrial, error) {
	const gentleRate = 20 // assumed to harm no service that answers a lone request as quickly
	if err := m.oneIdleReplica(ctx); err != nil {
		return nil, err
	}
	expected, err := m.climb(ctx, min(gentleRate, units.Per(1, m.idle)))
	if err != nil {
		return nil, err
	}
	return m.saturateUntilSteady(ctx, expected)
}

// climb doubles the load in short trials until the replica falls behind, and
// returns roughly what it then served.
func (m *Measurer) climb(ctx context.Context, expected units.Rate) (units.Rate, error) {
	const stepTime, stepRequests = time.Second, 12 // the least of each that is assumed to show it
	for ; ; expected *= 2 {
		d := max(stepTime, expected.Time(stepRequests)).Round(Interval)
		s, err := m.runSaturated(ctx, 1, expected, d)
		if err != nil || s.full {
			return max(s.served, expected/2), err
		}
	}
}

// saturateUntilSteady keeps one replica saturated until it stops getting faster, and returns the last two trials.
func (m *Measurer) saturateUntilSteady(ctx context.Context, expected units.Rate) ([]saturationTrial, error) {
	const mostTrials = 20 // assumed: a replica that is only warming up takes fewer, as they get longer
	var last saturationTrial
	for trials := 1; ; trials++ {
		// The longer it has been gaining, the longer the trials that must agree. The share is assumed.
		toSeeGain := (m.warmupTime / 4).Round(Interval)
		s, err := m.runSaturated(ctx, 1, expected, max(m.saturationTime(expected), toSeeGain))
		if err != nil {
			return nil, err
		}
		if s.served == 0 {
			return nil, m.unreachable(loadgen.Merge(s.Windows))
		}
		if s.full {
			m.say(text.TrialSaturated(s.served))
		}
		if m.levelledOff(last, s) {
			both := []saturationTrial{last, s}
			m.Profile.Saturation, _ = saturation(both)
			m.recordSaturation(s)
			return both, nil
		}
		m.warmupTime += loadgen.Merge(last.Windows).Length
		if trials > mostTrials && m.warmupTime > 2*m.Effort.Patience {
			return nil, errErratic
		}
		last = s
		expected = s.served
		if !s.full { // it was still cold when it fell behind
			expected, err = m.climb(ctx, oversupply*expected)
			if err != nil {
				return nil, err
			}
			expected = max(expected, s.served) // a short trial reads low where answers come in waves
		}
	}
}

var errErratic = errors.New("saturation is inconclusive: a replica's speed changed by half " +
	"from one trial to the next, again and again. Try a quieter machine")

// levelledOff reports whether two trials in a row will do: the second is no faster, or patience has run out.
func (m *Measurer) levelledOff(first, second saturationTrial) bool {
	return first.full && second.full && (!faster(second, first) || m.warmupTime > m.Effort.Patience)
}

// faster reports whether a trial completed more than another beyond chance.
func faster(a, b saturationTrial) bool {
	const leastGain, standardErrors = 0.04, 1.5 // assumed
	_, errorA := saturation([]saturationTrial{a})
	_, errorB := saturation([]saturationTrial{b})
	return float64(a.served/b.served) > 1+max(leastGain, standardErrors*math.Hypot(errorA, errorB))
}

func (m *Measurer) recordSaturation(s saturationTrial) {
	m.single = &s
	p := m.usagePoint(s.Trial, s.served)
	p.Saturated = true
	m.Profile.Curve = append(m.Profile.Curve, p)
}
