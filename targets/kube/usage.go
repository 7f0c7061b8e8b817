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

// rateSince is the rate from an earlier reading of the kubelet's. If this one is no newer, the last rate holds.
func (r reading) rateSince(before reading) units.Cores {
	if !r.at.After(before.at) {
		return before.rate
	}
	return units.Cores(max(0, r.spent-before.spent).Seconds() / r.at.Sub(before.at).Seconds())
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
	var total reading
	for name, r := range now {
		if before, known := u.last[name]; r.window == 0 && known {
			r.rate = r.rateSince(before)
			now[name] = r
		}
		total.rate += r.rate
		total.memory += r.memory
		total.spent += r.spent
	}
	if u.last == nil {
		u.sample = targets.Sample{At: own.at.Add(-own.window), CPU: total.spent, Memory: total.memory}
		if own.window > 0 {
			samples = append(samples, u.sample)
		}
	}
	used := units.Times(own.at.Sub(u.sample.At), float64(total.rate))
	u.sample = targets.Sample{At: own.at, CPU: u.sample.CPU + used, Memory: total.memory}
	u.last = now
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
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-b.ctx.Done():
			return
		case <-ticker.C:
		}
		all := b.podsOf(anyRole)
		var latest readings
		if b.kubelet {
			latest = b.fromKubelets(b.ctx, all)
		} else {
			latest, _ = b.fromMetricsAPI(b.ctx)
		}
		for _, p := range all {
			p.record(latest[p.name])
		}
	}
}

// record hands Sample what follows from the readings of the pod's containers.
func (p *pod) record(containers map[string]reading) {
	for _, s := range p.usage.add(containers, p.container) {
		select {
		case p.samples <- s:
		default: // nobody is following it
		}
	}
}

// podMetricsList is the metrics API's answer.
type podMetricsList struct {
	Items []struct {
		Metadata   meta.ObjectMeta
		Timestamp  time.Time
		Window     meta.Duration
		Containers []struct {
			Name  string
			Usage core.ResourceList
		}
	}
}

func (b *Backend) fromMetricsAPI(ctx context.Context) (readings, error) {
	list, err := read[podMetricsList](ctx, b.request("GET", podMetrics).Param("labelSelector", b.selector()))
	if err != nil {
		return nil, err
	}
	all := readings{}
	for _, p := range list.Items {
		for _, c := range p.Containers {
			all.change(p.Metadata.Name, c.Name, func(r *reading) {
				r.at = p.Timestamp
				r.window = p.Window.Duration
				r.rate = units.Cores(c.Usage.Cpu().AsApproximateFloat64())
				r.memory = units.Bytes(c.Usage.Memory().Value())
			})
		}
	}
	return all, nil
}

// fromKubelets asks each node that has one of these pods, other than a generator.
func (b *Backend) fromKubelets(ctx context.Context, of []*pod) readings {
	const timeout = 5 * time.Second // a limit
	var mu sync.Mutex
	var asking sync.WaitGroup
	all := readings{}
	asked := map[string]bool{}
	for _, p := range of {
		node := p.latest().Spec.NodeName
		if node == "" || asked[node] || p.role == generatorRole {
			continue
		}
		asked[node] = true
		asking.Go(func() {
			request := b.client.Get().AbsPath("/api/v1/nodes", node, "proxy/metrics/resource")
			text, _ := request.Timeout(timeout).DoRaw(ctx)
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(all, parseResources(text, b.namespace))
		})
	}
	asking.Wait()
	return all
}

func parseResources(text []byte, namespace string) readings {
	all := readings{}
	parser := expfmt.NewTextParser(prometheus.UTF8Validation)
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
					r.at = time.UnixMilli(m.GetTimestampMs())
					r.spent = units.Seconds(m.GetCounter().GetValue()).Duration()
				} else {
					r.memory = units.Bytes(m.GetGauge().GetValue())
				}
			})
		}
	}
	return all
}
