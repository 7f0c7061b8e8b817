package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// The fit weighs each possible capacity c by how well a curve through it explains
// all the trials. With saturation μ, the crowding at a rate λ is h = λ/(μ−λ), and
//
//	latency(λ)  = idle + (SLO − idle) · (h(λ)/h(c))^k
//	failures(λ) = allowed · (h(λ)/h(c))^(1.2 + 1.2k)
//
// k is 1 for a simple queue. It is left free, as is the size of the noise, and a
// trial counts for less the further it is from c, because no real service follows
// the curve all the way. The constants were set on simulated queues with known
// capacities, so that the answer is centred and the interval holds it.

// evidence is the trials of one search.
type evidence struct {
	slo     model.SLO
	timeout time.Duration

	// busy are the trials at full stretch.
	busy            []saturationTrial
	saturation      units.Rate
	saturationError float64 // relative
	// burstiness is how many times the variance of an exponential service's queue this one's has.
	burstiness float64
	trials     []observed
}

type observed struct {
	rate, requests, failed float64
	latency                float64 // seconds, at the SLO's percentile
}

// addSaturated adds trials at full stretch.
func (e *evidence) addSaturated(trials ...saturationTrial) {
	e.busy = append(e.busy, trials...)
	e.saturation, e.saturationError = saturation(e.busy)
	// Arrivals bring half of the variance, and the service the rest.
	e.burstiness = max(1, (1+dispersion(e.busy))/2)
}

func (e *evidence) add(w loadgen.Window) {
	e.trials = append(e.trials, observed{
		rate: float64(w.OfferedRate()), requests: float64(w.Offered), failed: float64(w.Failed + w.Unsent),
		latency: w.Latency(e.slo.Quantile()).Seconds(),
	})
}

// choice is one value of an unknown, and how likely it was before the trials.
type choice struct{ value, prior float64 }

var (
	steepness = []choice{{0.3, 0.04}, {0.43, 0.06}, {0.6, 0.1}, {0.8, 0.2}, {1, 0.3}, {1.3, 0.2}, {1.8, 0.13}, {2.8, 0.07}}
	noise     = []choice{{0.7, 0.3}, {1.2, 0.5}, {2.2, 0.2}}
)

// saturations allows for the error of the measured one, and for a service that
// completes more when it is not overloaded.
func (e *evidence) saturations() (all []choice) {
	for _, z := range []float64{-2.4, -1.2, 0, 1.2, 2.4} {
		all = append(all, choice{float64(e.saturation) * math.Exp(z*e.saturationError), math.Exp(-z * z / 3)})
	}
	for _, more := range []float64{1.08, 1.2, 1.4, 1.8} {
		all = append(all, choice{float64(e.saturation) * more, 0.003})
	}
	return all
}

// crowding is log h for a trial. A short trial cannot build the queue that a rate
// near μ would in the end, so the gap to μ is softened by the trial's own chance
// spread, and by more for a rarer tail. The ratio of spread to gap is also how
// noisy the trial is.
func (o observed) crowding(saturation, tail, burstiness float64) (logH, wildness float64) {
	spread := 2.45 * math.Pow(math.Log(tail)/math.Log(0.05), 1.4) * saturation * math.Pow(burstiness, 0.82) / math.Sqrt(o.requests)
	gap := saturation - o.rate
	soft := (gap + math.Hypot(gap, 2*spread)) / 2
	return math.Log(o.rate / soft), min(spread/soft, 0.6*math.Pow(burstiness, 0.25))
}

// estimate is the chance of each capacity, in rising order of capacity.
type estimate []choice

// fit takes the lower of the capacities that latency and failures allow.
func (e *evidence) fit() estimate {
	byLatency := e.weigh(e.latencyLikelihood())
	var failed float64
	for _, o := range e.trials {
		// Timeouts in a trial that was too slow anyway say nothing new.
		if o.latency <= float64(e.slo.Latency) || o.latency >= 0.98*e.timeout.Seconds() {
			failed += o.failed
		}
	}
	if failed < 3 {
		return byLatency
	}
	return lower(byLatency, e.weigh(e.failureLikelihood))
}

// likelihood multiplies into each of by, for each size of noise, how likely a
// trial is if it was x, in log h, above capacity.
type likelihood func(by []float64, o observed, x, wildness, k float64)

