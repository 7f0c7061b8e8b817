package loadgen_test

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/api"
	"github.com/setpoint/setpoint/internal/units"
)

func onCore(b *testing.B, core int, command ...string) *exec.Cmd {
	b.Helper()
	for _, program := range []string{"taskset", command[0]} {
		if _, err := exec.LookPath(program); err != nil || runtime.NumCPU() < 2 {
			b.Skipf("it needs two cores and %s", program)
		}
	}
	return exec.CommandContext(b.Context(), "taskset", append([]string{"-c", strconv.Itoa(core)}, command...)...)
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

// onFreePort starts a server on the second core.
func onFreePort(b *testing.B, command func(addr, port string) *exec.Cmd) (addr string) {
	b.Helper()
	l := listen(b)
	addr = l.Addr().String()
	_, port, _ := net.SplitHostPort(addr)
	cmd := command(addr, port)
	if err := errors.Join(l.Close(), cmd.Start()); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	time.Sleep(500 * time.Millisecond)
	return addr
}

// nginx answers every path with the same JSON.
func nginx(b *testing.B, dir, listenWith string) (addr string) {
	b.Helper()
	return onFreePort(b, func(addr, _ string) *exec.Cmd {
		config := `daemon off; master_process off; pid pid; worker_rlimit_nofile 19000; events { worker_connections 18000; }
http { access_log off; keepalive_requests 100000000; ssl_certificate cert.pem; ssl_certificate_key key.pem;
server { listen ` + addr + ` ` + listenWith + ` backlog=4096; return 200 '{"id": 42, "state": "paid"}'; } }`
		if err := os.WriteFile(filepath.Join(dir, "conf"), []byte(config), 0o644); err != nil {
			b.Fatal(err)
		}
		return onCore(b, 1, "nginx", "-e", "log", "-p", dir, "-c", "conf")
	})
}

func grpcServer(b *testing.B) (addr string) {
	b.Helper()
	return onFreePort(b, func(_, port string) *exec.Cmd {
		cmd := onCore(b, 1, os.Args[0], api.Arg, "-protocol=grpc")
		cmd.Env = append(os.Environ(), "PORT="+port, "GOGC=800")
		return cmd
	})
}

// BenchmarkRate finds the highest rate that each client, on one core, sends on time to one server on another.
func BenchmarkRate(b *testing.B) {
	dir := api.WriteCertificates(b, b.TempDir())
	for _, c := range []struct {
		work  work
		serve func(*testing.B) string
		// goals has how many times as fast as each peer Setpoint is to be.
		goals map[string]float64
	}{
		{plainWork, func(b *testing.B) string { return nginx(b, dir, "") }, map[string]float64{"Vegeta": 2.25}},
		{secureWork, func(b *testing.B) string { return nginx(b, dir, "ssl") }, map[string]float64{"Vegeta": 2, "k6": 4}},
		{flowWork, func(b *testing.B) string { return nginx(b, dir, "") }, map[string]float64{"k6": 4}},
		{grpcWork, grpcServer, map[string]float64{"ghz": 2}},
	} {
		b.Run(string(c.work), func(b *testing.B) {
			names := append([]string{"Setpoint"}, slices.Sorted(maps.Keys(c.goals))...)
			best := race(b, job{Work: c.work, Dir: dir, Addr: c.serve(b), For: 3 * s, Timeout: s}, names)
			for peer, goal := range c.goals {
				ratio := float64(best["Setpoint"]) / float64(best[peer])
				if b.ReportMetric(ratio, "×"+peer); ratio < goal || best[peer] == 0 {
					b.Errorf("the goal is %g times %s, and it is %.2f", goal, peer, ratio)
				}
			}
		})
	}
}

// race has the clients take turns at rising rates, so that noise falls on all alike. Each is tried with each of
// its settings, and goes on until it has missed three rates in a row.
func race(b *testing.B, j job, names []string) (best map[string]int) {
	const lowest, highest, rise, patience = 2000, 150_000, 1.15, 3
	best = map[string]int{}
	misses, each, last := map[string]int{}, map[string]time.Duration{}, map[string]int{}
	for rate := float64(lowest); rate < highest; rate *= rise {
		j.Rate = int(rate)
		for _, name := range names {
			misses[name]++
			for turn := 0; turn < len(clients[name].workers) && 0 < misses[name] && misses[name] <= patience; turn++ {
				settings := (last[name] + turn) % len(clients[name].workers)
				j.Workers = clients[name].workers[settings]
				if c := send(b, name, j); c.onTime >= 0.99 {
					best[name], each[name] = j.Rate, c.each
					misses[name], last[name] = 0, settings
				}
			}
		}
	}
	for _, name := range names {
		fmt.Printf("%-6s %-9s %9s %8s a request, with %d workers\n", j.Work, name, units.Rate(best[name]),
			each[name].Round(time.Microsecond), clients[name].workers[last[name]])
	}
	return best
}

func BenchmarkMemory(b *testing.B) {
	dir := api.WriteCertificates(b, b.TempDir())
	const never = 1e-6 // a service rate
	for w, o := range map[work]api.Options{
		"http": {}, "https": {Certificates: dir}, "h2c": {Protocol: model.HTTP2},
		"h2": {Protocol: model.HTTP2, Certificates: dir}, "grpc": {Protocol: model.GRPC, Certificates: dir},
	} {
		b.Run("a target that hangs, over "+string(w), func(b *testing.B) {
			o.Rate = never
			j := job{Work: "hang " + w, Dir: dir, Addr: api.Start(b, o).Addr, Rate: 2000, For: 25 * s, Timeout: 10 * s}
			c := send(b, "Setpoint", j)
			if b.ReportMetric(float64(c.memory)/1e6, "MB"); c.memory > 200e6 || c.counted != 2000*25 {
				b.Errorf("the goal is under 200 MB with every request counted, and %d were, in %s", c.counted, c.memory)
			}
		})
	}
	b.Run("ten times the requests", func(b *testing.B) {
		j := job{Work: plainWork, Dir: dir, Addr: nginx(b, dir, ""), Rate: 5000, For: 3 * s, Timeout: s}
		short := send(b, "Setpoint", j).memory
		j.For *= 10
		growth := float64(send(b, "Setpoint", j).memory) / float64(short)
		if b.ReportMetric(growth, "×memory"); growth > 1.5 {
			b.Error("memory grows with the requests sent")
		}
	})
}
