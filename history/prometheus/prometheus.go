// Package prometheus reads a Deployment's history from Prometheus, Thanos, Mimir or VictoriaMetrics.
// It only reads, and sends its credentials to no other address.
package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Source is what to read.
type Source struct {
	Server
	// Namespace and Autoscaler are looked up if they are empty. Container is set if only its CPU counts.
	Namespace, Deployment, Autoscaler, Container string
	// Labels are on every series, as a cluster's name is in a store of several.
	Labels map[string]string
	// The period lasts for Since, up to Until or else to now. Step is chosen if it is zero.
	Since, Step time.Duration
	Until       time.Time
	// Queries take the place of the usual ones, and give each figure in the unit of its column.
	Queries map[history.Column]string
	// Request is a replica's CPU request, for where none was recorded.
	Request units.Cores
}

// Watching is the source for the Deployment that an autoscaler scales, as far as its file says.
func (s Source) Watching(file *controller.File) Source {
	if file == nil {
		return s
	}
	w := file.Workload
	s.Namespace = cmp.Or(w.Namespace, s.Namespace)
	s.Deployment, s.Autoscaler, s.Container = w.Name, w.Autoscaler, file.OnlyContainer
	s.Request = cmp.Or(file.CPURequest, s.Request)
	return s
}

// Reading is what was read, and how.
type Reading struct {
	history.Table
	history.Provenance
	// lastBucket is the highest latency that the histogram can tell, and zero if there is none.
	lastBucket units.Seconds
}

// CSV leaves out a latency beyond the last bucket, where that would pass for meeting an SLO.
func (r *Reading) CSV(slo model.SLO) []byte {
	t := r.Table
	if r.lastBucket > 0 && r.lastBucket <= slo.Latency {
		latencies := slices.Clone(t.Values[history.Latency])
		for i, v := range latencies {
			if units.Seconds(v) >= r.lastBucket {
				latencies[i] = history.Unknown
			}
		}
		t.Values = maps.Clone(t.Values)
		t.Values[history.Latency] = latencies
	}
	return t.CSV(slo)
}

type reader struct {
	Source
	*Reading
	api  v1.API
	slo  model.SLO
	grid grid
	// pods is a pattern for the names of the Deployment's.
	pods string
}

// Read asks for all that a history can have.
func Read(ctx context.Context, s Source, slo model.SLO) (*Reading, error) {
	api, disconnect, err := s.connect()
	if err != nil {
		return nil, err
	}
	defer disconnect()
	r := reader{Source: s, api: api, slo: slo, Reading: new(Reading)}
	r.Reading.Queries = map[history.Column]string{}
	r.Values = map[history.Column][]float64{}
	for _, read := range []func(context.Context) error{
		r.findDeployment, r.readReplicas, r.checkOneCluster, r.findPods, r.readRequests, r.readSettings, r.readCPU,
	} {
		if err := read(ctx); err != nil {
			return nil, s.explain(err)
		}
	}
	r.Table = history.Table{Start: r.grid.start, Step: r.grid.step, Values: r.Values}
	return r.Reading, nil
}

// explain names the server, and hides what it may have said back of its credentials.
func (s Source) explain(err error) error {
	// It is cut last, since a part of a secret would not be found.
	text := fmt.Sprintf("%.1000s", s.hide(fmt.Sprintf("reading %s: %v", s.Address(), err)))
	if _, ok := errors.AsType[UnreachableError](err); ok {
		return UnreachableError{text}
	}
	return errors.New(text)
}

