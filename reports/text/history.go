package text

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The stages of learning from history.
const (
	StageFitting     = "Learning from the history what a replica does"
	StageBacktesting = "Replaying the history in the simulation"
)

// StageReadingHistory names the server.
func StageReadingHistory(address string) string { return "Reading the history from " + address }

// OfHistory is a note of its reader's.
func OfHistory(note string) string { return "History: " + note }

// RecordedRequestDiffers is for a manifest that is not all of what runs.
func RecordedRequestDiffers(own, recorded units.Cores) string {
	return fmt.Sprintf("A replica requests %s of CPU in production, and %s in your file, as when a sidecar is injected. "+
		"Targets are taken as a percentage of %[1]s.", recorded, own)
}

// NotBacktested says why.
func NotBacktested(err error) string {
	return fmt.Sprintf("The simulation was not checked against the history, since %v.", err)
}

// What history cannot show.
const (
	NotCorrectedByHistory = "The history has no CPU at a load that can be set against the profile, " +
		"so the profile is not corrected for production's hardware."
	HotterThanSeen            = "a replica would be busier than production has been seen to hold"
	TwinAssumesLateBeyondSeen = "every request is late while a replica is busier than production has been seen to hold"
	TargetSetByHistory        = "Production has not been seen to hold more on one replica."
	MaxSetByHistory           = "Your max was too low for the recorded peak. This one leaves room for a sudden rise too."
	KeepUnproven              = "The history shows nothing that is both safe and cheaper. " +
		"It cannot show whether your target would hold a sudden rise either, which takes a load test."
)

// CaveatHistoryAlone says what a load test would add.
func CaveatHistoryAlone(p model.Profile) string {
	held := p.Capacity.Low.String()
	if cpu, known := p.SignalAt(model.CPU, p.Capacity.Low); known {
		held += ", or " + model.CPU.Format(units.Round(cpu, 2)) + " CPU"
	}
	caveat := "This advice rests on history alone, so it plans for no more than a replica has held: " + held + ". "
	if p.Fit.Held == model.HeldTarget {
		caveat += "The history has no latency, so no load above your target counts as held. "
	}
	return caveat + "A load test (`setpoint calibrate`) would find the true capacity, which may allow a higher target, " +
		"and would show warm-up, overload and the database's limit."
}

// Span is a length of history.
func Span(s units.Seconds) string {
	const day = 24 * 60 * 60
	if s >= 2*day {
		return units.Number(math.Round(10*float64(s/day))/10) + " days"
	}
	return s.String()
}

// MissedInProductionFinding is for a history with breaches.
func MissedInProductionFinding(h result.History) string {
	return fmt.Sprintf("Production missed its SLO for %s of the %s recorded. If that was while the fleet was "+
		"growing or at its max, scaling is the cause. Otherwise look at releases and dependencies.",
		Span(*h.Missed), Span(h.Length))
}

// AtMaxFinding is for a history in which the autoscaler ran out of room.
func AtMaxFinding(h result.History) string {
	return fmt.Sprintf("Production sat at its max for %s of the %s recorded, with no room to add a replica. "+
		"Raise max, if the dependencies can take it.", Span(h.AtMax), Span(h.Length))
}

// FlapsFinding is for a history that oscillates.
func FlapsFinding(h result.History) string {
	return fmt.Sprintf("In production the fleet grew again within five minutes of shrinking, %s in %s. "+
		"Lengthen the scale-in delay.", units.Count(h.Flaps, "time"), Span(h.Length))
}

// OtherSettingsFinding is for a file that is not what runs.
func OtherSettingsFinding(s model.RecordedSettings) string {
	return fmt.Sprintf("At the end of the history, production ran with %s, which is not what your file has. "+
		"The history is replayed with what it recorded, and any advice is against your file.", RecordedSettings(s))
}

// RecordedSettings lists those that are known.
func RecordedSettings(s model.RecordedSettings) string {
	var parts []string
	if s.Target > 0 {
		parts = append(parts, "a CPU target of "+model.CPU.Format(s.Target))
	}
	if s.Min > 0 {
		parts = append(parts, fmt.Sprint("min ", s.Min))
	}
	if s.Max > 0 {
		parts = append(parts, fmt.Sprint("max ", s.Max))
	}
	if s.Request > 0 {
		parts = append(parts, "a CPU request of "+s.Request.String())
	}
	return strings.Join(parts, ", ")
}

