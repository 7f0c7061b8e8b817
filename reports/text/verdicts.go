// Package text has Setpoint's sentences. The packages that compute hand it codes and numbers,
// and never look at the words.
package text

import (
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Explain puts the reasons of a run into words. One that was stored with only its words keeps them.
func Explain(run *result.Run) {
	if run.Reason != nil {
		run.Why = Why(run.Reason)
	}
	if run.Invalid != nil {
		run.InvalidReason = Why(run.Invalid)
	}
	if p := run.Prediction; p != nil && p.Missed() {
		p.Miss = gaps(p.Gaps())
	}
	for i := range run.Earlier {
		attempt := &run.Earlier[i]
		if attempt.Reason != nil {
			attempt.Why = Why(attempt.Reason)
			attempt.InvalidReason = Why(attempt.Reason.Disturbance)
		}
	}
}

// Why is a reason for a verdict, as a clause that can follow "because". It is empty for none.
func Why(r *model.Reason) string {
	if r == nil {
		return ""
	}
	// Each group words its own codes, and is empty for the others.
	return ofFigures(r) + ofOtherRuns(r) + ofHarness(r) + ofExpectation(r)
}

func ofFigures(r *model.Reason) string {
	switch r.Code {
	case model.TooFewRequests:
		return fmt.Sprintf("it had %d %ss, and a verdict needs %d", r.Seen.Count, r.Name, r.Limit.Count)
	case model.StillInBreach:
		return fmt.Sprintf("the SLO was missed until %s in, after the peak had ended", r.Seen.Time)
	case model.TooManyFailed:
		return fmt.Sprintf("%s of %ss failed, and the SLO allows %s", r.Seen.Share, r.Name, r.Limit.Share)
	case model.TooManyBad:
		return fmt.Sprintf("%s of %ss were late or failed, and the SLO allows %s", r.Seen.Share, r.Name, r.Limit.Share)
	case model.BreachTooLong:
		return fmt.Sprintf("the SLO was missed for %s at a time, and %s is allowed", r.Seen.Time, r.Limit.Time)
	}
	return ""
}

func ofOtherRuns(r *model.Reason) string {
	cause := Why(r.Cause)
	switch r.Code {
	case model.FailsAtLowEnd:
		return "it passes at the likely capacity, but at the low end of what was measured " + cause
	case model.PassesAtHighEnd:
		return cause + ", but it passes at the high end of the capacity that was measured"
	case model.HotterThanSeen:
		return HotterThanSeen
	case model.FailedThenPassed:
		return "it failed once and passed once"
	case model.PassedBefore:
		return cause + ", but it passed another time"
	case model.Unpredicted:
		return cause + ", which the simulation had not predicted"
	case model.TwinMissed:
		return fmt.Sprintf("the simulation was wrong about it from %s on: %s", r.Seen.Time, gaps(r.Gaps))
	case model.SpedUp:
		return "it was sped up, which cannot confirm: leave out --speed"
	case model.NeedsTwin:
		return needsTwin(r.Signal)
	case model.AtTrueScale:
		return "simulated at its true size, " + cause
	case model.Disturbed:
		return cause + ", but " + Why(r.Disturbance)
	case model.StaleReadings:
		return fmt.Sprintf("%s, but the cluster reads CPU only every %s, which holds a modelled controller up: "+
			"use controller: cluster", cause, r.Seen.Time)
	}
	return ""
}

func needsTwin(unread model.Signal) string {
	obstacle := "there is no such run"
	if unread != "" {
		obstacle = Unread(unread)
	}
	return "only the simulation can carry it to the whole load, and " + obstacle + "; --speed 1 plays a load whole"
}

// Unread says that the twin cannot play a config for want of a signal, and what to do.
func Unread(s model.Signal) string {
	_, scraped := s.Selector()
	advice := fmt.Sprintf("give profile.%s, its reading at capacity, or measure the service", s)
	switch {
	case s.OfFleet():
		advice = "measure the service's scaling, with a limit on that dependency"
	case scraped:
		advice = "measure it again with this scenario"
	}
	return fmt.Sprintf("it reads %s, of which no reading is known: %s", s, advice)
}

func gaps(all []model.Gap) string {
	var parts []string
	for _, g := range all {
		f := result.Figure(g.Figure)
		parts = append(parts, fmt.Sprintf("%s was %s live and %s in the simulation (whose range was %s to %s)",
			f.Name(), f.Format(g.Live), f.Format(g.Twin), f.Format(g.Low), f.Format(g.High)))
	}
	return strings.Join(parts, ", and ")
}

func ofHarness(r *model.Reason) string {
	generator := "the load generator"
	if r.Limit.Count > 0 {
		generator = fmt.Sprintf("generator %d of %d", r.Seen.Count, r.Limit.Count)
	}
	switch r.Code {
	case model.GeneratorLate:
		return fmt.Sprintf("%s was late with %s of %s", generator, r.Seen.Share, r.Seen.Rate)
	case model.GeneratorStartedLate:
		return fmt.Sprintf("%s started %s late", generator, r.Seen.Time)
	case model.GeneratorLost:
		return "a generator was lost"
	case model.OutOfSockets:
		return "the generator ran out of sockets"
	case model.CPUStolen:
		return fmt.Sprintf("the hypervisor took %s of the machine's CPU", r.Seen.Share)
	case model.HostFull:
		return fmt.Sprintf("the machine's CPU was %s busy", r.Seen.Share)
	case model.HostCrowded:
		return fmt.Sprintf("other programs left less than a core free for %s of the time", r.Seen.Share)
	case model.SpeedChanged:
		return fmt.Sprintf("a request took %s of the CPU that it did when it was measured", r.Seen.Share)
	}
	return ""
}

func ofExpectation(r *model.Reason) string {
	switch r.Code {
	case model.SaturatesBelow:
		return fmt.Sprintf("a replica completes only %s at any latency", r.Seen.Rate)
	case model.NoCapacity:
		return "capacity was not measured, which a comparison does from --effort normal"
	case model.CapacityAbove:
		return "it is at least " + r.Seen.Rate.String()
	case model.CapacityBelow:
		return "it is at most " + r.Seen.Rate.String()
	case model.CapacityUnsure:
		return fmt.Sprintf("it is from %s to %s, which more --effort would narrow", r.Seen.Rate, r.Limit.Rate)
	case model.NoLoads:
		return "no load was judged, which a comparison does from --effort normal"
	case model.NoReaction:
		return "no step or spike added a replica"
	case model.WorstReaction:
		return fmt.Sprintf("the most is %s, on %s", r.Seen.Time, Load(r.Name))
	case model.MostReversals:
		return fmt.Sprintf("the most is %s, on %s", units.Number(float64(r.Seen.Count)), Load(r.Name))
	}
	return ""
}

// Expectations puts their reasons into words.
func Expectations(all []result.Expectation) []result.Expectation {
	for i := range all {
		all[i].Why = Why(all[i].Reason)
	}
	return all
}
