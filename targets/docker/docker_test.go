package docker

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/sample"
)

func TestMain(m *testing.M) {
	testbed.ServeStubIfAsked()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Backend {
	t.Helper()
	engine, missing := Connect(t.Context())
	testbed.Need(t, missing)
	b, err := engine.Open(t.Context())
	check(t, err)
	t.Cleanup(func() {
		check(t, b.Close())
		if left := b.leftovers(t); left != 0 {
			t.Errorf("%d containers, networks and images are left", left)
		}
	})
	return b
}

func (b *Backend) ours() client.Filters {
	return client.Filters{}.Add("label", runLabel+"="+b.labels[runLabel])
}

func (b *Backend) leftovers(t *testing.T) int {
	t.Helper()
	ctx := context.Background()
	containers, err1 := b.client.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: b.ours()})
	networks, err2 := b.client.NetworkList(ctx, client.NetworkListOptions{Filters: b.ours()})
	images, err3 := b.client.ImageList(ctx, client.ImageListOptions{Filters: b.ours()})
	check(t, errors.Join(err1, err2, err3))
	return len(containers.Items) + len(networks.Items) + len(images.Items)
}

// stubImage is this test binary in an image that exposes a port nobody asked for.
func stubImage(t *testing.T) targets.Program {
	t.Helper()
	dir := t.TempDir()
	testbed.Need(t, sample.WriteImageContext(dir))
	const dockerfile = "FROM scratch\nCOPY root /\nEXPOSE 7000 7001\nENTRYPOINT [\"/absent\"]\n"
	check(t, os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(dockerfile), 0o644))
	command := testbed.StubCommand("-host=")
	command[0] = "/setpoint"
	return targets.Program{Name: "replica", Build: dir, Command: command, Ready: "/ready", ReadyTimeout: time.Minute}
}

func start(t *testing.T, b *Backend, spec targets.Spec) *targets.Fleet {
	t.Helper()
	f, err := targets.Start(t.Context(), spec, targets.Options{
		Backends: func(context.Context, targets.Program) (targets.Backend, error) { return b, nil },
		Abort:    func(err error) { t.Error(err) },
		Progress: func(string) {},
	})
	check(t, err)
	t.Cleanup(func() { check(t, f.Close()) })
	return f
}

// checkContainers holds each to one image, to a memory limit, and to publishing only one port, on loopback.
// It returns how many ports are published in all.
func checkContainers(t *testing.T, b *Backend, port uint16, memory int64) (published int) {
	t.Helper()
	containers, err := b.client.ContainerList(t.Context(), client.ContainerListOptions{Filters: b.ours()})
	check(t, err)
	for _, c := range containers.Items {
		for _, p := range c.Ports {
			if p.PublicPort == 0 {
				continue
			}
			published++
			if !p.IP.IsLoopback() || p.PrivatePort != port {
				t.Errorf("port %d is published on %s", p.PrivatePort, p.IP)
			}
		}
		details, err := b.client.ContainerInspect(t.Context(), c.ID, client.ContainerInspectOptions{})
		check(t, err)
		if details.Container.HostConfig.Memory != memory || c.ImageID != containers.Items[0].ImageID {
			t.Errorf("a replica has %d bytes, or an image of its own", details.Container.HostConfig.Memory)
		}
	}
	return published
}

// This is Docker Desktop's case, where containers' own addresses cannot be reached.
func TestLimitsHoldThroughPortsPublishedOnLoopbackOnly(t *testing.T) {
	t.Setenv(PublishedEnv, "1")
	b := open(t)
	service := stubImage(t)
	service.CPULimit = 0.3
	service.Memory = 256 << 20
	f := start(t, b, targets.Spec{Service: service})
	f.Scale(2, 0)
	check(t, f.Await(t.Context()))

	published := checkContainers(t, b, 7000, 256<<20)
	addr, done, _ := f.Picker(model.Random, model.Clients{})()
	defer done(false)
	if published != 2 || !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("%d ports are published, and traffic goes to %s", published, addr)
	}

	began := time.Now()
	resp, err := http.Get("http://" + addr + "/spin") // wants a whole core for three seconds
	check(t, err)
	check(t, resp.Body.Close())
	var most float64
	for _, r := range f.Usage(targets.Span{From: began, To: time.Now()}).Replicas {
		if r.CPU != nil {
			most = max(most, float64(*r.CPU))
		}
	}
	if most < 0.15 || most > 0.36 {
		t.Errorf("a busy replica limited to 0.3 cores used %.2f", most)
	}

	if resp, err := http.Get("http://" + addr + "/hog"); err == nil {
		check(t, resp.Body.Close())
	}
	testbed.Eventually(t, "a replica over its memory is killed", func() bool { return len(f.Crashes()) > 0 })
	check(t, f.Await(t.Context()))
	if !strings.Contains(f.Crashes()[0].Error(), "memory limit") {
		t.Errorf("it was replaced, but recorded as %v", f.Crashes())
	}
}

func TestPostgresIsReachedByNameWithItsInitFilesRun(t *testing.T) {
	b := open(t)
	image, missing := b.StockImage(t.Context(), targets.PostgresImage)
	testbed.Need(t, missing)
	schema := filepath.Join(t.TempDir(), "schema.txt")
	check(t, os.WriteFile(schema, []byte("CREATE TABLE t AS SELECT 42 AS n;"), 0o600))
	config := targets.Postgres{User: "u", Password: "p", Database: "shop", MaxConnections: 20, Init: []string{schema}}
	f := start(t, b, targets.Spec{
		// Start fails unless this query works.
		Setup:   []string{"psql", "postgres://u:p@db/shop", "-c", "SELECT n FROM t"},
		Service: targets.Program{Name: "replica", Image: image},
		Dependencies: []targets.Program{{
			Name: "db", Image: targets.PostgresImage, Port: 5432, CPULimit: 0.25, ReadyTimeout: time.Minute,
			Postgres: &config,
		}},
	})
	if d := f.Usage(targets.Span{}).Dependencies[0]; d.ConnectionLimit != 17 || d.CPULimit != 0.25 {
		t.Errorf("the database has %+v", d)
	}
}

func TestAContainerThatEndsAtOnceShowsItsLogs(t *testing.T) {
	b := open(t)
	service := stubImage(t)
	service.Args = []string{"-mistyped"}
	f := start(t, b, targets.Spec{Service: service})
	f.Scale(1, 0)
	err := f.Await(t.Context())
	if err == nil {
		t.Fatal("it turned ready")
	}
	if !strings.Contains(err.Error(), "exit status 2") || !strings.Contains(err.Error(), "not defined: -mistyped") {
		t.Errorf("got %v", err)
	}
}

func TestCleanTakesOnlyWhatEndedRunsLeft(t *testing.T) {
	testbed.Alone(t)
	live, killed := open(t), open(t)
	// The same pid, but no longer the same program.
	killed.labels[ownerLabel] += "0"
	p, err := killed.Prepare(t.Context(), stubImage(t))
	check(t, err)
	_, err = killed.Launch(t.Context(), p)
	check(t, err)

	removed, err := live.Clean(t.Context())
	check(t, err)
	// The killed run's network was made under its live name, and so stands for a live run's too.
	if removed != (Removed{Containers: 1, Images: 1}) || live.leftovers(t) != 1 || killed.leftovers(t) != 1 {
		t.Errorf("removed %+v, leaving %d and %d", removed, live.leftovers(t), killed.leftovers(t))
	}
}
