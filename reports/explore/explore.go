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
	"slices"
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

// patience is the longest that a question may wait and be worked on.
const patience = 10 * time.Second

// Listen takes a port, or with zero a free one.
func Listen(port uint16, simulate Simulate) (*Page, error) {
	l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return &Page{listener: l, simulate: simulate, turn: make(chan struct{}, 1)}, err
}

// URL is the address to open.
func (p *Page) URL() string {
	return (&url.URL{Scheme: "http", Host: p.listener.Addr().String(), Path: "/", RawQuery: p.Opening}).String()
}

// Serve returns when ctx ends.
func (p *Page) Serve(ctx context.Context) error {
	page, _ := fs.Sub(files, "page") // it is embedded
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /answer", p.answer)
	server := &http.Server{Handler: private(mux), ReadHeaderTimeout: patience, WriteTimeout: 2 * patience, MaxHeaderBytes: 32 << 10}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// private keeps other sites out. One whose name has been pointed at loopback still sends
// that name, and one that asks from a page of its own is marked as doing so by the browser.
func private(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		local := slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: r.Host}).Hostname())
		own := slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site")) && slices.Contains([]string{"", "http://" + r.Host}, r.Header.Get("Origin"))
		// A link to the page itself may be followed from anywhere.
		if link := r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"; !local || !own && !link {
			http.Error(w, "this page is only for the machine that it runs on", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func question(query url.Values) (result.Question, error) {
	q := result.Question{Load: query.Get("load"), Platform: model.Platform(query.Get("platform")), Signal: model.Signal(query.Get("signal")), Dials: map[string]float64{}}
	for key := range query {
		if key == "load" || key == "platform" || key == "signal" {
			continue
		}
		v, err := strconv.ParseFloat(query.Get(key), 64)
		if q.Dials[key] = v; err != nil {
			return q, fmt.Errorf("%.40s is %.40q: want a number", key, query.Get(key))
		}
	}
	return q, nil
}

func (p *Page) answer(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeoutCause(r.Context(), patience, fmt.Errorf("it took over %s: try a shorter load or a smaller fleet", patience))
	defer cancel()
	var a *result.Answer
	q, err := question(r.URL.Query())
	if err == nil {
		select {
		case p.turn <- struct{}{}:
			defer func() { <-p.turn }()
			a, err = p.simulate(ctx, q)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(a) // fails only if the browser has gone
}
