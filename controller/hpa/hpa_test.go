package hpa

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
)

var standard = tolerance{down: 0.1, up: 0.1}

// sample is a pod's usage, if it has one.
func sample(usage *int64) (int64, bool) {
	if usage == nil {
		return 0, false
	}
	return *usage, true
}

func TestProposalVectors(t *testing.T) {
	type input struct {
		Current, Ready int
		Percent        int64      `json:"target_percent"`
		Target         int64      `json:"target_milli"`
		Value          int64      `json:"value_milli"`
		Type           TargetType `json:"target_type"`
		Pods           []struct {
			State   string
			Usage   *int64 `json:"usage_milli"`
			Request int64  `json:"request_milli"`
		}
	}
	fromPods := func(m Metric, in input) int {
		var pods []Pods
		for _, p := range in.Pods {
			pod, kept := map[string]Pods{
				"ready":       {Ready: true, Age: time.Hour, Since: time.Hour},
				"never_ready": {Age: time.Hour, Since: time.Hour},
				"just_ready":  {Ready: true, Age: time.Minute, Since: 5 * time.Second},
				"pending":     {Pending: true},
			}[p.State]
			if !kept {
				continue
			}
			pod.Count = 1
			pod.Request = p.Request
			pod.Window = 15 * time.Second
			pod.Usage, pod.Sampled = sample(p.Usage)
			pods = append(pods, pod)
		}
		if n, _, ok := m.fromPods(in.Current, pods, standard); ok {
			return n
		}
		return in.Current
	}
	testbed.Vectors(t, "hpa_cpu", func(in input) int { return fromPods(cpuAt(in.Percent), in) })
	testbed.Vectors(t, "hpa_pods_metric", func(in input) int {
		return fromPods(Metric{Source: PerPod, Type: AverageValue, Target: in.Target}, in)
	})
	testbed.Vectors(t, "hpa_single_value", func(in input) int {
		m := Metric{Type: in.Type, Target: in.Target}
		n, _ := m.fromValue(Input{Current: in.Current, Status: in.Current, Ready: in.Ready}, in.Value, standard)
		return n
	})
}

type past struct {
	Age             units.Seconds `json:"age_s"`
	Proposal, Delta int
}

func oldestFirst(a, b past) int { return cmp.Compare(b.Age, a.Age) }

func TestStabilizationVectors(t *testing.T) {
	testbed.Vectors(t, "hpa_stabilize", func(in struct {
		Path              string
		Current, Proposal int
		History           []past
		Up                units.Seconds `json:"up_window_s"`
		Down              units.Seconds `json:"down_window_s"`
	}) int {
		c := Default()
		c.Downscale = in.Down.Duration()
		if in.Path == "behavior" {
			c.Behavior = &Behavior{Up: Rules{Window: new(in.Up.Duration())}}
		}
		a := NewAutoscaler(c)
		for _, p := range slices.SortedFunc(slices.Values(in.History), oldestFirst) {
			a.stabilize(-p.Age.Duration(), in.Current, p.Proposal)
		}
		return a.stabilize(0, in.Current, in.Proposal)
	})
}

func TestRateLimitVectors(t *testing.T) {
	type rules struct {
		Select   Select
		Policies []struct {
			Type   string
			Value  int
			Period units.Seconds `json:"period_s"`
		}
	}
	convert := func(in rules) Rules {
		r := Rules{Select: in.Select}
		for _, p := range in.Policies {
			r.Policies = append(r.Policies, Policy{Percent: p.Type == "Percent", Value: p.Value, Period: p.Period.Duration()})
		}
		return r
	}
	testbed.Vectors(t, "hpa_rate_limit", func(in struct {
		Current, Stabilized, Min, Max int
		Behavior                      *struct{ Up, Down rules }
		Changes                       []past `json:"past_changes"`
	}) int {
		c := Default()
		c.Min, c.Max = in.Min, in.Max
		if in.Behavior != nil {
			c.Behavior = &Behavior{Up: convert(in.Behavior.Up), Down: convert(in.Behavior.Down)}
		}
		a := NewAutoscaler(c)
		for _, p := range in.Changes {
			a.grown = append(a.grown, resize{at: -p.Age.Duration(), by: p.Delta})
		}
		return a.limit(0, in.Current, in.Stabilized)
	})
}

// recordedSync is one sync of the real controller.
type recordedSync struct {
	T        units.Seconds `json:"t_s"`
	Current  int
	Status   int `json:"status_replicas"`
	Proposal *int
	Replicas int
	Served   map[string]struct {
		Error  any
		Value  int64         `json:"value_milli"`
		Sample units.Seconds `json:"sample_s"`
		Window units.Seconds `json:"window_s"`
	}
	Proposed *units.Seconds `json:"proposal_s"`
	Resized  *units.Seconds `json:"resized_s"`
	Pods     []struct {
		Count    int
		Phase    string
		Deleting bool
		Ready    *bool
		Started  *units.Seconds `json:"started_s"`
		Changed  units.Seconds  `json:"ready_changed_s"`
		Usage    *int64         `json:"usage_milli"`
	}
}

