package tune

import (
	"cmp"
	"math"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The margins that keep a winner from being lucky or inside the twin's error. All are assumed.
const (
	// allowance is the share that a trial may use of the SLO's, and of the reversals allowed to workers.
	allowance = 0.5
	// recoveryMargin is the share of a peak that must be left when the fleet has recovered.
	recoveryMargin = 0.15
	// highReading is the factor on the signals of a trial that reads them high.
	highReading = 1.1
)

// failures has how settings missed the SLO, and how they oscillated. Each is nil if they did not.
type failures struct{ miss, oscillation *model.Reason }

// failure is the graver of the two.
func (f failures) failure() *model.Reason { return cmp.Or(f.miss, f.oscillation) }

// outcome is how settings did in a trial.
type outcome struct {
	failures
	// replicaSeconds includes a warm pool that is kept running.
	replicaSeconds float64
	weakest        []moment
}

func (s *searcher) outcome(c *candidate, t *trial) outcome {
	return c.outcomes.get(t, func() outcome {
		if !t.isSurge() {
			return s.play(c.Config, t)
		}
		moments := s.outcome(c, t.surgeOn).weakest
		test := surgeTest{factor: float64(1 + s.Surge), maxBreach: allowance * s.SLO.MaxBreach}
		return outcome{failures: failures{miss: s.surgeMiss(c.Config, t, moments, test)}}
	})
}

func (s *searcher) twinTrial(c controller.Config, t *trial) twin.Trial {
	return s.twin.Trial(t.Load, t.start, c, t.seed)
}

// patienceFor ends a run as soon as a breach is known to be longer than allowed.
func patienceFor(maxBreach units.Seconds) time.Duration { return maxBreach.Duration() + time.Second }

// run plays one of a trial's runs. It scores one that cannot be played as the worst there could be.
func (s *searcher) run(of *trial, t twin.Trial, scorer *score.Scorer) (result.Run, loop.Record) {
	s.count.runs.Add(1)
	sim := s.twin
	if of.readsHigh {
		sim = sim.Varied(twin.Variation{Speed: 1, Start: 1, Reading: highReading})
	}
	record, err := sim.Play(s.ctx, t)
	if err != nil {
		return result.Run{Bad: 1, Longest: units.Seconds(math.Inf(1))}, record
	}
	return scorer.Run(record), record
}

func (s *searcher) play(c controller.Config, t *trial) outcome {
	played := s.twinTrial(c, t)
	if t.Expect == model.Hold {
		played.Patience = patienceFor(s.SLO.MaxBreach)
	}
	run, record := s.run(t, played, t.scorer)
	o := outcome{
		failures:       failures{miss: s.miss(run, t.segment), oscillation: oscillation(run, t.Name)},
		replicaSeconds: float64(run.ReplicaSeconds + run.Standby),
	}
	if o.miss == nil && t.Everyday {
		o.weakest = s.weakest(c, t.segment, record)
	}
	return o
}

func oscillation(run result.Run, load string) *model.Reason {
	if !run.Restless(allowance) {
		return nil
	}
	reason := &model.Reason{Code: model.SearchOscillates, Name: load, Seen: model.Amounts{Count: run.Reversals}}
	if run.Jobs != nil && run.Jobs.Swings > 0 {
		reason.Cause = &model.Reason{Code: model.SearchSwings, Seen: model.Amounts{Count: run.Jobs.Swings}}
	}
	return reason
}

// miss holds a run to its allowance. What is bad at any load is not scaling's to spend,
// so the shares allowed are halfway from that to the SLO's.
func (s *searcher) miss(r result.Run, seg *segment) *model.Reason {
	alwaysBad, alwaysFailed := s.twin.Floor()
	maxBad := allowance * (alwaysBad + s.SLO.AllowedBad())
	maxFailed := allowance * (alwaysFailed + s.SLO.Errors)
	maxBreach := allowance * s.SLO.MaxBreach
	switch {
	case r.Longest <= maxBreach && r.Bad <= maxBad && r.Failed <= maxFailed:
		return nil
	case seg.Expect == model.Recover && len(r.Breaches) > 0:
		return lateRecovery(r.Breaches[len(r.Breaches)-1].End, seg)
	case seg.Expect == model.Recover && r.Held:
		return nil
	case r.Longest > maxBreach:
		return &model.Reason{Code: model.SearchBreachTooLong, Name: seg.Name, Limit: model.Amounts{Time: maxBreach}}
	case r.Bad > maxBad:
		return &model.Reason{Code: model.SearchTooManyBad, Name: seg.Name, Seen: model.Amounts{Share: r.Bad}}
	}
	return &model.Reason{Code: model.SearchTooManyFailed, Name: seg.Name, Seen: model.Amounts{Share: r.Failed}}
}

// lateRecovery is nil if the last breach ends with a margin before the peak does.
func lateRecovery(breachEnd units.Seconds, seg *segment) *model.Reason {
	from, deadline := seg.scorer.Recovery()
	// Chance can add a span to a breach, however short the peak.
	margin := max(units.Times(deadline-from, recoveryMargin), score.SpanTime+time.Second)
	if breachEnd > units.InSeconds(deadline-margin) {
		return &model.Reason{Code: model.SearchEndsInBreach, Name: seg.Name, Seen: model.Amounts{Time: breachEnd}}
	}
	return nil
}
