package cluster_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/testbed"
)

// serves starts a program on a free port of loopback, which takes the place of PORT in its arguments.
func (p place) serves(program string, args ...string) (addr string) {
	p.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		p.Fatal(err)
	}
	addr = free.Addr().String()
	_, port, _ := net.SplitHostPort(addr)
	_ = free.Close()
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "PORT", port)
	}
	cmd := exec.CommandContext(p.Context(), program, args...)
	cmd.Dir = p.dir
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = cmd.Wait() })
	testbed.Eventually(p.T, program+" listens", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return addr
}

func listed[T any](url string) (list struct{ Items []T }) {
	if resp, err := http.Get(url); err == nil { // a scrape that lacks them is a gap
		_ = json.NewDecoder(resp.Body).Decode(&list)
		_ = resp.Body.Close()
	}
	return list
}

// objectSeries publishes what kube-state-metrics would of a namespace.
func (p place) objectSeries(w io.Writer, api string) {
	line := func(metric string, v any, format string, args ...any) {
		_, _ = fmt.Fprintf(w, "kube_%s{namespace=%q,%s} %v\n", metric, p.namespace, fmt.Sprintf(format, args...), v)
	}
	url := func(group, kind string) string { return "http://" + api + group + "/namespaces/" + p.namespace + kind }
	for _, d := range listed[apps.Deployment](url("/apis/apps/v1", "/deployments")).Items {
		line("deployment_spec_replicas", *d.Spec.Replicas, "deployment=%q", d.Name)
		line("deployment_status_replicas_ready", d.Status.ReadyReplicas, "deployment=%q", d.Name)
	}
	for _, r := range listed[apps.ReplicaSet](url("/apis/apps/v1", "/replicasets")).Items {
		line("replicaset_owner", 1, "replicaset=%q,owner_name=%q", r.Name, r.OwnerReferences[0].Name)
	}
	hpas := listed[autoscaling.HorizontalPodAutoscaler](url("/apis/autoscaling/v2", "/horizontalpodautoscalers"))
	for _, h := range hpas.Items {
		const kind, named = "horizontalpodautoscaler_", "horizontalpodautoscaler=%q"
		line(kind+"spec_min_replicas", *h.Spec.MinReplicas, named, h.Name)
		line(kind+"spec_max_replicas", h.Spec.MaxReplicas, named, h.Name)
		line(kind+"spec_target_metric", *h.Spec.Metrics[0].Resource.Target.AverageUtilization,
			named+`,metric_name="cpu",metric_target_type="utilization"`, h.Name)
	}
	for _, pod := range listed[core.Pod](url("/api/v1", "/pods")).Items {
		for _, c := range pod.Spec.Containers {
			line("pod_container_resource_requests", c.Resources.Requests.Cpu().AsApproximateFloat64(),
				`pod=%q,container=%q,resource="cpu"`, pod.Name, c.Name)
		}
	}
}

// targets lists the kubelets and the service's pods, through the API server.
// Debian's Prometheus has no discovery of its own for Kubernetes.
func (p place) targets(w io.Writer, api string) {
	type group struct {
		Targets []string          `json:"targets"`
		Labels  map[string]string `json:"labels"`
	}
	groups := []group{}
	for _, node := range listed[core.Node]("http://" + api + "/api/v1/nodes").Items {
		path := "/api/v1/nodes/" + node.Name + "/proxy/metrics/resource"
		groups = append(groups, group{[]string{api}, map[string]string{"__metrics_path__": path}})
	}
	pods := "/api/v1/namespaces/" + p.namespace + "/pods"
	for _, pod := range listed[core.Pod]("http://" + api + pods).Items {
		if owners := pod.OwnerReferences; len(owners) > 0 && owners[0].Kind == "ReplicaSet" {
			path := pods + "/" + pod.Name + ":9000/proxy/metrics"
			labels := map[string]string{"__metrics_path__": path, "namespace": p.namespace, "pod": pod.Name}
			groups = append(groups, group{[]string{api}, labels})
		}
	}
	_ = json.NewEncoder(w).Encode(groups)
}

