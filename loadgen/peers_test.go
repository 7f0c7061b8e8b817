package loadgen_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/setpoint/setpoint/internal/testbed/api"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/protocols"
	"github.com/setpoint/setpoint/scenarios"
)

// The clients that the benchmarks set against each other. Each runs in a process of its own, so that its
// CPU and memory are its alone.

const clientArg = "client"

// A request is on time when it is sent this soon after it was due, and gets its answer.
const mostLag = 10 * time.Millisecond

type work string

const (
	plainWork  work = "http"
	secureWork work = "https"
	flowWork   work = "flow"
	grpcWork   work = "grpc"
)

// job is a steady rate of requests, of which each step of a flow is one.
type job struct {
	Work          work
	Dir, Addr     string
	Rate, Workers int
	For, Timeout  time.Duration
}

func (j job) requests() int { return j.Rate * int(j.For.Seconds()) }

func (j job) url() string {
	if j.Work == secureWork {
		return "https://" + j.Addr
	}
	return "http://" + j.Addr
}

type cost struct {
	onTime  units.Share
	counted int
	each    time.Duration // CPU for a request
	memory  units.Bytes
}

// client has the settings that are tried for it. Zero workers are as many as it likes.
var clients = map[string]struct {
	workers []int
	// command prints what read makes a cost of.
	command func(*testing.B, job) []string
	read    func(job, []byte) (cost, error)
}{
	"Setpoint": {[]int{0}, inProcess("Setpoint"), readOwn},
	"Vegeta":   {[]int{64, 16, 256}, inProcess("Vegeta"), readOwn},
	"k6":       {[]int{100, 400}, k6Command, readK6},
	"ghz":      {[]int{64, 16, 256}, ghzCommand, readGhz},
}

func send(b *testing.B, name string, j job) cost {
	b.Helper()
	cmd := onCore(b, 0, clients[name].command(b, j)...)
	cmd.Env = append(os.Environ(), "SSL_CERT_FILE="+filepath.Join(j.Dir, api.Cert))
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		b.Fatalf("%s: %s", name, failed.Stderr)
	}
	c, unread := clients[name].read(j, out)
	if err != nil || unread != nil {
		b.Fatal(name, err, unread)
	}
	c.each = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()) / time.Duration(j.requests())
	return c
}

func inProcess(name string) func(*testing.B, job) []string {
	return func(_ *testing.B, j job) []string {
		written, _ := json.Marshal(j)
		return []string{os.Args[0], clientArg, name, string(written)}
	}
}

func readOwn(j job, out []byte) (c cost, err error) {
	var onTime int
	_, err = fmt.Sscan(string(out), &onTime, &c.counted, &c.memory)
	c.onTime = units.Of(onTime, j.requests())
	return c, err
}

func TestMain(m *testing.M) {
	api.ServeIfAsked()
	if len(os.Args) < 4 || os.Args[1] != clientArg {
		m.Run()
		return
	}
	var j job
	if err := json.Unmarshal([]byte(os.Args[3]), &j); err != nil {
		log.Fatal(err)
	}
	onTime, counted := map[string]func(job) (int, int){"Setpoint": bySetpoint, "Vegeta": byVegeta}[os.Args[2]](j)
	// Rusage would count the parent's peak memory too.
	self, _ := procfs.Self()
	status, _ := self.NewStatus()
	fmt.Println(onTime, counted, status.VmHWM)
}

func (j job) scenario() string {
	protocol, hangs := strings.CutPrefix(string(j.Work), "hang ")
	switch {
	case hangs && protocol == "grpc":
		return "service: {image: a, protocol: grpc, tls: {}}" + fmt.Sprintf(overGRPC, rightItem)
	case hangs:
		return "service: {image: a, protocol: " + protocol + "}" + fmt.Sprintf(overHTTP, rightItem)
	case j.Work == grpcWork:
		return "service: {image: a}\nrequests: {grpc: grpc.health.v1.Health/Check, body: '{}'}"
	case j.Work == flowWork:
		return `service: {image: a}
requests:
  steps:
    - {method: POST, path: /carts, body: '{}', capture: {cart: {json: id}}}
    - "/carts/{{cart}}"
    - {method: POST, path: "/carts/{{cart}}/pay", body: '{}', check: {contains: paid}}`
	}
	return "service: {image: a, protocol: " + protocol + "}"
}

