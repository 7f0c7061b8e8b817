package measure

import (
	"cmp"
	"slices"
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
	p.Latency, p.Median = units.InSeconds(all.Latency(m.SLO.Quantile())), units.InSeconds(all.Latency(0.5))
	p.Bad, p.Failed = new(all.BadShare()), new(all.FailedShare())
	if !m.SLO.Queue {
		p.Signals[model.Concurrency] = all.Concurrency() / replicas
	}
	return p
}

// usagePoint records what a replica used at a rate.
func (m *Measurer) usagePoint(t Trial, rate units.Rate) model.Point {
	all := loadgen.Merge(t.Windows)
	p := model.Point{Rate: rate, Duration: units.InSeconds(all.Length), Requests: all.Offered - all.Unsent, Signals: map[model.Signal]float64{}}
	readings := map[model.Signal][]float64{}
	var cores []float64
	for _, r := range t.Usage.Replicas {
		p.Memory = max(p.Memory, r.Memory)
		p.Throttled = max(p.Throttled, r.Throttled)
		for selector, v := range r.Metrics {
			readings[model.Scraped(selector)] = append(readings[model.Scraped(selector)], v)
		}
		if r.CPU == nil {
			continue
		}
		// CPU is read over a part of the trial, which by chance had more or fewer
		// requests than the whole. That matters only while the replica has time to spare.
		used := float64(*r.CPU)
		if part := servedIn(t, r.CPUSpan); part > 0 && rate < 0.7*m.Profile.Saturation {
			used *= float64(min(max(all.ServedRate()/part, 0.5), 2))
		}
		cores = append(cores, used)
	}
	for signal, values := range readings {
		p.Signals[signal] = stat.Mean(values, nil)
	}
	if len(cores) > 0 {
		p.CPU = units.Cores(stat.Mean(cores, nil))
		if request := m.Profile.CPURequest; request > 0 {
			p.Signals[model.CPU] = 100 * float64(p.CPU/request)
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

// Requests gives the figures of each kind of request, those with most bad ones
// first, or nothing for a mix of one.
func Requests(byName map[string]*loadgen.Window, slo model.SLO) (all []model.Request) {
	const shown = 30
	if len(byName) < 2 {
		return nil
	}
	for name, w := range byName {
		all = append(all, model.Request{
			Name: name, Count: w.Offered, Bad: w.BadShare(), Failed: w.FailedShare(), Misses: clearlyMissed(*w, slo),
			Latency: units.InSeconds(w.Latency(slo.Quantile())), Median: units.InSeconds(w.Latency(0.5)),
		})
	}
	slices.SortFunc(all, func(a, b model.Request) int {
		return cmp.Or(cmp.Compare(byName[b.Name].Bad(), byName[a.Name].Bad()), cmp.Compare(b.Latency, a.Latency), cmp.Compare(a.Name, b.Name))
	})
	return all[:min(shown, len(all))]
}
