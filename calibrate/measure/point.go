package measure

import (
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// point records an open trial, as the mean for one replica.
func (m *Measurer) point(t Trial) model.Point {
	all := loadgen.Merge(t.Windows)
	replicas := float64(max(1, len(t.Usage.Replicas)))
	p := m.usagePoint(t, all.OfferedRate()/units.Rate(replicas))
	p.Latency = tailLatency(all, m.SLO)
	p.Median = medianLatency(all)
	p.Bad = new(all.BadShare())
	p.Failed = new(all.FailedShare())
	m.method().addHeld(&p, all, replicas)
	return p
}

// tailLatency is that at the SLO's percentile.
func tailLatency(w loadgen.Window, slo model.SLO) units.Seconds {
	return units.InSeconds(w.Latency(slo.Quantile()))
}

func medianLatency(w loadgen.Window) units.Seconds { return units.InSeconds(w.Latency(0.5)) }

// usagePoint records what a replica used at a rate.
func (m *Measurer) usagePoint(t Trial, rate units.Rate) model.Point {
	all := loadgen.Merge(t.Windows)
	p := model.Point{
		Rate:        rate,
		Duration:    units.InSeconds(all.Length),
		Requests:    all.Offered - all.Unsent,
		Signals:     scrapedSignals(t.Usage.Replicas),
		Connections: mostConnections(t.Usage.Dependencies),
	}
	for _, r := range t.Usage.Replicas {
		p.Memory = max(p.Memory, r.Memory)
		p.Throttled = max(p.Throttled, r.Throttled)
	}
	if cores := m.coresUsed(t, rate, all.ServedRate()); len(cores) > 0 {
		p.CPU = units.Cores(stat.Mean(cores, nil))
		if request := m.Profile.CPURequest; request > 0 {
			p.Signals[model.CPU] = 100 * float64(p.CPU/request)
		}
	}
	return p
}

// scrapedSignals are the means of the replicas' own metrics.
func scrapedSignals(replicas []targets.ReplicaUsage) map[model.Signal]float64 {
	readings := map[model.Signal][]float64{}
	for _, r := range replicas {
		for selector, v := range r.Metrics {
			signal := model.Scraped(selector)
			readings[signal] = append(readings[signal], v)
		}
	}
	means := map[model.Signal]float64{}
	for signal, values := range readings {
		means[signal] = stat.Mean(values, nil)
	}
	return means
}

func mostConnections(dependencies []model.Dependency) (most *int) {
	for _, d := range dependencies {
		if d.Connections != nil && (most == nil || *d.Connections > *most) {
			most = d.Connections
		}
	}
	return most
}

// coresUsed has the CPU of each replica that has a reading. That is over a part of the trial, which by chance
// served more or less than the whole did, so it is corrected while the replica has time to spare at its rate.
func (m *Measurer) coresUsed(t Trial, rate, served units.Rate) (cores []float64) {
	// Both are assumed.
	const (
		timeToSpare    = 0.7 // of saturation
		mostCorrection = 2.0 // either way
	)
	for _, r := range t.Usage.Replicas {
		if r.CPU == nil {
			continue
		}
		used := float64(*r.CPU)
		if part := servedIn(t, r.CPUSpan); part > 0 && rate < timeToSpare*m.Profile.Saturation {
			used *= float64(min(max(served/part, 1/mostCorrection), mostCorrection))
		}
		cores = append(cores, used)
	}
	return cores
}

func servedIn(t Trial, span targets.Span) units.Rate {
	from, to := span.From.Sub(t.Began), span.To.Sub(t.Began)
	var served float64
	for _, w := range t.Windows {
		overlap := max(time.Duration(0), min(to, w.Start+w.Length)-max(from, w.Start))
		served += w.ServedRate().Count(overlap)
	}
	return units.Rate(served / (to - from).Seconds())
}
