package loop_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

const s = time.Second

// plant steps a second at a time, and notes its orders.
type plant struct {
	now, end time.Duration
	replicas int
	orders   []loop.Order
	injected []string
}

func (p *plant) Advance(context.Context) (loop.Snapshot, bool) {
	p.now += s
	seen := loop.Snapshot{T: p.now}
	seen.Totals = controller.Readings{{}}
	seen.Groups = []controller.Group{{Count: p.replicas, Age: s}}
	return seen, p.now <= p.end
}

func (p *plant) Add(o loop.Order) {
	p.replicas += o.Count
	p.orders = append(p.orders, o)
}

func (p *plant) Remove(n int) { p.replicas -= n }

func (p *plant) InjectFault(f model.Fault, delay time.Duration) {
	p.injected = append(p.injected, fmt.Sprint(f.Kind, " at ", p.now, " after ", delay))
}

func (*plant) Finish() loop.History { return loop.History{} }

// script decides by its clock, and is its own config.
type script struct {
	controller.Config
	traits controller.Traits
	counts map[time.Duration]int
	pool   int
	age    time.Duration
	blind  []time.Duration
}

func (c *script) Traits() controller.Traits                  { return c.traits }
func (c *script) New(controller.Start) controller.Controller { return c }
func (c *script) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	n, due := c.counts[now]
	c.age = o.Groups[0].Age
	if len(o.Totals) == 0 {
		c.blind = append(c.blind, now)
	}
	return controller.Decision{Replicas: n, Pool: c.pool, Reason: controller.Reason{Rule: "time"}}, due
}

func TestTheControllerRunsOnItsOwnClock(t *testing.T) {
	c := &script{counts: map[time.Duration]int{20 * s: 3, 30 * s: 9, 50 * s: 1}}
	p := &plant{end: 9 * s, replicas: 2}
	record, err := loop.Run(t.Context(), p, loop.Setup{
		Config: c, Speed: 10, Most: 5,
		Supply: controller.Supply{Provisioning: 40 * s},
		Keep:   func(int, int) bool { return true },
	})
	want := []result.Decision{
		{T: 2, From: 2, To: 3, Reason: "time"},
		{T: 3, From: 3, To: 5, Reason: "time"},
		{T: 5, From: 5, To: 1, Reason: "time"},
	}
	if err != nil || !slices.Equal(record.Decisions, want) || !record.Capped {
		t.Fatalf("got %+v, %v", record, err)
	}
	if c.age != 10*s || p.orders[0].Delay != 4*s {
		t.Errorf("got orders %v and an age of %v", p.orders, c.age)
	}
}

func TestFaultsStrikeOnTimeAndMetricsComeBack(t *testing.T) {
	c := new(script)
	p := &plant{end: 9 * s, replicas: 2}
	_, err := loop.Run(t.Context(), p, loop.Setup{
		Config: c, Speed: 2, Most: 5,
		Supply: controller.Supply{Provisioning: 40 * s},
		Faults: []model.Fault{{Kind: model.LoseMetrics, At: 2, For: 3}, {Kind: model.Kill, At: 4}},
	})
	injected := []string{"kill at 4s after 20s"}
	blind := []time.Duration{6 * s, 8 * s, 10 * s}
	if err != nil || !slices.Equal(p.injected, injected) || !slices.Equal(c.blind, blind) {
		t.Errorf("it struck %q, and was blind at %v; %v", p.injected, c.blind, err)
	}
}

func TestSupply(t *testing.T) {
	for name, c := range map[string]struct {
		supply  controller.Supply
		script  script
		want    []loop.Order
		standby time.Duration
	}{
		"a probe that starts late": {
			supply: controller.Supply{Provisioning: 5 * s, Probe: controller.Probe{Delay: 30 * s, Period: 10 * s}},
			script: script{counts: map[time.Duration]int{s: 4}},
			want:   []loop.Order{{Count: 2, Delay: 30 * s}},
		},
		"pods wait for a node, which goes when it is not needed": {
			supply: controller.Supply{Nodes: &controller.Nodes{Spare: 1, Pods: 3, Delay: 90 * s}},
			script: script{counts: map[time.Duration]int{s: 4, 31 * s: 7, 200 * s: 2, 900 * s: 2, 901 * s: 4}},
			want: []loop.Order{
				{Count: 1}, {Count: 1, Delay: 90 * s},
				{Count: 2, Delay: 60 * s}, {Count: 1, Delay: 90 * s},
				{Count: 1}, {Count: 1, Delay: 90 * s},
			},
		},
		"a warm pool empties and refills": {
			supply: controller.Supply{Provisioning: 60 * s},
			script: script{
				traits: controller.Traits{Resume: s, Booted: true},
				pool:   2,
				counts: map[time.Duration]int{s: 2, 2 * s: 5, 71 * s: 6, 72 * s: 7},
			},
			want: []loop.Order{
				{Count: 2, Delay: s, Booted: true}, {Count: 1, Delay: 60 * s},
				{Count: 1, Delay: 60 * s},
				{Count: 1, Delay: s, Booted: true},
			},
			standby: 2 * 999 * s,
		},
	} {
		p := &plant{end: 1000 * s, replicas: 2}
		setup := loop.Setup{Config: &c.script, Supply: c.supply, Boot: 10 * s, Speed: 1, Most: 100}
		record, _ := loop.Run(t.Context(), p, setup)
		if !slices.Equal(p.orders, c.want) || record.Standby != c.standby {
			t.Errorf("%s: %v, with %v on standby", name, p.orders, record.Standby)
		}
	}
}

// Four replicas are ordered at 2 s and take a minute to come. One is taken back before the change at 10 s.
func TestARelayKeepsWhatIsOnItsWay(t *testing.T) {
	first, second := &plant{end: 20 * s, replicas: 2}, &plant{end: 5 * s}
	relay := loop.NewRelay(first, loop.State{}, 10*s, func(loop.State) (loop.Plant, error) { return second, nil })
	c := &script{counts: map[time.Duration]int{2 * s: 6, 4 * s: 5}}
	setup := loop.Setup{Config: c, Speed: 1, Most: 9, From: 10 * s, Supply: controller.Supply{Provisioning: 60 * s}}
	if _, err := loop.Run(t.Context(), relay, setup); err != nil {
		t.Fatal(err)
	}
	// This plant's replicas never turn ready, so the first two start again.
	if want := []loop.Order{{Count: 2}, {Count: 3, Delay: 52 * s}}; !slices.Equal(second.orders, want) {
		t.Errorf("the second plant got %v, want %v", second.orders, want)
	}
}
