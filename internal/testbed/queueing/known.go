package queueing

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Known is a queue and its true capacity. A truth with no formula is from
// long runs, which BenchmarkSearch in package measure repeats.
type Known struct {
	Name string
	Queue
	Truth units.Rate
}

// The known queues that tests use by themselves.
var (
	OneExponential = single("1 × exponential 5 ms, p95 100 ms", 200, 95, 0.1)
	TwoASecond     = single("2 a second", 2.5, 95, 6)

	EightExponential = Known{
		Name: "8 × exponential 40 ms, p95 250 ms", Truth: 185.5,
		Queue: Queue{Servers: 8, Work: Exponential(0.04), SLO: SLO(95, 0.25)},
	}
	FourFixed = Known{
		Name: "4 × fixed 20 ms, p95 100 ms", Truth: 182.6,
		Queue: Queue{Servers: 4, Work: Fixed(0.02), SLO: SLO(95, 0.1)},
	}
	FourLogNormal = Known{
		Name: "4 × log-normal 10 ms, p99 100 ms", Truth: 351,
		Queue: Queue{Servers: 4, Work: LogNormal(0.01, 0.8), SLO: SLO(99, 0.1)},
	}
	UnderQuota = Known{
		Name: "a CPU quota of 250m", Truth: 93.6,
		Queue: Queue{Servers: 1, Work: LogNormal(0.0025, 0.5), SLO: SLO(95, 0.25), Quota: 25 * time.Millisecond},
	}
	StrayFailures = Known{
		Name: "fails 0.2% at any load", Truth: 182.6,
		Queue: Queue{Servers: 4, Work: Fixed(0.02), SLO: SLO(95, 0.1), Stray: 0.002},
	}
)

// Fitted are those on which the constants of the fit in package measure were set.
var Fitted = []Known{
	OneExponential,
	EightExponential,
	FourFixed,
	FourLogNormal,
	single("1 × exponential 0.5 ms, p99 20 ms", 2000, 99, 0.02),
	{
		Name: "2 × exponential 40 ms, p95 500 ms", Truth: 43.9,
		Queue: Queue{Servers: 2, Work: Exponential(0.04), SLO: SLO(95, 0.5)},
	},
	UnderQuota,
	{
		Name: "a 150 ms pause every 2 s", Truth: 299.5,
		Queue: Queue{
			Servers: 4, Work: Exponential(0.01), SLO: SLO(95, 0.15),
			Pause: 150 * time.Millisecond, PauseEvery: 2 * time.Second,
		},
	},
	// It rejects (1−ρ)ρ¹⁰/(1−ρ¹¹) of requests, which is 1% at ρ = 0.7139.
	{
		Name: "rejects beyond 10", Truth: 142.8,
		Queue: Queue{Servers: 1, Work: Exponential(0.005), SLO: SLO(95, 0.25), Room: 10},
	},
	{
		Name: "collapses in overload", Truth: 161.8,
		Queue: Queue{Servers: 4, Work: Exponential(0.02), SLO: SLO(95, 0.1), Thrash: 200},
	},
	{
		Name: "1 in 20 is 20 times slower", Truth: 152.9,
		Queue: Queue{Servers: 4, Work: sometimesSlow, SLO: SLO(95, 0.3)},
	},
}

// HeldOut are those on which they were not.
var HeldOut = []Known{
	TwoASecond,
	single("20,000 a second", 20_600, 95, 0.005),
	{
		Name: "8 × log-normal 20 ms, σ 1.3, p95 400 ms", Truth: 378.4,
		Queue: Queue{Servers: 8, Work: LogNormal(0.02, 1.3), SLO: SLO(95, 0.4)},
	},
	StrayFailures,
	{
		Name: "64 × log-normal 100 ms, p95 250 ms", Truth: 626,
		Queue: Queue{Servers: 64, Work: LogNormal(0.1, 0.4), SLO: SLO(95, 0.25)},
	},
}

// single is one server with exponential service. That has exponential latency at rate μ−λ, so
// its capacity is μ − ln(1/tail)/latency.
func single(name string, saturation, percentile float64, latency units.Seconds) Known {
	return Known{
		Name:  name,
		Queue: Queue{Servers: 1, Work: Exponential(1 / saturation), SLO: SLO(percentile, latency)},
		Truth: units.Rate(saturation + math.Log(1-percentile/100)/float64(latency)),
	}
}

func sometimesSlow(r *rand.Rand) float64 {
	if r.IntN(20) == 0 {
		return 0.2 * r.ExpFloat64()
	}
	return 0.01 * r.ExpFloat64()
}
