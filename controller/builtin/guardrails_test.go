package builtin_test

import (
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// moment is a period's readings. The fleet tracks 100/s, and starts with four.
type moment struct{ rate, database, latency float64 }

func TestGuardrails(t *testing.T) {
	const database model.Signal = "db.cpu"
	hold := model.Guardrails{Downstream: []model.Limit{{Signal: database, Above: 80}}}
	both := hold
	both.Latency = 0.5
	for name, c := range map[string]struct {
		guard   model.Guardrails
		warmup  time.Duration
		moments []moment
		want    []int
		reason  string
	}{
		"a strained database holds a scale-out, and not a scale-in": {
			guard:   hold,
			moments: []moment{{800, 79, 0}, {1200, 81, 0}, {300, 99, 0}, {900, 90, 0}},
			want:    []int{8, 8, 3, 3},
			reason:  "db.cpu is 90%, over its limit of 80%: not growing to 9",
		},
		"latency adds a tenth, up to twice the need, and keeps them while it is high": {
			guard:   model.Guardrails{Latency: 0.5},
			moments: slices.Repeat([]moment{{300, 0, 2}}, 4),
			want:    []int{5, 6, 6, 6},
			reason:  "rps is 50/s a replica against a target of 100/s: kept while latency is high",
		},
		"latency lets go": {
			guard:   model.Guardrails{Latency: 0.5},
			moments: []moment{{400, 0, 0.4}, {400, 0, 0.6}, {400, 0, 0.4}},
			want:    []int{4, 5, 4},
		},
		"latency waits for what it added": {
			guard:   model.Guardrails{Latency: 0.5},
			warmup:  25 * time.Second,
			moments: slices.Repeat([]moment{{400, 0, 2}}, 4),
			want:    []int{5, 5, 5, 6},
			reason:  "latency is 2 s, over its limit of 500 ms: needs 6",
		},
		"latency does not add to a strained database": {
			guard:   both,
			moments: []moment{{400, 95, 2}},
			want:    []int{4},
		},
		"two start at once": {
			guard:   model.Guardrails{Starting: 2},
			warmup:  15 * time.Second,
			moments: slices.Repeat([]moment{{900, 0, 0}}, 5),
			want:    []int{6, 6, 8, 8, 9},
		},
		"a floor while metrics are missing": {
			guard:   model.Guardrails{Floor: 7},
			moments: []moment{{400, 0, 0}, {missing, 0, 0}},
			want:    []int{4, 7},
			reason:  "rps is missing: the floor is 7",
		},
		"which never shrinks a fleet, and goes when they are back": {
			guard:   model.Guardrails{Floor: 7},
			moments: []moment{{900, 0, 0}, {missing, 0, 0}, {200, 0, 0}},
			want:    []int{9, 9, 2},
		},
		"none of them": {
			warmup:  15 * time.Second,
			moments: []moment{{400, 99, 9}, {missing, 0, 0}, {900, 99, 0}},
			want:    []int{4, 4, 9},
		},
	} {
		s := eager()
		s.Guardrails = c.guard
		s.Warmup = units.InSeconds(c.warmup)
		f := newFleet(s, 4)
		var got []int
		var reason string
		for _, m := range c.moments {
			f.others = controller.Readings{{Signal: database, Value: m.database}, {Signal: model.Tail, Value: m.latency}}
			d := f.step(m.rate, missing)
			got = append(got, d.Replicas)
			reason = d.Reason.String()
		}
		if !slices.Equal(got, c.want) || c.reason != "" && reason != c.reason {
			t.Errorf("%s: got %v, %q; want %v, %q", name, got, reason, c.want, c.reason)
		}
	}
}