func (s recordedSync) input(c *Config, request int64) Input {
	in := Input{Current: s.Current, Status: s.Status}
	cpu := s.Served["cpu"]
	var pods []Pods
	for _, p := range s.Pods {
		ready := p.Ready != nil && *p.Ready
		if ready && p.Phase == "Running" {
			in.Ready += p.Count
		}
		if p.Deleting || p.Phase == "Failed" {
			continue
		}
		usage, sampled := sample(p.Usage)
		pods = append(pods, Pods{
			Count:     p.Count,
			Pending:   p.Phase == "Pending",
			Ready:     ready,
			Undated:   p.Ready == nil || p.Started == nil,
			Age:       (s.T - *cmp.Or(p.Started, &s.T)).Duration(),
			Since:     (s.T - p.Changed).Duration(),
			Request:   request,
			Sampled:   sampled,
			Usage:     usage,
			SampleAge: (s.T - cpu.Sample).Duration(),
			Window:    cpu.Window.Duration(),
		})
	}
	for _, m := range c.Metrics {
		served := s.Served["external"]
		if m.Source == Resource {
			served = cpu
		}
		in.Answers = append(in.Answers, Answer{Failed: served.Error != nil, Pods: pods, Value: served.Value})
	}
	return in
}

// readSpec uses the same reader as a user's file, and takes every custom metric for a rate.
func readSpec(t *testing.T, spec json.RawMessage) *Config {
	t.Helper()
	object := `{"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "spec": ` + string(spec) + `}`
	f := manifest.Parse("hpa.json", []byte(object))
	found := find(f)[0]
	q := controller.Query{Metrics: map[string]controller.Metric{}}
	for _, m := range found.Read(q).Metrics {
		q.Metrics[m.Name] = controller.Is(cmp.Or(m.Signal, model.RPS))
	}
	c := found.Read(q).Config.(*Config)
	if f.Err() != nil {
		t.Fatal(f.Err())
	}
	return c
}

func TestEverySyncOfTheRealController(t *testing.T) {
	var file struct {
		Timelines []struct {
			Name    string
			Request int64 `json:"request_milli"`
			Spec    json.RawMessage
			Syncs   []recordedSync
		}
	}
	testbed.Known(t, "hpa-recordings.json", &file)
	var syncs int
	for _, timeline := range file.Timelines {
		c := readSpec(t, timeline.Spec)
		// Once at the recorded times, and once on the exact clock that a simulation has.
		recorded, exact := NewAutoscaler(c), NewModel(c, controller.Start{})
		for i, s := range timeline.Syncs {
			in := s.input(c, timeline.Request)
			proposal := *cmp.Or(s.Proposal, new(noProposal))
			at := cmp.Or(s.Proposed, s.Resized, &s.T).Duration()
			if d := recorded.Sync(at, in); d.Replicas != s.Replicas || recorded.proposal != proposal {
				t.Errorf("%s, sync %d: %d proposed and %d set; the real one had %d and %d",
					timeline.Name, i, recorded.proposal, d.Replicas, proposal, s.Replicas)
			}
			if d := exact.Decide(time.Duration(i)*c.SyncPeriod, in); d.Replicas != s.Replicas {
				t.Errorf("%s, sync %d on an exact clock: %d set; the real one had %d",
					timeline.Name, i, d.Replicas, s.Replicas)
			}
			syncs++
		}
	}
	if syncs < 224 {
		t.Errorf("only %d syncs were replayed", syncs)
	}
}

func TestThePipelineInFrontOfIt(t *testing.T) {
	c := Default()
	c.Max = 100
	c.Metrics = []Metric{{Metric: controller.Is(model.CPU), Source: Resource, Type: Utilization, Target: 50}}
	f := testbed.NewFleet(c, 2)
	f.Boot = 40 * time.Second
	if n := f.Run(108, 10*time.Minute); n != 2 {
		t.Fatalf("8%% over the target gave %d", n)
	}
	// CPU stops at 100%, so however heavy the load, the fleet only doubles once a start-up.
	if took, n := f.Until(2000); took < 20*time.Second || took > c.Traits().Detection || n != 4 {
		t.Fatalf("it went to %d after %v", n, took)
	}
	if took, n := f.Until(2000); took < f.Boot+c.Resolution || n != 8 {
		t.Fatalf("then to %d after %v", n, took)
	}
	f.Run(2000, 20*time.Minute)
	if took, n := f.Until(100); took < 5*time.Minute || took > 6*time.Minute || n != 2 {
		t.Errorf("it fell to %d after %v; want the whole surplus gone after the window", n, took)
	}
}
