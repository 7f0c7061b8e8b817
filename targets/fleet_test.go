package targets_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/process"
)

func TestMain(m *testing.M) {
	testbed.ServeStubIfAsked()
	m.Run()
}

func stub(name string, flags ...string) targets.Program {
	command := testbed.StubCommand(flags...)
	return targets.Program{Name: name, Command: command, Ready: "/ready", ReadyTimeout: time.Minute}
}

// start returns a fleet of local processes, and a context that ends if a dependency dies.
func start(t *testing.T, spec targets.Spec) (context.Context, *targets.Fleet, error) {
	t.Helper()
	backend := process.New()
	ctx, abort := context.WithCancelCause(t.Context())
	spec.Drain = time.Minute
	f, err := targets.Start(ctx, spec, targets.Options{
		Backends: func(context.Context, targets.Program) (targets.Backend, error) { return backend, nil },
		Abort:    abort,
		Progress: func(string) {},
	})
	t.Cleanup(func() {
		var closeErr error
		if f != nil {
			closeErr = f.Close()
		}
		if err := errors.Join(closeErr, backend.Close()); err != nil {
			t.Error(err)
		}
	})
	return ctx, f, err
}

func running(t *testing.T, spec targets.Spec, replicas int) (context.Context, *targets.Fleet) {
	t.Helper()
	ctx, f, err := start(t, spec)
	if err != nil {
		t.Fatal(err)
	}
	f.Scale(replicas, 0)
	if err := f.Await(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx, f
}

func get(addr, path string) (string, error) {
	resp, err := http.Get("http://" + addr + path)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = errors.New(resp.Status)
	}
	return string(body), err
}

func anyReplica(f *targets.Fleet) string {
	addr, done, _ := f.Picker(model.Random, model.Clients{})()
	done(false)
	return addr
}

func TestNoTrafficBeforeReady(t *testing.T) {
	_, f, err := start(t, targets.Spec{Service: stub("replica", "-boot=300ms")})
	if err != nil {
		t.Fatal(err)
	}
	f.Scale(1, 200*time.Millisecond)
	var addr string
	var done func(bool)
	testbed.Eventually(t, "a replica is picked", func() (ok bool) {
		addr, done, ok = f.Picker(model.Random, model.Clients{})()
		return ok
	})
	defer done(false)
	if _, err := get(addr, "/"); err != nil {
		t.Errorf("the first request got %v", err)
	}
	life := f.Lives()[0]
	delay := life.Launched.Sub(life.Ordered)
	boot := life.Ready.Sub(life.Launched)
	if delay < 200*time.Millisecond || boot < 300*time.Millisecond {
		t.Errorf("launched after %v and ready after %v more", delay, boot)
	}
}

// The stub drops its requests on SIGTERM, so only draining can save this one.
func TestAReplicaIsDrainedBeforeItIsStopped(t *testing.T) {
	ctx, f := running(t, targets.Spec{Service: stub("replica", "-work=500ms")}, 1)
	pick := f.Picker(model.Random, model.Clients{})
	addr, done, _ := pick()
	f.Scale(0, 0)
	if _, _, ok := pick(); ok {
		t.Error("a draining replica was given a request")
	}
	if _, err := get(addr, "/"); err != nil {
		t.Errorf("the request in flight got %v", err)
	}
	done(false)
	if err := f.Await(ctx); err != nil {
		t.Fatal(err)
	}
	if _, err := get(addr, "/ready"); err == nil {
		t.Error("the replica still answers")
	}
}

func TestBalancing(t *testing.T) {
	_, f := running(t, targets.Spec{Service: stub("replica")}, 3)
	busy, done, _ := f.Picker(model.Random, model.Clients{})()
	defer done(false)
	for balance, want := range map[model.Balance]struct{ least, most int }{
		model.RoundRobin:    {300, 300},
		model.Random:        {240, 360},
		model.LeastRequests: {0, 0},
	} {
		pick := f.Picker(balance, model.Clients{})
		toBusy := 0
		for range 900 {
			addr, done, _ := pick()
			done(false)
			if addr == busy {
				toBusy++
			}
		}
		if toBusy < want.least || toBusy > want.most {
			t.Errorf("%s sent %d of 900 to the busy replica, want %v", balance, toBusy, want)
		}
	}
}

func TestACrashIsRecordedAndReplaced(t *testing.T) {
	ctx, f := running(t, targets.Spec{Service: stub("replica")}, 1)
	_, _ = get(anyReplica(f), "/crash")
	testbed.Eventually(t, "the crash is seen", func() bool { return len(f.Crashes()) > 0 })
	if err := f.Await(ctx); err != nil {
		t.Fatal(err)
	}
	_, err := get(anyReplica(f), "/")
	if err != nil || !strings.Contains(f.Crashes()[0].Error(), "exit status 7") || !f.Lives()[1].Replacement {
		t.Errorf("after %v, the replacement gave %v", f.Crashes(), err)
	}
}

func TestSetupRunsOnceAndCanFail(t *testing.T) {
	service := stub("replica")
	service.Dir = t.TempDir()
	running(t, targets.Spec{Service: service, Setup: []string{"sh", "-c", "echo ran >>log"}}, 2)
	if log, err := os.ReadFile(filepath.Join(service.Dir, "log")); string(log) != "ran\n" {
		t.Errorf("setup left %q, %v", log, err)
	}
	_, _, err := start(t, targets.Spec{Service: service, Setup: []string{"sh", "-c", "echo no table; exit 4"}})
	if err == nil || !strings.Contains(err.Error(), "exit status 4") || !strings.Contains(err.Error(), "no table") {
		t.Errorf("a failed setup gave %v", err)
	}
}

