package scenarios_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

const (
	minimal = "service: {image: shop}\nslo: {latency: 250ms}\n"
	token   = `s3cr3t, "x": y/z`
)

// read puts a scenario and other files in a folder, and reads it.
func read(t *testing.T, text string, files map[string]string) (*scenarios.Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range files {
		write(name, content)
	}
	write("s.yaml", text)
	return scenarios.Read(filepath.Join(dir, "s.yaml"), func(name string) (string, bool) {
		value, set := map[string]string{"TOKEN": token}[name]
		return value, set
	})
}

func must(t *testing.T, text string, files map[string]string) *scenarios.Scenario {
	t.Helper()
	s, err := read(t, text, files)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// says reports whether there is an error, and it has this text.
func says(err error, want string) bool { return err != nil && strings.Contains(err.Error(), want) }

func TestDefaults(t *testing.T) {
	s := must(t, minimal, nil)
	same(t, "SLO", s.SLO, model.SLO{Latency: 0.25, Percentile: 95, Errors: 0.01, MaxBreach: 30})
	same(t, "traffic", s.Traffic, loadgen.Traffic{
		Mix: []loadgen.Request{
			{Name: "GET /", Method: "GET", Path: "/", Header: http.Header{}, Body: []byte{}, Weight: 1},
		},
		Arrivals: loadgen.Poisson, Latency: 250 * time.Millisecond, Timeout: 2500 * time.Millisecond,
	})
	rest := fmt.Sprint(s.Name, s.Balance, s.Surge, s.Limits, s.HasLoads(), s.Autoscaler.Current != nil)
	same(t, "the rest", rest, fmt.Sprint("s", model.Random, "30% {2 0 <nil> 0 0} false false"))

	var loads []string
	for _, l := range s.DefaultLoads(300, 5*time.Second) {
		first, last := l.Shape.Rate(0), l.Shape.Rate(l.Shape.Duration())
		loads = append(loads, fmt.Sprint(l.Name, " ", first, loadgen.Peak(l.Shape), last, " ", l.Expect))
	}
	same(t, "loads", loads, []string{
		"step 150/s 300/s 150/s recover",
		"spike 100/s 300/s 100/s recover",
		"day 60/s 300/s 60/s hold",
	})
}

const full = `name: shop ${TOKEN}
x-small: &small {cpu: {request: 250m, limit: 500m}, memory: 256Mi}
service:
  <<: *small
  image: shop:${TAG:-1.4}
  command: ./shop --port ${PORT} --key ${TOKEN} 'two words'
  ready: /healthz
  env: {DB: "${db.host}", EMPTY: , VERSION: 1.10, ON: yes, KEPT: "$${HOME}"}
dependencies:
  db:
    postgres:
  cache: {command: [./cache], port: 6379}
requests:
  - /items/a b?q=c d
  - {method: post, path: /orders, bodyFile: order.json, weight: 2, expect: 201,
     headers: {authorization: "Bearer ${TOKEN}"}}
slo: {latency: 250 ms, percentile: p99, errors: 0.5%}
loads:
  - {name: launch, step: {from: 6000/min, to: 3x, at: 2m, duration: 15m}}
  - {spike: {base: 100/s, peak: 400/s, at: 2m, rise: 10s, hold: 3m, duration: 15m}, expect: recover}
autoscaler:
  signal: cpu
  target: 60%
  signals: [{signal: rps, target: 3000/min}, {signal: 'metric:jobs{queue="a"}', target: 5}]
  max: 9
`

var order = map[string]string{"order.json": `{"item": 1}`}

func TestFullScenario(t *testing.T) {
	s := must(t, full, order)
	dir := s.Fleet.Service.Dir
	same(t, "name", s.Name, "shop ${TOKEN}")
	same(t, "service", s.Fleet.Service, targets.Program{
		Name: "replica", Image: "shop:1.4",
		Command: []string{"./shop", "--port", "${PORT}", "--key", token, "two words"},
		Env:     map[string]string{"DB": "${db.host}", "EMPTY": "", "VERSION": "1.10", "ON": "yes", "KEPT": "${HOME}"},
		Dir:     dir, Ready: "/healthz", ReadyTimeout: time.Minute, CPURequest: 0.25, CPULimit: 0.5, Memory: 256 << 20,
	})
	same(t, "dependencies", s.Fleet.Dependencies, []targets.Program{
		{
			Name: "db", Dir: dir, Image: targets.PostgresImage, Port: 5432, ReadyTimeout: time.Minute,
			Postgres: &targets.Postgres{User: "app", Password: "app", Database: "app", MaxConnections: 100},
		},
		{
			Name: "cache", Dir: dir, Image: "shop:1.4", Port: 6379, ReadyTimeout: time.Minute,
			Command: []string{"./cache"},
		},
	})
	same(t, "requests", s.Traffic.Mix, []loadgen.Request{
		{
			Name: "GET /items/a%20b?q=c%20d", Method: "GET", Path: "/items/a%20b?q=c%20d", Weight: 1,
			Header: http.Header{}, Body: []byte{},
		},
		{
			Name: "POST /orders", Method: "POST", Path: "/orders", Expect: []int{201}, Weight: 2,
			Header: http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}},
			Body:   []byte(`{"item": 1}`),
		},
	})
	step := loadgen.Ramps{{From: 100, To: 100, For: 2 * time.Minute}, {From: 240, To: 240, For: 13 * time.Minute}}
	spike := loadgen.Spike(100, 400, 2*time.Minute, 10*time.Second, 3*time.Minute, 15*time.Minute)
	same(t, "loads", s.Loads(80), []spec.Load{
		{Name: "launch", Start: testbed.Monday, Expect: model.Hold, Shape: step},
		{Name: "spike", Start: testbed.Monday, Expect: model.Recover, Shape: spike},
	})
	same(t, "targets", s.Autoscaler.Current.Settings().Targets(), []model.Target{
		{Signal: "cpu", Value: 60},
		{Signal: "rps", Value: 50},
		{Signal: `metric:jobs{queue="a"}`, Value: 5},
	})
	same(t, "scraped", fmt.Sprint(s.Fleet.Selectors), `[jobs{queue="a"}]`)
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := must(t, full, order).Fingerprint()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(full)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":           strings.ReplaceAll(full, "\n", "\r\n"),
		"BOM":            "\ufeff" + full,
		"UTF-16":         utf16,
		"document marks": "---\n" + full + "---\n",
	} {
		same(t, name, must(t, text, order).Fingerprint(), want)
	}
	if must(t, strings.Replace(full, "500m", "600m", 1), order).Fingerprint() == want {
		t.Error("another CPU limit has the same fingerprint")
	}
}

