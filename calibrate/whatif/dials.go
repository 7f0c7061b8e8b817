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
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// How far the dials go, and by what steps. All are stated limits, and times are in seconds.
const (
	// A dial for replicas goes up to the largest of these: a number, and factors on max and on what the peak needs.
	replicaRange = 20
	timesMax     = 4
	timesNeeded  = 6

	timesTarget    = 3
	longestWindow  = 600
	widestDeadBand = 50 // percent
	longestScaleIn = 3600
	// The start-up time goes up to the larger of these: a time, and a factor on the profile's.
	startupRange = 600
	timesStartup = 4

	largestSpike = 10
	spikeStep    = 0.05
	scheduleStep = 0.25 // hours
)

// Where a switch starts out. All are assumed.
const (
	hoursBeforePeak = 1
	hoursAfterPeak  = 2
	maxPerPooled    = 4
)

// wholeDials count replicas.
var wholeDials = []string{
	model.DialMin, model.DialMax, model.DialScheduleMin, model.DialWarmPool, model.DialScaleInStep, model.DialScaleOutStep,
}

// dials are those of one platform, set as a question has them.
type dials struct {
	all      []result.Dial
	asked    map[string]float64
	platform model.Platform
	signal   model.Signal
	// usualStartup is the one that the config's warm-up was set for.
	usualStartup units.Seconds
}

func (s Subject) newDials(c controller.Config, l spec.Load, signal model.Signal, q result.Question) *dials {
	settings, has := c.Settings(), c.Traits().Has
	d := &dials{asked: q.Dials, platform: settings.Platform, signal: signal, usualStartup: startupOf(s.Profile)}
	needed := units.Ceil(float64(loadgen.Peak(score.Demand(l.Shape, s.Spec.SLO)) / s.Profile.Capacity.Low))
	// A question may ask for more than the usual range, as tuning for a large spike does.
	asked := int(min(q.Dials[model.DialMax], spec.MostReplicas))
	largest := float64(min(max(replicaRange, timesMax*settings.Max, timesNeeded*needed, asked), spec.MostReplicas))
	lowestMin := 1.0
	if has(controller.Zero) {
		lowestMin = 0
	}

	d.addTarget(settings.Target)
	d.add(result.Dial{Key: model.DialMin, Value: float64(settings.Min), Least: lowestMin, Most: largest, Step: 1})
	d.add(result.Dial{Key: model.DialMax, Value: float64(settings.Max), Least: 1, Most: largest, Step: 1})
	if p := settings.Pacing; p != nil {
		percent := units.Round(100*float64(p.Tolerance), 6)
		d.add(result.Dial{Key: model.DialWindow, Value: float64(p.Window), Least: 1, Most: longestWindow, Step: 1})
		d.add(result.Dial{Key: model.DialTolerance, Value: percent, Most: widestDeadBand, Step: 1})
	}
	if has(controller.ScaleInWindow) {
		window := float64(settings.ScaleInWindow)
		d.add(result.Dial{Key: model.DialScaleInWindow, Value: window, Most: longestScaleIn, Step: 1})
	}
	startup := float64(d.usualStartup)
	d.add(result.Dial{Key: model.DialStartup, Value: startup, Most: max(startupRange, timesStartup*startup), Step: 1})
	d.add(result.Dial{Key: model.DialSpike, Value: 1, Least: 1, Most: largestSpike, Step: spikeStep})
	if has(controller.Schedules) {
		d.add(result.Dial{Key: model.DialScheduleMin, Most: largest, Step: 1, On: float64(settings.Max)})
		peakHour := l.Start.Add(loadgen.PeakTime(l.Shape)).UTC().Hour()
		d.addScheduleHour(model.DialScheduleFrom, peakHour-hoursBeforePeak)
		d.addScheduleHour(model.DialScheduleTo, peakHour+hoursAfterPeak)
	}
	if has(controller.WarmPool) {
		on := float64(max(1, settings.Max/maxPerPooled))
		d.add(result.Dial{Key: model.DialWarmPool, Value: float64(settings.WarmPool), Most: largest, Step: 1, On: on})
	}
	for _, key := range slices.Sorted(maps.Keys(lesserDials)) {
		value, there := lesserDials[key].get(c, settings)
		if _, asked := d.asked[key]; asked && there {
			d.add(result.Dial{Key: key, Value: value, Most: longestScaleIn, Step: 1})
		}
	}
	return d
}

