package measure

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/profile"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// point records an open trial of one replica.
func (m *Measurer) point(t Trial) profile.Point {
	all := loadgen.Merge(t.Windows)
	p := m.usagePoint(t, all.OfferedRate())
	p.Latency, p.Median = units.InSeconds(all.Latency(m.SLO.Quantile())), units.InSeconds(all.Latency(0.5))
	p.Bad, p.Failed = new(all.BadShare()), new(all.FailedShare())
	p.Signals[profile.Concurrency] = all.Concurrency()
	return p
}

// usagePoint records what one replica used at a rate.
func (m *Measurer) usagePoint(t Trial, rate units.Rate) profile.Point {
	all := loadgen.Merge(t.Windows)
	p := profile.Point{Rate: rate, Duration: units.InSeconds(all.Length), Requests: all.Offered - all.Unsent, Signals: map[profile.Signal]float64{}}
	for _, r := range t.Usage.Replicas {
		p.Memory = r.Memory
		for selector, v := range r.Metrics {
			p.Signals[profile.Scraped(selector)] = v
		}
		if r.CPU == nil {
			continue
		}
		// CPU is read over a part of the trial, which by chance had more or fewer
		// requests than the whole. That matters only while the replica has time to spare.
		p.CPU = *r.CPU
		if part := servedIn(t, r.CPUSpan); part > 0 && rate < 0.7*m.Profile.Saturation {
			p.CPU *= units.Cores(min(max(all.ServedRate()/part, 0.5), 2))
		}
		if request := m.Profile.CPURequest; request > 0 {
			p.Signals[profile.CPU] = 100 * float64(p.CPU/request)
		}
	}
	for _, d := range t.Usage.Dependencies {
		if d.Connections != nil && (p.Connections == nil || *d.Connections > *p.Connections) {
			p.Connections = d.Connections
		}
	}
	return p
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
