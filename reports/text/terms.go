package text

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// The phrases that many sentences share, so that each thing is called the same everywhere.

// List joins items as a sentence does.
func List(items []string) string {
	last := len(items) - 1
	switch {
	case last < 1:
		return strings.Join(items, "")
	case last == 1:
		return items[0] + " and " + items[1]
	}
	return strings.Join(items[:last], ", ") + ", and " + items[last]
}

// Capitalized is for Setpoint's own words, and never for a user's.
func Capitalized(s string) string {
	if s == "" {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// Percent is the size of a share to two digits, whatever its sign.
func Percent(s units.Share) string {
	return units.Number(units.Round(100*math.Abs(float64(s)), 2)) + "%"
}

// Negligible is the share under which a difference in cost is not worth a figure. It is assumed.
const Negligible = 0.005

// MoreOrLess follows a verb such as costs.
func MoreOrLess(excess units.Share) string {
	switch {
	case math.Abs(float64(excess)) < Negligible:
		return "about the same"
	case excess > 0:
		return Percent(excess) + " more"
	}
	return Percent(excess) + " less"
}

// Load quotes a load's name, which is often an ordinary word.
func Load(name string) string { return `"` + name + `"` }

// Run names the load that was played, or the part of it.
func Run(run result.Run) string {
	if run.Moment == nil {
		return Load(run.Load)
	}
	return fmt.Sprintf("the %s in %s", momentNames[run.Moment.Kind], Load(run.Load))
}

var momentNames = map[result.MomentKind]string{
	result.AtSurge:   "sudden rise",
	result.AtRise:    "rise",
	result.AtFault:   "fault",
	result.AtClimb:   "steepest climb",
	result.AtPeak:    "peak",
	result.AtScaleIn: "scale-in",
}

// RunAndConfig names a run, and says whose settings it had.
func RunAndConfig(run result.Run) string {
	if run.Config == result.Current {
		return Run(run) + " with today's settings"
	}
	return Run(run) + " with the " + run.Whose() + " settings"
}

// SLO spells the objective out.
func SLO(s model.SLO) string {
	share := units.Exact(s.Percentile) + "%"
	if s.Queue {
		return fmt.Sprintf("%s of jobs started within %s", share, s.Latency)
	}
	return fmt.Sprintf("%s of requests answered within %s", share, s.Latency)
}

var signalNames = map[model.Signal]string{model.CPU: "CPU", model.RPS: "request rate"}

// Signal is its name in a sentence.
func Signal(s model.Signal) string { return cmp.Or(signalNames[s], string(s)) }

// Target names one, with its value.
func Target(t model.Target) string {
	return fmt.Sprintf("a %s target of %s", Signal(t.Signal), t.Signal.Format(t.Value))
}

// Replicas is the range from min to max.
func Replicas(s model.Settings) string {
	switch s.Max {
	case 0:
		return "at least " + units.Count(s.Min, "replica")
	case s.Min:
		return units.Count(s.Min, "replica")
	}
	return fmt.Sprintf("%d to %d replicas", s.Min, s.Max)
}

// Settings are the main ones, as a phrase.
func Settings(s model.Settings) string {
	var parts []string
	for _, t := range s.Targets() {
		parts = append(parts, Target(t))
	}
	if len(parts) == 0 {
		parts = append(parts, "scaling in steps on "+cmp.Or(Signal(s.Signal), "a schedule"))
	}
	parts = append(parts, Replicas(s))
	if s.Warmup > 0 && s.Platform.HasWarmup() {
		parts = append(parts, "a warm-up of "+s.Warmup.String())
	}
	return List(parts)
}

// Changes has a clause for each setting that differs, such as "raise max replicas from 12 to 16".
func Changes(from, to model.Settings) (all []string) {
	move := func(name string, was, now float64, show func(float64) string) {
		verb := "raise"
		if now < was {
			verb = "lower"
		}
		if was != now {
			all = append(all, fmt.Sprintf("%s %s from %s to %s", verb, name, show(was), show(now)))
		}
	}
	had := map[model.Signal]float64{}
	for _, t := range from.Targets() {
		had[t.Signal] = t.Value
	}
	for _, t := range to.Targets() {
		if was, same := had[t.Signal]; same {
			move("the "+Signal(t.Signal)+" target", was, t.Value, t.Signal.Format)
		} else {
			all = append(all, "scale on "+Target(t))
		}
		delete(had, t.Signal)
	}
	for _, t := range from.Targets() {
		if _, dropped := had[t.Signal]; dropped {
			all = append(all, "stop scaling on "+Signal(t.Signal))
		}
	}
	move("min replicas", float64(from.Min), float64(to.Min), units.Number)
	if from.Max == 0 && to.Max > 0 {
		all = append(all, fmt.Sprint("set max replicas to ", to.Max))
	} else {
		move("max replicas", float64(from.Max), float64(to.Max), units.Number)
	}
	return append(all, lesserChanges(from, to)...)
}

func lesserChanges(from, to model.Settings) (all []string) {
	others := []model.TunedSetting{model.TunedScaleInWindow, model.TunedScaleInStep, model.TunedScaleOutStep}
	if to.Platform.HasWarmup() {
		others = append(others, model.TunedWarmup)
	}
	if from.Pacing != nil && to.Pacing != nil {
		others = append(others, model.TunedWindow, model.TunedSustain)
	}
	for _, setting := range others {
		name, was := ShowTuned(setting, from)
		if _, now := ShowTuned(setting, to); now != was {
			name = strings.ToLower(name)
			if setting == model.TunedScaleInWindow {
				name = "wait before the fleet shrinks"
			}
			all = append(all, fmt.Sprintf("change the %s from %s to %s", name, was, now))
		}
	}
	if to.Grace > from.Grace {
		all = append(all, "raise the grace period to "+to.Grace.String())
	}
	if to.Activation < from.Activation {
		all = append(all, "remove the activation threshold")
	}
	return all
}
