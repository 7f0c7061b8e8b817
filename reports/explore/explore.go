// Package explore serves the page on which settings are tried. It is handed the
// simulator, and the page only draws what that gives.
package explore

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

//go:embed page
var files embed.FS

// Simulator answers a question, or says what is wrong with it.
type Simulator interface {
	Answer(context.Context, result.Question) (*result.Answer, error)
	// Tune gives the dials of the best settings.
	Tune(context.Context, result.Question) (map[string]float64, error)
}

// Page is a server on loopback.
type Page struct {
	// Opening is the query that the address starts with.
	Opening string

	listener  net.Listener
	simulator Simulator
	// turn lets one question be worked on at a time.
	turn chan struct{}
}

// Stated limits.
const (
	// These are the longest that a question may wait and be worked on.
	answerTimeout  = 20 * time.Second
	tuneTimeout    = time.Minute
	maxHeaderBytes = 32 << 10
)

// Listen takes a port, or with zero a free one.
func Listen(port uint16, simulator Simulator) (*Page, error) {
	l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return &Page{listener: l, simulator: simulator, turn: make(chan struct{}, 1)}, err
}

// URL is the address to open.
func (p *Page) URL() string {
	address := url.URL{Scheme: "http", Host: p.listener.Addr().String(), Path: "/", RawQuery: p.Opening}
	return address.String()
}

// Serve returns when ctx ends.
func (p *Page) Serve(ctx context.Context) error {
	page, _ := fs.Sub(files, "page") // it is embedded
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /answer", handler(p, answerTimeout, p.simulator.Answer))
	mux.Handle("GET /tune", handler(p, tuneTimeout, p.simulator.Tune))
	server := &http.Server{
		Handler:           private(mux),
		ReadHeaderTimeout: answerTimeout,
		WriteTimeout:      2 * tuneTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
	}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func question(query url.Values) (result.Question, error) {
	q := result.Question{
		Load:     query.Get("load"),
		Platform: model.Platform(query.Get("platform")),
		Signal:   model.Signal(query.Get("signal")),
		From:     result.Config(query.Get("from")),
		Dials:    map[string]float64{},
	}
	for key := range query {
		if slices.Contains([]string{"load", "platform", "signal", "from"}, key) {
			continue
		}
		v, err := strconv.ParseFloat(query.Get(key), 64)
		if err != nil {
			return q, fmt.Errorf("%.40s is %.40q: want a number", key, query.Get(key))
		}
		q.Dials[key] = v
	}
	return q, nil
}

// handler serves what some work makes of the question in the address.
func handler[T any](
	p *Page, timeout time.Duration, work func(context.Context, result.Question) (T, error),
) http.Handler {
	tooSlow := fmt.Errorf("it took over %s: try a shorter load or a smaller fleet", timeout)
	inTurn := func(r *http.Request) (made T, err error) {
		ctx, cancel := context.WithTimeoutCause(r.Context(), timeout, tooSlow)
		defer cancel()
		q, err := question(r.URL.Query())
		if err != nil {
			return made, err
		}
		select {
		case p.turn <- struct{}{}:
			defer func() { <-p.turn }()
			return work(ctx, q)
		case <-ctx.Done():
			return made, context.Cause(ctx)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		made, err := inTurn(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(made) // fails only if the browser has gone
	})
}
