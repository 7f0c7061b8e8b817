package kube

import (
	"bytes"
	"context"
	"io"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// reading is of one container, at its source's own time. The kubelet gives all the CPU that
// it has spent, and the metrics API a rate over a window.
type reading struct {
	at     time.Time
	spent  time.Duration
	rate   units.Cores
	window time.Duration
	memory units.Bytes
}

// readings are by pod, and then by container.
type readings map[string]map[string]reading

func (r readings) change(pod, container string, do func(*reading)) {
	if r[pod] == nil {
		r[pod] = map[string]reading{}
	}
	one := r[pod][container]
	do(&one)
	r[pod][container] = one
}

// usage turns a pod's readings into samples. Its containers are read at different moments,
// so each counts at its latest rate, from one reading of the main one to the next.
type usage struct {
	last   map[string]reading
	sample targets.Sample
}

func (u *usage) add(now map[string]reading, main string) (samples []targets.Sample) {
	own, read := now[main]
	if !read || !own.at.After(u.sample.At) {
		return nil
	}
	var rate units.Cores
	var memory units.Bytes
	var spent time.Duration
	for name, r := range now {
		if before, known := u.last[name]; r.window == 0 && known {
			if r.rate = before.rate; r.at.After(before.at) {
				r.rate = units.Cores(max(0, r.spent-before.spent).Seconds() / r.at.Sub(before.at).Seconds())
			}
		}
		now[name], rate, memory, spent = r, rate+r.rate, memory+r.memory, spent+r.spent
	}
	if u.last == nil {
		if u.sample = (targets.Sample{At: own.at.Add(-own.window), CPU: spent, Memory: memory}); own.window > 0 {
			samples = append(samples, u.sample)
		}
	}
	u.last, u.sample = now, targets.Sample{At: own.at, CPU: u.sample.CPU + units.Times(own.at.Sub(u.sample.At), float64(rate)), Memory: memory}
	return append(samples, u.sample)
}

func (p *pod) Sample(ctx context.Context) (targets.Sample, error) {
	select {
	case s := <-p.samples:
		return s, nil
	case <-p.Exited():
		return targets.Sample{}, io.EOF
	case <-ctx.Done():
		return targets.Sample{}, ctx.Err()
	}
}

// followUsage asks once a second. A reading that fails is missing, which readers allow for.
func (b *Backend) followUsage() {
	for ticker := time.NewTicker(time.Second); ; {
		select {
		case <-b.ctx.Done():
			return
		case <-ticker.C:
		}
		all, from := b.having(""), b.fromMetricsAPI
		if b.kubelet {
			from = func(ctx context.Context) (readings, error) { return b.fromKubelets(ctx, all), nil }
		}
		read, _ := from(b.ctx)
		for _, p := range all {
			for _, s := range p.usage.add(read[p.name], p.container) {
				select {
				case p.samples <- s:
				default: // nobody is following it
				}
			}
		}
	}
}

func (b *Backend) fromMetricsAPI(ctx context.Context) (readings, error) {
	list, err := read[struct {
		Items []struct {
			Metadata   meta.ObjectMeta
			Timestamp  time.Time
			Window     meta.Duration
			Containers []struct {
				Name  string
				Usage core.ResourceList
			}
		}
	}](ctx, b.request("GET", podMetrics).Param("labelSelector", b.selector()))
	if err != nil {
		return nil, err
	}
	all := readings{}
	for _, p := range list.Items {
		for _, c := range p.Containers {
			all.change(p.Metadata.Name, c.Name, func(r *reading) {
				*r = reading{at: p.Timestamp, window: p.Window.Duration, rate: units.Cores(c.Usage.Cpu().AsApproximateFloat64()), memory: units.Bytes(c.Usage.Memory().Value())}
			})
		}
	}
	return all, nil
}

func (b *Backend) fromKubelets(ctx context.Context, of []*pod) readings {
	var mu sync.Mutex
	var asking sync.WaitGroup
	all, asked := readings{}, map[string]bool{"": true}
	for _, p := range of {
		if node := p.latest().Spec.NodeName; !asked[node] && p.role != generatorRole {
			asked[node] = true
			asking.Go(func() {
				text, _ := b.client.Get().AbsPath("/api/v1/nodes", node, "proxy/metrics/resource").Timeout(5 * time.Second).DoRaw(ctx)
				mu.Lock()
				defer mu.Unlock()
				maps.Copy(all, parseResources(text, b.namespace))
			})
		}
	}
	asking.Wait()
	return all
}

func parseResources(text []byte, namespace string) readings {
	parser, all := expfmt.NewTextParser(prometheus.UTF8Validation), readings{}
	families, _ := parser.TextToMetricFamilies(bytes.NewReader(text))
	for _, name := range []string{"container_cpu_usage_seconds_total", "container_memory_working_set_bytes"} {
		for _, m := range families[name].GetMetric() {
			labels := map[string]string{}
			for _, l := range m.GetLabel() {
				labels[l.GetName()] = l.GetValue()
			}
			if labels["namespace"] != namespace {
				continue
			}
			all.change(labels["pod"], labels["container"], func(r *reading) {
				if m.Counter != nil {
					r.at, r.spent = time.UnixMilli(m.GetTimestampMs()), units.Seconds(m.GetCounter().GetValue()).Duration()
				} else {
					r.memory = units.Bytes(m.GetGauge().GetValue())
				}
			})
		}
	}
	return all
}
