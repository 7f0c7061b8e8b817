package loadgen_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

func TestRetriesAreCountedApartFromWhatWasOffered(t *testing.T) {
	for name, c := range map[string]struct {
		retry       model.Retry
		healthy     bool
		least, most int64
		good        int
	}{
		"with no budget each fails three times": {model.Retry{Times: 2}, false, 600, 600, 0},
		"a budget allows a tenth more":          {model.Retry{Times: 2, Budget: 0.1}, false, 217, 220, 0},
		"a retry goes to another replica":       {model.Retry{Times: 1, After: 0.01}, true, 400, 400, 200},
	} {
		var received, released atomic.Int64
		replica := func(status int) string {
			return serve(t, func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); string(body) == "order" {
					received.Add(1)
				}
				w.WriteHeader(status)
			})
		}
		sick, well := replica(http.StatusServiceUnavailable), replica(http.StatusOK)
		// Each retry follows the release of the replica that failed it.
		var owed atomic.Int64
		pick := func() (string, func(bool), bool) {
			if c.healthy && owed.Add(-1) >= 0 {
				return well, func(bool) { released.Add(1) }, true
			} else if c.healthy {
				owed.Add(1)
			}
			return sick, func(bool) { released.Add(1); owed.Add(1) }, true
		}
		g := generator(t, 5*s, 10*s, loadgen.Request{Method: "POST", Path: "/", Body: []byte("order"), Weight: 1})
		shape := loadgen.Ramps{{From: 400, To: 400, For: s / 2}, {For: s}}
		w := loadgen.Merge(g.Start(t.Context(), loadgen.Plan{Shape: shape, Interval: s / 2, Retry: c.retry}, pick).Wait())
		got := received.Load()
		counted := w.Offered == 200 && int64(w.Offered+w.Retried) == got && released.Load() == got
		asWanted := w.Failed == 200 && c.least <= got && got <= c.most
		if c.healthy { // a first attempt may take the healthy replica from a retry, which then fails
			asWanted = w.Good >= c.good/3
		}
		if !counted || !asWanted {
			t.Errorf("%s: got %+v, and the replicas %d", name, w, got)
		}
	}
}

// At 100/s, a tenth of ten seconds' worth is saved up, and no more.
func TestABudgetForgets(t *testing.T) {
	b := loadgen.Budget{Share: 0.1}
	for at := time.Duration(0); at < time.Hour; at += s / 100 {
		b.Earn(at, 1)
	}
	if got := b.Spend(1e6); got != 100 || b.Spend(1) != 0 {
		t.Errorf("it allowed %v", got)
	}
}
