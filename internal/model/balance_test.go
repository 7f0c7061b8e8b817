package model_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// With a lifetime L, a share t/L of the clients has reconnected by a time t, and half of those go to a second replica.
func TestANewReplicaGetsOnlyThoseWhoReconnect(t *testing.T) {
	b := model.Balancer[string]{
		Balance: model.RoundRobin, Clients: model.Clients{Count: 40, Lifetime: 100}, Rand: rand.New(rand.NewPCG(1, 1)),
	}
	shareOfNew := func(at time.Duration, ready ...string) (share float64) {
		const requests = 20_000
		for range requests {
			if b.Choose(at, ready) == "new" {
				share += 1.0 / requests
			}
		}
		return share
	}
	shareOfNew(0, "old")
	for _, c := range []struct {
		at    time.Duration
		ready []string
		want  float64
	}{
		{time.Second, []string{"old", "new"}, 0},
		{50 * time.Second, []string{"old", "new"}, 0.25},
		{100 * time.Second, []string{"old", "new"}, 0.5},
		{101 * time.Second, []string{"new"}, 1},
	} {
		if got := shareOfNew(c.at, c.ready...); got < c.want-0.02 || got > c.want+0.02 {
			t.Errorf("at %s the new one has %.2f, want %.2f", c.at, got, c.want)
		}
	}
}
