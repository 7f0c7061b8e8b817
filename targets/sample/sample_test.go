package sample

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/cputime"
)

func TestShop(t *testing.T) {
	database := filepath.Join(t.TempDir(), "my shop?.db")
	for range 2 {
		if err := Migrate(t.Context(), database); err != nil {
			t.Fatal(err)
		}
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- Serve(ctx, l, Config{Database: database, Pool: 2}) }()

	ask := func(method, path string, body io.Reader, status int, want string) {
		t.Helper()
		req, _ := http.NewRequest(method, "http://"+l.Addr().String()+path, body)
		req.Header.Set("Expect", "100-continue")
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = resp.Body.Close() }()
		if got, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(got), want) {
			t.Errorf("%s %s gave %s %s, want %d with %s", method, path, resp.Status, got, status, want)
		}
	}
	// Item 0 has lots 0 to 1499, of n mod 7 each: 214 rounds of 21, and then 0 and 1.
	ask("GET", "/items/0", nil, 200, `"inStock":4495`)
	ask("GET", "/items/100", nil, 404, "no such item")
	ask("POST", "/orders", strings.NewReader("{}"), 400, "quantity")
	ask("GET", "/metrics", nil, 200, `sample_requests_total{code="200"} 1`)
	ask("GET", "/metrics", nil, 200, `go_sql_max_open_connections{db_name="shop"} 2`)

	// An order that is half sent when the shutdown starts is still taken.
	body, write := io.Pipe()
	go func() {
		_, _ = io.WriteString(write, `{"item": 1,`)
		stop()
		time.Sleep(100 * time.Millisecond)
		_, _ = io.WriteString(write, `"quantity": 2}`)
		_ = write.Close()
	}()
	ask("POST", "/orders", body, 201, "")
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

// A slow machine only makes the share smaller, so noise cannot fail this.
func TestBudgetBoundsCPU(t *testing.T) {
	b := newBudget(0.2)
	began := time.Now()
	before := cputime.Used()
	for id := 0; cputime.Used()-before < 150*time.Millisecond; {
		b.spend(func() { id = int(price(id)) })
	}
	if share := float64(cputime.Used()-before) / float64(time.Since(began)); share > 0.25 {
		t.Errorf("a budget of 0.2 cores let it use %.2f", share)
	}
}

func TestAQuoteUsesTheCPUThatItIsGiven(t *testing.T) {
	const each = 20 * time.Millisecond
	s, err := open(t.Context(), Config{Database: NoDatabase, Spin: each})
	if err != nil {
		t.Fatal(err)
	}
	before := cputime.Used()
	s.quote(httptest.NewRecorder(), httptest.NewRequest("GET", "/quote", nil))
	if used := cputime.Used() - before; used < each {
		t.Errorf("it used %s, want %s", used, each)
	}
}
