package scenarios

import (
	"errors"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// level is a rate, or a multiple of one replica's capacity.
type level struct {
	rate  units.Rate
	times float64
}

// The stated limits on a level.
const (
	maxMultiple = 10_000
	maxRate     = 1e7
)

func parseLevel(text string) (level, error) {
	if times, ok := units.ParseMultiple(text); ok && times <= maxMultiple {
		return level{times: times}, nil
	}
	if rate, err := units.ParseRate(text); err == nil && rate <= maxRate {
		return level{rate: rate}, nil
	}
	return level{}, errors.New("want a rate with its unit, such as 100/s or 6000/min, " +
		"or a multiple of one replica's capacity, such as 3x (up to 10000k/s or 10000x)")
}

func (l level) at(capacity units.Rate) units.Rate { return l.rate + units.Rate(l.times)*capacity }

// below reports whether l is lower than other whatever the capacity.
func (l level) below(other level) bool {
	return l != other && l.rate <= other.rate && l.times <= other.times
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

// relativeShape is a shape for a replica of any capacity.
type relativeShape func(capacity units.Rate) loadgen.Shape

// The defaults for a shape's times, all assumed.
const (
	defaultDuration = 15 * time.Minute
	defaultRise     = 10 * time.Second
	// durationPerPeak makes a load at least this many times as long as it takes for its peak to end.
	durationPerPeak = 2
	// leadDivisor starts the rise a fifth of the way through.
	leadDivisor = 5
	// spikeHeld is the share of the time after its rise for which a spike holds.
	spikeHeld = 1. / 3
	// burstWaits makes a burst last this many times the wait allowed, after its jobs have come.
	burstWaits = 3
)

const maxBurstDuration = 24 * time.Hour // a stated limit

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

// timing fills in a step's or a spike's times. The rest of the duration after
// the rise is shared out by held.
func (d *decoder) timing(path string, f timingFile, rise time.Duration, held float64) timingFile {
	peakEnd := f.At + rise + f.Hold
	f.Duration = d.span(path+".duration", f.Duration, max(defaultDuration, durationPerPeak*peakEnd))
	// A run starts settled at its first rate, so a rise at zero would be no rise.
	f.At = d.span(path+".at", f.At, f.Duration/leadDivisor)
	left := f.Duration - f.At - rise
	f.Hold = d.span(path+".hold", f.Hold, units.Times(left, held))
	if left <= 0 || f.Hold > left {
		d.bad(path+".duration", "want time for the peak, which starts after %s%s",
			units.InSeconds(f.At+rise), holdText(f.Hold))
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
	duration := d.span(path+".duration", f.Duration, defaultDuration)
	return func(c units.Rate) loadgen.Shape { return loadgen.Steady(f.Rate.at(c), duration) }
}

func (d *decoder) burst(load string, f burstFile, expect model.Expect, wait time.Duration) relativeShape {
	path := load + ".burst"
	t := d.timing(path, timingFile{At: f.At, Duration: f.Duration}, time.Second, 1)
	if !d.has(path + ".duration") {
		t.Duration = max(t.Duration, min(t.At+burstWaits*wait, maxBurstDuration))
	}
	d.require(path, burstLoads)
	switch {
	case !d.supports(burstLoads):
	case f.Jobs == 0:
		d.missing(path+".jobs", "how many come at once, such as 24000")
	case t.Duration > maxBurstDuration:
		d.bad(path+".duration", "want at most 24h")
	case t.Duration < t.At+wait:
		d.bad(path+".duration",
			"want at least %s, so that the autoscaler is at work for as long as the jobs may wait",
			units.InSeconds(t.At+wait))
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
	rise := valueOr(f.Rise, defaultRise)
	t := d.timing(path, f.timingFile, rise, spikeHeld)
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
