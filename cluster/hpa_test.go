package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func TestTheAPIServerAcceptsEveryExport(t *testing.T) {
	p := newPlace(t)
	noReplicas := strings.NewReplacer("IMAGE", image, "spec:\n  selector", "spec:\n  replicas: 0\n  selector")
	p.kubectl(noReplicas.Replace(quotes), "apply", "--filename", "-")
	w := controller.Workload{
		Name: "quotes", Container: "app", Port: 9000, ReadyPath: "/healthz",
		CPURequest: 0.15, Boot: 3 * time.Second, Drain: time.Second, DropsWork: true,
		Pod: &controller.Pod{Grace: time.Second, Liveness: &controller.KillingProbe{
			Kind: "tcpSocket", Check: `{"port": 9000}`, Period: time.Second, Timeout: time.Second, Failures: 1,
		}},
	}
	configs := knownHPAs()
	var all []string
	for _, c := range configs {
		all = append(all, exports(c, w)...)
	}
	said := p.kubectl(strings.Join(all, "\n---\n"), "create", "--dry-run=server", "--validate=strict", "--filename", "-")
	accepted := strings.Count(said, "created")
	t.Logf("it accepted %d HPAs, from %d configs", accepted, len(configs))
	if accepted != len(all) || len(configs) < 3 {
		t.Errorf("want %d, from at least 3", len(all))
	}
	patch := p.write("patch.yaml", configs[1].Export(w)[1].Content)
	p.kubectl("", "patch", "deployment", "quotes", "--dry-run=server", "--patch-file", patch)
}

func TestTheAPIServerAcceptsAUsersFileOnceItIsTuned(t *testing.T) {
	p := newPlace(t)
	own := strings.NewReplacer("IMAGE", image, "spec:\n  selector", "spec:\n  replicas: 1\n  selector",
		"readinessProbe", "livenessProbe").Replace(quotes)
	own += `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: quotes}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: quotes}, maxReplicas: 4}
`
	s, err := platforms.Read(fstest.MapFS{"app.yaml": {Data: []byte(own)}}, "app.yaml", controller.Query{})
	if err != nil {
		t.Fatal(err)
	}
	settings, w := s.Config.Settings(), s.Workload
	settings.Min, settings.Max, settings.ScaleInWindow, settings.ScaleInStep, settings.Grace = 2, 40, 120, 2, 90
	settings.SetTargets([]model.Target{{Signal: model.CPU, Value: 45}})
	w.Boot, w.Drain, w.DropsWork = 2*time.Minute, time.Second, true
	patched, err := s.Patch(s.Config.With(settings), w)
	if err != nil {
		t.Fatal(err)
	}
	tuned := patched.Files[0].Content
	for _, change := range []string{"startupProbe", "preStop", "GracePeriodSeconds: 90", `Utilization":45`} {
		if !strings.Contains(tuned, change) {
			t.Errorf("it lacks %s:\n%s", change, tuned)
		}
	}
	p.kubectl(tuned, "create", "--dry-run=server", "--validate=strict", "--filename", "-")
}

// knownHPAs are the default one, and all that can be read from the test data.
func knownHPAs() []controller.Config {
	configs := []controller.Config{platforms.Default(model.HPA)}
	for _, dir := range []string{
		"../controller/platforms/testdata", "../examples/from-traffic", "../../shared/data/manifests",
	} {
		_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
			folder := os.DirFS(filepath.Dir(path))
			s, err := platforms.Read(folder, filepath.Base(path), controller.Query{CPURequest: 0.5})
			if err == nil && s.Config.Settings().Platform == model.HPA {
				configs = append(configs, s.Config)
			}
			return nil
		})
	}
	return configs
}

// exports has a config on each signal that it can scale on, with small, usual and large settings.
func exports(c controller.Config, w controller.Workload) (all []string) {
	scraped := model.Scraped(`waiting{queue="a"}`)
	for _, signal := range []model.Signal{model.CPU, model.RPS, model.Concurrency, model.Backlog, scraped} {
		if !c.Traits().ScalesOn(signal) {
			continue
		}
		for i, target := range []float64{1.5, 57, 12345} {
			s := c.Settings()
			s.Min, s.Max = 1+i, 1000
			s.ScaleInWindow = units.Seconds(i) * 3600
			s.ScaleInStep = i
			s.SetTargets([]model.Target{{Signal: signal, Value: target}})
			all = append(all, c.With(s).Export(w)[0].Content)
		}
	}
	return all
}