func (e *evidence) weigh(like likelihood) (all estimate) {
	logH, wildness, by := make([]float64, len(e.trials)), make([]float64, len(e.trials)), make([]float64, len(noise))
	for _, mu := range e.saturations() {
		for i, o := range e.trials {
			logH[i], wildness[i] = o.crowding(mu.value, float64(e.slo.AllowedBad()), e.burstiness)
		}
		for u := -4.5; u <= 5; u += 0.1 { // log h(c): from 1% of saturation to over 99%
			var total float64
			for _, k := range steepness {
				for i, s := range noise {
					by[i] = s.prior
				}
				for i, o := range e.trials {
					like(by, o, logH[i]-u, wildness[i], k.value)
				}
				total += k.prior * floats.Sum(by)
			}
			load := 1 / (1 + math.Exp(-u))
			all = append(all, choice{mu.value * load, total * mu.prior * math.Sqrt(load*(1-load))})
		}
	}
	return all.normalised()
}

// student is the density of Student's t with four degrees of freedom, whose heavy
// tails keep one stray trial from deciding the answer.
func student(squaredMiss, variance float64) float64 {
	z := 1 + squaredMiss/variance/4
	return 0.375 / (z * z * math.Sqrt(z*variance))
}

func (e *evidence) latencyLikelihood() likelihood {
	limit := float64(e.slo.Latency)
	idle := 0.95 * limit
	for _, o := range e.trials {
		idle = min(idle, 0.9*o.latency)
	}
	// Under a CPU quota there is no queue at all until the quota binds. So latencies that are a
	// small part of the SLO's are taken to be alike, lest they make the curve seem steep.
	slight := 0.1 * limit
	tail := float64(e.slo.AllowedBad())
	return func(by []float64, o observed, x, wildness, k float64) {
		queued := (limit - idle) * math.Exp(k*x)
		share := queued / (slight + idle + queued)
		miss := math.Log((slight + o.latency) / (slight + min(idle+queued, e.timeout.Seconds())))
		burst, misfit := k*share*wildness, 0.17*share*x
		steady := misfit*misfit + 0.3*0.3*e.burstiness/(o.requests*tail) + 0.05*0.05
		for i, s := range noise {
			p := student(miss*miss, steady+s.value*s.value*burst*burst)
			// Anything can slow a trial down, but nothing speeds one up.
			if miss > 0 {
				p += 0.003
			}
			by[i] *= p
		}
	}
}

// failureLikelihood is binomial, discounted because failures come in bursts. Its
// floor lets a stray failure at low load be just that.
func (e *evidence) failureLikelihood(by []float64, o observed, x, _, k float64) {
	allowed := max(float64(e.slo.Errors), 1e-4)
	p := min(allowed*(0.1+0.9*math.Exp((1.2+1.2*k)*x)), 0.9)
	seen := o.failed / o.requests
	var deviance float64
	if seen > 0 {
		deviance += seen * math.Log(seen/p)
	}
	if seen < 1 {
		deviance += (1 - seen) * math.Log((1-seen)/(1-p))
	}
	for i, s := range noise {
		by[i] *= student(2*o.requests*deviance, 3*s.value*s.value+0.04*x*x*o.requests*p)
	}
}

func (e estimate) normalised() estimate {
	slices.SortFunc(e, func(a, b choice) int { return cmp.Compare(a.value, b.value) })
	var total float64
	for _, c := range e {
		total += c.prior
	}
	for i := range e {
		e[i].prior /= total
	}
	return e
}

// lower is the estimate of the smaller of two independent capacities.
func lower(a, b estimate) estimate {
	var out estimate
	for _, pair := range [][2]estimate{{a, b}, {b, a}} {
		above, other := 1.0, pair[1]
		for _, c := range pair[0] {
			for ; len(other) > 0 && other[0].value < c.value; other = other[1:] {
				above -= other[0].prior
			}
			out = append(out, choice{c.value, c.prior * max(above, 0)})
		}
	}
	return out.normalised()
}

func (e estimate) quantile(q float64) units.Rate {
	for _, c := range e {
		if q -= c.prior; q <= 0 {
			return units.Rate(c.value)
		}
	}
	return units.Rate(e[len(e)-1].value)
}

// capacity leans its 90% interval to the low side, on which plans rest. The fit's own spread is
// wider than its errors on known queues, so these quantiles hold more than they say.
func (e estimate) capacity() model.Capacity {
	return model.Capacity{Source: model.Measured, RPS: e.quantile(0.5), Low: e.quantile(0.04), High: e.quantile(0.92)}
}