// lesserDials are the other settings that tuning may change. Each is shown only once a question has it.
var lesserDials = map[string]struct {
	get func(controller.Config, model.Settings) (value float64, there bool)
	set func(*model.Settings, float64)
}{
	model.DialWarmup: {
		get: func(c controller.Config, s model.Settings) (float64, bool) {
			return float64(s.Warmup), c.Traits().Has(controller.Warmup)
		},
		set: func(s *model.Settings, v float64) { s.Warmup = units.Seconds(v) },
	},
	model.DialScaleInStep: {
		get: func(c controller.Config, s model.Settings) (float64, bool) {
			return float64(s.ScaleInStep), c.Traits().Has(controller.ScaleInStep)
		},
		set: func(s *model.Settings, v float64) { s.ScaleInStep = int(v) },
	},
	model.DialScaleOutStep: {
		get: func(c controller.Config, s model.Settings) (float64, bool) {
			return float64(s.ScaleOutStep), c.Traits().Has(controller.ScaleOutStep)
		},
		set: func(s *model.Settings, v float64) { s.ScaleOutStep = int(v) },
	},
	model.DialSustain: {
		get: func(_ controller.Config, s model.Settings) (float64, bool) {
			if s.Pacing == nil {
				return 0, false
			}
			return float64(s.Sustain), true
		},
		set: func(s *model.Settings, v float64) { s.Sustain = units.Seconds(v) },
	},
}

// of gives the dials that turn a base into some tuned settings.
func (d *dials) of(tuned model.Settings, base controller.Config) map[string]float64 {
	values := map[string]float64{model.DialMin: float64(tuned.Min), model.DialMax: float64(tuned.Max)}
	for _, t := range tuned.Targets() {
		if t.Signal == d.signal {
			values[model.DialTarget] = t.Value
		}
	}
	if _, there := d.find(model.DialScaleInWindow); there {
		values[model.DialScaleInWindow] = float64(tuned.ScaleInWindow)
	}
	if tuned.Pacing != nil {
		values[model.DialWindow] = float64(tuned.Window)
	}
	usual := base.Settings()
	usual.Warmup = d.warmupFor(usual)
	for key, dial := range lesserDials {
		was, _ := dial.get(base, usual)
		if now, there := dial.get(base, tuned); there && now != was {
			values[key] = now
		}
	}
	return values
}

// warmupFor follows the start-up, as a recommendation's does.
func (d *dials) warmupFor(s model.Settings) units.Seconds {
	return max(0, s.Warmup+units.Seconds(d.get(model.DialStartup))-d.usualStartup)
}

// add widens a dial's range to take in the config's value, and then sets it as asked.
func (d *dials) add(dial result.Dial) {
	dial.Label, dial.Unit = text.DialLabel(dial.Key, d.signal)
	dial.Least = min(dial.Least, dial.Value)
	dial.Most = max(dial.Most, dial.Value)
	if v, given := d.asked[dial.Key]; given {
		dial.Value = v
	}
	d.all = append(d.all, dial)
}

// addTarget has steps of the target's second digit, and of whole jobs.
func (d *dials) addTarget(target float64) {
	step := math.Pow(10, math.Floor(math.Log10(target))-1)
	if d.signal == model.Backlog {
		step = max(1, step)
	}
	most := units.Round(timesTarget*target, 1)
	d.add(result.Dial{Key: model.DialTarget, Value: target, Least: step, Most: most, Step: step})
}