func TestBadInputNamesLineValueAndWhatIsAllowed(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{
			minimal + "autoscaler:\n  traget: 5",
			`s.yaml:4: unknown key "traget" in autoscaler (did you mean "target"?): want one of platform, file`,
		},
		{
			minimal + "loads:\n- step:\n    from: 100\n    to: 3x",
			`s.yaml:5: loads[0].step.from is "100": want a rate with its unit`,
		},
		{
			minimal + "requests:\n- path: /${MISSING}",
			`s.yaml:4: requests[0].path is "/${MISSING}": the variable MISSING is not set`,
		},
		{
			minimal + "autoscaler:\n  min: 5\n  max: 3",
			`s.yaml:4: autoscaler.min is "5": want at most autoscaler.max ("3")`,
		},
		{
			minimal + "limits: {minReplicas: 5, maxReplicas: 3}",
			`s.yaml:3: limits.minReplicas is "5": want at most limits.maxReplicas ("3")`,
		},
		{minimal + "timeout: ${TOKEN}", `s.yaml:3: timeout is "${TOKEN}": want a duration`},
		{minimal + "timeout: 100ms", `want more than slo.latency ("250ms")`},
		{minimal + "surge: 0.3", `surge is "0.3": want a percentage with its sign`},
		{minimal + "slo: {latency: 1s}", `s.yaml:3: slo is given twice, here and on line 2`},
		{minimal + "---\nname: b", `a second YAML document`},
		{minimal + "setup: [./shop, ${TOKEN}]", `s.yaml:3: this is not YAML: inside [ ] or { }, put quotes`},
		{minimal + "limits:\n\tminReplicas: 2", `s.yaml:4: this is not YAML: indent with spaces`},
		{minimal + "setup: make && make migrate", `[sh, -c, "..."]`},
		{minimal + "setup: [x, '${db.port}']", `there is no dependency named db`},
		{minimal + "balance: fastest", `want random or round-robin or least-requests`},
		{minimal + "requests: ['@other.example/']", `want a path that starts with /`},
		{minimal + "requests: ['http://other.example/']", `without a host`},
		{minimal + "requests: [{path: /, weight: 0}]", `want a number above 0`},
		{minimal + `requests: [{path: /, headers: {A: "b\r\nC: d"}}]`, `a value on one line`},
		{minimal + "requests: [{path: /, bodyFile: '${TOKEN}'}]", `no such file`},
		{minimal + "autoscaler: {signal: cpu, target: 60}", `want service.cpu too`},
		{minimal + "autoscaler: {signal: cpu, target: 0.6}", `such as 60%`},
		{minimal + "autoscaler: {target: 60}", `autoscaler.signal is missing`},
		{minimal + "loads: [{name: a}]", `want one of step, spike, diurnal`},
		{minimal + "loads: [{spike: {base: 2x, peak: 1x}}]", `want at least base ("2x")`},
		{
			minimal + "loads: [{step: {from: 1x, to: 2x, at: 5m, duration: 1m}}]",
			`want time for the peak, which starts after 5 min`,
		},
		{minimal + "x-a: &a {<<: *a}\nlimits: *a", `more than 200000 values`},
		{minimal + "#" + strings.Repeat("x", 1<<20), `larger than the limit of 1.0 MiB`},
		{minimal + "profile: {capacity: 400/s, saturation: 300/s}", `want at least profile.capacity`},
		{"service: {image: a, cpu: 500}\nslo: {latency: 1s}", `service.cpu is "500": want CPU from 10m`},
		{"service: {command: [./absent]}\nslo: {latency: 1s}", `"./absent": want a program on PATH`},
		{"service: {image: a}\nslo: {latency: 1s, percentile: 0.95}", `want 50 to 99.99`},
		{"service: {image: a}", `slo.latency is missing`},
		{minimal + "history: {file: h.csv, prometheus: 'https://ann:s3cr3t@host'}", `history.prometheus is a URL: want none`},
		{"", `service is missing`},
		{"- a", `the scenario is a list: want a mapping`},
	} {
		_, err := read(t, c.text, nil)
		if !says(err, c.want) || says(err, "s3cr3t") {
			t.Errorf("%.200s\n got: %v\nwant: %s", c.text, err, c.want)
		}
	}
}

