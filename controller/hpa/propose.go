package hpa

import (
	"math"
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// The arithmetic here follows the real controller's step for step, in its integer
// thousandths and its order of floating-point operations, with no epsilon.

// Pods are pods that the controller sees alike. Failed ones and those being
// deleted are left out.
type Pods struct {
	Count          int
	Pending, Ready bool
	// Undated is set when there is no start time or no Ready condition.
	Undated bool
	// Age counts from the start, and Since from the last change of readiness.
	Age, Since time.Duration
	Request    int64

	// Usage is the sample, if there is one. It covers a Window that ended SampleAge ago.
	Sampled           bool
	Usage             int64
	SampleAge, Window time.Duration
}

// The cluster's patience with new pods, at its documented defaults.
const (
	cpuInitialization = 5 * time.Minute
	readinessDelay    = 30 * time.Second
)

// cold reports whether a pod's CPU sample may be of its start-up.
func (p Pods) cold() bool {
	switch {
	case p.Undated:
		return true
	case p.Age < cpuInitialization:
		return !p.Ready || p.Since < p.SampleAge+p.Window
	}
	return !p.Ready && p.Age-p.Since < readinessDelay
}

// tolerance is how far a ratio may be from 1 on each side.
type tolerance struct{ down, up float64 }

func (t tolerance) allows(ratio float64) bool { return 1-t.down <= ratio && ratio <= 1+t.up }

func ceil(v float64) int { return int(math.Ceil(min(v, math.MaxInt32))) }

// tally sums pods.
type tally struct{ pods, usage, request int64 }

func (t *tally) add(p Pods, usage int64) {
	n := int64(p.Count)
	t.pods += n
	t.usage += n * usage
	t.request += n * p.Request
}

func (t tally) plus(o tally) tally {
	return tally{pods: t.pods + o.pods, usage: t.usage + o.usage, request: t.request + o.request}
}

func (m Metric) ratio(t tally) float64 {
	if m.Type == Utilization {
		return float64(100*t.usage/t.request) / float64(m.Target)
	}
	return float64(t.usage/t.pods) / float64(m.Target)
}

// fromPods is a per-pod metric's proposal. It reports false if the metric fails.
func (m Metric) fromPods(current int, pods []Pods, tol tolerance) (proposal int, ratio float64, ok bool) {
	// Missing pods are tallied at the usage that they get when the fleet would shrink.
	var counted, unready, missing tally
	for _, p := range pods {
		switch {
		case m.Type == Utilization && p.Request == 0:
			return 0, 0, false
		case p.Pending, p.Sampled && m.Source == Resource && m.Signal != model.Memory && p.cold():
			unready.add(p, 0)
		case !p.Sampled && m.Type == Utilization:
			missing.add(p, p.Request*max(100, m.Target)/100)
		case !p.Sampled:
			missing.add(p, m.Target)
		default:
			counted.add(p, p.Usage)
		}
	}
	if counted.pods == 0 {
		return 0, 0, false
	}
	ratio = m.ratio(counted)
	if missing.pods == 0 && (unready.pods == 0 || ratio <= 1) {
		if tol.allows(ratio) {
			return current, ratio, true
		}
		return ceil(ratio * float64(counted.pods)), ratio, true
	}

	// The other pods count against the change: as idle if the fleet would grow, and as busy if it would shrink.
	all := counted
	if ratio > 1 {
		missing.usage = 0
		all = all.plus(missing).plus(unready)
	} else if ratio < 1 {
		all = all.plus(missing)
	}
	return damp(current, all.pods, ratio, m.ratio(all), tol), ratio, true
}

// damp is the proposal from a ratio that was worked out again over more pods. It is no change
// unless both ratios and the new count all point the same way.
func damp(current int, pods int64, ratio, damped float64, tol tolerance) int {
	n := ceil(damped * float64(pods))
	reversed := ratio < 1 && damped > 1 || ratio > 1 && damped < 1
	contrary := damped < 1 && n > current || damped > 1 && n < current
	if tol.allows(damped) || reversed || contrary {
		return current
	}
	return n
}

// fromValue is the proposal of an Object or External metric.
func (m Metric) fromValue(in Input, value int64, tol tolerance) (proposal int, ratio float64) {
	if m.Type == AverageValue {
		ratio = float64(value) / (float64(m.Target) * float64(in.Status))
		if tol.allows(ratio) {
			return in.Status, ratio
		}
		return ceil(float64(value) / float64(m.Target)), ratio
	}
	ratio = float64(value) / float64(m.Target)
	switch {
	case in.Current == 0:
		return ceil(ratio), ratio
	case tol.allows(ratio):
		return in.Current, ratio
	}
	return ceil(ratio * float64(in.Ready)), ratio
}
