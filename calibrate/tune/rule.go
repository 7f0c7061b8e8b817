package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

const (
	// typedDigits is how many a target has, for a person to type. Assumed.
	typedDigits = 2
	// outOfTheWay is the factor over its reading at capacity that keeps a target from being reached. Assumed.
	outOfTheWay = 1.05
)

// problem is what the settings are worked out from.
type problem struct {
	*spec.Spec
	profile model.Profile
	loads   []spec.Load
	size    size

	// signal is the one being tried, and traits are the platform's on it.
	signal model.Signal
	traits controller.Traits
	// reaction is the longest from a rise until added replicas are useful.
	reaction time.Duration
	// highestTop is the most that a replica may serve at the top of a dead band.
	highestTop units.Rate
	// fewest is the lowest min allowed, and fewestSetBy the reason.
	fewest      int
	fewestSetBy model.Reason
}

// withSignal is the problem of scaling on that signal alone.
func (pr problem) withSignal(signal model.Signal) problem {
	settings := pr.Autoscaler.Base.Settings()
	settings.SetTargets([]model.Target{{Signal: signal, Value: 1}})
	pr.signal = signal
	pr.traits = pr.Autoscaler.Base.With(settings).Traits()
	pr.reaction = pr.worstReaction()
	pr.highestTop = pr.profile.RateAt(signal, pr.plateau(signal))
	pr.fewest, pr.fewestSetBy = pr.fewestAllowed()
	return pr
}

func (pr problem) onSignal(t model.Target) bool { return t.Signal == pr.signal }

// demand is the rate that a load asks the fleet to serve.
func (pr problem) demand(l spec.Load) loadgen.Shape { return score.Demand(l.Shape, pr.SLO) }

func (pr problem) provisioning() time.Duration {
	return pr.Autoscaler.Supply.Longest(pr.profile.Boot())
}

func (pr problem) worstReaction() time.Duration { return pr.reactionWith(pr.traits) }

func (pr problem) reactionWith(traits controller.Traits) time.Duration {
	return traits.Detection + pr.provisioning() + pr.profile.Startup()
}

// rule is the arithmetic's answer on one signal.
type rule struct {
	problem
	plan plan
}

// rules has one for each signal that follows the load: the scenario's own, and then the platform's.
func rules(s spec.Spec, p model.Profile, loads []spec.Load) (all []rule, err error) {
	base := problem{Spec: &s, profile: p, loads: withEveryday(loads)}
	base.size = base.sized()
	offered, preferred := signalsFor(s)
	var tried []model.Signal
	var flaws []string
	for _, signal := range slices.Concat(s.Autoscaler.Signals, offered) {
		// To change the signal takes a load test.
		isPreferred := slices.Contains(preferred, signal) && !p.FromHistory()
		worthTrying := len(all) == 0 || isPreferred || slices.Contains(s.Autoscaler.Signals, signal)
		if slices.Contains(tried, signal) || signal == model.Memory || !worthTrying {
			continue
		}
		tried = append(tried, signal)
		pr := base.withSignal(signal)
		pl := pr.cheapestPlan()
		if flaw := pr.flaw(signal, pl); flaw != nil {
			flaws = append(flaws, fmt.Sprintf("%s (%s)", signal, text.TargetFlaw(flaw, p)))
			continue
		}
		all = append(all, rule{problem: pr, plan: pl})
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("this config cannot scale on any signal that follows the load: %s. "+
			"Move it to autoscaling/v2, or give the profile CPU readings", strings.Join(flaws, ", "))
	}
	return all, nil
}

// withEveryday takes all the loads as everyday ones when none is.
func withEveryday(loads []spec.Load) []spec.Load {
	if slices.ContainsFunc(loads, func(l spec.Load) bool { return l.Everyday }) {
		return loads
	}
	loads = slices.Clone(loads)
	for i := range loads {
		loads[i].Everyday = true
	}
	return loads
}

// settings are those that carry out a plan.
func (pr problem) settings(pl plan) model.Settings {
	s := pr.Autoscaler.Base.Settings()
	s.SetTargets(pr.targets(pl, s.Targets()))
	s.Min = pl.min
	s.Max = pr.maxFor(pl)
	s = pr.madeSafe(s)
	if pr.profile.Warmup != nil || pr.Autoscaler.Current == nil { // an unknown start is no reason to allow less for one
		s.Warmup = wholeSeconds(pr.profile.Startup() + pr.traits.Stale)
	}
	if pr.traits.Has(controller.ScaleInWindow) {
		s.ScaleInWindow = max(s.ScaleInWindow, wholeSeconds(pr.reaction))
	}
	return s
}

// madeSafe has the changes that only add protection: time to finish work, and a start for any job that waits.
func (pr problem) madeSafe(s model.Settings) model.Settings {
	needs := pr.profile.StopTime(pr.SLO.Work())
	outlasted := s.Grace > 0 && needs > s.Grace && (!pr.SLO.Queue || pr.profile.LongestJob() > s.Grace)
	if outlasted {
		s.Grace = needs
	}
	if pr.SLO.Queue || s.Activation > s.Target {
		s.Activation = 0
	}
	return s
}

// targets have the plan's on its signal. The file's others stay, and are raised only where the
// profile shows that they would overrule it. Memory guards against more than load, and is left alone.
func (pr problem) targets(pl plan, inFile []model.Target) []model.Target {
	all := []model.Target{{Signal: pr.signal, Value: pr.target(pr.signal, pl)}}
	if pr.traits.OneSignal {
		return all
	}
	for _, t := range inFile {
		if pr.onSignal(t) || t.Signal == model.Memory {
			continue
		}
		atCapacity, _ := pr.profile.SignalAt(t.Signal, pr.profile.Capacity.Low)
		switch {
		case pr.flaw(t.Signal, pl) == nil:
			all = append(all, model.Target{Signal: t.Signal, Value: max(t.Value, pr.target(t.Signal, pl))})
		case atCapacity > t.Value:
			all = append(all, model.Target{Signal: t.Signal, Value: units.Round(outOfTheWay*atCapacity, typedDigits)})
		}
	}
	return all
}

// target puts the top of the dead band at the plan's rate, and rounds down.
func (pr problem) target(s model.Signal, pl plan) float64 {
	target := units.RoundDown(pr.reading(s, pl)/float64(1+pr.traits.Tolerance), typedDigits)
	if s == model.Backlog { // KEDA takes only whole jobs
		return max(1, math.Floor(target))
	}
	return target
}

// maxFor is the fleet that keeps the peak at the target, as far as that is safe, or the user's own max if that is more.
func (pr problem) maxFor(pl plan) int {
	wanted := max(pr.size.need, pr.peakAtTarget(pl))
	wanted = max(pl.min, min(wanted, pr.size.bound.Replicas))
	if pr.Limits.OwnMax == nil {
		return wanted
	}
	if own := pr.ownMax(*pr.Limits.OwnMax); own == 0 || own > wanted {
		return own
	}
	return wanted
}

func (pr problem) peakAtTarget(pl plan) int {
	return units.Ceil(float64(pr.size.peak) / pr.target(model.RPS, pl))
}

func wholeSeconds(d time.Duration) units.Seconds { return units.Seconds(controller.Whole(d)) }
