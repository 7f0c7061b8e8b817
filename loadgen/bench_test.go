package loadgen_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/protocols"
)

// Each client runs in a process of its own, so that its CPU and memory are its alone.
const clientArg = "client"

// A request is on time when it is answered this soon after it was due.
const onTime = 25 * time.Millisecond

// A client sends a steady rate, and returns how many requests were on time.
type client func(addr string, rate int, d, timeout time.Duration) int

var clients = map[string]client{
	"Vegeta":            stockVegeta(),
	"Vegeta 64 workers": stockVegeta(vegeta.MaxWorkers(64)),
	"Setpoint": func(addr string, rate int, d, timeout time.Duration) int {
		mix := []loadgen.Request{{Method: "GET", Path: "/", Weight: 1}}
		g := protocols.Generator(loadgen.Traffic{Mix: mix, Arrivals: loadgen.Even, Latency: onTime, Timeout: timeout}, 1)
		plan := loadgen.Plan{Shape: loadgen.Steady(units.Rate(rate), d), Interval: time.Second}
		return loadgen.Merge(g.Start(context.Background(), plan, always(addr)).Wait()).Good
	},
}

func stockVegeta(options ...func(*vegeta.Attacker)) client {
	return func(addr string, rate int, d, timeout time.Duration) (good int) {
		attacker := vegeta.NewAttacker(append(options, vegeta.Timeout(timeout), vegeta.Proxy(nil))...)
		target := vegeta.NewStaticTargeter(vegeta.Target{Method: "GET", URL: "http://" + addr})
		began := time.Now()
		for r := range attacker.Attack(target, vegeta.Rate{Freq: rate, Per: time.Second}, d, "") {
			if due := began.Add(units.Rate(rate).Time(int(r.Seq) + 1)); r.Code == http.StatusOK && r.End().Sub(due) <= onTime {
				good++
			}
		}
		return good
	}
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == clientArg {
		rate, _ := strconv.Atoi(os.Args[4])
		d, _ := time.ParseDuration(os.Args[5])
		timeout, _ := time.ParseDuration(os.Args[6])
		good := clients[os.Args[2]](os.Args[3], rate, d, timeout)
		// Rusage would count the parent's peak memory too.
		self, _ := procfs.Self()
		status, _ := self.NewStatus()
		fmt.Println(good, status.VmHWM)
		return
	}
	m.Run()
}

type cost struct {
	onTime units.Share
	each   time.Duration // CPU for a request
	memory units.Bytes
}

func onCore(b *testing.B, core int, command ...string) *exec.Cmd {
	b.Helper()
	for _, program := range []string{"taskset", command[0]} {
		if _, err := exec.LookPath(program); err != nil || runtime.NumCPU() < 2 {
			b.Skipf("it needs two cores and %s", program)
		}
	}
	return exec.CommandContext(b.Context(), "taskset", append([]string{"-c", strconv.Itoa(core)}, command...)...)
}

func send(b *testing.B, name, addr string, rate int, d, timeout time.Duration) cost {
	b.Helper()
	cmd := onCore(b, 0, os.Args[0], clientArg, name, addr, strconv.Itoa(rate), d.String(), timeout.String())
	out, err := cmd.Output()
	var good int
	var memory units.Bytes
	if _, unread := fmt.Sscan(string(out), &good, &memory); err != nil || unread != nil {
		b.Fatal(name, err, unread)
	}
	all, state := rate*int(d.Seconds()), cmd.ProcessState
	return cost{units.Of(good, all), (state.UserTime() + state.SystemTime()) / time.Duration(all), memory}
}

func listen(b *testing.B) net.Listener {
	b.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = l.Close() })
	return l
}

func nginx(b *testing.B) (addr string) {
	b.Helper()
	l, dir := listen(b), b.TempDir()
	addr = l.Addr().String()
	config := `daemon off; master_process off; pid pid; worker_rlimit_nofile 19000; events { worker_connections 18000; }
http { access_log off; keepalive_requests 100000000; server { listen ` + addr + ` backlog=4096; return 200 ok; } }`
	cmd := onCore(b, 1, "nginx", "-e", "log", "-p", dir, "-c", "conf")
	err := os.WriteFile(filepath.Join(dir, "conf"), []byte(config), 0o644)
	if err != nil || l.Close() != nil || cmd.Start() != nil {
		b.Fatal("nginx did not start", err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	time.Sleep(500 * time.Millisecond)
	return addr
}

// BenchmarkRate finds the highest rate of which each client, on one core, has 99%
// answered on time by nginx on another. They take turns, so that noise falls on all
// alike, and each goes on until it has missed three rates in a row.
func BenchmarkRate(b *testing.B) {
	addr, names := nginx(b), []string{"Vegeta", "Vegeta 64 workers", "Setpoint"}
	best, misses, each := map[string]int{}, map[string]int{}, map[string]time.Duration{}
	for rate := 5000; rate <= 60_000; rate += 2500 {
		for _, name := range names {
			if misses[name]++; misses[name] > 3 {
				continue
			}
			if c := send(b, name, addr, rate, 3*s, s); c.onTime >= 0.99 {
				best[name], misses[name], each[name] = rate, 0, c.each
			}
		}
	}
	fmt.Printf("\n%-18s %10s %14s\n", "client", "sustains", "CPU a request")
	for _, name := range names {
		fmt.Printf("%-18s %10s %14s\n", name, units.Rate(best[name]), each[name].Round(time.Microsecond))
	}
	out, _ := onCore(b, 0, "wrk", "-t1", "-c64", "-d3s", "http://"+addr).Output()
	if m := regexp.MustCompile(`Requests/sec:\s*(\d+)`).FindSubmatch(out); m != nil {
		rate, _ := strconv.Atoi(string(m[1]))
		fmt.Printf("%-18s %10s\n", "wrk, closed loop", units.Rate(rate))
	}
	ratio := float64(best["Setpoint"]) / float64(best["Vegeta 64 workers"])
	if b.ReportMetric(ratio, "×tuned-Vegeta"); ratio < 1 || best["Setpoint"] == 0 {
		b.Error("the goal is at least the rate of Vegeta with its workers set by hand")
	}
}

func BenchmarkMemory(b *testing.B) {
	b.Run("a target that hangs", func(b *testing.B) {
		l := listen(b)
		hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
		server := &http.Server{Handler: http.HandlerFunc(hang)}
		go func() { _ = server.Serve(l) }()
		used := send(b, "Setpoint", l.Addr().String(), 2000, time.Minute, 30*s).memory
		if b.ReportMetric(float64(used)/1e6, "MB"); used > 200e6 {
			b.Error("the goal is under 200 MB")
		}
	})
	b.Run("ten times the requests", func(b *testing.B) {
		addr := nginx(b)
		memory := func(d time.Duration) float64 { return float64(send(b, "Setpoint", addr, 5000, d, s).memory) }
		growth := memory(30*s) / memory(3*s)
		if b.ReportMetric(growth, "×memory"); growth > 1.5 {
			b.Error("memory grows with the requests sent")
		}
	})
}
