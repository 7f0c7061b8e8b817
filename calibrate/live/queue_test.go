package live_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/process"
	"github.com/setpoint/setpoint/targets/sample"
)

// parts are the programs that this binary stands in for. Each worker takes 50 ms over a job.
var parts = map[string]func(ctx context.Context, flags *flag.FlagSet) error{
	"sample-worker": func(ctx context.Context, flags *flag.FlagSet) error {
		group, abrupt := flags.String("group", "", ""), flags.Bool("abrupt", false, "")
		_ = flags.Parse(os.Args[2:])
		config := sample.Config{Database: sample.NoDatabase, Partner: 50 * time.Millisecond, Abrupt: *abrupt}
		return sample.Work(ctx, sample.Queue{URL: os.Getenv("QUEUE"), Key: "jobs", Group: *group}, config)
	},
	"redis-producer": func(ctx context.Context, _ *flag.FlagSet) error {
		client := redis.NewClient(&redis.Options{Addr: strings.TrimPrefix(os.Getenv("QUEUE"), "redis://")})
		http.HandleFunc("POST /jobs", func(http.ResponseWriter, *http.Request) {
			client.LPush(ctx, "jobs", time.Now().String())
		})
		http.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, "waiting{queue=\"jobs\"} %d\nwaiting{queue=\"other\"} 7\n", client.LLen(ctx, "jobs").Val())
		})
		return http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil)
	},
	"table-producer": func(ctx context.Context, _ *flag.FlagSet) error {
		db, _ := pgxpool.New(ctx, os.Getenv("DATABASE"))
		http.HandleFunc("POST /jobs", func(http.ResponseWriter, *http.Request) {
			_, _ = db.Exec(ctx, "INSERT INTO jobs DEFAULT VALUES")
		})
		const create = "CREATE UNLOGGED TABLE jobs (id serial PRIMARY KEY, state text DEFAULT 'waiting')"
		if _, err := db.Exec(ctx, create); err != nil {
			return err
		}
		return http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil)
	},
	"table-worker": func(ctx context.Context, _ *flag.FlagSet) error {
		db, _ := pgxpool.New(ctx, os.Getenv("DATABASE"))
		const take = "UPDATE jobs SET state = 'taken' WHERE id = " +
			"(SELECT id FROM jobs WHERE state = 'waiting' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id"
		for steady := context.WithoutCancel(ctx); ctx.Err() == nil; {
			var id int
			_ = db.QueryRow(steady, take).Scan(&id)
			time.Sleep(50 * time.Millisecond)
			if _, err := db.Exec(steady, "UPDATE jobs SET state = 'done' WHERE id = $1", id); err != nil {
				return err
			}
		}
		return nil
	},
}

