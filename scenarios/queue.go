package scenarios

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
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

// queue is nil if the file has none.
func (d *decoder) queue(f file) *spec.Queue {
	in := f.Queue
	if in == nil {
		return nil
	}
	q := &spec.Queue{Producer: in.Producer, Field: cmp.Or(in.Field, "job")}
	q.Settle = d.span("queue.settle", in.Settle, 0)
	q.Into = d.listOrStream(f)
	if in.Producer != "" {
		d.checkProducer(f)
	}
	q.Backlog = valueOr(d.counter("queue.backlog", in.Backlog, f), q.Into)
	q.Completed = d.counter("queue.completed", in.Completed, f)
	q.Distinct = d.counter("queue.distinct", in.Distinct, f)
	if q.Distinct != nil && q.Completed == nil {
		d.missing("queue.completed", "the count of all completions, to set the distinct ones against")
	}
	return q
}

// listOrStream is where in Redis the jobs wait, and is empty if the file does not say.
func (d *decoder) listOrStream(f file) model.Counter {
	in := f.Queue
	switch {
	case in.List != "" && in.Stream != "":
		d.bad("queue.stream", "want list or stream, not both")
	case in.Stream != "" && in.Group == "":
		d.missing("queue.group", "the consumer group that the workers read the stream as")
	case in.Stream == "" && (in.Group != "" || in.Field != ""):
		d.missing("queue.stream", "the stream that group and field belong to")
	case in.List != "" || in.Stream != "":
		into := model.Counter{Kind: model.Key, Name: in.List}
		if in.Stream != "" {
			into = model.Counter{Kind: model.Stream, Name: in.Stream, Group: in.Group}
		}
		into.Dependency = d.server("queue.redis", in.Redis, model.Key, f)
		into.Database = int(in.Database)
		return into
	case in.Backlog == nil || in.Producer == "" && f.Service != nil:
		d.bad("queue", "want a Redis list or stream, or else producer and backlog")
	}
	return model.Counter{}
}

func (d *decoder) checkProducer(f file) {
	d.server("queue.producer", f.Queue.Producer, model.Metric, f)
	if !d.has("requests") && f.Service != nil {
		d.missing("requests", "what to send to the producer, each making one job")
	}
	if d.has("queue.jobs") {
		d.bad("queue.jobs", "want requests in their place, since the producer makes the jobs")
	}
}

func (d *decoder) counter(path string, in *counterFile, f file) *model.Counter {
	if in == nil {
		return nil
	}
	var c model.Counter
	from := in.From
	switch {
	case in.Key != "" && in.Query == "" && in.Metric == "":
		c = model.Counter{Kind: model.Key, Name: in.Key, Database: int(f.Queue.Database)}
		from = cmp.Or(from, f.Queue.Redis)
	case in.Query != "" && in.Key == "" && in.Metric == "":
		c = model.Counter{Kind: model.Query, Name: in.Query}
	case in.Metric != "" && in.Key == "" && in.Query == "":
		c = model.Counter{Kind: model.Metric, Name: in.Metric}
		c.Path = d.urlPath(path+".path", cmp.Or(in.Path, defaultMetricsPath))
		from = cmp.Or(from, f.Queue.Producer)
		if _, err := targets.ParseSelector(c.Name); err != nil {
			d.bad(path+".metric", `want a metric's name with any exact labels, such as jobs_waiting{queue="mail"}`)
		}
	default:
		d.bad(path, "want one of key for Redis, query for PostgreSQL or metric for Prometheus")
		return nil
	}
	c.Dependency = d.server(path+".from", from, c.Kind, f)
	return &c
}

// serverNames has, for each kind of counter, what its server is called and the key that makes a dependency one.
var serverNames = map[model.CounterKind]struct{ called, key string }{
	model.Key:    {called: "a Redis", key: "redis"},
	model.Query:  {called: "a postgres", key: "postgres"},
	model.Metric: {called: "an HTTP"},
}

// server is the dependency that is named, or else the only one that could have a kind of counter.
func (d *decoder) server(path, name string, kind model.CounterKind, f file) string {
	if f.Service == nil {
		return name
	}
	var able []string
	for candidate, dependency := range f.Dependencies {
		if dependency.canServe(kind, candidate == name) {
			able = append(able, candidate)
		}
	}
	want := serverNames[kind]
	switch {
	case name == "" && len(able) == 1:
		return able[0]
	case name == "" && len(able) == 0 && kind != model.Metric:
		d.missing(path, fmt.Sprintf("a dependency that is %s server, such as {%s: {}}", want.called, want.key))
	case name == "":
		d.missing(path, "the name of the dependency that serves it")
	case !slices.Contains(able, name):
		d.bad(path, "want the name of a dependency that is %s server", want.called)
	}
	return name
}

// canServe reports whether a dependency could have a kind of counter. One that is
// neither postgres nor redis is taken at the user's word, and so only if it was named.
func (f dependencyFile) canServe(kind model.CounterKind, named bool) bool {
	if kind == model.Query {
		return f.Postgres != nil
	}
	if kind == model.Key && f.Redis != nil {
		return true
	}
	return named && f.Postgres == nil && f.Redis == nil
}

// jobs are requests of which only the body is sent.
func (d *decoder) jobs(files []jobFile) []loadgen.Request {
	if len(files) == 0 {
		return []loadgen.Request{defaultJob()}
	}
	var requests []requestFile
	for i, j := range files {
		if j.Body == "" && j.BodyFile == "" {
			d.missing(index("queue.jobs", i)+".body", "what a worker reads, or bodyFile")
		}
		job := callFile{Method: http.MethodPost, Path: "/", Body: j.Body, BodyFile: j.BodyFile, Ranges: j.Ranges, CSV: j.CSV}
		requests = append(requests, requestFile{callFile: job, Weight: j.Weight})
	}
	mix := d.mix(d.flows("queue.jobs", requests), nil)
	for i := range mix {
		mix[i].Name = fmt.Sprint("job ", i+1)
	}
	return mix
}

// defaultJob is {"id": N}, with another N each time.
func defaultJob() loadgen.Request {
	const maxID = 1 << 53 // derived: a worker that reads JSON numbers as floats keeps ids up to this apart
	return loadgen.Request{
		Name: "job", Method: http.MethodPost, Path: "/", Weight: 1,
		Vary: &loadgen.Variation{
			Ranges: []loadgen.Range{{From: 1, To: maxID}},
			Path:   loadgen.Template{End: "/"},
			Body:   loadgen.Template{Gaps: []loadgen.Gap{{Before: `{"id": `}}, End: "}"},
		},
	}
}
