package score

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// variant is all that is scored differently for requests and for jobs.
type variant interface {
	// troubleEnds is when the bad work of a window stops being trouble.
	troubleEnds(w *loadgen.Window) time.Duration
	// inBreach is the part of a bad span that counts, where spans have a least length.
	inBreach(s span, least time.Duration) (start, end time.Duration)
	// ideal is Scorer.Ideal.
	ideal(*Scorer) units.Seconds
	// These are the figures that only jobs have.
	jobFigures(all loadgen.Window, needed, desired Counts, account *model.Account) *result.Jobs
	backlog(jobs int) *int
}

func variantOf(slo model.SLO) variant {
	if slo.Queue {
		return jobVariant{allowedWait: slo.Buffer()}
	}
	return requestVariant{}
}

type requestVariant struct{}

func (requestVariant) troubleEnds(w *loadgen.Window) time.Duration { return w.Start + w.Length }

// inBreach leaves out the time for which a span only waited for its requests.
func (requestVariant) inBreach(s span, least time.Duration) (start, end time.Duration) {
	return max(s.start, s.badFrom-least), min(s.end, s.badUntil+least)
}

func (requestVariant) ideal(s *Scorer) units.Seconds {
	return units.Seconds(s.needed.total(s.Shape.Duration()))
}

func (requestVariant) jobFigures(loadgen.Window, Counts, Counts, *model.Account) *result.Jobs {
	return nil
}

func (requestVariant) backlog(int) *int { return nil }

type jobVariant struct{ allowedWait time.Duration }

// troubleEnds has a late job be trouble for as long as it is overdue.
func (v jobVariant) troubleEnds(w *loadgen.Window) time.Duration {
	return w.Start + w.Length + max(0, w.Longest-v.allowedWait)
}

func (jobVariant) inBreach(s span, _ time.Duration) (start, end time.Duration) {
	return s.badFrom, s.badUntil
}

// ideal is the time of the work alone, since workers can take turns.
func (jobVariant) ideal(s *Scorer) units.Seconds { return s.work }

func (jobVariant) jobFigures(all loadgen.Window, needed, desired Counts, account *model.Account) *result.Jobs {
	return &result.Jobs{
		MostBacklog: all.Backlog,
		LongestWait: units.InSeconds(all.Longest),
		Swings:      max(0, desired.swings()-needed.turns()),
		Account:     account,
	}
}

func (jobVariant) backlog(jobs int) *int { return &jobs }
