package tune

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// The shape of a surge and of the run that tests it. All are assumed.
const (
	// surgeTime is how quickly a surge arrives.
	surgeTime = 10 * time.Second
	// surgeLevels is how many levels of a load are each given one. Each is √2 under the last.
	surgeLevels = 8
	// surgeSeedsApart is room for a seed for each of a trial's surges. It is more than surgeLevels and the peak.
	surgeSeedsApart = 16
	// longestLead is the most that is played before a surge or a burst.
	longestLead = time.Hour

	// A surge lasts surgeMargin times as long as it takes the fleet to react, up to longestForReaction, or to
	// see enough requests for a verdict, up to longestForRequests. Those come at slowestRate or more.
	surgeMargin                   = 3
	longestForReaction            = 2 * time.Hour
	longestForRequests            = time.Hour
	slowestRate        units.Rate = 0.1
)

// moment is where a load is given a surge, and the fleet that it had then.
type moment struct {
	at       time.Duration
	replicas int
}

// weakest stands for "at any hour". At each level of the load, it is the moment of a run when what
// is about to arrive is greatest beside the fleet. The peak is added, since it tries max.
func (s *searcher) weakest(c controller.Config, seg *segment, record loop.Record) []moment {
	if !seg.grows() {
		return []moment{s.steadyMoment(c, seg, 0), s.steadyMoment(c, seg, seg.peakAt)}
	}
	fleet := score.Desired(record.Lives)
	capacities := s.fleetCapacities()
	coming := seg.ahead(s.reactionWith(c.Traits()))
	peak := slices.Max(coming)
	var exposures [surgeLevels]float64
	all := make([]moment, surgeLevels)
	for i, ahead := range coming {
		at := time.Duration(i) * seg.aheadStep
		replicas := fleet.At(at)
		timesUnderPeak := float64(max(1, peak/max(ahead, rounding)))
		level := int(min(surgeLevels-1, 2*math.Log2(timesUnderPeak)))
		exposure := float64(ahead / capacities[max(1, replicas)])
		if exposure > exposures[level] {
			exposures[level] = exposure
			all[level] = moment{at: at, replicas: replicas}
		}
	}
	all = slices.DeleteFunc(all, func(m moment) bool { return m == moment{} })
	return append(all, moment{at: seg.peakAt, replicas: fleet.At(seg.peakAt)})
}

// steadyMoment takes the load as steady, and the fleet as the smallest that the dead band allows.
func (s *searcher) steadyMoment(c controller.Config, seg *segment, at time.Duration) moment {
	rate := seg.demand.Rate(at)
	if !s.onBacklog() {
		rate /= units.Rate(1 + c.Traits().Tolerance)
	}
	return moment{at: at, replicas: s.twin.Settled(c, seg.start.Later(at), rate)}
}

// Surge is a lasting rise on top of a load, after a lead that fills the controller's windows.
type Surge struct {
	twin.Trial
	// At is where in the load it comes.
	At time.Duration
}

// surgeShape is the load of one.
type surgeShape struct {
	loadgen.Recorded
	lead time.Duration
}

func (s surgeShape) Rise() (time.Duration, bool) { return s.lead, true }

// surgeTest is the size of a surge, and the longest breach that it may cause.
type surgeTest struct {
	factor    float64
	maxBreach units.Seconds
}

// Surges are those that the search would put a config to on an everyday load. Each is at one of
// the load's weakest moments, and on one of several seeds.
func Surges(ctx context.Context, t Task, l spec.Load, c controller.Config) (all []Surge) {
	t.Loads = nil
	s := testerOf(ctx, t, c)
	test := surgeTest{factor: float64(1 + s.Surge), maxBreach: s.SLO.MaxBreach}
	for _, trial := range s.onEachSeed(s.newSegment(l, l.Begin()), true) {
		if !trial.isSurge() || trial.readsHigh {
			continue
		}
		_, record := s.run(trial, s.twinTrial(c, trial), trial.scorer)
		for i, m := range s.weakest(c, trial.segment, record) {
			all = append(all, Surge{Trial: s.surgeAt(c, trial, m, i, test), At: m.at})
		}
	}
	return all
}

// surgeMiss gives a load a surge at each moment, and has the first breach that was too long.
func (s *searcher) surgeMiss(c controller.Config, t *trial, moments []moment, test surgeTest) *model.Reason {
	for i, m := range moments {
		surge := s.surgeAt(c, t, m, i, test)
		surge.Patience = patienceFor(test.maxBreach)
		run, _ := s.run(t, surge, s.twin.Scorer(spec.Load{Shape: surge.Shape, Expect: t.Expect}))
		if run.Longest > test.maxBreach {
			return &model.Reason{
				Code:  model.SearchSurgeBreach,
				Name:  t.Name,
				Seen:  model.Amounts{Share: units.Share(test.factor - 1), Rate: t.demand.Rate(m.at), Count: m.replicas},
				Limit: model.Amounts{Time: test.maxBreach},
			}
		}
	}
	return nil
}

// surgeAt is the run of a surge at a moment. Index is the moment's among its trial's. It goes by the config's
// own pace, so that settings get the same test whether they are the user's or the search's.
func (s *searcher) surgeAt(c controller.Config, t *trial, m moment, index int, test surgeTest) twin.Trial {
	traits := c.Traits()
	lead := min(traits.Detection, longestLead)
	steady := t.demand.Rate(m.at)
	length := lead + surgeTime + s.surgeHold(steady, s.reactionWith(traits)) + 2*test.maxBreach.Duration()
	rates := make([]units.Rate, length/time.Second)
	grows := t.grows()
	for second := range rates {
		since := time.Duration(second)*time.Second - lead
		rate := steady
		if grows {
			rate = t.Shape.Rate(m.at + since)
		}
		arrived := min(1, max(0, float64(since)/float64(surgeTime)))
		rates[second] = rate * units.Rate(1+(test.factor-1)*arrived)
	}
	l := t.Load
	l.Shape = surgeShape{Recorded: loadgen.Recorded{Step: time.Second, Rates: rates}, lead: lead}
	l.Faults = nil
	surge := s.twin.Trial(l, t.start.Later(m.at-lead), c, t.seed*surgeSeedsApart+uint64(index))
	surge.Replicas = m.replicas
	return surge
}

// surgeHold is how long a surge on a rate must last for a breach to show.
func (s *searcher) surgeHold(rate units.Rate, reaction time.Duration) time.Duration {
	toReact := min(surgeMargin*reaction, longestForReaction)
	toCount := min(max(rate, slowestRate).Time(surgeMargin*score.MinRequests), longestForRequests)
	if buffer := s.SLO.Buffer(); buffer > 0 { // a queue must fill first
		return max(toReact, toCount, surgeMargin*(buffer+reaction))
	}
	return max(toReact, toCount)
}
