package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/setpoint/setpoint/internal/cputime"
)

// stubArg as a test binary's first argument makes it the stub service.
const stubArg = "stub-service"

// StubCommand starts this test binary as a service whose capacity and start-up
// time are known, because it only sleeps. TestMain must call ServeStubIfAsked.
func StubCommand(flags ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, stubArg}, flags...)
}

// ServeStubIfAsked does not return in a process that StubCommand started.
func ServeStubIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != stubArg {
		return
	}
	s := parseStub(os.Args[2:])
	if s.deaf {
		signal.Ignore(syscall.SIGTERM)
	}
	log.Printf("the stub is starting with SECRET=%s", os.Getenv("SECRET"))

	if s.dies != "" {
		dieSoon(s.dies)
	}
	s.began = time.Now()
	s.busy = make(chan struct{}, s.workers)
	s.cpuDue = cputime.Used()
	server := &http.Server{
		Addr:              net.JoinHostPort(s.host, os.Getenv("PORT")),
		Handler:           s.afterBoot(s.routes()),
		ReadHeaderTimeout: time.Minute,
	}
	log.Fatal(server.ListenAndServe())
}

// dieSoon ends the first stub after two seconds, and any that finds its mark at once. It logs its secret as JSON.
func dieSoon(mark string) {
	die := func() {
		secret, _ := json.Marshal(os.Getenv("SECRET")) // a string always encodes
		log.Fatalf("the stub has lost its key %s", secret)
	}
	if err := os.Mkdir(mark, 0o755); err != nil {
		die()
	}
	time.AfterFunc(2*time.Second, die)
}

// stub is the service that StubCommand starts.
type stub struct {
	// Its flags, which parseStub describes.
	host, dies        string
	boot, work, cpu   time.Duration
	workers           int
	deaf, queuedReady bool

	began time.Time
	// busy holds a token for each worker in use.
	busy   chan struct{}
	served atomic.Int64
	// cpuDue is all the CPU that the process should have used by the end of the latest request.
	cpuDue time.Duration
}

func parseStub(args []string) *stub {
	s := new(stub)
	flags := flag.NewFlagSet(stubArg, flag.ExitOnError)
	flags.StringVar(&s.host, "host", "127.0.0.1", "the address to listen on")
	flags.DurationVar(&s.boot, "boot", 0, "time until /ready answers 200; before it, so does nothing else")
	flags.DurationVar(&s.work, "work", 0, "time for which a request holds a worker")
	flags.DurationVar(&s.cpu, "cpu", 0,
		"CPU that a request costs in all, however fast the machine is; it needs -workers=1")
	flags.IntVar(&s.workers, "workers", 1000, "requests served at once")
	flags.StringVar(&s.dies, "dies", "", "crash soon, and leave a mark at this `path` that keeps any other from starting")
	flags.BoolVar(&s.deaf, "deaf", false, "ignore SIGTERM; otherwise it drops its requests and ends")
	flags.BoolVar(&s.queuedReady, "queued-ready", false, "answer /ready from the workers' queue")
	_ = flags.Parse(args) // exits on an error
	return s
}

// afterBoot refuses every request until the boot time has passed.
func (s *stub) afterBoot(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if time.Since(s.began) < s.boot {
			http.Error(w, "booting", http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *stub) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", s.serve)
	mux.HandleFunc("/ready", s.ready)
	mux.HandleFunc("/spin", s.spin)
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		// Real exporters repeat comments, though the format forbids it.
		_, _ = fmt.Fprintf(w, "# HELP other a\n# HELP other a\nother 1\nstub_served_total %d\n", s.served.Load())
	})
	mux.HandleFunc("/env/{name}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, os.Getenv(r.PathValue("name")))
	})
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	})
	mux.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { os.Exit(7) })
	mux.HandleFunc("/hog", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(bytes.Repeat([]byte{1}, 512<<20))
	})
	return mux
}

func (s *stub) serve(http.ResponseWriter, *http.Request) {
	s.busy <- struct{}{}
	done := time.Now().Add(s.work)
	s.spendCPU()
	time.Sleep(time.Until(done))
	<-s.busy
	s.served.Add(1)
}

// spendCPU spins until the process has used one request's CPU more than at its last return.
func (s *stub) spendCPU() {
	if s.cpu == 0 {
		return
	}
	s.cpuDue += s.cpu
	for cputime.Used() < s.cpuDue {
		continue
	}
}

func (s *stub) ready(http.ResponseWriter, *http.Request) {
	if s.queuedReady {
		s.busy <- struct{}{}
		<-s.busy
	}
}

// spin uses one core for three seconds.
func (s *stub) spin(_ http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		s.served.Load()
	}
}
