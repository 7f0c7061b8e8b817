package loadgen_test

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/setpoint/setpoint/loadgen"
)

// varied is POST /USER/NUMBER, with the user's key in a header and the number in the body.
func varied() loadgen.Request {
	return loadgen.Request{
		Name: "varied", Method: "POST", Header: http.Header{"Key": {"{{key}}"}}, Weight: 1,
		Vary: &loadgen.Variation{
			Columns: [][]string{{"a/b", "c"}, {"key-1", "key-2"}},
			Ranges:  []loadgen.Range{{From: 7, To: 8}},
			Path: loadgen.Template{Gaps: []loadgen.Gap{
				{Before: "/", Value: 0, Escape: loadgen.InPath}, {Before: "/", Value: 2},
			}},
			Body:   loadgen.Template{Gaps: []loadgen.Gap{{Before: "[", Value: 2}}, End: "]"},
			Header: map[string]loadgen.Template{"Key": {Gaps: []loadgen.Gap{{Value: 1}}}},
		},
	}
}

func TestDrawsKeepARowTogetherAndFollowTheSeed(t *testing.T) {
	sent := func(seed uint64) map[string]int {
		var mu sync.Mutex
		seen := map[string]int{}
		addr := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			mu.Lock()
			defer mu.Unlock()
			seen[r.RequestURI+" "+r.Header.Get("Key")+" "+string(body)]++
		})
		mix := []loadgen.Request{varied()}
		g := seeded(t, loadgen.Traffic{Mix: mix, Arrivals: loadgen.Even, Latency: 30 * s, Timeout: 60 * s}, seed)
		defer g.Close()
		attack(t, g, 0, always(addr))
		return seen
	}
	got, want := sent(1), []string{"/a%2Fb/7 key-1 [7]", "/a%2Fb/8 key-1 [8]", "/c/7 key-2 [7]", "/c/8 key-2 [8]"}
	if !slices.Equal(slices.Sorted(maps.Keys(got)), want) {
		t.Errorf("got %v, want %q", got, want)
	}
	for request, n := range got {
		if n < 32 || n > 68 { // 50 of 200, and three standard deviations
			t.Errorf("%s was sent %d times", request, n)
		}
	}
	if again, other := sent(1), sent(2); !maps.Equal(again, got) || maps.Equal(other, got) {
		t.Errorf("seed 1 gave %v and %v, and seed 2 %v", got, again, other)
	}
}

func TestTryFindsValuesBeyondTheData(t *testing.T) {
	for _, missing := range []string{"/a%2Fb/7", "/c/8"} {
		addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.RequestURI == missing {
				w.WriteHeader(http.StatusNotFound)
			}
		})
		err := generator(t, s, 10*s, varied()).Try(t.Context(), addr)
		if err == nil || !strings.Contains(err.Error(), "> POST "+missing+"\n> Key: {{key}}\n") {
			t.Errorf("without %s: %v", missing, err)
		}
	}
}
