package production

import (
	"fmt"
	"io"
	"time"
)

// Scrape is how a history is turned into series.
type Scrape struct {
	Start time.Time
	// Every is a whole number of periods.
	Every time.Duration
	// Traps adds each series that would mislead a careless query, and has Istio count the requests in place of
	// ingress-nginx.
	Traps bool
	// Down, if set, says when nothing is scraped.
	Down func(time.Duration) bool
}

// Write gives the series of kube-state-metrics, cAdvisor and a proxy, as OpenMetrics with no last line.
// Halfway through, a rollout replaces the pods and the proxy restarts.
func (c Scrape) Write(w io.Writer, s Service, samples []Sample) {
	var cpu []float64
	var quick, slow float64
	release := "5d9f8c7b6"
	for i, now := range samples {
		if i == len(samples)/2 {
			cpu, quick, slow, release = nil, 0, 0, "7c4b96f5d"
		}
		cpu = append(cpu, make([]float64, max(0, now.Ready-len(cpu)))...)[:now.Ready]
		if now.T%c.Every == 0 && (c.Down == nil || !c.Down(now.T)) {
			at := c.Start.Add(now.T).Unix()
			line := func(metric, labels string, v float64) {
				_, _ = fmt.Fprintf(w, "%s{namespace=%q,%s} %.9g %d\n", metric, s.Namespace, labels, v, at)
			}
			writeObjects(line, s, now, release)
			c.writePods(line, s, cpu, release)
			c.writeRequests(line, s, quick, slow)
		}
		for pod := range cpu {
			cpu[pod] += now.Cores * Period.Seconds()
		}
		if now.Latency == Quick {
			quick += now.Rate * Period.Seconds()
		} else {
			slow += now.Rate * Period.Seconds()
		}
	}
}

type lineWriter func(metric, labels string, v float64)

func writeObjects(line lineWriter, s Service, now Sample, release string) {
	deployment, hpa := fmt.Sprintf("deployment=%q", s.Name), fmt.Sprintf("horizontalpodautoscaler=%q", s.Name)
	line("kube_deployment_spec_replicas", deployment, float64(now.Replicas))
	line("kube_deployment_status_replicas_ready", deployment, float64(now.Ready))
	line("kube_replicaset_owner", fmt.Sprintf(`replicaset="%s-%s",owner_name=%[1]q`, s.Name, release), 1)
	line("kube_horizontalpodautoscaler_spec_min_replicas", hpa, float64(s.Min))
	line("kube_horizontalpodautoscaler_spec_max_replicas", hpa, float64(s.Max))
	line("kube_horizontalpodautoscaler_spec_target_metric",
		hpa+`,metric_name="cpu",metric_target_type="utilization"`, now.Target)
}

func (c Scrape) writePods(line lineWriter, s Service, cpu []float64, release string) {
	for i, seconds := range cpu {
		pod := fmt.Sprintf(`pod="%s-%s-%05d"`, s.Name, release, i)
		line("container_cpu_usage_seconds_total", pod+`,container="app"`, seconds)
		var sidecar float64
		if c.Traps {
			sidecar = s.Request / 5
			for name, policy := range map[string]string{"proxy": "Always", "migrate": ""} {
				container := fmt.Sprintf("%s,container=%q", pod, name)
				line("kube_pod_init_container_info", fmt.Sprintf("%s,restart_policy=%q", container, policy), 1)
				line("kube_pod_init_container_resource_requests", container+`,resource="cpu"`, sidecar)
			}
			line("container_cpu_usage_seconds_total", pod+`,container="app",job="again"`, seconds)
			line("container_cpu_usage_seconds_total", pod, seconds)
		}
		line("kube_pod_container_resource_requests", pod+`,container="app",resource="cpu"`, s.Request-sidecar)
	}
	if c.Traps { // an evicted pod of another size, and a DaemonSet with a name like the Deployment's
		evicted := fmt.Sprintf(`pod="%s-%s-gone1"`, s.Name, release)
		line("kube_pod_container_resource_requests", evicted+`,container="app",resource="cpu"`, 2*s.Request)
		line("kube_pod_status_phase", evicted+`,phase="Failed"`, 1)
		line("container_cpu_usage_seconds_total", fmt.Sprintf(`pod="%s-cache-x7k2p",container="app"`, s.Name), cpu[0])
	}
}

func (c Scrape) writeRequests(line lineWriter, s Service, quick, slow float64) {
	counter, duration := "nginx_ingress_controller_requests", "nginx_ingress_controller_request_duration_seconds"
	perSecond, ends := 1.0, []string{fmt.Sprintf(`service=%q,status="200"`, s.Name)}
	if c.Traps {
		counter, duration, perSecond = "istio_requests_total", "istio_request_duration_milliseconds", 1000
		own := fmt.Sprintf(`destination_workload=%q,destination_workload_namespace=%q,response_code="200"`,
			s.Name, s.Namespace)
		ends = []string{own + `,reporter="source"`, own + `,reporter="destination"`}
		ends = append(ends, ends[1]+`,job="again"`, ends[1]+`,prometheus_replica="1"`)
	}
	for _, labels := range ends {
		line(counter, labels, quick+slow)
		for bound, count := range map[float64]float64{0.05: 0, 0.1: quick, 1: quick, 2.5: quick + slow} {
			line(duration+"_bucket", fmt.Sprintf(`%s,le="%g"`, labels, bound*perSecond), count)
		}
		line(duration+"_bucket", labels+`,le="+Inf"`, quick+slow)
	}
}
