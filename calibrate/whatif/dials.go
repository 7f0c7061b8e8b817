package whatif

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/score"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// The dials, by their keys in an address.
const (
	target       = "target"
	least        = "min"
	most         = "max"
	window       = "window"
	scaleIn      = "scaleInWindow"
	tolerance    = "tolerance"
	startup      = "startup"
	spike        = "spike"
	schedule     = "scheduleMin"
	scheduleFrom = "scheduleFrom"
	scheduleTo   = "scheduleTo"
	warmPool     = "warmPool"
)

// dials are those of one platform, set as a question has them.
type dials struct {
	all      []result.Dial
	asked    map[string]float64
	platform model.Platform
	// usual is the start-up that the config's warm-up was set for.
	usual units.Seconds
}

func (s Subject) newDials(c controller.Config, l spec.Load, signal model.Signal, q result.Question) dials {
	settings, has := c.Settings(), c.Traits().Has
	d := dials{asked: q.Dials, platform: settings.Platform, usual: startupOf(s.Profile)}
	add := func(there bool, dial result.Dial) {
		dial.Least, dial.Most = min(dial.Least, dial.Value), max(dial.Most, dial.Value)
		if v, given := q.Dials[dial.Key]; given {
			dial.Value = v
		}
		if there {
			d.all = append(d.all, dial)
		}
	}
	needed := units.Ceil(float64(loadgen.Peak(score.Demand(l.Shape, s.Spec.SLO)) / s.Profile.Capacity.Low))
	largest, lowest := float64(min(max(20, 4*settings.Max, 6*needed), spec.MostReplicas)), 1.0
	if has(controller.Zero) {
		lowest = 0
	}
	step := math.Pow(10, math.Floor(math.Log10(settings.Target))-1)
	if signal == model.Backlog {
		step = max(1, step)
	}
	unit := map[model.Signal]string{model.RPS: "/s", model.CPU: "%", model.Concurrency: "in flight", model.Backlog: "jobs"}[signal]
	add(true, result.Dial{Key: target, Label: "Target", Unit: unit, Value: settings.Target, Least: step, Most: units.Round(3*settings.Target, 1), Step: step})
	add(true, result.Dial{Key: least, Label: "Min", Value: float64(settings.Min), Least: lowest, Most: largest, Step: 1})
	add(true, result.Dial{Key: most, Label: "Max", Value: float64(settings.Max), Least: 1, Most: largest, Step: 1})
	if p := settings.Pacing; p != nil {
		add(true, result.Dial{Key: window, Label: "Metric window", Unit: "s", Value: float64(p.Window), Least: 1, Most: 600, Step: 1})
		add(true, result.Dial{Key: tolerance, Label: "Dead band", Unit: "%", Value: units.Round(100*float64(p.Tolerance), 6), Most: 50, Step: 1})
	}
	add(has(controller.ScaleInWindow), result.Dial{Key: scaleIn, Label: "Scale-in window", Unit: "s", Value: float64(settings.ScaleInWindow), Most: 3600, Step: 1})
	add(true, result.Dial{Key: startup, Label: "Start-up time", Unit: "s", Value: float64(d.usual), Most: max(600, 4*float64(d.usual)), Step: 1})
	add(true, result.Dial{Key: spike, Label: "Spike size", Unit: "×", Value: 1, Least: 1, Most: 10, Step: 0.05})

	// A schedule starts out around the peak.
	hour := float64(l.Start.Add(loadgen.PeakTime(l.Shape)).UTC().Hour())
	add(has(controller.Schedules), result.Dial{Key: schedule, Label: "Schedule", Unit: "at least", Most: largest, Step: 1, On: float64(settings.Max)})
	add(has(controller.Schedules), result.Dial{Key: scheduleFrom, Label: "From", Unit: "h UTC", Value: math.Mod(hour+23, 24), Most: 24, Step: 0.25, Under: schedule})
	add(has(controller.Schedules), result.Dial{Key: scheduleTo, Label: "To", Unit: "h UTC", Value: math.Mod(hour+2, 24), Most: 24, Step: 0.25, Under: schedule})
	add(has(controller.WarmPool), result.Dial{Key: warmPool, Label: "Warm pool", Unit: "replicas", Value: float64(settings.WarmPool), Most: largest, Step: 1, On: float64(max(1, settings.Max/4))})
	return d
}

func (d dials) find(key string) (result.Dial, bool) {
	i := slices.IndexFunc(d.all, func(dial result.Dial) bool { return dial.Key == key })
	if i < 0 {
		return result.Dial{}, false
	}
	return d.all[i], true
}

// get is zero for a dial that the platform lacks.
func (d dials) get(key string) float64 {
	dial, _ := d.find(key)
	return dial.Value
}

func (d dials) check() error {
	for _, key := range slices.Sorted(maps.Keys(d.asked)) {
		switch dial, there := d.find(key); {
		case !there:
			return fmt.Errorf("%s has no setting %.40q", d.platform, key)
		case !(dial.Value >= dial.Least && dial.Value <= dial.Most):
			return fmt.Errorf("%s is %v: want %s to %s", dial.Label, dial.Value, units.Exact(dial.Least), units.Exact(dial.Most))
		case slices.Contains([]string{least, most, schedule, warmPool}, key) && dial.Value != math.Floor(dial.Value):
			return fmt.Errorf("%s is %v: want a whole number", dial.Label, dial.Value)
		}
	}
	if d.get(least) > d.get(most) {
		return fmt.Errorf("min is %v: want at most max, which is %v", d.get(least), d.get(most))
	}
	if d.get(schedule) > 0 && timeOfDay(d.get(scheduleFrom)) == timeOfDay(d.get(scheduleTo)) {
		return fmt.Errorf("the schedule starts and ends at %s: want two times", timeOfDay(d.get(scheduleTo)))
	}
	return nil
}

func timeOfDay(hours float64) model.TimeOfDay {
	return model.TimeOfDay(math.Round(60*hours)) % (24 * 60)
}

func (d dials) settings(base controller.Config, signal model.Signal) model.Settings {
	s := base.Settings()
	s.SetTargets([]model.Target{{Signal: signal, Value: d.get(target)}})
	s.Min, s.Max, s.WarmPool = int(d.get(least)), int(d.get(most)), int(d.get(warmPool))
	// Warm-up follows the start-up, as a recommendation's does.
	s.Warmup = max(0, s.Warmup+units.Seconds(d.get(startup))-d.usual)
	if _, there := d.find(scaleIn); there {
		s.ScaleInWindow = units.Seconds(d.get(scaleIn))
	}
	if s.Pacing != nil {
		pacing := *s.Pacing
		pacing.Window, pacing.Tolerance, s.Pacing = units.Seconds(d.get(window)), units.Share(d.get(tolerance)/100), &pacing
	}
	if n := int(d.get(schedule)); n > 0 {
		s.Schedules = append(slices.Clip(s.Schedules), model.Schedule{From: timeOfDay(d.get(scheduleFrom)), To: timeOfDay(d.get(scheduleTo)), Min: n})
	}
	return s
}

// Thrash is the query of a question that has the built-in controller act on noise.
func (s Subject) Thrash() string {
	signal := s.signals(platforms.Default(model.Builtin))[0]
	return url.Values{"platform": {string(model.Builtin)}, "signal": {string(signal)}, window: {"1"}, tolerance: {"0"}, scaleIn: {"0"}}.Encode()
}
