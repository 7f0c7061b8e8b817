package cluster_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/live/kinds"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// quotes is the sample with no database, as a user might have it deployed.
const quotes = `
apiVersion: v1
kind: Service
metadata: {name: quotes}
spec: {selector: {app: quotes}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quotes}
spec:
  selector: {matchLabels: {app: quotes}}
  template:
    metadata: {labels: {app: quotes}}
    spec:
      containers:
        - name: app
          image: IMAGE
          args: [sample, serve, --listen, ":9000", --partner, 5ms]
          env: [{name: DATABASE, value: none}]
          ports: [{name: http, containerPort: 9000}]
          readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 1}
          resources: {requests: {cpu: 150m}}
`

// answered is the replicas' own count.
func answered(t *testing.T, replicas []targets.Endpoint) (total int) {
	t.Helper()
	for _, r := range replicas {
		page, err := http.Get("http://" + r.Addr + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewScanner(page.Body)
		for lines.Scan() {
			var n int
			_, _ = fmt.Sscanf(lines.Text(), `sample_requests_total{code="200"} %d`, &n)
			total += n
		}
		_ = page.Body.Close()
	}
	return total
}

func TestACopyGetsWhatTheGeneratorsCount(t *testing.T) {
	p := newPlace(t)
	p.kubectl(strings.ReplaceAll(quotes, "IMAGE", image), "apply", "--filename", "-")
	p.kubectl("", "rollout", "status", "deployment/quotes")
	theirs := func() string {
		return p.kubectl("", "get", "deployment/quotes", "service/quotes", "--output", "jsonpath={..resourceVersion}") +
			p.kubectl("", "get", "pods", "--selector", "app=quotes", "--output", "name")
	}
	before := theirs()
	s, err := scenarios.Read(p.scenario(`service: {kubernetes: {WHERE, deployment: quotes}}
login: {users: 4, steps: {path: /metrics, capture: {metric: {regex: 'sample_\w+'}}}}
requests:
  steps:
    - {path: /quote, capture: {length: {header: Content-Length}}}
    - {path: "/quote?{{metric}}={{length}}", check: {header: {Content-Length: "{{length}}"}}}
slo: {latency: 1s}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	runner, err := live.Start(t.Context(), live.Options{
		Spec: s.Spec, Environment: kinds.Environment(*s.Fleet), NewDriver: kinds.Driver,
		Note:     func(string) {},
		Metrics:  live.NewMetrics(),
		Abort:    func(err error) { t.Error(err) },
		Progress: func(string) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := runner.Close(); err != nil || p.ours() != "" || theirs() != before {
			t.Errorf("it left %q (%v), and the user's objects went from %q to %q", p.ours(), err, before, theirs())
		}
	}()
	if err := runner.Resize(t.Context(), 3); err != nil {
		t.Fatal(err)
	}
	const ownerNames = "jsonpath={..ownerReferences[*].name}"
	owners := strings.Fields(p.kubectl("", "get", "pods", "--selector", "setpoint/run", "--output", ownerNames))
	if len(owners) != 5 || owners[0] != owners[4] || theirs() != before {
		t.Errorf("the pods are owned by %v, and the user's selector finds %s", owners, theirs())
	}

	trial, err := runner.Trial(t.Context(), measure.Plan{Rate: 200, Duration: 8 * time.Second})
	all := loadgen.Merge(trial.Windows)
	counted := answered(t, runner.Serving())
	answers := all.Good + all.Late
	t.Logf("two generators counted %d answers to %d requests, and the three replicas %d", answers, all.Offered, counted)
	// Twice a Poisson count of 800 is within four standard deviations, or 226, of 1,600.
	atRate := all.Offered >= 1374 && all.Offered <= 1826
	if err != nil || !atRate || counted != all.Offered || counted != answers || all.Latency(0.5) < 5*time.Millisecond {
		t.Errorf("they do not agree: %+v (%v)", all, err)
	}
	request := runner.Facts().Service.CPURequest
	for _, r := range trial.Usage.Replicas {
		outOfOrder := r.Scheduled.Before(r.Launched) || r.Started.Before(r.Scheduled) || r.Ready.Before(r.Started)
		if outOfOrder || request != 0.15 {
			t.Errorf("a replica that requests %s started as %+v", request, r.Life)
		}
	}
}

const steady = `
service: {kubernetes: {WHERE, manifest: quotes.yaml}}
requests: [{path: /quote}]
slo: {latency: 1s}
profile: {capacity: 500/s, ready: 1s}
autoscaler: {signal: rps, target: 300/s, max: 2}
loads: [{steady: {rate: 50/s, duration: 5m}}]`

func TestHoweverItEndsNothingIsLeft(t *testing.T) {
	for name, end := range map[string]func(place, *running){
		"interrupted": func(p place, r *running) {
			_ = r.Process.Signal(os.Interrupt)
			p.ends(r, 3, "interrupt")
		},
		"killed": func(p place, r *running) {
			_ = r.Process.Kill()
			p.ends(r, -1, "")
		},
		"killed and cleaned": func(p place, r *running) {
			p.cleans("0 runs")
			_ = r.Process.Kill()
			_ = r.Wait()
			p.ends(p.start("clean", "--context", kubeContext, "--namespace", p.namespace), 0, "Removed 1 run.")
		},
		"a generator is lost": func(p place, r *running) {
			p.kubectl("", "delete", "pods", "--selector", "batch.kubernetes.io/job-completion-index=1", "--wait=false")
			p.ends(r, 3, "of 2 was lost")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPlace(t)
			p.write("quotes.yaml", strings.ReplaceAll(quotes, "IMAGE", image))
			r := p.start("run", p.scenario(steady), "--speed", "1")
			testbed.Eventually(t, "the load starts", func() bool { return strings.Contains(r.String(), "50/s to 50/s") })
			time.Sleep(2 * time.Second)
			end(p, r)
		})
	}
}

func (p place) cleans(words string) {
	p.Helper()
	r := p.start("clean", "--context", kubeContext, "--namespace", p.namespace)
	if err := r.Wait(); err != nil || !strings.Contains(r.String(), words) {
		p.Errorf("want %q of clean, got %s (%v)", words, r, err)
	}
}

func TestAPodThatCannotStartHasTheClustersReason(t *testing.T) {
	for words, change := range map[string]struct{ from, to string }{
		"Insufficient cpu":  {"cpu: 150m", "cpu: 9000"},
		"ErrImageNeverPull": {"image: IMAGE", "image: absent:0\n          imagePullPolicy: Never"},
		"unknown flag":      {"--partner", "--mistake"},
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			p := newPlace(t)
			manifest := strings.Replace(quotes, change.from, change.to, 1)
			p.write("quotes.yaml", strings.ReplaceAll(manifest, "IMAGE", image))
			impatient := strings.Replace(steady, "{kubernetes", "{readyTimeout: 10s, kubernetes", 1)
			p.ends(p.start("run", p.scenario(impatient)), 3, words)
		})
	}
}

// as has the program be a user who has no rights until the test gives some.
func (p *place) as(user string) {
	p.Helper()
	config := p.write("kubeconfig", p.kubectl("", "config", "view", "--minify", "--flatten"))
	name := p.kubectl("", "config", "view", "--minify", "--output", "jsonpath={.users[0].name}")
	p.kubectl("", "--kubeconfig", config, "config", "set", "users."+name+".act-as", user)
	p.env = []string{"KUBECONFIG=" + config}
}

func TestMissingRightsAreNamedBeforeAnythingStarts(t *testing.T) {
	p := newPlace(t)
	p.as("nobody")
	p.write("quotes.yaml", quotes)
	p.ends(p.start("run", p.scenario(steady)), 2, "you may not create jobs.batch, list jobs.batch")
}
