package measure_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/units"
)

// record is how a number of searches went.
type record struct {
	errors, lows, seconds []float64 // the first two as shares of the truth
	safe, covered         int
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (r record) share(n int) units.Share { return units.Of(n, len(r.errors)) }

func (k known) search(tb testing.TB, effort measure.Effort, seeds int) (r record) {
	const first = 1000 // the fit's constants were set on lower ones
	for seed := uint64(first); seed < uint64(first+seeds); seed++ {
		m, b := newMeasurer(k.queue, effort, seed)
		var searched time.Duration
		m.Progress = func(format string, _ ...any) {
			if searched == 0 && strings.Contains(format, "soak") {
				searched = b.load
			}
		}
		if err := m.Capacity(context.Background()); err != nil {
			tb.Errorf("%s, seed %d: %v", k.name, seed, err)
			continue
		}
		c := m.Profile.Capacity
		if c.Low > c.RPS || c.RPS > c.High {
			tb.Errorf("%s, seed %d: %+v is out of order", k.name, seed, c)
		}
		r.errors, r.lows = append(r.errors, math.Abs(float64(c.RPS/k.truth-1))), append(r.lows, float64(1-c.Low/k.truth))
		r.seconds = append(r.seconds, searched.Seconds())
		if c.Low <= k.truth {
			if r.safe++; k.truth <= c.High {
				r.covered++
			}
		}
	}
	return r
}

// bisection is the usual rule: double from 10/s, then bisect to 1%, with one 10 s trial a point.
func (k known) bisection(seeds int) (r record) {
	const trial = 10 * time.Second
	for seed := range uint64(seeds) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var spent time.Duration
		got := bisect(10, 0.01, func(rate units.Rate) bool {
			spent += trial
			return k.meets(rate, spent+time.Duration(rng.Int64N(int64(trial))), trial, rng)
		})
		r.errors, r.seconds = append(r.errors, math.Abs(float64(got/k.truth-1))), append(r.seconds, spent.Seconds())
		if got <= k.truth {
			r.safe++
		}
	}
	return r
}

// longRun finds the truth from 5 million requests a point.
func (k known) longRun() units.Rate {
	return bisect(k.truth*2/3, 0.002, func(rate units.Rate) bool {
		return k.meets(rate, 0, rate.Time(5_000_000), rand.New(rand.NewPCG(0, 2)))
	})
}

// BenchmarkSearch sets the real search, at normal effort, beside bisection.
func BenchmarkSearch(b *testing.B) {
	const seeds = 200
	all := slices.Concat(queues, otherQueues)
	ours, theirs := make([]record, len(all)), make([]record, len(all))
	var wg sync.WaitGroup
	for i, k := range all {
		wg.Go(func() {
			if long := k.longRun(); math.Abs(float64(long/k.truth-1)) > 0.005 {
				b.Errorf("%s: a long run gives %.1f, not %.1f", k.name, long, k.truth)
			}
			ours[i], theirs[i] = k.search(b, measure.Normal, seeds), k.bisection(seeds)
		})
	}
	wg.Wait()
	judge(b, all, ours, theirs)
}

func judge(b *testing.B, set []known, ours, theirs []record) {
	const row = "%-40s %9s | %6s %6s %5s | %6s %6s %8s %9s %7s\n"
	fmt.Printf("\n"+row, "", "", "bisect", "", "", "ours", "", "low end", "low end", "")
	fmt.Printf(row, "queue", "truth", "load", "error", "safe", "load", "error", "safe", "under by", "covers")
	percent := func(v float64) string { return fmt.Sprintf("%.1f%%", 100*v) }
	var all record
	var ratios []float64
	for i, k := range set {
		o, t := ours[i], theirs[i]
		load := func(r record) string { return fmt.Sprintf("%.0f s", stat.Mean(r.seconds, nil)) }
		fmt.Printf(row, k.name, k.truth, load(t), percent(median(t.errors)), t.share(t.safe),
			load(o), percent(median(o.errors)), percent(float64(o.share(o.safe))), percent(median(o.lows)), percent(float64(o.share(o.covered))))
		ratios = append(ratios, median(o.errors)/median(t.errors))
		all = record{errors: append(all.errors, o.errors...), safe: all.safe + o.safe, covered: all.covered + o.covered}
		// Below 40/s, effort counts requests.
		slower := stat.Mean(o.seconds, nil) > stat.Mean(t.seconds, nil) && k.truth > 40
		if ratios[i] > 1 || slower || o.share(o.safe) < 0.9 || median(o.lows) > 0.12 {
			b.Errorf("%s misses a goal: no more error or load than bisection, and a low end safe in 90%% and typically within 12%%", k.name)
		}
	}
	ratio, safe, covered := stat.GeometricMean(ratios, nil), all.share(all.safe), all.share(all.covered)
	fmt.Printf("error %.2f of bisection's; low end safe in %s; interval covers in %s\n", ratio, percent(float64(safe)), percent(float64(covered)))
	if ratio > 0.6 || safe < 0.94 || covered < 0.85 || covered > 0.97 {
		b.Error("the goals are at most 0.6, at least 94%, and 85% to 97%")
	}
}
