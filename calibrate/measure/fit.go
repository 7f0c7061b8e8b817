package measure

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// The fit weighs each possible capacity c by how well a curve through it explains
// all the trials. With saturation μ, the congestion at a rate λ is h = λ/(μ−λ), and
//
//	latency(λ)  = idle + (SLO − idle) · (h(λ)/h(c))^k
//	failures(λ) = allowed · (h(λ)/h(c))^(1.2 + 1.2k)
//
// k is 1 for a simple queue. It is left free, as is the size of the noise, and a
// trial counts for less the further it is from c, because no real service follows
// the curve all the way.
//
// A constant that is marked as fitted was set on the simulated queues of queueing.Fitted, in
// internal/testbed, whose capacities are known, so that the answer is centred and the interval
// holds it. BenchmarkSearch checks that.

// evidence is the trials of one search.
type evidence struct {
	slo     model.SLO
	timeout time.Duration

	saturated       []saturationTrial
	saturation      units.Rate
	saturationError float64 // relative
	// burstiness is how many times the variance of an exponential service's queue this one's has.
	burstiness float64
	trials     []observation
}

// observation is what the fit keeps of an open-loop trial.
type observation struct {
	rate, requests, failed float64
	latency                float64 // seconds, at the SLO's percentile
}

func (e *evidence) addSaturated(trials ...saturationTrial) {
	e.saturated = append(e.saturated, trials...)
	e.saturation, e.saturationError = saturation(e.saturated)
	// Arrivals bring half of the variance, and the service the rest.
	e.burstiness = max(1, (1+dispersion(e.saturated))/2)
}

// add takes a trial to be no quicker than the slowest of its routes.
func (e *evidence) add(w loadgen.Window, route time.Duration) {
	e.trials = append(e.trials, observation{
		rate:     float64(w.OfferedRate()),
		requests: float64(w.Offered),
		failed:   float64(w.Failed + w.Unsent),
		latency:  max(w.Latency(e.slo.Quantile()), min(route, e.timeout)).Seconds(),
	})
}

// The priors are fitted.
var (
	// steepnesses are the values of k.
	steepnesses = []weighted{
		{0.3, 0.04}, {0.43, 0.06}, {0.6, 0.1}, {0.8, 0.2}, {1, 0.3}, {1.3, 0.2}, {1.8, 0.13}, {2.8, 0.07},
	}
	// noises are factors on the noise that a trial is expected to have.
	noises = []weighted{{0.7, 0.3}, {1.2, 0.5}, {2.2, 0.2}}
	// saturationOffsets are how far the true saturation may be from the measured one, in standard errors.
	saturationOffsets = []float64{-2.4, -1.2, 0, 1.2, 2.4}
	// saturationGains are factors on it, for a service that completes more when it is not overloaded.
	saturationGains = []float64{1.08, 1.2, 1.4, 1.8}
)

// saturations is the prior of μ.
func (e *evidence) saturations() (all []weighted) {
	// Both are fitted.
	const (
		offsetWidth = 3 // a normal distribution would have 2
		gainWeight  = 0.003
	)
	measured := float64(e.saturation)
	for _, z := range saturationOffsets {
		value := measured * math.Exp(z*e.saturationError)
		all = append(all, weighted{value: value, weight: math.Exp(-z * z / offsetWidth)})
	}
	for _, gain := range saturationGains {
		all = append(all, weighted{value: measured * gain, weight: gainWeight})
	}
	return all
}

// congestion is a trial's place on the curve, given a saturation.
type congestion struct {
	logH float64
	// volatility is how noisy the trial is, as the ratio of its chance spread to its gap from saturation.
	volatility float64
}

// congestion allows for a short trial, which cannot build the queue that a rate near μ would in the
// end. So the gap to μ is softened by the trial's own chance spread, and by more for a rarer tail.
func (o observation) congestion(saturation, tail, burstiness float64) congestion {
	// All are fitted. The scale is that for a tail of usualTail.
	const (
		spreadScale   = 2.45
		usualTail     = 0.05
		tailPower     = 1.4
		burstPower    = 0.82
		volatilityCap = 0.6
		capBurstPower = 0.25
	)
	rarity := math.Pow(math.Log(tail)/math.Log(usualTail), tailPower)
	spread := spreadScale * rarity * saturation * math.Pow(burstiness, burstPower) / math.Sqrt(o.requests)
	gap := saturation - o.rate
	softGap := (gap + math.Hypot(gap, 2*spread)) / 2
	return congestion{
		logH:       math.Log(o.rate / softGap),
		volatility: min(spread/softGap, volatilityCap*math.Pow(burstiness, capBurstPower)),
	}
}

// fit takes the lower of the capacities that latency and failures allow.
func (e *evidence) fit() distribution {
	// Both are fitted.
	const (
		nearTimeout   = 0.98 // the share of the timeout from which a latency is one
		leastFailures = 3
	)
	byLatency := e.posterior(e.latencyLikelihood())
	var failed float64
	for _, o := range e.trials {
		// Timeouts in a trial that was too slow anyway say nothing new.
		if o.latency <= float64(e.slo.Latency) || o.latency >= nearTimeout*e.timeout.Seconds() {
			failed += o.failed
		}
	}
	if failed < leastFailures {
		return byLatency
	}
	return lower(byLatency, e.posterior(e.failureLikelihood))
}

