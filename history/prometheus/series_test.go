package prometheus_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/history/prometheus"
	"github.com/setpoint/setpoint/internal/testbed/production"
)

// exporter is a way of counting requests. In its labels, NAME stands for the Deployment.
type exporter struct {
	from, counter, buckets, labels string
	// good and failed tell the answers apart, and other marks traffic that must not count.
	good, failed, other string
	perSecond           float64
}

const ofPod = `namespace="shop",pod="NAME-5d9f8c7b6-x7k2p"`

var exporters = map[string]exporter{
	"linkerd": {
		from: "Linkerd", counter: "response_total", buckets: "response_latency_ms_bucket", perSecond: 1000,
		labels: `namespace="shop",deployment="NAME",direction="inbound"`,
		good:   `target_port="8080",classification="success"`, failed: `target_port="8080",classification="failure"`,
		other: `target_port="4191",classification="success"`,
	},
	"otel": {
		from: "OpenTelemetry", perSecond: 1, labels: `k8s_namespace_name="shop",k8s_deployment_name="NAME"`,
		counter: "http_server_request_duration_seconds_count", buckets: "http_server_request_duration_seconds_bucket",
		good: `http_response_status_code="200"`, failed: `http_response_status_code="503"`,
	},
	"old-otel": {
		from: "OpenTelemetry", perSecond: 1000, labels: ofPod,
		counter: "http_server_duration_milliseconds_count", buckets: "http_server_duration_milliseconds_bucket",
		good: `http_status_code="200"`, failed: `http_status_code="500"`,
	},
	"spring": {
		from: "Spring", perSecond: 1, labels: ofPod,
		counter: "http_server_requests_seconds_count", buckets: "http_server_requests_seconds_bucket",
		good: `uri="/items",status="200"`, failed: `uri="/items",status="500"`, other: `uri="/actuator/health",status="200"`,
	},
	"plain": {
		from: "http_requests_total", perSecond: 1, labels: ofPod,
		counter: "http_requests_total", buckets: "http_request_duration_seconds_bucket",
		good: `code="200"`, failed: `code="502"`,
	},
	"grpc": {
		from: "grpc_server_handled_total", perSecond: 1, labels: ofPod,
		counter: "grpc_server_handled_total", buckets: "grpc_server_handling_seconds_bucket",
		good: `grpc_code="OK"`, failed: `grpc_code="Unavailable"`,
	},
	"scraped-nginx": {
		from: "ingress-nginx", perSecond: 1, labels: `namespace="ingress",exported_namespace="shop",exported_service="NAME"`,
		counter: "nginx_ingress_controller_requests", buckets: "nginx_ingress_controller_request_duration_seconds_bucket",
		good: `status="200"`, failed: `status="504"`,
	},
	"traefik": {
		from: "Traefik", perSecond: 1, labels: `namespace="traefik",exported_service="shop-NAME-8080@kubernetes"`,
		counter: "traefik_service_requests_total", buckets: "traefik_service_request_duration_seconds_bucket",
		good: `code="200"`, failed: `code="500"`,
	},
}

// write has 98 good answers a second and 2 that fail, which all take from 50 to 100 ms.
func (e exporter) write(w io.Writer, name string) {
	for t := time.Duration(0); t < length; t += time.Minute {
		line := func(metric, labels string, v float64) {
			_, _ = fmt.Fprintf(w, "%s{%s} %g %d\n", metric, strings.ReplaceAll(labels, "NAME", name), v, start.Add(t).Unix())
		}
		line("kube_deployment_spec_replicas", `namespace="shop",deployment="NAME"`, 3)
		line(e.counter, e.labels+","+e.good, 98*t.Seconds())
		line(e.counter, e.labels+","+e.failed, 2*t.Seconds())
		if e.other != "" {
			line(e.counter, e.labels+","+e.other, 50*t.Seconds())
		}
		for bound, share := range map[float64]float64{0.05: 0, 0.1: 1, 1: 1, math.Inf(1): 1} {
			line(e.buckets, fmt.Sprintf(`%s,%s,le="%g"`, e.labels, e.good, bound*e.perSecond), share*98*t.Seconds())
		}
	}
}

