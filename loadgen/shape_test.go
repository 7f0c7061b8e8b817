package loadgen_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

const s = time.Second

func TestShapes(t *testing.T) {
	for name, c := range map[string]struct {
		shape                   loadgen.Shape
		rates                   map[time.Duration]units.Rate
		duration, rise, peakEnd time.Duration
	}{
		"step and back": {
			loadgen.Step(10, 30, 5*s, 10*s, 20*s),
			map[time.Duration]units.Rate{0: 10, 5*s - 1: 10, 5 * s: 30, 15*s - 1: 30, 15 * s: 10},
			20 * s, 5 * s, 15 * s,
		},
		"step that stays": {
			loadgen.Step(0, 30, 5*s, 15*s, 20*s),
			map[time.Duration]units.Rate{0: 0, 19 * s: 30, 25 * s: 30},
			20 * s, 5 * s, 20 * s,
		},
		"step down": {
			loadgen.Step(30, 10, 5*s, 15*s, 20*s),
			map[time.Duration]units.Rate{0: 30, 5 * s: 10},
			20 * s, 0, 5 * s,
		},
		"spike": {
			loadgen.Spike(10, 50, 5*s, 4*s, 6*s, 30*s),
			map[time.Duration]units.Rate{7 * s: 30, 9 * s: 50, 16 * s: 40, 19 * s: 10},
			30 * s, 5 * s, 15 * s,
		},
		"day": {
			loadgen.Diurnal{Trough: 20, Crest: 100, Period: 100 * s},
			map[time.Duration]units.Rate{0: 20, 25 * s: 60, 50 * s: 100},
			100 * s, 0, 60 * s,
		},
		"scaled": {
			loadgen.Step(10, 30, 10*s, 20*s, 40*s).Scaled(2, 0.5),
			map[time.Duration]units.Rate{4 * s: 5, 5 * s: 15},
			20 * s, 5 * s, 15 * s,
		},
		// The hours on each side give way. The rise and the peak do not.
		"shortened": {
			loadgen.Spike(10, 50, 3600*s, 4*s, 12*s, 7200*s).Shortened(60 * s),
			map[time.Duration]units.Rate{20 * s: 10, 22 * s: 30, 35 * s: 50},
			60 * s, 20 * s, 36 * s,
		},
	} {
		for at, want := range c.rates {
			if got := c.shape.Rate(at); math.Abs(float64(got-want)) > 1e-9 {
				t.Errorf("%s at %v is %v, want %v", name, at, got, want)
			}
		}
		rise, rises := c.shape.Rise()
		if c.shape.Duration() != c.duration || rise != c.rise || rises != (c.rise > 0) || c.shape.PeakEnd() != c.peakEnd {
			t.Errorf("%s lasts %v, rises at %v (%v), peaks until %v", name, c.shape.Duration(), rise, rises, c.shape.PeakEnd())
		}
	}
}

func TestHighestSeesAPeakBetweenItsEnds(t *testing.T) {
	spike := loadgen.Spike(10, 50, 100*s, 0, s, 200*s)
	day := loadgen.Diurnal{Trough: 20, Crest: 100, Period: 100 * s}
	got := []units.Rate{
		spike.Highest(0, 99*s), spike.Highest(90*s, 110*s), spike.Highest(101*s, 200*s), day.Highest(10*s, 90*s),
	}
	if want := []units.Rate{10, 50, 10, 100}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestArrivalsFollowTheShape(t *testing.T) {
	// Nothing for 10 s, then a triangle whose area is 20,000.
	shape := loadgen.Ramps{{For: 10 * s}, {To: 2000, For: 10 * s}, {From: 2000, For: 10 * s}}
	for arrivals, tolerance := range map[loadgen.Arrivals]float64{loadgen.Even: 1, loadgen.Poisson: 4 * math.Sqrt(20000)} {
		times := slices.Collect(arrivals.Schedule(shape, rand.New(rand.NewPCG(1, 1))))
		firstQuarter, _ := slices.BinarySearch(times, 15*s)
		if math.Abs(float64(len(times))-20000) > tolerance || math.Abs(float64(firstQuarter)-2500) > tolerance {
			t.Errorf("%s: %d arrivals, %d by 15 s; want 20000 and 2500", arrivals, len(times), firstQuarter)
		}
		if !slices.IsSorted(times) || times[0] < 10*s || times[len(times)-1] >= 30*s {
			t.Errorf("%s: arrivals from %v to %v, or out of order", arrivals, times[0], times[len(times)-1])
		}
	}
}

// Exponential gaps have a standard deviation equal to their mean.
func TestPoissonGaps(t *testing.T) {
	schedule := func() []time.Duration {
		return slices.Collect(loadgen.Poisson.Schedule(loadgen.Steady(500, 100*s), rand.New(rand.NewPCG(2, 2))))
	}
	times := schedule()
	var gaps []float64
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, (times[i] - times[i-1]).Seconds())
	}
	if mean, sd := stat.MeanStdDev(gaps, nil); math.Abs(mean/0.002-1) > 0.02 || math.Abs(sd/mean-1) > 0.03 {
		t.Errorf("gaps have mean %v and deviation %v, want 0.002 for both", mean, sd)
	}
	if !slices.Equal(times, schedule()) {
		t.Error("the same seed gave other arrivals")
	}
}

func TestWindowLatency(t *testing.T) {
	var first, second loadgen.Window
	for ms := range time.Duration(10) {
		first.Record(loadgen.Good, (ms+1)*time.Millisecond)
		second.Record(loadgen.Good, (ms+11)*time.Millisecond)
	}
	both := loadgen.Merge([]loadgen.Window{first, {}, second})
	for q, want := range map[float64]float64{0.5: 10, 0.95: 19, 0.99: 20} {
		if got := both.Latency(q).Seconds() * 1000; math.Abs(got/want-1) > 0.011 {
			t.Errorf("quantile %v of 1..20 ms is %v ms, want %v", q, got, want)
		}
	}
	if got := first.Latency(0.99); got > 11*time.Millisecond {
		t.Errorf("merging changed a window: its slowest is %v", got)
	}
}

func TestASimulatedWindowCountsInThePercentileOfALiveOne(t *testing.T) {
	live := loadgen.Window{Offered: 80}
	for range live.Offered {
		live.Record(loadgen.Good, time.Millisecond)
	}
	simulated := loadgen.Window{Offered: 20, Good: 10, Late: 10, Tail: 2 * time.Second}
	simulated.Rank()
	live.Join(&simulated)
	if tail, median := live.Latency(0.95), live.Latency(0.5); tail < 1900*time.Millisecond || median > 2*time.Millisecond {
		t.Errorf("with a tenth late by 2 s, p95 is %s and the median %s", tail, median)
	}
}