func TestADependencyIsReachedByNameAndItsDeathEndsTheRun(t *testing.T) {
	service := stub("replica")
	service.Env = map[string]string{"CACHE": "http://cache:80"}
	ctx, f := running(t, targets.Spec{Service: service, Dependencies: []targets.Program{stub("cache")}}, 1)
	url, _ := get(anyReplica(f), "/env/CACHE")
	_, _ = get(strings.TrimPrefix(url, "http://"), "/crash")
	testbed.Eventually(t, "the run ends", func() bool { return ctx.Err() != nil })
	if cause := context.Cause(ctx).Error(); !strings.Contains(cause, "dependency cache ended: exit status 7") {
		t.Errorf("the run ended with %s", cause)
	}
}

func TestCloseKillsWhatIgnoresSIGTERMAndItsChildren(t *testing.T) {
	service := stub("replica")
	service.Command = append([]string{"sh", "-c", `"$@" & wait`, "sh"}, testbed.StubCommand("-deaf")...)
	_, f := running(t, targets.Spec{Service: service}, 1)
	addr := anyReplica(f)
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "its port closes", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err != nil || conn.Close() != nil
	})
}

func TestUsageCountsChildrenAndScrapedMetrics(t *testing.T) {
	served, err := targets.ParseSelector("stub_served_total")
	if err != nil {
		t.Fatal(err)
	}
	service := stub("replica")
	service.Command = append([]string{"sh", "-c", `"$@" & wait`, "sh"}, service.Command...)
	spec := targets.Spec{Service: service, MetricsPath: "/metrics", Selectors: []targets.Selector{served}}
	ctx, f := running(t, spec, 1)
	if err := f.CheckMetrics(ctx); err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	addr := anyReplica(f)
	go func() {
		for time.Since(began) < 3*time.Second {
			_, _ = get(addr, "/")
			time.Sleep(50 * time.Millisecond)
		}
	}()
	_, _ = get(addr, "/spin") // one core for three seconds
	u := f.Usage(targets.Span{From: began, To: time.Now()}).Replicas[0]
	if u.CPU == nil {
		t.Fatal("CPU was not read")
	}
	rate := u.Metrics["stub_served_total"]
	if *u.CPU < 0.25 || *u.CPU > 1.25 || u.Memory < 1<<20 || rate < 5 || rate > 22 {
		t.Errorf("%v, %v and %v requests a second; want up to a core, some memory and up to 20", *u.CPU, u.Memory, rate)
	}
}

func TestLocalPostgres(t *testing.T) {
	schema := filepath.Join(t.TempDir(), "schema.sql")
	if err := os.WriteFile(schema, []byte("CREATE TABLE t AS SELECT 42 AS n;"), 0o600); err != nil {
		t.Fatal(err)
	}
	config := targets.Postgres{User: "u", Password: "p", Database: "my-db", MaxConnections: 20, Init: []string{schema}}
	db := targets.Program{Name: "db", ReadyTimeout: time.Minute, Postgres: &config}
	_, missing := process.New().Prepare(t.Context(), db)
	testbed.Need(t, missing)

	service := stub("replica")
	service.Env = map[string]string{"URL": "postgres://u:p@db/my-db"}
	ctx, f := running(t, targets.Spec{Service: service, Dependencies: []targets.Program{db}}, 1)
	url, _ := get(anyReplica(f), "/env/URL")
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	var n int
	if err := conn.QueryRow(ctx, "SELECT n FROM t").Scan(&n); err != nil || n != 42 {
		t.Errorf("the init file's table has %d, %v", n, err)
	}
	began := time.Now()
	testbed.Eventually(t, "one connection of 17 is counted", func() bool {
		d := f.Usage(targets.Span{From: began, To: time.Now()}).Dependencies[0]
		return d.Connections != nil && *d.Connections == 1 && d.ConnectionLimit == 17
	})

	connect := func() error {
		conn, err := pgx.Connect(ctx, url)
		if err == nil {
			err = conn.Close(ctx)
		}
		return err
	}
	err = f.WithoutDatabase(ctx, func() error {
		testbed.Eventually(t, "the open connection ends", func() bool { return conn.Ping(ctx) != nil })
		if connect() == nil {
			t.Error("the database let a new connection in")
		}
		return nil
	})
	if err = errors.Join(err, connect()); err != nil {
		t.Errorf("after the outage: %v", err)
	}
}

func TestASpareGetsTrafficOnlyOncePromotedAndNeedsNoBoot(t *testing.T) {
	ctx, f := running(t, targets.Spec{Service: stub("replica", "-boot=500ms")}, 0)
	f.Reserve(1)
	if err := f.Await(ctx); err != nil {
		t.Fatal(err)
	}
	if _, _, ok := f.Picker(model.Random, model.Clients{})(); ok || len(f.Lives()) > 0 {
		t.Fatal("a spare counts as a replica")
	}
	if !f.Promote(0) || f.Promote(0) {
		t.Fatal("want one spare to be ready, and its successor not yet")
	}
	if err := f.Await(ctx); err != nil {
		t.Fatal(err)
	}
	_, err := get(anyReplica(f), "/")
	lives := f.Lives()
	if err != nil || len(lives) != 1 || lives[0].Ready.Sub(lives[0].Ordered) > 400*time.Millisecond {
		t.Errorf("got %v from %+v", err, lives)
	}
}
