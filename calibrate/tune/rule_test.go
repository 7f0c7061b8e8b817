package tune

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios"
)

// With the default pacing, detection takes 40 s, so the reaction time is a minute.
const (
	typed = "profile: {capacity: 400/s, saturation: 500/s, cpu: 80%, useful: 20s}\n"
	aDay  = "{diurnal: {trough: 1000/s, peak: 5000/s}}"
)

func task(t rapid.TB, text string, change func(*model.Profile)) Task {
	t.Helper()
	s, err := scenarios.Parse("s.yaml", []byte("slo: {latency: 250ms}\n"+text), nil)
	if err != nil {
		t.Fatal(err)
	}
	p := s.Known.Profile
	if change != nil {
		change(&p)
	}
	loads := s.Loads(p.Capacity.RPS)
	if !s.HasLoads() {
		loads = s.DefaultLoads(10*p.Capacity.RPS, p.Startup())
	}
	say := func(string, ...any) {}
	return Task{Spec: s.Spec, Profile: p, Loads: loads, Seed: 1, Current: s.Autoscaler.Current, Say: say}
}

// byRule is the arithmetic's answer, with no search.
func byRule(t rapid.TB, text string, change func(*model.Profile)) *result.Recommendation {
	t.Helper()
	task := task(t, text, change)
	all, err := rules(task.Spec, task.Profile, task.Loads)
	if err != nil {
		t.Fatal(err)
	}
	rule := all[0]
	r := &result.Recommendation{
		Obstacles: rule.obstacles(),
		Settings:  rule.shown(rule.Autoscaler.Base.With(rule.settings(rule.plan))),
		Caveats:   rule.signalCaveats(rule.plan),
	}
	r.Feasible = len(r.Obstacles) == 0
	r.SetBy, r.Arithmetic = rule.explain(r.Settings)
	return r
}

func cpuAt(rate units.Rate, percent float64) model.Point {
	return model.Point{Rate: rate, Signals: map[model.Signal]float64{model.CPU: percent}}
}

func TestByHand(t *testing.T) {
	pools := func(limit int) func(*model.Profile) {
		return func(p *model.Profile) {
			p.Connections = &model.Connections{Dependency: "db", PerReplica: 10, Limit: limit}
		}
	}
	flatCPU := func(p *model.Profile) {
		p.Curve = []model.Point{cpuAt(200, 90), cpuAt(400, 97)}
	}
	for name, c := range map[string]struct {
		text     string
		change   func(*model.Profile)
		want     string
		maxBy    string
		obstacle result.Code
	}{
		// 400 ÷ 1.54 is the classic safety factor of 0.65: 260/s, and 20 replicas for 5,000/s.
		"the published sizing": {
			text: "profile: {capacity: 400/s}\nsurge: 0%\nautoscaler: {tolerance: 0%}\n" +
				"loads: [{step: {from: 3250/s, to: 5000/s, at: 1h, hold: 1m, duration: 2h}}, " +
				"{diurnal: {trough: 100/s, peak: 500/s}}]",
			want: "rps 260, 2 to 20", maxBy: "peak",
		},
		// 400 ÷ 1.3 ÷ 1.005 for growth ÷ 1.1 = 278; 6,500 ÷ 270 = 24.07.
		"a day and its surge": {
			text: typed + "loads: [" + aDay + "]",
			want: "rps 270, 2 to 25", maxBy: "peak",
		},
		// CPU is 80% at 400/s, so 61% at 306/s.
		"on CPU": {
			text: typed + "autoscaler: {signal: cpu}\nloads: [" + aDay + "]",
			want: "cpu 55, 2 to 25", maxBy: "peak",
		},
		"never on a plateau": {
			text:   typed + "autoscaler: {signal: cpu}\nloads: [" + aDay + "]",
			change: flatCPU,
			want:   "rps 270, 2 to 25", maxBy: "peak",
		},
		// An hour-long day grows by up to 9.8% in a minute, and by 66% in ten.
		"a steep day": {
			text: typed + "loads: [{diurnal: {trough: 1000/s, peak: 5000/s, period: 1h}}]",
			want: "rps 250, 2 to 26", maxBy: "peak",
		},
		"slow provisioning": {
			text: typed + "autoscaler: {provisioning: 9m}\nlimits: {minReplicas: 1}\n" +
				"loads: [{diurnal: {trough: 4000/s, peak: 5000/s, period: 20m}}]",
			want: "rps 270, 17 to 25", maxBy: "peak",
		},
		"a step to recover from": {
			text: typed + "loads: [" + aDay + ", {step: {from: 500/s, to: 2000/s}, expect: recover}]",
			want: "rps 270, 2 to 25", maxBy: "peak",
		},
		// Five running replicas cost less than running the whole day at a quarter of capacity.
		"a step to hold": {
			text: typed + "loads: [" + aDay + ", {step: {from: 500/s, to: 2000/s}}]",
			want: "rps 270, 5 to 25", maxBy: "peak",
		},
		"a peak too brief to recover in": {
			text: typed + "loads: [" + aDay + ", {spike: {base: 500/s, peak: 2000/s, hold: 30s}, expect: recover}]",
			want: "rps 270, 5 to 25", maxBy: "peak",
		},
		"a rise from nothing": {
			text: typed + "loads: [" + aDay + ", {step: {from: 0/s, to: 1200/s}}]",
			want: "rps 270, 3 to 25", maxBy: "peak",
		},
		// 23 pools fit, and a rolling deploy of 18 replicas runs 23.
		"pools bound max": {
			text:   typed + "loads: [" + aDay + "]",
			change: pools(230),
			want:   "rps 270, 2 to 18", maxBy: "connection limit",
		},
		"too few pools": {
			text:   typed + "loads: [" + aDay + "]",
			change: pools(200),
			want:   "rps 270, 2 to 16", maxBy: "connection limit", obstacle: result.ConnectionLimit,
		},
		"too low a limit": {
			text: typed + "limits: {maxReplicas: 16}\nloads: [" + aDay + "]",
			want: "rps 270, 2 to 16", maxBy: "maxReplicas", obstacle: result.MaxReached,
		},
		"a ceiling that allows it": {
			text: "profile: {capacity: 400/s, saturation: 500/s, ceiling: 10000/s}\nloads: [" + aDay + "]",
			want: "rps 270, 2 to 20", maxBy: "would not help",
		},
		"a ceiling that does not": {
			text: "profile: {capacity: 400/s, saturation: 500/s, ceiling: 3000/s}\nlimits: {maxReplicas: 4}\n" +
				"loads: [" + aDay + "]",
			want: "rps 270, 2 to 4", maxBy: "maxReplicas", obstacle: result.DownstreamBottleneck,
		},
		// A fleet of 21 completes 80% of 21 times one, so each is worth 320/s.
		"replicas that do not add up": {
			text: "profile: {capacity: 400/s, scaling: {1: 500/s, 10: 4000/s}}\nloads: [" + aDay + "]",
			want: "rps 220, 2 to 30", maxBy: "peak",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := byRule(t, c.text, c.change)
			got := fmt.Sprintf("%s %v, %d to %d", r.Signal, r.Target, r.Min, r.Max)
			if got != c.want || !strings.Contains(r.SetBy.Max, c.maxBy) {
				t.Errorf("got %s, max set by %q; want %s, by %q\n%+v", got, r.SetBy.Max, c.want, c.maxBy, r.Arithmetic)
			}
			if r.Feasible != (c.obstacle == "") || !r.Feasible && r.Obstacles[0].Code != c.obstacle {
				t.Errorf("feasible is %v with %v, want %q", r.Feasible, r.Obstacles, c.obstacle)
			}
		})
	}
}