func (r *reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Settling is how long before now a period ends. It is assumed: the newest rates still lack samples.
const Settling = 2 * time.Minute

// MostRows is a stated limit on the period divided by the step.
const MostRows = 200_000

// gridOver has the shortest usual step that keeps a period to about three weeks of minutes.
func (r *reader) gridOver(from, to time.Time) grid {
	const usualRows = 31_000
	step := r.Step
	for _, usual := range []time.Duration{15 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute} {
		if step == 0 && to.Sub(from) <= usualRows*usual {
			step = usual
		}
	}
	from = from.Truncate(step)
	return grid{start: from, step: step, size: max(1, int(to.Sub(from)/step))}
}

// findDeployment makes sure that its name stands for one only.
func (r *reader) findDeployment(ctx context.Context) error {
	until := cmp.Or(r.Until, time.Now().Add(-Settling))
	r.grid = r.gridOver(until.Add(-r.Since), until)
	if r.Queries[history.Replicas] != "" {
		return nil
	}
	anywhere := r.selector("kube_deployment_spec_replicas", is("deployment", r.Deployment))
	namespaces, err := r.labelValues(ctx, "namespace", anywhere)
	if len(namespaces) == 1 {
		r.Namespace = cmp.Or(r.Namespace, namespaces[0])
	}
	switch {
	case err != nil:
		return err
	case len(namespaces) == 0:
		return fmt.Errorf("it has no %s in that time: check the name, and that it scrapes kube-state-metrics; "+
			"or give history.queries.replicas", anywhere)
	case !slices.Contains(namespaces, r.Namespace):
		return fmt.Errorf("it has a Deployment named %q in %.200q: give one as the namespace", r.Deployment, namespaces)
	}
	clusters, err := r.labelValues(ctx, "cluster", r.ofDeployment("spec_replicas"))
	if len(clusters) > 1 {
		return fmt.Errorf("it has that Deployment in the clusters %.200q: choose one with a label, "+
			"as in history.labels: {cluster: %q}", clusters, clusters[0])
	}
	return err
}

// checkOneCluster finds several whatever label tells them apart, since each made its Deployment at another time.
func (r *reader) checkOneCluster(ctx context.Context) error {
	const whileRecreated = 1 // assumed: an old and a new one may both be seen for a moment
	counts, err := r.series(ctx, `count(count_values("at", `+r.ofDeployment("created")+`)) > 1`, r.grid.sample())
	if len(known(counts)) > whileRecreated {
		return errors.New("it has that Deployment in several clusters: choose one by the label that tells them apart, " +
			"as in history.labels: {region: west}")
	}
	return err
}

// readReplicas also narrows the period to the time that has any.
func (r *reader) readReplicas(ctx context.Context) error {
	usual := "max(" + r.ofDeployment("spec_replicas") + ")"
	if err := r.read(ctx, history.Replicas, usual, 0); err != nil {
		return err
	}
	replicas := r.Values[history.Replicas]
	first, last := slices.IndexFunc(replicas, history.Known), len(replicas)-1
	if first < 0 {
		return fmt.Errorf("%s has no values in that time", r.Reading.Queries[history.Replicas])
	}
	for !history.Known(replicas[last]) {
		last--
	}
	if last-first+1 < len(replicas) {
		r.grid = r.gridOver(r.grid.at(max(0, first-1)), r.grid.at(last+1))
		if err := r.read(ctx, history.Replicas, usual, 0); err != nil {
			return err
		}
	}
	return r.read(ctx, history.Ready, fmt.Sprintf("max(%s) or max(%s)",
		r.ofDeployment("status_replicas_ready"), r.ofDeployment("status_replicas_available")), 0)
}

func (r *reader) findPods(ctx context.Context) error {
	owned := r.selector("kube_replicaset_owner", is("namespace", r.Namespace), is("owner_name", r.Deployment))
	replicaSets, err := r.labelValues(ctx, "replicaset", owned)
	r.pods = podsOf(r.Deployment, replicaSets)
	return err
}

// readSettings has those of the HPA that are exported. Its windows and policies are not.
func (r *reader) readSettings(ctx context.Context) error {
	info := r.selector("kube_horizontalpodautoscaler_info",
		is("namespace", r.Namespace), is("scaletargetref_name", r.Deployment))
	names, err := r.labelValues(ctx, "horizontalpodautoscaler", info)
	if len(names) == 1 {
		r.Autoscaler = names[0]
	}
	r.Autoscaler = cmp.Or(r.Autoscaler, r.Deployment)
	for figure, usual := range map[history.Column]string{
		history.Min:     r.ofHPA("min_replicas"),
		history.Max:     r.ofHPA("max_replicas"),
		history.Target:  r.ofHPA("target_metric", is("metric_name", "cpu"), is("metric_target_type", "utilization")),
		history.Request: r.cpuRequest(),
	} {
		if err == nil {
			err = r.read(ctx, figure, usual, 0)
		}
	}
	return err
}

// readCPU shares the fleet's among its ready replicas, since a mean would count each pod that starts or ends.
func (r *reader) readCPU(ctx context.Context) error {
	if r.Queries[history.CPU] != "" {
		return r.read(ctx, history.CPU, "", 0)
	}
	usage := r.ofContainers("container_cpu_usage_seconds_total")
	window, err := r.window(ctx, usage)
	if err != nil {
		return err
	}
	// A container can be scraped twice.
	usual := "sum(max by (pod, container) (" + rate(usage, window) + "))"
	if err := r.read(ctx, history.CPU, usual, window); err != nil {
		return err
	}
	orZero := func(figure history.Column, i int) float64 {
		if v := r.Values[figure][i]; history.Known(v) {
			return v
		}
		return 0
	}
	request := float64(r.Request)
	for i, cores := range r.Values[history.CPU] {
		request = cmp.Or(orZero(history.Request, i), request)
		replicas := cmp.Or(orZero(history.Ready, i), orZero(history.Replicas, i))
		r.Values[history.CPU][i] = history.Unknown
		if request*replicas > 0 {
			r.Values[history.CPU][i] = 100 * cores / replicas / request
		}
	}
	if !slices.ContainsFunc(r.Values[history.CPU], history.Known) {
		r.note("No CPU was found for its pods, or no request to set it against.")
	}
	return nil
}

// read asks for a figure by the user's query, or else by the usual one, which looks back over a window.
func (r *reader) read(ctx context.Context, figure history.Column, usual string, window time.Duration) error {
	query := usual
	if own := strings.TrimSpace(r.Queries[figure]); own != "" {
		query, window = own, windowIn(own)
	}
	if query == "" {
		return nil
	}
	// A row's rates are those of the step that it starts, so each window is centred on that.
	g := r.grid
	if window > 0 {
		g = g.later((g.step + window) / 2)
	}
	values, err := r.series(ctx, query, g)
	if err != nil {
		return fmt.Errorf("for the %s, %.500s: %w", figure, query, err)
	}
	r.Values[figure] = values
	if figure == history.Replicas || slices.ContainsFunc(values, history.Known) {
		r.Reading.Queries[figure] = query
	}
	return nil
}
