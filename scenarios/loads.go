package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/trace"
)

// level is a rate, or a multiple of one replica's capacity.
type level struct {
	rate  units.Rate
	times float64
}

func parseLevel(text string) (level, error) {
	if times, ok := units.ParseMultiple(text); ok && times <= 10_000 {
		return level{times: times}, nil
	}
	if rate, err := units.ParseRate(text); err == nil && rate <= 1e7 {
		return level{rate: rate}, nil
	}
	return level{}, errors.New("want a rate with its unit, such as 100/s or 6000/min, or a multiple of one replica's capacity, such as 3x (up to 10000k/s or 10000x)")
}

func (l level) at(capacity units.Rate) units.Rate { return l.rate + units.Rate(l.times)*capacity }

// below reports whether l is lower than other whatever the capacity.
func (l level) below(other level) bool {
	return l != other && l.rate <= other.rate && l.times <= other.times
}

type loadFile struct {
	Name    label        `yaml:"name"`
	Steady  *steadyFile  `yaml:"steady"`
	Burst   *burstFile   `yaml:"burst"`
	Step    *stepFile    `yaml:"step"`
	Spike   *spikeFile   `yaml:"spike"`
	Diurnal *diurnalFile `yaml:"diurnal"`
	Trace   *traceFile   `yaml:"trace"`
	Expect  model.Expect `yaml:"expect"`
	Start   time.Time    `yaml:"start"`
	Faults  []faultFile  `yaml:"faults"`
	Retry   *retryFile   `yaml:"retry"`
}

type steadyFile struct {
	Rate     level         `yaml:"rate"`
	Duration time.Duration `yaml:"duration"`
}

type burstFile struct {
	Jobs     jobs          `yaml:"jobs"`
	Base     level         `yaml:"base"`
	At       time.Duration `yaml:"at"`
	Duration time.Duration `yaml:"duration"`
}

type stepFile struct {
	From level `yaml:"from"`
	To   level `yaml:"to"`
	timingFile
}

type spikeFile struct {
	Base level          `yaml:"base"`
	Peak level          `yaml:"peak"`
	Rise *time.Duration `yaml:"rise"`
	timingFile
}

type timingFile struct {
	At       time.Duration `yaml:"at"`
	Hold     time.Duration `yaml:"hold"`
	Duration time.Duration `yaml:"duration"`
}

type diurnalFile struct {
	Trough level         `yaml:"trough"`
	Peak   level         `yaml:"peak"`
	Period time.Duration `yaml:"period"`
}

type relativeShape func(capacity units.Rate) loadgen.Shape

func (d *decoder) loads(files []loadFile, s *Scenario) (loads []spec.RelativeLoad, notes []string) {
	const maxLoads = 100
	if len(files) > maxLoads {
		d.bad("loads", "want at most %d loads", maxLoads)
		return nil, nil
	}
	taken := map[label]bool{}
	for i, f := range files {
		path := index("loads", i)
		var kind label
		var shapes []relativeShape
		if f.Steady != nil {
			kind, shapes = "steady", append(shapes, d.steady(path+".steady", *f.Steady))
		}
		if f.Burst != nil {
			kind, shapes = "burst", append(shapes, d.burst(path, *f.Burst, f.Expect, s.SLO.Latency.Duration()))
		}
		if f.Step != nil {
			kind, shapes = "step", append(shapes, d.step(path+".step", *f.Step))
		}
		if f.Spike != nil {
			kind, shapes = "spike", append(shapes, d.spike(path+".spike", *f.Spike))
		}
		if f.Diurnal != nil {
			kind, shapes = "day", append(shapes, d.diurnal(path+".diurnal", *f.Diurnal))
		}
		var recorded trace.Trace
		if f.Trace != nil {
			recorded = d.trace(path+".trace", *f.Trace)
			kind, shapes = "trace", append(shapes, func(units.Rate) loadgen.Shape {
				return loadgen.Recorded{Step: recorded.Step, Rates: recorded.Rates}
			})
		}
		if len(shapes) != 1 {
			d.report(d.line(path), "%s has %d shapes: want one of step, spike, diurnal, steady or burst, or a trace", path, len(shapes))
			continue
		}
		name := cmp.Or(f.Name, kind)
		if taken[name] && f.Name != "" {
			d.bad(path+".name", "want a name that no other load has")
		} else if taken[name] {
			name = label(fmt.Sprintf("%s %d", kind, i+1))
		}
		taken[name] = true
		notes = append(notes, d.traceNotes(name, recorded)...)
		l := spec.Load{
			Name: string(name), Expect: cmp.Or(f.Expect, model.Hold), Everyday: f.Diurnal != nil || f.Trace != nil, Start: cmp.Or(f.Start, recorded.Start, spec.DefaultStart),
			Faults: d.faults(path+".faults", f.Faults, shapes[0](1).Duration(), s.Fleet), Retry: d.retry(path+".retry", f.Retry),
		}
		if !recorded.Start.IsZero() {
			l.Until = recorded.Start.Add(shapes[0](1).Duration())
		}
		loads = append(loads, func(capacity units.Rate) spec.Load {
			sized := l
			sized.Shape = shapes[0](capacity)
			return sized
		})
	}
	return loads, notes
}

