package backtest

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/parallel"
	"github.com/setpoint/setpoint/internal/units"
)

// What an autoscaler reads is not quite what was recorded, and much of it is never recorded at all. So a first
// guess is refined until the twin's autoscaler chooses as the real one did. The search is the cross-entropy
// method, which needs no smooth loss and ends in the middle of a flat one.

// dial is one way in which a replica may differ from the first guess.
type dial int

const (
	costDial dial = iota
	powerDial
	idleDial
	noiseDial
	resizeDial
	lastingDial
	startDial
	readyDial
	dials
)

// offsets are in standard deviations of what is likely before any evidence.
type offsets [dials]float64

// turned is a replica with its dials turned. All of the standard deviations are assumed.
func (f *fitter) turned(r replica, by offsets) replica {
	const (
		// These are of logarithms. An inferred cost is less sure than a recorded one.
		recordedCost, inferredCost, power, lasting, ready = 0.15, 0.35, 0.15, 0.6, 0.7
		// These are shares of the usual reading, and are none in half of all cases.
		idle, surcharge = 0.15, 0.5
		// Rows about as close as an autoscaler's own readings show their noise. Coarser ones hide it.
		seenNoise, unseenNoise, finestStep = 0.02, 0.1, 20 * time.Second
		usuallyLasts                       = 60
	)
	usual := r.at(r.usual)
	cost := recordedCost
	if f.steadyRows == nil {
		cost = inferredCost
	}
	r.idle = min(max(0, r.idle+by[idleDial]*idle*usual), max(r.idle, usual/2))
	r.busy = usual - r.idle
	r.idle *= math.Exp(by[costDial] * cost)
	r.busy *= math.Exp(by[costDial] * cost)
	r.power *= math.Exp(by[powerDial] * power)
	if !f.readySeen {
		r.ready = units.Times(r.ready, math.Exp(by[readyDial]*ready))
	}
	if f.signal != model.CPU {
		return r
	}
	noise := unseenNoise
	if f.steadyRows != nil && f.History.Traffic.Step <= finestStep {
		noise = seenNoise
	}
	r.Noise = max(0, r.Noise+units.Share(by[noiseDial]*noise))
	lasts := units.Seconds(usuallyLasts * math.Exp(by[lastingDial]*lasting))
	seen := r.Resize.Percent
	r.Resize = model.Surcharge{}
	if percent := seen + by[resizeDial]*surcharge*usual; percent > 0 {
		r.Resize = model.Surcharge{Percent: percent, For: lasts}
	}
	if by[startDial] > 0 {
		r.Start = model.Surcharge{Percent: by[startDial] * surcharge * usual, For: lasts}
	}
	return r
}

// The size of the search, all assumed as a balance of certainty against time.
const (
	seedsEach = 3
	// longestTried is the time that each guess is played for, in parts of an hour where there is more.
	longestTried = 5 * time.Hour
	// A recorded CPU is left as it is with an error under the first share of the fleet, and needs only a
	// brief search under the second.
	closeEnough, near = 0.025, 0.1
)

// search draws some guesses in each of its rounds, and keeps the best quarter.
type search struct{ rounds, drawn int }

var fullSearch, briefSearch = search{rounds: 10, drawn: 40}, search{rounds: 4, drawn: 24}

func (f *fitter) refine(ctx context.Context, first replica) replica {
	tried := f.stretches(f.sampled())
	if f.signal == "" || len(tried) == 0 {
		return first
	}
	rows := rowsOf(tried)
	actual := realCounts(rows)
	misfit := func(r replica, seed uint64) float64 {
		return f.score(ctx, twin.New(f.Spec, f.profile(r), twin.Likely), tried, actual, seed) / mean(actual)
	}
	size := fullSearch
	if off := misfit(first, f.Seed); f.steadyRows != nil && off < closeEnough {
		return first
	} else if f.steadyRows != nil && off < near {
		size = briefSearch
	}
	// Each change of size is about one independent observation.
	evidence := float64(2 + resizes(rows))
	rng := rand.New(rand.NewPCG(f.Seed, 0))
	var centre, width offsets
	floats.AddConst(1, width[:])
	for range size.rounds {
		seed := rng.Uint64()
		best := lowest(draw(rng, size.drawn, centre, width), func(by offsets) float64 {
			return evidence*math.Log(closeEnough+misfit(f.turned(first, by), seed)) + square(floats.Norm(by[:], 2))/2
		})
		centre, width = moved(centre, width, best)
	}
	return f.turned(first, centre)
}

// sampled is all of the rows, or else hours that are spread evenly over those in which the fleet was not idle at min.
func (f *fitter) sampled() []history.Row {
	if f.History.Time(len(f.rows)) <= longestTried {
		return f.rows
	}
	hours := lists.Runs(f.rows, func(a, b history.Row) bool { return a.T/time.Hour == b.T/time.Hour })
	smallest := slices.Min(realCounts(f.rows))
	hours = slices.DeleteFunc(hours, func(hour []history.Row) bool { return slices.Max(realCounts(hour)) == smallest })
	wanted := min(len(hours), int(longestTried/time.Hour))
	// Multiples of the golden ratio keep out of step with the time of day.
	var picked []int
	for i := range wanted {
		_, place := math.Modf(float64(i+1) * math.Phi)
		picked = append(picked, int(place*float64(len(hours))))
	}
	slices.Sort(picked)
	var rows []history.Row
	for _, i := range slices.Compact(picked) {
		rows = append(rows, hours[i]...)
	}
	return rows
}

// score is the continuous ranked probability score, in replicas. Unlike a plain error, it does not hold chance
// against a twin whose real fleet has as much.
func (f *fitter) score(ctx context.Context, sim *twin.Twin, tried []stretch, actual []int, seed uint64) float64 {
	var played [][]int
	var score, bias float64
	for i := range uint64(seedsEach) {
		counts := f.replay(ctx, sim, tried, seed+i)
		score += distance(counts, actual) / seedsEach
		bias += (mean(counts) - mean(actual)) / seedsEach
		for _, other := range played {
			score -= distance(counts, other) / (seedsEach * (seedsEach - 1))
		}
		played = append(played, counts)
	}
	// An error that does not cancel out counts again, since savings are in replica-seconds.
	return score + math.Abs(bias)/2
}

func draw(rng *rand.Rand, drawn int, centre, width offsets) []offsets {
	all := make([]offsets, drawn)
	for i := range all {
		for d := range dials {
			all[i][d] = centre[d] + width[d]*rng.NormFloat64()
		}
	}
	return all
}

// lowest keeps the quarter with the least loss.
func lowest(all []offsets, loss func(offsets) float64) (best []offsets) {
	losses := parallel.Map(all, loss)
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(losses[a], losses[b]) })
	for _, i := range order[:len(all)/4] {
		best = append(best, all[i])
	}
	return best
}

// moved goes most of the way to the mean and the deviation of the best.
func moved(centre, width offsets, best []offsets) (offsets, offsets) {
	const pace = 0.7 // assumed: any faster, and the search settles before it has looked around
	for d := range dials {
		var values []float64
		for _, by := range best {
			values = append(values, by[d])
		}
		middle, deviation := stat.MeanStdDev(values, nil)
		centre[d] += pace * (middle - centre[d])
		width[d] += pace * (deviation - width[d])
	}
	return centre, width
}
