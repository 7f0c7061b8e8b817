package compare

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// What one measurement cannot show of itself, as standard errors.
const (
	// drift is a quiet machine's from one run to the next.
	drift = 0.02
	// oneTrial is that of a fleet's saturation.
	oneTrial = 0.025
)

// Changes too small to matter to an autoscaler.
const (
	startupSlack = 0.5  // seconds
	cpuSlack     = 0.01 // cores, at saturation
)

// reading is a figure on one side, and the standard error of its logarithm.
type reading struct{ value, error, freedom float64 }

var exact = math.Inf(1)

func readingOf(samples []float64, least float64) reading {
	if len(samples) == 0 {
		return reading{}
	}
	r := reading{value: stat.Mean(samples, nil), error: least, freedom: exact}
	if len(samples) > 1 && r.value > 0 {
		if e := stat.StdErr(stat.StdDev(samples, nil), float64(len(samples))) / r.value; e > least {
			r.error, r.freedom = e, float64(len(samples)-1)
		}
	}
	return r
}

// and adds an independent error, with Welch's degrees of freedom.
func (r reading) and(other reading) reading {
	sum := math.Hypot(r.error, other.error)
	if sum == 0 {
		return reading{r.value, 0, exact}
	}
	return reading{r.value, sum, math.Pow(sum, 4) / (math.Pow(r.error, 4)/max(1, r.freedom) + math.Pow(other.error, 4)/max(1, other.freedom))}
}

func capacityOf(p model.Profile) reading {
	const width = 2 * 1.645 // of a 90% interval
	return reading{float64(p.Capacity.RPS), math.Log(float64(p.Capacity.High/p.Capacity.Low)) / width, exact}
}

// cpuPerRequest takes the busier trials, in which a replica's idling counts least.
func cpuPerRequest(p model.Profile) (samples []float64) {
	for _, point := range p.Curve {
		if point.CPU > 0 && point.Rate > p.Capacity.RPS/2 && (point.Saturated || point.Rate <= p.Saturation) {
			samples = append(samples, float64(point.CPU)/float64(point.Rate))
		}
	}
	return samples
}

func cpuOf(p model.Profile) reading { return readingOf(cpuPerRequest(p), 0) }

// wander is how much the machine's speed moved during a measurement, as the CPU that a
// request took shows it. A replica that hardly uses any shows only the meter's grain.
func wander(p model.Profile) float64 {
	samples := cpuPerRequest(p)
	if len(samples) < 3 || stat.Mean(samples, nil)*float64(p.Capacity.RPS) < 5*cpuSlack {
		return 0
	}
	mean, spread := stat.MeanStdDev(samples, nil)
	return spread / mean
}

func startupOf(p model.Profile) reading {
	if p.Warmup == nil {
		return reading{}
	}
	samples := []float64{float64(p.Warmup.Useful)}
	for i, start := range p.Warmup.Starts {
		samples = append(samples[:i], float64(start.Useful))
	}
	r := readingOf(samples, 0)
	r.value = max(r.value, 1e-3)
	return r
}

// ceilingOf is the best fleet's saturation where no ceiling was reached.
func ceilingOf(p model.Profile) reading {
	switch {
	case p.Reached() != nil && p.Ceiling.Source == model.Assumed:
		return reading{value: float64(p.Ceiling.RPS)}
	case p.Reached() != nil:
		return reading{float64(p.Ceiling.RPS), oneTrial, exact}
	case p.Scaling != nil:
		return reading{float64(p.Scaling.Largest().Saturation), oneTrial, exact}
	}
	return reading{}
}

// Profiles sets two that were measured apart side by side. A profile does not differ from itself.
func Profiles(base, other model.Profile) (all []Change) {
	source := model.Measured
	if base.Capacity.Source == model.Assumed || other.Capacity.Source == model.Assumed {
		source = model.Assumed
	}
	// Between two measurements it has had longer to wander than within either.
	unsteady := 2 * max(wander(base), wander(other))
	add := func(f result.Figure, read func(model.Profile) reading, slack float64) {
		a, b := read(base), read(other)
		both := a.and(b)
		if base.Capacity.Low < base.Capacity.High || other.Capacity.Low < other.Capacity.High {
			both = both.and(reading{error: math.Sqrt2 * drift, freedom: exact})
		}
		if reflect.DeepEqual(base, other) {
			both.error, unsteady = 0, 0
		}
		all = append(all, Change{Figure: f, Source: source, Base: a.value, New: b.value, Error: both.error, Freedom: both.freedom, Unsteady: unsteady, Slack: slack})
	}
	add(result.Capacity, capacityOf, 0)
	add(result.CPUPerRequest, cpuOf, cpuSlack/float64(cmp.Or(base.Saturation, base.Capacity.RPS)))
	add(result.Startup, startupOf, startupSlack)
	if base.Reached() != nil || other.Reached() != nil {
		add(result.Ceiling, ceilingOf, 0)
		all[len(all)-1].BaseAtLeast, all[len(all)-1].NewAtLeast = base.Reached() == nil, other.Reached() == nil
	}
	return slices.DeleteFunc(all, func(c Change) bool { return c.Base == 0 && c.New == 0 })
}

// Unlike says why two results cannot be held against each other, and is empty if they can.
func Unlike(base, other *result.Result) string {
	a, b := base.Machine, other.Machine
	switch {
	case base.SLO != other.SLO:
		return "their SLOs differ: " + sloText(base.SLO) + ", and " + sloText(other.SLO)
	case (a == nil) != (b == nil):
		return "one profile is measured and the other typed in"
	case a == nil:
		return ""
	case a.CPU != b.CPU || a.Cores != b.Cores || a.OS != b.OS || a.Arch != b.Arch:
		return "they were measured on unlike machines: " + machineText(a) + ", and " + machineText(b)
	case base.Service.Runtime != other.Service.Runtime:
		return "one ran in Docker and the other as local processes"
	case !slices.Equal(base.Service.Requests, other.Service.Requests):
		return "they were sent different requests"
	case base.Service.CPULimit != other.Service.CPULimit:
		return "their replicas had different CPU limits"
	case (base.Production == nil) != (other.Production == nil):
		return "only one is rescaled to production"
	}
	return ""
}

func sloText(s model.SLO) string { return s.String() + " and no breach over " + s.MaxBreach.String() }

func machineText(m *result.Machine) string {
	return m.CPU + " with " + units.Count(m.Cores, "core") + " (" + m.OS + "/" + m.Arch + ")"
}
