package prometheus

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// is and matches are a label's matchers. What they are given stays text.
func is(label, value string) string { return label + "=" + strconv.Quote(value) }

func matches(label, pattern string) string { return label + "=~" + strconv.Quote(pattern) }

var labelName = regexp.MustCompile(`^[a-zA-Z_]\w*$`)

// CheckLabels refuses a name that could not go into a query as it is.
func CheckLabels(labels map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if !labelName.MatchString(name) {
			return fmt.Errorf("%.80q is not a label's name: want letters, digits and _", name)
		}
	}
	return nil
}

// selector picks a metric's series, among those with the labels that the user gave.
func (s Source) selector(metric string, matchers ...string) string {
	matchers = slices.Clone(matchers)
	for _, label := range slices.Sorted(maps.Keys(s.Labels)) {
		matchers = append(matchers, is(label, s.Labels[label]))
	}
	return metric + "{" + strings.Join(matchers, ",") + "}"
}

// requestSeries is one of the usual ways in which requests are counted.
type requestSeries struct {
	// from says who counts them.
	from              string
	counter, duration string
	// perSecond is how many of its duration's units a second has.
	perSecond int
	matchers  []string
	failed    string
}

// usualSeries has first those that count at the Deployment's own pods, and then those that go by its name.
func (r *reader) usualSeries() (all []requestSeries) {
	const serverError = "5.."
	namespace, name := r.Namespace, r.Deployment
	pods := []string{is("namespace", namespace), matches("pod", r.pods)}
	ofOTel := []string{is("k8s_namespace_name", namespace), is("k8s_deployment_name", name)}
	add := func(from, counter, duration string, perSecond int, failed string, matchers ...string) {
		all = append(all, requestSeries{from, counter, duration, perSecond, matchers, failed})
	}

	add("Istio", "istio_requests_total", "istio_request_duration_milliseconds", 1000,
		matches("response_code", serverError),
		is("reporter", "destination"), is("destination_workload_namespace", namespace), is("destination_workload", name))
	add("Linkerd", "response_total", "response_latency_ms", 1000, is("classification", "failure"),
		is("direction", "inbound"), is("namespace", namespace), is("deployment", name), `target_port!="4191"`)
	add("Linkerd", "request_total", "response_latency_ms", 1000, "",
		is("direction", "inbound"), is("namespace", namespace), is("deployment", name), `target_port!="4191"`)
	for _, own := range [][]string{pods, ofOTel} {
		add("OpenTelemetry", "http_server_request_duration_seconds_count", "http_server_request_duration_seconds", 1,
			matches("http_response_status_code", serverError), own...)
		add("OpenTelemetry", "http_server_duration_milliseconds_count", "http_server_duration_milliseconds", 1000,
			matches("http_status_code", serverError), own...)
	}
	add("Spring", "http_server_requests_seconds_count", "http_server_requests_seconds", 1,
		matches("status", serverError), append(pods, `uri!~"/actuator.*"`)...)
	add("the service", "http_requests_total", "http_request_duration_seconds", 1, matches("code", serverError), pods...)
	add("the service", "grpc_server_handled_total", "grpc_server_handling_seconds", 1,
		matches("grpc_code", "Unknown|DeadlineExceeded|Unimplemented|Internal|Unavailable|DataLoss"), pods...)
	// Where the scraper has labels of these names too, the controller's own are renamed.
	for _, renamed := range [][2]string{{"", ""}, {"exported_", "exported_"}, {"exported_", ""}} {
		add("ingress-nginx", "nginx_ingress_controller_requests", "nginx_ingress_controller_request_duration_seconds", 1,
			matches("status", serverError), is(renamed[0]+"namespace", namespace), is(renamed[1]+"service", name))
	}
	for _, label := range []string{"service", "exported_service"} {
		add("Traefik", "traefik_service_requests_total", "traefik_service_request_duration_seconds", 1,
			matches("code", serverError), matches(label, regexp.QuoteMeta(namespace+"-"+name)+"-[a-z0-9]+@kubernetes.*"))
	}
	return all
}

// ofHPA is a query for one of its settings, under the names of any version of kube-state-metrics.
func (r *reader) ofHPA(setting string, matchers ...string) string {
	ofVersion := func(kind string) string {
		own := []string{is("namespace", r.Namespace), is(kind, r.Autoscaler)}
		return r.selector("kube_"+kind+"_spec_"+setting, append(own, matchers...)...)
	}
	return fmt.Sprintf("max(%s or %s)", ofVersion("horizontalpodautoscaler"), ofVersion("hpa"))
}

func (r *reader) ofDeployment(metric string) string {
	return r.selector("kube_deployment_"+metric, is("namespace", r.Namespace), is("deployment", r.Deployment))
}

// ofContainers leaves out the total of each pod, which would double a sum.
func (r *reader) ofContainers(metric string, matchers ...string) string {
	own := []string{is("namespace", r.Namespace), matches("pod", r.pods), `container!=""`, `container!="POD"`}
	if r.Container != "" {
		own = append(own, is("container", r.Container))
	}
	return r.selector(metric, append(own, matchers...)...)
}

// cpuRequest is a query for a pod's, as the HPA adds it up: with its sidecars, and of no pod that has ended.
func (r *reader) cpuRequest() string {
	cpu := is("resource", "cpu")
	containers := r.ofContainers("kube_pod_container_resource_requests", cpu)
	sidecars := r.ofContainers("kube_pod_init_container_resource_requests", cpu) +
		" and on (pod, container) " + r.ofContainers("kube_pod_init_container_info", is("restart_policy", "Always"))
	ended := r.selector("kube_pod_status_phase",
		is("namespace", r.Namespace), matches("pod", r.pods), matches("phase", "Failed|Succeeded"))
	return fmt.Sprintf("max(sum by (pod) (max by (pod, container) (%s or (%s))) unless on (pod) (%s == 1))",
		containers, sidecars, ended)
}

// podsOf is a pattern for the names of a Deployment's pods, given its ReplicaSets if they are known.
func podsOf(deployment string, replicaSets []string) string {
	const (
		// longestPrefix is where Kubernetes cuts a name before it adds a pod's own five characters.
		longestPrefix = 58
		// mostListed is a limit on a query's size.
		mostListed = 200
	)
	if len(replicaSets) == 0 || len(replicaSets) > mostListed {
		return regexp.QuoteMeta(deployment) + "-[a-z0-9]{1,10}-[a-z0-9]{1,5}"
	}
	var prefixes []string
	for _, name := range replicaSets {
		prefix := name + "-"
		prefixes = append(prefixes, regexp.QuoteMeta(prefix[:min(len(prefix), longestPrefix)]))
	}
	return "(" + strings.Join(prefixes, "|") + ")[a-z0-9]+"
}
