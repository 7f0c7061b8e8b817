package scenarios_test

import (
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

const workers = "service: {image: mail}\n" +
	"dependencies: {db: {postgres: {}}, cache: {redis: }, api: {image: api, port: 80}}\n" +
	"slo: {wait: 30s}\n"

func TestAQueueFindsItsDependencies(t *testing.T) {
	s := must(t, workers+`queue: {stream: mail, group: senders, database: 2,
  jobs: {body: '{"to": {{n}}}', ranges: {n: 7..7}}, completed: {query: SELECT 1}}`, nil)
	stream := model.Counter{Dependency: "cache", Kind: model.Stream, Name: "mail", Group: "senders", Database: 2}
	completed := &model.Counter{Dependency: "db", Kind: model.Query, Name: "SELECT 1"}
	same(t, "queue", s.Queue, &spec.Queue{Into: stream, Field: "job", Backlog: stream, Completed: completed})
	same(t, "job", string(filled(t, &s.Traffic.Mix[0], func(int64) int64 { return 0 }).Body), `{"to": 7}`)
	same(t, "image", s.Fleet.Dependencies[1].Image, targets.RedisImage)
	same(t, "SLO", s.SLO.String(), "p95 wait within 30 s")
	same(t, "min", []int{s.Limits.MinReplicas, s.Autoscaler.Base.Settings().Min}, []int{0, 1})
	if s.Fingerprint() == must(t, workers+"queue: {list: mail}", nil).Fingerprint() {
		t.Error("another queue has the same fingerprint")
	}
}

func TestFaultsAndRetriesAreKeptInAResult(t *testing.T) {
	s := must(t, "slo: {latency: 1s}\nprofile: {capacity: 9/s}\n"+
		"loads: {steady: {rate: 2x}, retry: {times: 2, budget: 10%}, "+
		"faults: [{at: 5m, kill: 34%}, {at: 1m, slow: db, to: 25%, for: 30s}]}", nil)
	s.Known.Conditions = s.Conditions(s.Loads(9), nil)
	back, err := scenarios.FromResult(s.Known)
	if err != nil {
		t.Fatal(err)
	}
	l := back.Loads(1)[0]
	same(t, "faults", l.Faults, []model.Fault{
		{Kind: model.Slow, At: 60, For: 30, Dependency: "db", Share: 0.25},
		{Kind: model.Kill, At: 300, Share: 0.34},
	})
	same(t, "retry", l.Retry, model.Retry{Times: 2, Budget: 0.1})
}

func TestMistakesAboutWorkersFaultsAndGuardrails(t *testing.T) {
	const (
		list = workers + "queue: {list: a}\n"
		shop = "service: {image: shop}\n" +
			"dependencies: {db: {postgres: {}}, cache: {redis: {}, cpu: 1}}\n" +
			"slo: {latency: 1s}\n"
		noService = "slo: {latency: 1s}\nprofile: {capacity: 9/s}\ndependencies: {db: {postgres: {}}}\n"
	)
	fault := func(keys string) string { return shop + "loads: {steady: {rate: 9/s}, faults: [" + keys + "]}" }
	guard := func(keys string) string { return shop + "autoscaler: {max: 5, guardrails: {" + keys + "}}" }
	for _, c := range []struct{ text, want string }{
		{workers, "queue is missing"},
		{minimal + "queue: {list: a}", "want slo.wait in its place"},
		{workers + "queue: {list: a, stream: b}", "not both"},
		{workers + "queue: {stream: b}", "queue.group is missing"},
		{workers + "queue: {backlog: {key: a}}", "or else producer and backlog"},
		{workers + "queue: {list: a, redis: db}", "want the name of a dependency that is a Redis server"},
		{workers + "queue: {list: a, producer: db}", "is an HTTP server"},
		{workers + "queue: {list: a, producer: api}", "requests is missing"},
		{workers + "queue: {list: a, backlog: {key: a, query: b}}", "want one of key"},
		{workers + "queue: {list: a, backlog: {metric: a}}", "queue.backlog.from is missing"},
		{workers + "queue: {list: a, distinct: {key: a}}", "queue.completed is missing"},
		{"service: {image: a}\nslo: {wait: 1m}\nqueue: {list: a}", "such as {redis: {}}"},
		{list + "requests: /a", "want queue.producer"},
		{list + "timeout: 1h", "want none beside slo.wait"},
		{list + "autoscaler: {signal: concurrency}", "want backlog"},
		{list + "autoscaler: {platform: knative}", "knative sees only requests"},
		{list + "loads: {steady: {rate: 1/s}, retry: 2}", "nobody waits for an answer"},
		{list + "loads: {burst: {jobs: 9}, expect: recover}", "no peak to recover in"},
		{list + "loads: {burst: {jobs: 9, at: 1m, duration: 62s}}", "for as long as the jobs may wait"},
		{
			noService + "loads: {steady: {rate: 1/s}, faults: [{at: 1m, pause: bd, for: 1s}]}",
			"want the name of a dependency",
		},
		{shop + "loads: {burst: {jobs: 9}}", "want a spike in its place"},
		{shop + "autoscaler: {signal: backlog}", "give queue and slo.wait"},
		{shop + "autoscaler: {signal: latency}", "can only be a backstop"},
		{shop + "limits: {minReplicas: 0}", "want at least 1"},
		{shop + "loads: {steady: {rate: 1/s}, retry: {budget: 5%}}", "retry.times is missing"},
		{shop + "autoscaler: {platform: hpa, guardrails: {floor: 2}}", "only the built-in controller"},
		{fault("{at: 1m, pause: bd, for: 1s}"), "want the name of a dependency"},
		{fault("{at: 1m, pause: db}"), "for is missing"},
		{fault("{pause: db, for: 1s}"), "at is missing"},
		{fault("{at: 15m, kill: 50%}"), "over before the load is"},
		{fault("{at: 1m, kill: 2}"), "with its sign"},
		{fault("{at: 1m, kill: 5%, pause: db}"), "want one of"},
		{fault("{at: 1m, slow: db, to: 50%, for: 1s}"), "want dependencies.db.cpu too"},
		{fault("{at: 1m, slow: cache, for: 1s}"), "from 1% to 99%"},
		{fault("{at: 1s, pause: db, for: 9s}, {at: 5s, pause: db, for: 1s}"), "apart from the other faults"},
		{guard("floor: 6"), "at most max (5)"},
		{guard("downstream: {signal: db.cpu, above: 80%}"), "with a cpu limit"},
		{guard("downstream: {signal: cache.connections, above: 80%}"), "want a postgres dependency"},
		{guard("downstream: {signal: cache.cpu, above: 0.8}"), "above 1, such as 80%"},
		{guard("downstream: {signal: cpu, above: 80%}"), "such as db.cpu"},
	} {
		if _, err := read(t, c.text, nil); !says(err, c.want) {
			t.Errorf("%s\ngot %v, want %s", c.text, err, c.want)
		}
	}
}