func TestAProfileAtAnotherSLOIsRefused(t *testing.T) {
	files := map[string]string{"out/result.json": `{"version": 1,
		"slo": {"latencySeconds": 0.5, "percentile": 95, "errors": 0.01},
		"profile": {"capacity": {"rps": 9, "low": 8, "high": 10}}}`}
	s := must(t, "slo: {latency: 500ms}\nprofile: out/result.json", files)
	same(t, "capacity", s.Known.Profile.Capacity.Low, 8)
	if _, err := read(t, minimal+"profile: out/result.json", files); !says(err, "p95 within 500 ms") {
		t.Errorf("got %v", err)
	}
}

func TestVegetaTargets(t *testing.T) {
	const text = minimal + "requests: {vegeta: load/targets.txt}"
	want := []loadgen.Request{
		{Name: "GET /a", Method: "GET", Path: "/a?x=1", Header: http.Header{}, Weight: 0.25},
		{Name: "GET /v1/{id}", Method: "GET", Path: "/v1/42", Header: http.Header{"X-Key": {"a/b"}}, Weight: 0.25},
		{Name: "POST /c", Method: "POST", Path: "/c", Header: http.Header{}, Body: []byte("hi"), Weight: 0.25},
		{Name: "GET /", Method: "GET", Path: "/", Header: http.Header{}, Weight: 0.25},
	}
	plain := "GET http://shop/a?x=1\n# a comment\nGET http://shop/v1/42\nx-key: a/b\n" +
		"POST https://shop:8443/c\n@body.txt\n\nGET http://shop"
	for name, targets := range map[string]string{
		"plain": plain, "from Windows": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"JSON": `{"method": "GET", "url": "http://shop/a?x=1"}
			{"method": "GET", "url": "http://shop/v1/42", "header": {"x-key": ["a/b"]}}
			{"method": "POST", "url": "http://shop/c", "body": "aGk="}
			{"method": "GET", "url": "http://shop/"}`,
	} {
		s := must(t, text, map[string]string{"load/targets.txt": targets, "load/body.txt": "hi"})
		same(t, name, s.Traffic.Mix, want)
	}
	for targets, want := range map[string]string{
		"":                                       "it has 0 targets",
		"GET http://a/\nGET http://b/":           `on line 2, host "b"`,
		"GET http://a/\n\nPOST http://a/\n@gone": "on line 3, @gone: no such file",
		"http://a/":                              "want METHOD URL",
	} {
		if _, err := read(t, text, map[string]string{"load/targets.txt": targets}); !says(err, want) {
			t.Errorf("%q: got %v, want %s", targets, err, want)
		}
	}
}

func TestSecretsAreHidden(t *testing.T) {
	env := map[string]string{"TOKEN": token, "URL": "postgres://app:hunter22@db/app", "N": "1"}
	lookup := func(name string) (string, bool) { return env[name], true }
	s, err := scenarios.Parse("s.yaml", []byte(minimal+`setup: ["${TOKEN}", "${URL}", "${N}"]`), lookup)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"bad " + token + "!":                 "bad ${TOKEN}!",
		`{"t":"s3cr3t, \"x\": y/z"}`:         `{"t":"${TOKEN}"}`,
		"?t=s3cr3t%2C+%22x%22%3A+y%2Fz":      "?t=${TOKEN}",
		"password hunter22 was refused":      "password ${URL} was refused",
		"status 401 on try 1, with ${TOKEN}": "status 401 on try ${N}, with ${TOKEN}",
	} {
		same(t, text, s.Secrets.Hide(text), want)
	}
}

func TestBuiltInScenariosAreValid(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, d := range scenarios.Demos() {
		both := []scenarios.Demo{d}
		if cure, has := d.Cure(); has {
			both = append(both, cure)
		}
		for _, d := range both {
			checkDemo(t, d, dir)
		}
	}
}

func checkDemo(t *testing.T, d scenarios.Demo, dir string) {
	t.Helper()
	if s, err := d.InDocker(dir); err != nil || !s.Fleet.Service.InContainer() || len(d.About()) < 20 {
		t.Errorf("%s in Docker: %v", d.Name, err)
	}
	s, err := d.AsProcesses(dir, "/bin/sh")
	excused := d.Postgres || says(err, "redis-server on PATH")
	if err != nil && !excused || err == nil && s.Fleet.Service.InContainer() {
		t.Errorf("%s as processes: %v", d.Name, err)
	}
}