// DisagreementFinding is for a load test that is not like production.
func DisagreementFinding(d result.Disagreement) string {
	var found string
	if d.Rate > 0 {
		found = fmt.Sprintf("At %s a replica uses %s of CPU in production, and used %s in the load test. ",
			d.Rate, d.CPU, d.Measured)
	}
	if d.Limit > 0 {
		found += fmt.Sprintf("Production missed its SLO from %s a replica, where the load test promised %s. ",
			d.Limit, d.Capacity)
	}
	return found + "The hardware, the data or the mix of requests differs. Make the test more like production."
}

// BacktestHeadline is the twin's error.
func BacktestHeadline(b result.Backtest) string {
	return fmt.Sprintf("The simulation used %s the real autoscaler", replicaTimeAgainst(b.ReplicaSecondsError))
}

func replicaTimeAgainst(excess units.Share) string {
	size := Percent(excess)
	switch {
	case math.Abs(float64(excess)) < 0.0005:
		return "as much replica time as"
	case excess > 0:
		return size + " more replica time than"
	}
	return size + " less replica time than"
}

// BacktestDetail says what was judged, and how sure that is.
func BacktestDetail(b result.Backtest) string {
	judged := fmt.Sprintf("It was judged on all %s of the history, and learnt nothing from it.", Span(b.Judged))
	if len(b.Fitted) > 0 {
		judged = fmt.Sprintf("It learnt from the earlier part of the history, and was judged on the last %s.", Span(b.Judged))
	}
	within := "inside"
	if b.Real < b.Low || b.Real > b.High {
		within = "outside"
	}
	detail := fmt.Sprintf("At any moment the two fleets were %.2f replicas apart on average. %s "+
		"The real fleet averaged %.1f replicas, which is %s the simulation's 90%% interval of %.1f to %.1f.",
		b.MeanReplicaError, judged, b.Real, within, b.Low, b.High)
	if b.Resizes == 0 {
		detail += " The real fleet never changed size in that time, so this shows little."
	}
	return detail
}

// BacktestInBrief goes beside a result that rests on the twin.
func BacktestInBrief(b result.Backtest) string {
	return fmt.Sprintf("Replaying %s of your history, the simulation used %s the real autoscaler.",
		Span(b.Judged), replicaTimeAgainst(b.ReplicaSecondsError))
}

// Formula is the baseline's error.
func Formula(b result.Backtest) string {
	return fmt.Sprintf("A plain formula, the load divided by the target and held for the scale-in delay, "+
		"used %s the real autoscaler, and was %.2f replicas away.", replicaTimeAgainst(b.FormulaError), b.FormulaReplicaError)
}

// when is a moment of a history.
func when(h result.History, t units.Seconds) string {
	if h.Start.IsZero() {
		return Span(t) + " in"
	}
	return h.Start.Add(t.Duration()).UTC().Round(time.Minute).Format("2 Jan 15:04 UTC")
}

// Parting says where the fleets were far apart, and why if that is known.
func Parting(h result.History, p result.Parting) string {
	said := fmt.Sprintf("For %s from %s the two were far apart, at worst %d real replicas against %d simulated.",
		Span(p.End-p.Start), when(h, p.Start), p.Real, p.Twin)
	switch {
	case p.OutOfBounds:
		return said + " The real fleet was outside min and max, so something else had set its size."
	case p.CPU > 0:
		return said + fmt.Sprintf(" Replicas used %s more CPU than usual for their load.", p.CPU)
	case p.CPU < 0:
		return said + fmt.Sprintf(" Replicas used %s less CPU than usual for their load.", -p.CPU)
	}
	return said
}

// Change says what one of the settings really saved.
func Change(h result.History, c result.Change) string {
	from, to := c.From, c.To
	omitSame(&from.Target, &to.Target)
	omitSame(&from.Min, &to.Min)
	omitSame(&from.Max, &to.Max)
	omitSame(&from.Request, &to.Request)
	effect := func(saved units.Share) string {
		if saved < 0 {
			return fmt.Sprintf("cost %.0f%% more", -100*saved)
		}
		return fmt.Sprintf("saved %.0f%%", 100*saved)
	}
	return fmt.Sprintf("At %s the settings went from %s to %s. That really %s: the fleet averaged %.1f replicas, "+
		"where the old settings would have kept %.1f on the same traffic. The simulation would have said that it %s.",
		when(h, c.T), RecordedSettings(from), RecordedSettings(to), effect(c.Saved), c.Real, c.Without, effect(c.Predicted))
}

func omitSame[T comparable](a, b *T) {
	var none T
	if *a == *b {
		*a, *b = none, none
	}
}