// likelihood multiplies into byNoise, for each of noises, how likely a trial is
// if it was x, in log h, above capacity on a curve of steepness k.
type likelihood func(byNoise []float64, o observation, x, volatility, k float64)

// posterior weighs a grid of capacities under each saturation.
func (e *evidence) posterior(like likelihood) distribution {
	// The limits of the grid, in log h(c), are from 1% of saturation to over 99%.
	const first, last, step = -4.5, 5, 0.1

	var capacities []weighted
	places := make([]congestion, len(e.trials))
	byNoise := make([]float64, len(noises))
	for _, mu := range e.saturations() {
		for i, o := range e.trials {
			places[i] = o.congestion(mu.value, float64(e.slo.AllowedBad()), e.burstiness)
		}
		for logH := first; logH <= last; logH += step {
			likely := e.marginal(like, places, logH, byNoise)
			load := 1 / (1 + math.Exp(-logH))
			weight := likely * mu.weight * math.Sqrt(load*(1-load))
			capacities = append(capacities, weighted{value: mu.value * load, weight: weight})
		}
	}
	return newDistribution(capacities)
}

// marginal is how likely all the trials are if capacity is at logH, over every steepness and size of noise.
// It overwrites byNoise.
func (e *evidence) marginal(like likelihood, places []congestion, logH float64, byNoise []float64) (total float64) {
	for _, k := range steepnesses {
		for i, noise := range noises {
			byNoise[i] = noise.weight
		}
		for i, o := range e.trials {
			like(byNoise, o, places[i].logH-logH, places[i].volatility, k.value)
		}
		total += k.weight * floats.Sum(byNoise)
	}
	return total
}

// student is the density of Student's t with four degrees of freedom, whose heavy
// tails keep one stray trial from deciding the answer.
func student(squaredMiss, variance float64) float64 {
	const freedom, peak = 4, 0.375 // the peak is derived from the degrees of freedom
	z := 1 + squaredMiss/variance/freedom
	return peak / (z * z * math.Sqrt(z*variance))
}

// These are fitted.
const (
	// The latency with no queue is at most these shares of the SLO's and of any trial's.
	idleOfSLO, idleOfTrial = 0.95, 0.9
	// Under a CPU quota there is no queue at all until the quota binds. So latencies within this
	// share of the SLO's are taken to be alike, lest they make the curve seem steep.
	slightLatency = 0.1
	// The standard errors of a log latency: for each unit of log h between a trial and capacity,
	// for a percentile with one request beyond it, and for any trial at all.
	curveError, samplingError, baseError = 0.17, 0.3, 0.05
	// straySlowness is added to the density of a slow trial: anything can slow one down, but nothing speeds one up.
	straySlowness = 0.003
)

func (e *evidence) latencyLikelihood() likelihood {
	limit := float64(e.slo.Latency)
	idle := idleOfSLO * limit
	for _, o := range e.trials {
		idle = min(idle, idleOfTrial*o.latency)
	}
	slight := slightLatency * limit
	tail := float64(e.slo.AllowedBad())
	return func(byNoise []float64, o observation, x, volatility, k float64) {
		queued := (limit - idle) * math.Exp(k*x)
		queuedShare := queued / (slight + idle + queued)
		expected := min(idle+queued, e.timeout.Seconds())
		miss := math.Log((slight + o.latency) / (slight + expected))

		burst := k * queuedShare * volatility
		misfit := curveError * queuedShare * x
		sampling := samplingError * samplingError * e.burstiness / (o.requests * tail)
		steady := misfit*misfit + sampling + baseError*baseError
		for i, noise := range noises {
			p := student(miss*miss, steady+noise.value*noise.value*burst*burst)
			if miss > 0 {
				p += straySlowness
			}
			byNoise[i] *= p
		}
	}
}

// These are fitted too.
const (
	// The share of requests that may fail is taken to be at least the first, and that expected to at most the second.
	leastAllowed, mostFailing = 1e-4, 0.9
	// strayFailures is the part of the allowance that may fail at any load, so that a stray failure is just that.
	strayFailures = 0.1
	// failureSteepness is in the exponent of failures(λ).
	failureSteepness = 1.2
	// Failures come in bursts, which multiplies their variance, and stray from the curve away from capacity.
	failureBursts, failureMisfit = 3, 0.04
)

// failureLikelihood is binomial, but with a wider spread.
func (e *evidence) failureLikelihood(byNoise []float64, o observation, x, _, k float64) {
	allowed := max(float64(e.slo.Errors), leastAllowed)
	growth := math.Exp((failureSteepness + failureSteepness*k) * x)
	expected := min(allowed*(strayFailures+(1-strayFailures)*growth), mostFailing)
	seen := o.failed / o.requests
	var deviance float64
	if seen > 0 {
		deviance += seen * math.Log(seen/expected)
	}
	if seen < 1 {
		deviance += (1 - seen) * math.Log((1-seen)/(1-expected))
	}
	for i, noise := range noises {
		variance := failureBursts*noise.value*noise.value + failureMisfit*x*x*o.requests*expected
		byNoise[i] *= student(2*o.requests*deviance, variance)
	}
}
