package testbed

import (
	"bytes"
	"context"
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
	flags := flag.NewFlagSet(stubArg, flag.ExitOnError)
	host := flags.String("host", "127.0.0.1", "the address to listen on")
	boot := flags.Duration("boot", 0, "time until /ready answers 200; before it, so does nothing else")
	work := flags.Duration("work", 0, "time for which a request holds a worker")
	cpu := flags.Duration("cpu", 0, "CPU that a request costs in all, however fast the machine is; it needs -workers=1")
	workers := flags.Int("workers", 1000, "requests served at once")
	deaf := flags.Bool("deaf", false, "ignore SIGTERM; otherwise it drops its requests and ends")
	queued := flags.Bool("queued-ready", false, "answer /ready from the workers' queue")
	_ = flags.Parse(os.Args[2:]) // exits on an error
	if *deaf {
		signal.Ignore(syscall.SIGTERM)
	}
	log.Printf("the stub is starting with SECRET=%s", os.Getenv("SECRET"))

	began, free := time.Now(), make(chan struct{}, *workers)
	var served atomic.Int64
	spend := spender()
	say := func(w http.ResponseWriter, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }
	mux := http.NewServeMux()
	mux.HandleFunc("/ready", func(http.ResponseWriter, *http.Request) {
		if *queued {
			free <- struct{}{}
			<-free
		}
	})
	mux.HandleFunc("/{$}", func(http.ResponseWriter, *http.Request) {
		free <- struct{}{}
		done := time.Now().Add(*work)
		spend(*cpu)
		time.Sleep(time.Until(done))
		<-free
		served.Add(1)
	})
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) { say(w, "stub_served_total %d\n", served.Load()) })
	mux.HandleFunc("/env/{name}", func(w http.ResponseWriter, r *http.Request) { say(w, "%s", os.Getenv(r.PathValue("name"))) })
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	})
	mux.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { os.Exit(7) })
	mux.HandleFunc("/hog", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.Repeat([]byte{1}, 512<<20)) })
	mux.HandleFunc("/spin", func(_ http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
		defer cancel()
		for ctx.Err() == nil {
			served.Load()
		}
	})
	server := &http.Server{
		Addr: net.JoinHostPort(*host, os.Getenv("PORT")), ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if time.Since(began) < *boot {
				http.Error(w, "booting", http.StatusServiceUnavailable)
				return
			}
			mux.ServeHTTP(w, r)
		}),
	}
	log.Fatal(server.ListenAndServe())
}

// spender returns a function that spins until the process has used so much more CPU than at its last return.
func spender() func(time.Duration) {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	owed := used()
	return func(cpu time.Duration) {
		if cpu == 0 {
			return
		}
		owed += cpu
		for used() < owed {
			continue
		}
	}
}
