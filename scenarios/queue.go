package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

type queueFile struct {
	List     string `yaml:"list"`
	Stream   string `yaml:"stream"`
	Group    string `yaml:"group"`
	Field    string `yaml:"field"`
	Redis    string `yaml:"redis"`
	Database count  `yaml:"database"`

	Jobs     []jobFile `yaml:"jobs"`
	Producer string    `yaml:"producer"`

	Backlog   *counterFile  `yaml:"backlog"`
	Completed *counterFile  `yaml:"completed"`
	Distinct  *counterFile  `yaml:"distinct"`
	Settle    time.Duration `yaml:"settle"`
}

type jobFile struct {
	Body     string              `yaml:"body"`
	BodyFile string              `yaml:"bodyFile"`
	Weight   weight              `yaml:"weight"`
	Ranges   map[string]interval `yaml:"ranges"`
	CSV      string              `yaml:"csv"`
}

func (j *jobFile) short() any { return &j.Body }

type counterFile struct {
	Key    string `yaml:"key"`
	Query  string `yaml:"query"`
	Metric string `yaml:"metric"`
	From   string `yaml:"from"`
	Path   string `yaml:"path"`
}

// forWorkers refuses what belongs only to the other kind of service.
func (d *decoder) forWorkers(f file) {
	switch workers := d.has("slo.wait"); {
	case f.Queue != nil && !workers && d.has("slo.latency"):
		d.bad("slo.latency", "want slo.wait in its place beside a queue: the longest that a job may wait to be taken")
	case workers && f.Queue == nil && f.Service != nil:
		d.missing("queue", "where the workers take their jobs from, such as {list: jobs}")
	case workers:
		for _, key := range []string{"slo.latency", "timeout", "balance"} {
			if d.has(key) {
				d.bad(key, "want none beside slo.wait: jobs wait in one queue, for as long as it takes")
			}
		}
		if d.has("requests") && (f.Queue == nil || f.Queue.Producer == "") {
			d.bad("requests", "want queue.producer to send them to, or queue.jobs in their place")
		}
	}
}

func (d *decoder) queue(f file) *spec.Queue {
	in := *f.Queue
	q := &spec.Queue{Producer: in.Producer, Field: cmp.Or(in.Field, "job"), Settle: d.span("queue.settle", in.Settle, 0)}
	switch {
	case in.List != "" && in.Stream != "":
		d.bad("queue.stream", "want list or stream, not both")
	case in.Stream != "" && in.Group == "":
		d.missing("queue.group", "the consumer group that the workers read the stream as")
	case in.Stream == "" && in.Group+in.Field != "":
		d.missing("queue.stream", "the stream that group and field belong to")
	case in.List+in.Stream != "":
		q.Into = model.Counter{Dependency: d.source("queue.redis", in.Redis, model.Key, f), Kind: model.Key, Name: in.List, Database: int(in.Database)}
		if in.Stream != "" {
			q.Into.Kind, q.Into.Name, q.Into.Group = model.Stream, in.Stream, in.Group
		}
	case in.Backlog == nil || in.Producer == "" && f.Service != nil:
		d.bad("queue", "want a Redis list or stream, or else producer and backlog")
	}
	if in.Producer != "" {
		d.source("queue.producer", in.Producer, model.Metric, f)
		if !d.has("requests") && f.Service != nil {
			d.missing("requests", "what to send to the producer, each making one job")
		}
		if d.has("queue.jobs") {
			d.bad("queue.jobs", "want requests in their place, since the producer makes the jobs")
		}
	}
	q.Backlog = *cmp.Or(d.counter("queue.backlog", in.Backlog, f), &q.Into)
	q.Completed, q.Distinct = d.counter("queue.completed", in.Completed, f), d.counter("queue.distinct", in.Distinct, f)
	if q.Distinct != nil && q.Completed == nil {
		d.missing("queue.completed", "the count of all completions, to set the distinct ones against")
	}
	return q
}

func (d *decoder) counter(path string, in *counterFile, f file) *model.Counter {
	if in == nil {
		return nil
	}
	given := map[model.CounterKind]string{model.Key: in.Key, model.Query: in.Query, model.Metric: in.Metric}
	if maps.DeleteFunc(given, func(_ model.CounterKind, name string) bool { return name == "" }); len(given) != 1 {
		d.bad(path, "want one of key for Redis, query for PostgreSQL or metric for Prometheus")
		return nil
	}
	c := &model.Counter{Kind: slices.Collect(maps.Keys(given))[0], Name: in.Key + in.Query + in.Metric}
	switch c.Kind {
	case model.Metric:
		c.Path, in.From = d.urlPath(path+".path", cmp.Or(in.Path, "/metrics")), cmp.Or(in.From, f.Queue.Producer)
		if _, err := targets.ParseSelector(c.Name); err != nil {
			d.bad(path+".metric", `want a metric's name with any exact labels, such as jobs_waiting{queue="mail"}`)
		}
	case model.Key:
		c.Database, in.From = int(f.Queue.Database), cmp.Or(in.From, f.Queue.Redis)
	}
	c.Dependency = d.source(path+".from", in.From, c.Kind, f)
	return c
}

// source is the dependency that is named, or else the only one that could have a kind of counter.
func (d *decoder) source(path, name string, kind model.CounterKind, f file) string {
	if f.Service == nil {
		return name
	}
	var able []string
	for _, candidate := range slices.Sorted(maps.Keys(f.Dependencies)) {
		is := f.Dependencies[candidate]
		if kind == model.Query && is.Postgres != nil || kind == model.Key && is.Redis != nil ||
			kind != model.Query && candidate == name && is.Postgres == nil && is.Redis == nil {
			able = append(able, candidate)
		}
	}
	what := map[model.CounterKind]string{model.Key: "a Redis", model.Query: "a postgres", model.Metric: "an HTTP"}[kind]
	switch {
	case name == "" && len(able) == 1:
		return able[0]
	case name == "" && len(able) == 0 && kind != model.Metric:
		d.missing(path, fmt.Sprintf("a dependency that is %s server, such as {%s: {}}", what, strings.ToLower(what[2:])))
	case name == "":
		d.missing(path, "the name of the dependency that serves it")
	case !slices.Contains(able, name):
		d.bad(path, "want the name of a dependency that is %s server", what)
	}
	return name
}

// jobs are requests of which only the body is sent. The default one has an id of its own.
func (d *decoder) jobs(files []jobFile) []loadgen.Request {
	if len(files) == 0 {
		return []loadgen.Request{{Name: "job", Method: http.MethodPost, Path: "/", Weight: 1, Vary: &loadgen.Variation{
			Ranges: []loadgen.Range{{From: 1, To: 1 << 53}}, Path: loadgen.Template{End: "/"},
			Body: loadgen.Template{Gaps: []loadgen.Gap{{Before: `{"id": `}}, End: "}"},
		}}}
	}
	var requests []requestFile
	for i, j := range files {
		if j.Body+j.BodyFile == "" {
			d.missing(index("queue.jobs", i)+".body", "what a worker reads, or bodyFile")
		}
		requests = append(requests, requestFile{Method: http.MethodPost, Path: "/", Body: j.Body, BodyFile: j.BodyFile, Weight: j.Weight, Ranges: j.Ranges, CSV: j.CSV})
	}
	mix := d.requests("queue.jobs", requests)
	for i := range mix {
		mix[i].Name = fmt.Sprint("job ", i+1)
	}
	return mix
}
