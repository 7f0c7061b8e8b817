// Package explore serves the page on which settings are tried. It is handed the
// function that simulates, and the page only draws what that gives.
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
	"strconv"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

//go:embed page
var files embed.FS

// Simulate answers a question, or says what is wrong with it.
type Simulate func(context.Context, result.Question) (*result.Answer, error)

// Page is a server on loopback.
type Page struct {
	// Opening is the query that the address starts with.
	Opening string

	listener net.Listener
	simulate Simulate
	// turn lets one question be worked on at a time.
	turn chan struct{}
}

// Stated limits.
const (
	// timeout is the longest that a question may wait and be worked on.
	timeout        = 10 * time.Second
	maxHeaderBytes = 32 << 10
)

// Listen takes a port, or with zero a free one.
func Listen(port uint16, simulate Simulate) (*Page, error) {
	l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return &Page{listener: l, simulate: simulate, turn: make(chan struct{}, 1)}, err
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
	mux.HandleFunc("GET /answer", p.answer)
	server := &http.Server{
		Handler:           private(mux),
		ReadHeaderTimeout: timeout,
		WriteTimeout:      2 * timeout,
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
		Dials:    map[string]float64{},
	}
	for key := range query {
		if key == "load" || key == "platform" || key == "signal" {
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

func (p *Page) answer(w http.ResponseWriter, r *http.Request) {
	if err := p.writeAnswer(w, r); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// writeAnswer has written nothing if it returns an error.
func (p *Page) writeAnswer(w http.ResponseWriter, r *http.Request) error {
	tooSlow := fmt.Errorf("it took over %s: try a shorter load or a smaller fleet", timeout)
	ctx, cancel := context.WithTimeoutCause(r.Context(), timeout, tooSlow)
	defer cancel()
	q, err := question(r.URL.Query())
	if err != nil {
		return err
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	a, err := p.simulate(ctx, q)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(a) // fails only if the browser has gone
	return nil
}