func TestAFeasibleRecommendationHoldsItsStep(t *testing.T) {
	testbed.Property(t, func(t *rapid.T) {
		capacity := rapid.IntRange(2, 2000).Draw(t, "capacity")
		from := rapid.IntRange(0, 5000).Draw(t, "from")
		to := rapid.IntRange(1, 9000).Draw(t, "to")
		limit := rapid.IntRange(2, 200).Draw(t, "limit")
		const scenario = "profile: {capacity: %d/s}\nlimits: {maxReplicas: %d}\nloads: [{step: {from: %d/s, to: %d/s}}]"
		r := byRule(t, fmt.Sprintf(scenario, capacity, limit, from, to), nil)
		if r.Min < 2 || r.Max < r.Min || r.Max > limit || r.Target <= 0 || 1.1*r.Target > float64(capacity) {
			t.Fatalf("%+v", r.Settings)
		}
		// The fewest replicas that the controller could have at the first rate.
		running := min(r.Max, max(r.Min, units.Ceil(float64(from)/(1.1*r.Target))))
		enough := 1.3*float64(max(from, to)) <= float64(limit*capacity)*(1+1e-9)
		if r.Feasible != enough || enough && running*capacity < to {
			t.Fatalf("feasible is %v, with %d running: %+v", r.Feasible, running, r.Settings)
		}
	})
}

// A replica takes 400/s at 80% CPU, and a 30% surge leaves it 307/s, less a day's growth.
func TestEachPlatformGetsItsOwnTarget(t *testing.T) {
	for platform, want := range map[string]string{
		"hpa":     "[{cpu 55}] warm-up 20 s",
		"keda":    "[{rps 270}] warm-up 20 s",
		"knative": "[{rps 300}] warm-up 20 s",
		"aws-ec2": "[{rps 300}] warm-up 2.3 min",
		"gcp":     "[{cpu 60}] warm-up 20 s",
	} {
		r := byRule(t, typed+"loads: ["+aDay+"]\nautoscaler: {platform: "+platform+"}", nil)
		if got := fmt.Sprint(r.Targets(), " warm-up ", r.Warmup); got != want {
			t.Errorf("%s: %s, want %s", platform, got, want)
		}
	}
}

func TestNoTargetGoesOnAPlateau(t *testing.T) {
	r := byRule(t, typed+"loads: ["+aDay+"]\nsurge: 100%\nautoscaler: {signal: cpu}", func(p *model.Profile) {
		for rate, cpu := range map[units.Rate]float64{100: 45, 260: 47} {
			p.Curve = append(p.Curve, cpuAt(rate, cpu))
		}
	})
	if r.Signal != model.RPS || !strings.Contains(r.Caveats[0], "hardly moves") {
		t.Errorf("it recommends %s, with %q", r.Signal, r.Caveats)
	}
}