// scrapes gives the sample's series their usual names.
const scrapes = `
global: {scrape_interval: 15s}
scrape_configs:
  - {job_name: objects, static_configs: [{targets: ["%[1]s"]}]}
  - job_name: cluster
    http_sd_configs: [{url: "http://%[1]s/targets", refresh_interval: 5s}]
    metric_relabel_configs:
      - {source_labels: [__name__], regex: "sample_(.*)", target_label: __name__, replacement: http_$1}
`

// variedLoad has waves, steps and a spike, in minutes, of which no two are alike.
func variedLoad(length time.Duration) string {
	table := "time,requests_per_second\n"
	for t := time.Duration(0); t < length; t += 15 * time.Second {
		minute := t.Minutes()
		rate := 60 + 28*math.Sin(minute/4.1) + 14*math.Sin(minute/1.7)
		if 14 < minute && minute < 17 || 41 < minute && minute < 47 {
			rate += 44
		}
		table += fmt.Sprintf("%s,%.0f\n", spec.DefaultStart.Add(t).Format(time.RFC3339), rate)
	}
	return table
}

// recorded costs the same CPU for each request all hour. On a shared host, fixed work does not: its cost moves by
// more than the error that is looked for. Its max leaves the HPA free.
const recorded = `
service:
  image: IMAGE
  args: [sample, serve, --listen, ":9000", --partner, 5ms, --spin, 4ms]
  port: 9000
  ready: /healthz
  cpu: 100m
  env: {DATABASE: none}
  kubernetes: {WHERE, maxReplicas: 20, controller: cluster}
requests: [{path: /quote}]
slo: {latency: 1s}
surge: 0%
profile: {capacity: 20/s, cpu: 90%, ready: 2s}
autoscaler: {platform: hpa, signal: cpu, target: 50%, min: 2, max: 20}
loads: [{trace: load.csv}]`

func TestARealHPAIsBacktestedFromARealPrometheus(t *testing.T) {
	length, err := time.ParseDuration(os.Getenv("SETPOINT_TEST_RECORD"))
	if err != nil {
		t.Skip("`make test-history` runs it")
	}
	p := newPlace(t)
	api := p.serves("kubectl", "--context", kubeContext, "proxy", "--port=PORT")
	mux := http.NewServeMux()
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) { p.objectSeries(w, api) })
	mux.HandleFunc("/targets", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		p.targets(w, api)
	})
	objects := httptest.NewServer(mux)
	defer objects.Close()
	p.write("prometheus.yml", fmt.Sprintf(scrapes, objects.Listener.Addr()))
	prometheus := p.serves("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--web.listen-address=127.0.0.1:PORT")

	// A history ends two minutes before it is read, and this one leaves out the fleet's first minute.
	const margin = 3 * time.Minute
	p.write("load.csv", variedLoad(length+2*margin))
	load := p.start("run", p.scenario(recorded), "--speed", "1")
	testbed.Eventually(t, "the load starts", func() bool { return strings.Contains(load.String(), "/s for ") })
	time.Sleep(length + margin)

	survey := p.start("survey", "--context", kubeContext, "--namespace", p.namespace, "--risks-only",
		"--prometheus", "http://"+prometheus, "--since", length.String(), "--latency", "1s", "-o", "survey")
	_ = survey.Wait()
	_ = load.Process.Signal(os.Interrupt)
	_ = load.Wait()
	t.Log(load, survey)
	if keep := os.Getenv("SETPOINT_TEST_KEEP"); keep != "" {
		_ = os.CopyFS(filepath.Join(keep, p.Name()), os.DirFS(p.dir))
	}
	found, _ := filepath.Glob(filepath.Join(p.dir, "survey/services/*/*", result.FileName))
	if len(found) != 1 {
		t.Fatalf("the survey has the results %q", found)
	}
	r, err := result.Read(found[0])
	if err != nil {
		t.Fatal(err)
	}
	b := r.Backtest
	t.Logf("the twin is off by %s in replica-seconds and by %.2f replicas", b.ReplicaSecondsError, b.MeanReplicaError)
	allRead := !r.Profile.Fit.Inferred && r.History.HasLatency
	if math.Abs(float64(b.ReplicaSecondsError)) > 0.05 || b.Resizes < 3 || !allRead {
		t.Errorf("want 5%% over some changes of size, from recorded CPU and latency: it has %d and %+v", b.Resizes, r.History)
	}
}