const shop = `
name: sample shop
service:
  image: IMAGE
  args: [sample, serve, --listen, ":${PORT}"]
  ready: /healthz
  cpu: 120m
  preStop: 2s
  env: {DATABASE: "postgres://app:app@db/app?sslmode=disable&synchronous_commit=off"}
  kubernetes: {WHERE, maxReplicas: 6, controller: cluster}
dependencies:
  db: {image: POSTGRES, postgres: {init: [note.sql]}, cpu: 400m}
setup: [/setpoint, sample, migrate]
requests:
  - {path: /items/42, weight: 9}
  - {method: POST, path: /orders, body: '{"item": 42, "quantity": 1}', expect: 201}
slo: {latency: 250ms}
limits: {maxReplicas: 6}
surge: 0%
loads:
  - {name: spike, spike: {base: 0.8x, peak: 3.5x, at: 40s, hold: 150s, duration: 4m}, expect: recover}
`

func (p place) result() *result.Result {
	p.Helper()
	r, err := result.Read(filepath.Join(p.dir, "setpoint-out", "result.json"))
	if err != nil {
		p.Fatal(err)
	}
	if keep := os.Getenv("SETPOINT_TEST_KEEP"); keep != "" {
		_ = os.CopyFS(filepath.Join(keep, p.Name()), os.DirFS(p.dir))
	}
	return r
}

func needMetrics(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs metrics-server, and some minutes")
	}
}

func TestTheSampleIsCalibratedAgainstTheRealHPA(t *testing.T) {
	needMetrics(t)
	p := newPlace(t)
	p.write("note.sql", "CREATE TABLE note (text text);")
	r := p.start("calibrate", p.scenario(shop+"autoscaler: {platform: hpa}"), "--effort", "quick", "--speed", "1")
	_ = r.Wait()
	t.Log(r)
	got := p.result()
	run := got.Find("spike", result.Recommended, result.Live)
	if got.Partial || run == nil || p.ours() != "" {
		t.Fatalf("it stopped at %q, and left %q", got.Stopped, p.ours())
	}
	if c := got.Profile.AtCapacity; c.CPU < 0.04 || c.CPU > 0.125 || got.Profile.Warmup.Scheduled <= 0 {
		t.Errorf("a replica of 120m used %s at capacity, and started as %+v", c.CPU, got.Profile.Warmup)
	}
	followed(t, run)
}

// followed wants a scale-out by the cluster, and the model's within two syncs and a replica of it.
func followed(t *testing.T, run *result.Run) {
	t.Helper()
	if !run.Real || len(run.Decisions) == 0 || len(run.Modelled) == 0 {
		t.Fatalf("the cluster decided %+v, and the model %+v", run.Decisions, run.Modelled)
	}
	cluster, sim := run.Decisions[0], run.Modelled[0]
	secondsApart := max(cluster.T-sim.T, sim.T-cluster.T)
	replicasApart := max(cluster.To-sim.To, sim.To-cluster.To)
	if cluster.To <= cluster.From || secondsApart > 35 || replicasApart > 1 || run.MostDesired < cluster.To {
		t.Errorf("the cluster first decided %+v, the model %+v, and the fleet reached %d", cluster, sim, run.MostDesired)
	}
}

// With only the Role, CPU comes from the metrics API.
func TestTheRoleIsEnough(t *testing.T) {
	needMetrics(t)
	p := newPlace(t)
	p.kubectl("", "apply", "--filename", "../deploy/role.yaml")
	p.kubectl("", "create", "rolebinding", "setpoint", "--role", "setpoint", "--user", "tester")
	p.as("tester")
	p.write("note.sql", "CREATE TABLE note (text text);")
	shorter := strings.Replace(shop, "at: 40s, hold: 150s, duration: 4m", "at: 20s, hold: 90s, duration: 2m", 1)
	r := p.start("run", p.scenario(shorter+`
profile: {capacity: 80/s, saturation: 105/s, cpu: 80%, ready: 3s}
autoscaler: {platform: hpa, signal: cpu, target: 50%, max: 6}`), "--speed", "1")
	_ = r.Wait()
	t.Log(r)
	got := p.result()
	if got.Partial || p.ours() != "" {
		t.Fatalf("it stopped at %q, and left %q", got.Stopped, p.ours())
	}
	followed(t, got.Find("spike", result.Current, result.Live))
}