func TestEachUsualRequestSeriesIsFound(t *testing.T) {
	source := sourceAt(t, production.Prometheus(t, func(w io.Writer) {
		for name, e := range exporters {
			e.write(w, name)
		}
	}))
	for name, e := range exporters {
		source.Deployment = name
		h, reading := read(t, source)
		row := h.Rows[len(h.Rows)/2]
		right := math.Abs(float64(row.Rate)-100) < 0.1 && math.Abs(float64(row.Errors)-0.02) < 0.001 &&
			0.05 < row.Latency && row.Latency <= 0.1
		if !right || !strings.Contains(strings.Join(reading.Notes, " "), e.from) {
			t.Errorf("%s: it has %+v, and the notes %q", name, row, reading.Notes)
		}
	}
}

// writeTraps has Deployments that each get 100 requests a second, in a way that is easy to misread.
func writeTraps(w io.Writer) {
	for t := time.Duration(0); t < length; t += time.Minute {
		var name string
		line := func(metric, labels string, v float64) {
			_, _ = fmt.Fprintf(w, "%s{%s} %g %d\n", metric, strings.ReplaceAll(labels, "NAME", name), v, start.Add(t).Unix())
		}
		const deployment = `namespace="shop",deployment="NAME"`
		begin := func(next string, replicas float64) {
			name = next
			line("kube_deployment_spec_replicas", deployment, replicas)
		}
		served := 100 * t.Seconds()

		begin("probed", 3)
		line("http_requests_total", ofPod, t.Seconds())
		line("grpc_server_handled_total", ofPod, served)

		begin("unmeshed", 3)
		line("http_requests_total", ofPod, served)
		if t < length*3/4 {
			const meshed = `reporter="destination",destination_workload_namespace="shop",destination_workload="NAME"`
			line("istio_requests_total", meshed, served)
		}

		begin("twice", 3)
		line("http_requests_total", ofPod, served)
		line("kube_deployment_created", deployment+`,region="east"`, 1)
		line("kube_deployment_created", deployment+`,region="west"`, 2)

		begin("slow", 3)
		line("http_requests_total", ofPod, served)
		line("http_request_duration_seconds_bucket", ofPod+`,le="1"`, 0)
		line("http_request_duration_seconds_bucket", ofPod+`,le="+Inf"`, served)

		if night := t > length/4 && t < length/2; night {
			begin("nightly", 0)
		} else {
			begin("nightly", 3)
			line("http_requests_total", ofPod, served)
		}
	}
}

func TestSeriesThatAreEasyToMisread(t *testing.T) {
	source := sourceAt(t, production.Prometheus(t, writeTraps))
	of := func(name string) prometheus.Source {
		source.Deployment = name
		return source
	}
	for _, name := range []string{"probed", "unmeshed"} {
		h, reading := read(t, of(name))
		if late := h.Rows[len(h.Rows)*7/8]; math.Abs(float64(late.Rate)-100) > 0.1 || late.T < length*5/6 {
			t.Errorf("%s has %+v near its end, and the notes %q", name, late, reading.Notes)
		}
	}
	if _, err := prometheus.Read(t.Context(), of("twice"), slo); !strings.Contains(fmt.Sprint(err), "several clusters") {
		t.Errorf("two clusters gave %v", err)
	}
	if h, _ := read(t, of("nightly")); h.Traffic.Rates[len(h.Traffic.Rates)*3/8] != 0 {
		t.Error("a fleet of none has traffic")
	}

	// Beyond the last bucket, latency shows that a lower SLO was missed, and nothing about a higher one.
	h, reading := read(t, of("slow"))
	lenient := slo
	lenient.Latency = 2
	if !h.Rows[len(h.Rows)/2].Missed(slo) || strings.Contains(string(reading.CSV(lenient)), "latency") {
		t.Errorf("it has %+v, and under a higher SLO %.200s", h.Rows[len(h.Rows)/2], reading.CSV(lenient))
	}
}
