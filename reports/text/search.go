package text

import (
	"fmt"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// SearchStarts is the line of progress at the start of a search on one signal.
func SearchStarts(from model.Settings) string {
	return fmt.Sprintf("searching on %s, from %s", Signal(from.Signal), targetAndMin(from))
}

// SearchEnded is the one after the last.
func SearchEnded(settings, runs int) string {
	return fmt.Sprintf("tried %s in %s", units.Count(settings, "setting"), units.Count(runs, "run"))
}

// SearchIsPricing is the one for what follows a search that found a winner.
const SearchIsPricing = "working out what more safety would cost, and what else would help"

func targetAndMin(s model.Settings) string {
	return fmt.Sprintf("a target of %s and a min of %d", s.Signal.Format(s.Target), s.Min)
}

// SearchFailure says how settings failed a trial. It is empty for no reason.
func SearchFailure(r *model.Reason) string {
	if r == nil {
		return ""
	}
	load := Load(r.Name)
	switch r.Code {
	case model.SearchEndsInBreach:
		return fmt.Sprintf("the load %s recovers too late, and still misses the SLO %s in", load, r.Seen.Time)
	case model.SearchBreachTooLong:
		return fmt.Sprintf("the load %s misses the SLO for over %s at a time", load, r.Limit.Time)
	case model.SearchTooManyBad:
		return fmt.Sprintf("%s of the load %s is late or fails", r.Seen.Share, load)
	case model.SearchTooManyFailed:
		return fmt.Sprintf("%s of the load %s fails", r.Seen.Share, load)
	case model.SearchSurgeBreach:
		return fmt.Sprintf("the SLO is missed for over %s when the load %s suddenly rises by %s from %s",
			r.Limit.Time, load, r.Seen.Share, r.Seen.Rate)
	case model.SearchOscillates:
		return fmt.Sprintf("the fleet turns between growing and shrinking %s more than the load %s does%s",
			units.Count(r.Seen.Count, "time"), load, SearchFailure(r.Cause))
	case model.SearchSwings:
		return fmt.Sprintf(", %d of them by over a third", r.Seen.Count)
	}
	return ""
}

// FailedSearch is one in which nothing passed. Each of its methods words one cause of that.
type FailedSearch struct {
	// Safest are the settings most likely to pass, and Failure how even they did not.
	Safest  model.Settings
	Failure *model.Reason
}

func (f FailedSearch) evidence() string {
	return fmt.Sprintf("No settings meet the SLO with a safe margin. Even with %s, %s.",
		targetAndMin(f.Safest), SearchFailure(f.Failure))
}

// ByFaults is for settings that pass the loads without faults.
func (f FailedSearch) ByFaults(work model.Work) string {
	advice := "shed load, bound the retries"
	if work.SharedQueue {
		advice = "allow a longer wait"
	}
	return fmt.Sprintf("%s Replicas cannot make up for that load's faults: %s, or expect it only to recover.",
		f.evidence(), advice)
}

// ByOscillation is for settings that keep the SLO and do not settle.
func (f FailedSearch) ByOscillation() string {
	return f.evidence() + " Look for a schedule or a step policy that works against the target."
}

// ByBound is for a min that can go no higher.
func (f FailedSearch) ByBound(b model.ReplicaBound) string {
	return fmt.Sprintf("%s No more are allowed by %s: %s. %s.",
		f.evidence(), BoundName(b), boundWorking(b), boundAdvice(b))
}

// BySlowReaction is for replicas that come too late.
func (f FailedSearch) BySlowReaction(reaction time.Duration) string {
	return fmt.Sprintf("%s Added replicas take %s to help: start them faster, "+
		"and check that nothing in the config lowers min.", f.evidence(), units.InSeconds(reaction))
}
