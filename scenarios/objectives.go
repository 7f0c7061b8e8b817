package scenarios

import (
	"cmp"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

type expectFile struct {
	Capacity  units.Rate    `yaml:"capacity"`
	Reaction  time.Duration `yaml:"reaction"`
	Reversals *count        `yaml:"reversals"`
}

type sloFile struct {
	Latency    time.Duration  `yaml:"latency"`
	Wait       time.Duration  `yaml:"wait"`
	Percentile percentile     `yaml:"percentile"`
	Errors     *units.Share   `yaml:"errors"`
	MaxBreach  *time.Duration `yaml:"maxBreach"`
}

type limitsFile struct {
	MinReplicas  *count     `yaml:"minReplicas"`
	MaxReplicas  replicas   `yaml:"maxReplicas"`
	LiveReplicas replicas   `yaml:"liveReplicas"`
	MaxRate      units.Rate `yaml:"maxRate"`
}

// The SLO's defaults, all assumed.
const (
	defaultPercentile = 95
	defaultErrors     = 0.01
	defaultMaxBreach  = 30 * time.Second
)

// The stated limits on an SLO.
const (
	minLatency = time.Millisecond
	maxLatency = 5 * time.Minute
	minWait    = time.Second
	maxWait    = 6 * time.Hour
	maxErrors  = 0.5
)

func (d *decoder) slo(f sloFile) model.SLO {
	slo := model.SLO{
		Latency:    units.InSeconds(cmp.Or(f.Wait, f.Latency)),
		Queue:      d.has("slo.wait"),
		Percentile: float64(cmp.Or(f.Percentile, defaultPercentile)),
		Errors:     valueOr(f.Errors, defaultErrors),
		MaxBreach:  units.InSeconds(valueOr(f.MaxBreach, defaultMaxBreach)),
	}
	switch {
	case slo.Queue:
		if f.Wait < minWait || f.Wait > maxWait {
			d.bad("slo.wait", "want 1s to 6h")
		}
	case !d.has("slo.latency") && d.has("queue"):
		d.missing("slo.wait", "the longest that a job may wait to be taken, such as 30s")
	case !d.has("slo.latency"):
		d.missing("slo.latency", "the slowest good answer, such as 250ms")
	case f.Latency < minLatency || f.Latency > maxLatency:
		d.bad("slo.latency", "want 1ms to 5m")
	}
	if slo.Errors > maxErrors {
		d.bad("slo.errors", "want 0%% to 50%%")
	}
	return slo
}

func (d *decoder) limits(f limitsFile) spec.Limits {
	l := spec.Limits{
		MinReplicas:  int(valueOr(f.MinReplicas, d.work.minReplicas)),
		MaxReplicas:  int(f.MaxReplicas),
		LiveReplicas: int(f.LiveReplicas),
	}
	if l.MinReplicas == 0 {
		d.require("limits.minReplicas", zeroReplicas)
	}
	if l.MaxReplicas > 0 && l.MinReplicas > l.MaxReplicas {
		if d.has("limits.minReplicas") {
			d.bad("limits.minReplicas", "want at most limits.maxReplicas (%s)", d.written("limits.maxReplicas"))
		}
		l.MinReplicas = l.MaxReplicas
	}
	return l
}

func (d *decoder) expect(f expectFile) model.Expected {
	return model.Expected{
		Capacity:  f.Capacity,
		Reaction:  units.InSeconds(d.span("expect.reaction", f.Reaction, 0)),
		Reversals: (*int)(f.Reversals),
	}
}