func bySetpoint(j job) (onTime, counted int) {
	// It counts a request as sent late after a quarter of the SLO's latency.
	text := fmt.Sprintf("%s\narrivals: even\nslo: {latency: %s}\ntimeout: %s", j.scenario(), 4*mostLag, j.Timeout)
	scenario, err := scenarios.Parse("s.yaml", []byte(text), os.LookupEnv)
	if err != nil {
		log.Fatal(err)
	}
	g, err := protocols.Generator(scenario.Traffic, loadgen.Part{Seed: 1})
	if err == nil && scenario.Traffic.Login.Users == 0 {
		err = g.Try(context.Background(), j.Addr)
	}
	if err = cmp.Or(err, g.LogIn(context.Background(), j.Addr)); err != nil {
		log.Fatal(err)
	}
	plan := loadgen.Plan{Shape: loadgen.Steady(units.Rate(j.Rate), j.For), Interval: s}
	all := loadgen.Merge(g.Start(context.Background(), plan, always(j.Addr)).Wait())
	// Only a flow's first step has a time to be sent at, so a late one counts for all three.
	if j.Work == flowWork {
		all.Lagged *= 3
	}
	return max(0, all.Good+all.Late-all.Lagged), all.Good + all.Late + all.Failed + all.Unsent
}

func byVegeta(j job) (onTime, counted int) {
	attacker := vegeta.NewAttacker(
		vegeta.Workers(uint64(j.Workers)), vegeta.MaxWorkers(uint64(j.Workers)),
		vegeta.Timeout(j.Timeout), vegeta.Proxy(nil), vegeta.MaxBody(0),
	)
	target := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: j.url()})
	began := time.Now()
	for r := range attacker.Attack(target, vegeta.Rate{Freq: j.Rate, Per: time.Second}, j.For, "") {
		counted++
		due := began.Add(units.Rate(j.Rate).Time(int(r.Seq) + 1))
		if r.Code == http.StatusOK && r.Timestamp.Sub(due) <= mostLag {
			onTime++
		}
	}
	return onTime, counted
}

// k6 drops an iteration that it has no user for, and has no figure for its lag. So only those count against it.
func k6Command(b *testing.B, j job) []string {
	const script = `import http from "k6/http";
import { check } from "k6";
export const options = { discardResponseBodies: %t, systemTags: [], scenarios: { load: {
  executor: "constant-arrival-rate", rate: %d, duration: "%s", preAllocatedVUs: %d, gracefulStop: "1s" } } };
const url = "%s", json = { headers: { "Content-Type": "application/json" } };
export default function () { %s }
export function handleSummary(data) { return { stdout: "" + data.metrics.http_req_failed.values.fails }; }
`
	steps, body := 1, "http.get(url);"
	if j.Work == flowWork {
		steps, body = 3, `const cart = http.post(url + "/carts", "{}", json).json("id");
  http.get(url + "/carts/" + cart);
  check(http.post(url + "/carts/" + cart + "/pay", "{}", json), { paid: (r) => r.body.includes("paid") });`
	}
	file := filepath.Join(j.Dir, "k6.js")
	text := fmt.Sprintf(script, steps == 1, j.Rate/steps, j.For, j.Workers, j.url(), body)
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		b.Fatal(err)
	}
	return []string{"k6", "run", "-q", "--no-usage-report", "--no-thresholds", "--address=", "--log-output=none", file}
}

func readK6(j job, out []byte) (cost, error) {
	answered, err := strconv.Atoi(strings.TrimSpace(string(out)))
	return cost{onTime: units.Of(answered, j.requests())}, err
}

func ghzCommand(_ *testing.B, j job) []string {
	return []string{
		"ghz", "--insecure", "--call=grpc.health.v1.Health/Check", "--data={}", "--format=json", "--cpus=1",
		fmt.Sprint("--rps=", j.Rate), fmt.Sprint("--total=", j.requests()), fmt.Sprint("--concurrency=", j.Workers), j.Addr,
	}
}

// readGhz takes its schedule to start when that suits it best.
func readGhz(j job, out []byte) (cost, error) {
	var report struct {
		Details []struct {
			Timestamp time.Time
			Latency   time.Duration
			Status    string
		}
	}
	if err := json.Unmarshal(out, &report); err != nil || len(report.Details) == 0 {
		return cost{}, err
	}
	var lags []time.Duration
	for _, call := range report.Details {
		if call.Status == "OK" {
			lags = append(lags, call.Timestamp.Sub(report.Details[0].Timestamp)-call.Latency)
		}
	}
	slices.Sort(lags)
	for i := range lags {
		lags[i] -= units.Rate(j.Rate).Time(i)
	}
	slices.Sort(lags)
	onTime, _ := slices.BinarySearch(lags, slices.Min(append(lags, time.Hour))+mostLag)
	return cost{onTime: units.Of(onTime, j.requests())}, nil
}
