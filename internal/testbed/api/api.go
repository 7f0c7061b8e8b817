// Package api is a service that wants a login, and whose capacity queueing theory knows. It speaks every protocol.
package api

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	random "math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Options are what a server is like. The zero value answers at once, over HTTP/1.1 in the clear.
type Options struct {
	Protocol model.Protocol
	// Certificates, if set, is a folder that WriteCertificates has filled. Clients must have one if Mutual is set.
	Certificates string
	Mutual       bool
	// Lifetime is that of a token, which says nothing of it. Zero is for ever.
	Lifetime time.Duration
	// Each of Replicas is one server with exponential service at Rate. What finds Room taken there
	// gets an error that is sent as a success.
	Rate           units.Rate
	Room, Replicas int
	NoReflection   bool
}

// Capacity is the rate at which a replica, as an M/M/1/K queue, turns away a share of its requests.
func (o Options) Capacity(errors units.Share) units.Rate {
	const steps = 10_000
	k := float64(o.Room)
	load := sort.Search(steps, func(i int) bool {
		rho := float64(i) / steps
		return (1-rho)*math.Pow(rho, k)/(1-math.Pow(rho, k+1)) > float64(errors)
	})
	return o.Rate * units.Rate(load) / steps
}

// Server counts what it is sent.
type Server struct {
	Options
	Addr                     string
	Logins, Refusals, Served atomic.Int64

	mu     sync.Mutex
	tokens map[string]time.Time
	// queues has, for each replica, when each of its requests will be done.
	queues [][]time.Time
}

// Start serves on loopback until the test ends.
func Start(t testing.TB, o Options) *Server {
	t.Helper()
	s, stop, err := listen("127.0.0.1:0", o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return s
}

// Arg as a test binary's first argument makes it this service, once TestMain has called ServeIfAsked.
const Arg = "api-service"

// ServeIfAsked does not return in a process that was started with Arg.
func ServeIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != Arg {
		return
	}
	var o Options
	flags := flag.NewFlagSet(Arg, flag.ExitOnError)
	flags.StringVar((*string)(&o.Protocol), "protocol", "", "h2 or grpc")
	flags.StringVar(&o.Certificates, "certificates", "", "their folder")
	flags.DurationVar(&o.Lifetime, "lifetime", 0, "of a token")
	flags.Float64Var((*float64)(&o.Rate), "rate", 0, "requests served a second")
	flags.IntVar(&o.Room, "room", 0, "requests held at once")
	_ = flags.Parse(os.Args[2:]) // exits on an error
	if _, _, err := listen("127.0.0.1:"+os.Getenv("PORT"), o); err != nil {
		log.Fatal(err)
	}
	select {}
}

func listen(addr string, o Options) (s *Server, stop func(), err error) {
	config, err := o.tls()
	if err != nil {
		return nil, nil, err
	}
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, nil, err
	}
	s = &Server{Options: o, Addr: l.Addr().String(), tokens: map[string]time.Time{}}
	s.queues = make([][]time.Time, max(1, o.Replicas))
	if o.Protocol == model.GRPC {
		stop, err = s.serveGRPC(l, config)
		return s, stop, err
	}
	server := &http.Server{
		Handler: s.routes(), TLSConfig: config, Protocols: model.Transport{Protocol: o.Protocol}.HTTPVersions(),
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	if config != nil {
		go func() { _ = server.ServeTLS(l, "", "") }()
	} else {
		go func() { _ = server.Serve(l) }()
	}
	return s, func() { _ = server.Close() }, nil
}

func (o Options) tls() (*tls.Config, error) {
	if o.Certificates == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(filepath.Join(o.Certificates, Cert), filepath.Join(o.Certificates, Key))
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	if o.Mutual {
		config.ClientAuth = tls.RequireAnyClientCert
	}
	return config, nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": s.logIn()})
	})
	mux.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) {
		if !s.admits(r.Header.Get("Authorization")) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprintf(w, `{"ok": %t, "item_id": %s}`, s.work(), r.PathValue("id"))
	})
	return mux
}

func (s *Server) logIn() (token string) {
	s.Logins.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	token = rand.Text()
	s.tokens[token] = time.Now()
	return token
}

func (s *Server) admits(authorization string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	issued, known := s.tokens[strings.TrimPrefix(authorization, "Bearer ")]
	if !known || s.Lifetime > 0 && time.Since(issued) > s.Lifetime {
		s.Refusals.Add(1)
		return false
	}
	return true
}

// work reports false if there was no room. Its times are worked out, so that a late timer slows no other request.
func (s *Server) work() bool {
	s.Served.Add(1)
	if s.Rate == 0 {
		return true
	}
	s.mu.Lock()
	now := time.Now()
	queue := &s.queues[random.IntN(len(s.queues))]
	for len(*queue) > 0 && (*queue)[0].Before(now) {
		*queue = (*queue)[1:]
	}
	if s.Room > 0 && len(*queue) >= s.Room {
		s.mu.Unlock()
		return false
	}
	start := now
	if len(*queue) > 0 {
		start = (*queue)[len(*queue)-1]
	}
	done := start.Add(units.Seconds(random.ExpFloat64() / float64(s.Rate)).Duration())
	*queue = append(*queue, done)
	s.mu.Unlock()
	time.Sleep(time.Until(done))
	return true
}