func playPartIfAsked() {
	if len(os.Args) < 2 || parts[os.Args[1]] == nil {
		return
	}
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	if err := parts[os.Args[1]](ctx, flag.NewFlagSet("", flag.ExitOnError)); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

const (
	onRedis = `service: {command: ["${SELF}", sample-worker%s], env: {QUEUE: "redis://redis"}, readyTimeout: 8s}
dependencies:
  redis: {redis: {}}
  api: {command: ["${SELF}", redis-producer], env: {QUEUE: "redis://redis"}}
`
	counted = `completed: {key: "jobs:done"}, distinct: {key: "jobs:seen"}, settle: 1s`
	post    = "\nrequests: {method: POST, path: /jobs}"
)

func workers(t *testing.T, text string) (*live.Runner, error) {
	t.Helper()
	t.Parallel()
	_, missing := exec.LookPath("redis-server")
	if strings.Contains(text, "postgres") {
		_, missing = process.New().Prepare(t.Context(), targets.Program{Postgres: new(targets.Postgres)})
	}
	testbed.Need(t, missing)
	r, _ := start(t, "slo: {wait: 2s}\n"+text)
	return r, r.Check(t.Context())
}

// A worker takes just under 20 a second, whichever way its jobs come and are counted.
func TestEveryKindOfQueue(t *testing.T) {
	for name, text := range map[string]string{
		"a list":   fmt.Sprintf(onRedis, "") + "queue: {list: jobs, " + counted + "}",
		"a stream": fmt.Sprintf(onRedis, ", -group=g") + "queue: {stream: jobs, group: g, " + counted + "}",
		"a gauge": fmt.Sprintf(onRedis, "") +
			`queue: {producer: api, backlog: {metric: 'waiting{queue="jobs"}'}, ` + counted + "}" + post,
		"a table": `service: {command: ["${SELF}", table-worker], env: {DATABASE: "postgres://app:app@db/app"}}
dependencies:
  db: {postgres: {}}
  api: {command: ["${SELF}", table-producer], env: {DATABASE: "postgres://app:app@db/app"}}
queue:
  producer: api
  backlog: {query: "SELECT count(*) FROM jobs WHERE state = 'waiting'"}
  completed: {query: "SELECT count(*) FROM jobs WHERE state = 'done'"}` + post,
	} {
		t.Run(name, func(t *testing.T) {
			r, err := workers(t, text)
			if err != nil {
				t.Fatal(err)
			}
			plan := measure.Plan{Rate: 40, Duration: 2 * time.Second, InFlight: 20}
			trial, err := r.Trial(t.Context(), plan)
			w := loadgen.Merge(trial.Windows)
			if err != nil || w.ServedRate() < 13 || w.ServedRate() > 21 || w.Failed > 0 || w.Longest < 700*time.Millisecond {
				t.Errorf("got %+v, %v", w, err)
			}
			if d, err := r.Evict(t.Context(), plan); err != nil || d.InFlight < 1 || d.Lost+d.Repeated > 0 || d.Killed {
				t.Errorf("stopping one gave %+v, %v", d, err)
			}
		})
	}
}

func whole(plan loadgen.Plan) live.Load {
	return live.Load{Plan: plan, Profile: model.Profile{Capacity: &model.Capacity{RPS: 20, Low: 20, High: 20}}}
}

func TestEveryJobIsAccountedForAcrossScaleIns(t *testing.T) {
	for name, c := range map[string]struct {
		flags, keys string
		lost        int
	}{
		"it finishes its job": {"", counted, 0},
		"it does not":         {", -abrupt", counted, 3},
		"nobody counts":       {", -abrupt", "", -1},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := workers(t, fmt.Sprintf(onRedis, c.flags)+"queue: {list: jobs, "+c.keys+"}")
			if err = errors.Join(err, r.Resize(t.Context(), 4)); err != nil {
				t.Fatal(err)
			}
			plant, err := r.Play(t.Context(), whole(loadgen.Plan{Shape: loadgen.Steady(20, 4*time.Second), Ahead: 200}))
			if err != nil {
				t.Fatal(err)
			}
			for _, more := plant.Advance(t.Context()); more; _, more = plant.Advance(t.Context()) {
				plant.Remove(1)
			}
			h := plant.Finish()
			a := h.Account
			_, err = plant.Evidence(h.Windows)
			// A worker is between jobs for a moment in each fifty.
			wrong := a != nil && (a.Enqueued < 240 || a.Lost > c.lost || a.Lost < c.lost/3 || a.Repeated > 0)
			if err != nil || (a == nil) != (c.lost < 0) || wrong {
				t.Errorf("got %+v, %v", a, err)
			}
		})
	}
}

func TestAQueueThatIsNotAsTheScenarioSaysIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"list: others}": "a worker took no job",
		`producer: api, backlog: {metric: 'waiting{queue="other"}'}}` + post: "1 job added 0 to the backlog",
		"producer: api, backlog: {metric: absent}}" + post:                   "no gauge or counter that matches absent",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := workers(t, fmt.Sprintf(onRedis, "")+"queue: {"+keys)
			if _, input := errors.AsType[model.InputError](err); !input || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// Two workers serve 30/s with ease, but for a fault in the second and third seconds.
func TestFaultsStrikeARealFleet(t *testing.T) {
	for _, f := range []model.Fault{
		{Kind: model.Pause, Dependency: "redis", At: 1, For: 2},
		{Kind: model.Slow, Dependency: "redis", Share: 0.02, At: 1, For: 2},
		{Kind: model.Kill, Share: 1, At: 1},
	} {
		t.Run(string(f.Kind), func(t *testing.T) {
			r, err := workers(t, fmt.Sprintf(onRedis, "")+"queue: {list: jobs}")
			if err = errors.Join(err, r.Resize(t.Context(), 2)); err != nil {
				t.Fatal(err)
			}
			plant, err := r.Play(t.Context(), whole(loadgen.Plan{Shape: loadgen.Steady(30, 6*time.Second)}))
			if err != nil {
				t.Fatal(err)
			}
			var last loop.Snapshot
			for seen, more := plant.Advance(t.Context()); more; seen, more = plant.Advance(t.Context()) {
				last = seen
				if seen.T == time.Second {
					plant.InjectFault(f, 2*time.Second)
				}
			}
			h := plant.Finish()
			_, err = plant.Evidence(h.Windows)
			during, after := h.Windows[2].Served, h.Windows[4].Served+h.Windows[5].Served
			if err != nil || during > 24 || after < 45 || last.Warm(0) != 2 || len(r.Crashes()) > 0 {
				t.Errorf("%d were taken in a second of it and %d in two after, by %d: %v, %v",
					during, after, last.Warm(0), err, r.Crashes())
			}
		})
	}
}
