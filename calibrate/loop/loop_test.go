package loop_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
)

// plant steps a second at a time for ten seconds.
type plant struct {
	now      time.Duration
	replicas int
}

func (p *plant) Advance(context.Context) (loop.Seen, bool) {
	p.now += time.Second
	return loop.Seen{T: p.now, Observation: controller.Observation{Replicas: make([]controller.Replica, p.replicas)}}, p.now < 10*time.Second
}
func (p *plant) Scale(n int)        { p.replicas = n }
func (*plant) Finish() loop.History { return loop.History{} }

// clock asks for as many replicas as its clock has seconds.
type clock struct{ observations int }

func (*clock) Period() time.Duration                           { return 10 * time.Second }
func (c *clock) Observe(time.Duration, controller.Observation) { c.observations++ }
func (*clock) Decide(now time.Duration) controller.Decision {
	return controller.Decision{Replicas: int(now.Round(time.Second).Seconds()), Reason: "time"}
}

func TestTheControllerRunsOnItsOwnClock(t *testing.T) {
	c := new(clock)
	var heard []result.Decision
	record, err := loop.Run(t.Context(), new(plant), c, 10./3, func(d result.Decision) { heard = append(heard, d) })
	var want []result.Decision
	for i := range 3 {
		want = append(want, result.Decision{T: units.Seconds(3 * (i + 1)), From: 10 * i, To: 10 * (i + 1), Reason: "time"})
	}
	if err != nil || !slices.Equal(record.Decisions, want) || !slices.Equal(heard, want) || c.observations != 9 {
		t.Errorf("got %v after %d observations, %v; want %v after 9", record.Decisions, c.observations, err, want)
	}
}