// rates checks the two rates of a shape.
func (d *decoder) rates(path, firstKey, secondKey string, first, second level, rising bool) {
	for _, key := range []string{firstKey, secondKey} {
		if !d.has(child(path, key)) {
			d.missing(child(path, key), "a rate, such as 100/s or 3x")
			return
		}
	}
	if first == (level{}) && second == (level{}) {
		d.bad(child(path, secondKey), "want a rate above zero")
	} else if rising && second.below(first) {
		d.bad(child(path, secondKey), "want at least %s (%s)", firstKey, d.written(child(path, firstKey)))
	}
}

// span checks a time that must be at least a second when it is given.
func (d *decoder) span(path string, given, fallback time.Duration) time.Duration {
	if !d.has(path) {
		return fallback
	}
	if given < time.Second {
		d.bad(path, "want at least 1s")
	}
	return given
}

// timing fills in a step's or a spike's times. The rest of the duration after
// the rise is shared out by held.
func (d *decoder) timing(path string, f timingFile, rise time.Duration, held float64) timingFile {
	f.Duration = d.span(path+".duration", f.Duration, max(15*time.Minute, 2*(f.At+rise+f.Hold)))
	// A run starts settled at its first rate, so a rise at zero would be no rise.
	f.At = d.span(path+".at", f.At, f.Duration/5)
	left := f.Duration - f.At - rise
	f.Hold = d.span(path+".hold", f.Hold, units.Times(left, held))
	if left <= 0 || f.Hold > left {
		d.bad(path+".duration", "want time for the peak, which starts after %s", units.InSeconds(f.At+rise).String()+holdText(f.Hold))
	}
	return f
}

func holdText(hold time.Duration) string {
	if hold <= 0 {
		return ""
	}
	return " and holds for " + units.InSeconds(hold).String()
}

func (d *decoder) steady(path string, f steadyFile) relativeShape {
	d.rates(path, "rate", "rate", f.Rate, f.Rate, false)
	duration := d.span(path+".duration", f.Duration, 15*time.Minute)
	return func(c units.Rate) loadgen.Shape { return loadgen.Steady(f.Rate.at(c), duration) }
}

func (d *decoder) burst(load string, f burstFile, expect model.Expect, wait time.Duration) relativeShape {
	path := load + ".burst"
	t := d.timing(path, timingFile{At: f.At, Duration: f.Duration}, time.Second, 1)
	if !d.has(path + ".duration") {
		t.Duration = max(t.Duration, min(t.At+3*wait, 24*time.Hour))
	}
	switch {
	case !d.has("slo.wait"):
		d.bad(path, "want a spike in its place, since a burst is of jobs for a queue")
	case f.Jobs == 0:
		d.missing(path+".jobs", "how many come at once, such as 24000")
	case t.Duration > 24*time.Hour:
		d.bad(path+".duration", "want at most 24h")
	case t.Duration < t.At+wait:
		d.bad(path+".duration", "want at least %s, so that the autoscaler is at work for as long as the jobs may wait", units.InSeconds(t.At+wait))
	case expect == model.Recover:
		d.bad(load+".expect", "want hold: a burst has no peak to recover in")
	}
	return func(c units.Rate) loadgen.Shape {
		return loadgen.Burst(f.Base.at(c), int(f.Jobs), t.At.Round(time.Second), t.Duration)
	}
}

func (d *decoder) step(path string, f stepFile) relativeShape {
	d.rates(path, "from", "to", f.From, f.To, false)
	t := d.timing(path, f.timingFile, 0, 1)
	return func(c units.Rate) loadgen.Shape {
		return loadgen.Step(f.From.at(c), f.To.at(c), t.At, t.Hold, t.Duration)
	}
}

func (d *decoder) spike(path string, f spikeFile) relativeShape {
	d.rates(path, "base", "peak", f.Base, f.Peak, true)
	rise := valueOr(f.Rise, 10*time.Second)
	t := d.timing(path, f.timingFile, rise, 1./3)
	return func(c units.Rate) loadgen.Shape {
		return loadgen.Spike(f.Base.at(c), f.Peak.at(c), t.At, rise, t.Hold, t.Duration)
	}
}

func (d *decoder) diurnal(path string, f diurnalFile) relativeShape {
	d.rates(path, "trough", "peak", f.Trough, f.Peak, true)
	period := d.span(path+".period", f.Period, 24*time.Hour)
	return func(c units.Rate) loadgen.Shape {
		return loadgen.Diurnal{Trough: f.Trough.at(c), Crest: f.Peak.at(c), Period: period}
	}
}
