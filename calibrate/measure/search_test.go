package measure_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/testbed/queueing"
	"github.com/setpoint/setpoint/internal/units"
)

// record is how a number of searches went.
type record struct {
	errors, lows, seconds []float64 // the first two as shares of the truth
	safe, covered         int
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (r record) share(n int) units.Share { return units.Of(n, len(r.errors)) }

func search(tb testing.TB, k queueing.Known, effort measure.Effort, seeds int) (r record) {
	const first = 1000 // the fit's constants were set on lower ones
	for seed := uint64(first); seed < uint64(first+seeds); seed++ {
		m, b := queueing.NewMeasurer(k.Queue, effort, seed)
		var searched time.Duration
		onSoak(m, func() {
			if searched == 0 {
				searched = b.Load
			}
		})
		if err := m.Capacity(context.Background()); err != nil {
			tb.Errorf("%s, seed %d: %v", k.Name, seed, err)
			continue
		}
		c := m.Profile.Capacity
		if c.Low > c.RPS || c.RPS > c.High {
			tb.Errorf("%s, seed %d: %+v is out of order", k.Name, seed, c)
		}
		r.errors = append(r.errors, off(c.RPS, k.Truth))
		r.lows = append(r.lows, float64(1-c.Low/k.Truth))
		r.seconds = append(r.seconds, searched.Seconds())
		if c.Low <= k.Truth {
			r.safe++
			if k.Truth <= c.High {
				r.covered++
			}
		}
	}
	return r
}

// bisect doubles a rate until it misses, then halves the gap to this precision.
func bisect(first units.Rate, precision float64, meets func(units.Rate) bool) units.Rate {
	low, high := units.Rate(0), first
	for meets(high) {
		low, high = high, 2*high
	}
	for float64(high-low) > precision*float64(high) && high > first/100 {
		if middle := (low + high) / 2; meets(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// bisection is the usual rule: double from 10/s, then bisect to 1%, with one 10 s trial a point.
func bisection(k queueing.Known, seeds int) (r record) {
	const trial = 10 * time.Second
	for seed := range uint64(seeds) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var spent time.Duration
		got := bisect(10, 0.01, func(rate units.Rate) bool {
			spent += trial
			return k.Meets(rate, spent+time.Duration(rng.Int64N(int64(trial))), trial, rng)
		})
		r.errors = append(r.errors, off(got, k.Truth))
		r.seconds = append(r.seconds, spent.Seconds())
		if got <= k.Truth {
			r.safe++
		}
	}
	return r
}

// longRun finds the truth from 5 million requests a point.
func longRun(k queueing.Known) units.Rate {
	return bisect(k.Truth*2/3, 0.002, func(rate units.Rate) bool {
		return k.Meets(rate, 0, rate.Time(5_000_000), rand.New(rand.NewPCG(0, 2)))
	})
}

// BenchmarkSearch sets the real search, at normal effort, beside bisection.
func BenchmarkSearch(b *testing.B) {
	const seeds = 200
	all := slices.Concat(queueing.Fitted, queueing.HeldOut)
	ours, theirs := make([]record, len(all)), make([]record, len(all))
	var wg sync.WaitGroup
	for i, k := range all {
		wg.Go(func() {
			if long := longRun(k); off(long, k.Truth) > 0.005 {
				b.Errorf("%s: a long run gives %.1f, not %.1f", k.Name, long, k.Truth)
			}
			ours[i] = search(b, k, measure.Normal, seeds)
			theirs[i] = bisection(k, seeds)
		})
	}
	wg.Wait()
	printTable(all, ours, theirs)
	judge(b, all, ours, theirs)
}

func percent[T ~float64](v T) string { return fmt.Sprintf("%.1f%%", 100*v) }

func (r record) load() float64 { return stat.Mean(r.seconds, nil) }

func printTable(set []queueing.Known, ours, theirs []record) {
	const row = "%-40s %9s | %6s %6s %5s | %6s %6s %8s %9s %7s\n"
	fmt.Printf("\n"+row, "", "", "bisect", "", "", "ours", "", "low end", "low end", "")
	fmt.Printf(row, "queue", "truth", "load", "error", "safe", "load", "error", "safe", "under by", "covers")
	load := func(r record) string { return fmt.Sprintf("%.0f s", r.load()) }
	for i, k := range set {
		o, t := ours[i], theirs[i]
		fmt.Printf(row, k.Name, k.Truth,
			load(t), percent(median(t.errors)), t.share(t.safe),
			load(o), percent(median(o.errors)), percent(o.share(o.safe)),
			percent(median(o.lows)), percent(o.share(o.covered)))
	}
}

func judge(b *testing.B, set []queueing.Known, ours, theirs []record) {
	var all record
	var ratios []float64
	for i, k := range set {
		o, t := ours[i], theirs[i]
		ratios = append(ratios, median(o.errors)/median(t.errors))
		all.errors = append(all.errors, o.errors...)
		all.safe += o.safe
		all.covered += o.covered
		// Below 40/s, effort counts requests.
		slower := o.load() > t.load() && k.Truth > 40
		if ratios[i] > 1 || slower || o.share(o.safe) < 0.9 || median(o.lows) > 0.12 {
			b.Errorf("%s misses a goal: no more error or load than bisection, "+
				"and a low end safe in 90%% and typically within 12%%", k.Name)
		}
	}
	ratio := stat.GeometricMean(ratios, nil)
	safe, covered := all.share(all.safe), all.share(all.covered)
	fmt.Printf("error %.2f of bisection's; low end safe in %s; interval covers in %s\n",
		ratio, percent(safe), percent(covered))
	if ratio > 0.6 || safe < 0.94 || covered < 0.85 || covered > 0.97 {
		b.Error("the goals are at most 0.6, at least 94%, and 85% to 97%")
	}
}