func (d *dials) addScheduleHour(key string, hour int) {
	onTheClock := float64((hour + 24) % 24)
	d.add(result.Dial{Key: key, Value: onTheClock, Most: 24, Step: scheduleStep, Under: model.DialScheduleMin})
}

func (d *dials) find(key string) (result.Dial, bool) {
	i := slices.IndexFunc(d.all, func(dial result.Dial) bool { return dial.Key == key })
	if i < 0 {
		return result.Dial{}, false
	}
	return d.all[i], true
}

// get is zero for a dial that the platform lacks.
func (d *dials) get(key string) float64 {
	dial, _ := d.find(key)
	return dial.Value
}

func (d *dials) check() error {
	for _, key := range slices.Sorted(maps.Keys(d.asked)) {
		if err := d.checkDial(key); err != nil {
			return err
		}
	}
	if least, most := d.get(model.DialMin), d.get(model.DialMax); most > 0 && least > most {
		return fmt.Errorf("min is %v: want at most max, which is %v", least, most)
	}
	if s := d.schedule(); s.Min > 0 && s.From == s.To {
		return fmt.Errorf("the schedule starts and ends at %s: want two times", s.To)
	}
	return nil
}

func (d *dials) checkDial(key string) error {
	dial, there := d.find(key)
	inRange := dial.Value >= dial.Least && dial.Value <= dial.Most // which NaN is not
	switch {
	case !there:
		return fmt.Errorf("%s has no setting %.40q", d.platform, key)
	case !inRange:
		return fmt.Errorf("%s is %v: want %s to %s", dial.Label, dial.Value, units.Exact(dial.Least), units.Exact(dial.Most))
	case slices.Contains(wholeDials, key) && dial.Value != math.Floor(dial.Value):
		return fmt.Errorf("%s is %v: want a whole number", dial.Label, dial.Value)
	}
	return nil
}

// schedule has a min of zero if it is switched off.
func (d *dials) schedule() model.Schedule {
	return model.Schedule{
		From: timeOfDay(d.get(model.DialScheduleFrom)),
		To:   timeOfDay(d.get(model.DialScheduleTo)),
		Min:  int(d.get(model.DialScheduleMin)),
	}
}

func timeOfDay(hours float64) model.TimeOfDay {
	return model.TimeOfDay(math.Round(60*hours)) % (24 * 60)
}

// settings are a config's, as the dials change them.
func (d *dials) settings(base controller.Config) model.Settings {
	s := base.Settings()
	s.Target = d.get(model.DialTarget)
	s.Min = int(d.get(model.DialMin))
	s.Max = int(d.get(model.DialMax))
	s.WarmPool = int(d.get(model.DialWarmPool))
	s.Warmup = d.warmupFor(s)
	if dial, there := d.find(model.DialScaleInWindow); there {
		s.ScaleInWindow = units.Seconds(dial.Value)
	}
	if s.Pacing != nil {
		s.Pacing = new(*s.Pacing)
		s.Window = units.Seconds(d.get(model.DialWindow))
		s.Tolerance = units.Share(d.get(model.DialTolerance) / 100)
	}
	for key, lesser := range lesserDials {
		if dial, there := d.find(key); there {
			lesser.set(&s, dial.Value)
		}
	}
	if schedule := d.schedule(); schedule.Min > 0 {
		s.Schedules = append(slices.Clip(s.Schedules), schedule)
	}
	return s
}

// Thrash is the query of a question that has the built-in controller act on noise.
func (s Subject) Thrash() string {
	return url.Values{
		"platform":              {string(model.Builtin)},
		"signal":                {string(s.signals(model.Builtin)[0])},
		model.DialWindow:        {"1"},
		model.DialTolerance:     {"0"},
		model.DialScaleInWindow: {"0"},
	}.Encode()
}
