package scenarios_test

import (
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

func TestTheBuiltinExportReadsBackTheSame(t *testing.T) {
	want := must(t, minimal+`autoscaler:
  signals: [{signal: 'metric:jobs{queue="a: b"}', target: 2.5}, {signal: rps, target: 50}]
  steps: [{signal: concurrency, above: 9, add: 50%}, {signal: rps, below: 5/s, remove: 2}]
  schedules: [{from: "22:30", to: 6:00, days: fri-mon, zone: Asia/Tokyo, min: 6}]
  max: 9
  warmup: 4s
  tolerance: 12.5%
  predictive: true
  warmPool: 2
`, nil).Autoscaler.Current
	same(t, "schedule", want.Settings().Schedules, []model.Schedule{
		{From: 1350, To: 360, Days: []time.Weekday{0, 1, 5, 6}, Zone: "Asia/Tokyo", Min: 6},
	})
	got := must(t, minimal+want.Export(controller.Workload{Provisioning: time.Minute})[0].Content, nil).Autoscaler
	same(t, "settings", got.Current.Settings(), want.Settings())
	same(t, "provisioning", got.Supply.Provisioning, time.Minute)
}

var configs = map[string]string{
	"hpa.yaml": `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler,
 spec: {scaleTargetRef: {name: shop}, minReplicas: 3, maxReplicas: 9, metrics: [
  {type: Resource, resource: {name: cpu, target: {averageUtilization: 60}}},
  {type: Resource, resource: {name: memory, target: {averageUtilization: 60}}},
  {type: Pods, pods: {metric: {name: hits}, target: {averageValue: 3k}}}]}}
---
{kind: Deployment, metadata: {name: shop}, spec: {template: {spec: {containers: [
  {name: a, image: a, resources: {requests: {cpu: 100m}, limits: {cpu: 1}}}]}}}}`,
}

func TestAConfigFile(t *testing.T) {
	s := must(t, minimal+"autoscaler: {file: hpa.yaml, metrics: {hits: rpm}, assume: {syncPeriod: 30s}}", configs)
	a := s.Autoscaler
	same(t, "settings", a.Current.Settings(), model.Settings{
		Platform: model.HPA, Signal: "cpu", Target: 60,
		Also: []model.Target{{Signal: "memory", Value: 60}, {Signal: "rps", Value: 50}},
		Min:  3, Max: 9, ScaleInWindow: 300, Grace: 30,
	})
	same(t, "period", a.Current.Traits().Period, 30*time.Second)
	same(t, "the floor and the max", []int{s.Limits.MinReplicas, *s.Limits.OwnMax}, []int{3, 9})
	same(t, "CPU", s.CPURequest.String()+" of "+s.Fleet.Service.CPULimit.String(), "100m of 1 CPU")
}

func TestAutoscalerMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"file: hpa.yaml":  `it scales on "hits": say what that stands for`,
		"file: gone.yaml": "no such file",
		"file: hpa.yaml, metrics: {hits: ignore, hit: rps}":    `names "hit", but the file has`,
		"file: hpa.yaml, metrics: {hits: rps}, platform: keda": "want hpa, which the file is for",
		"file: hpa.yaml, metrics: {hits: rps}, max: 2":         "want at least the file's min (3)",
		"platform: hpa, period: 1s":                            "only the built-in controller",
		"platform: hpa, warmup: 1m":                            "this hpa config has no such setting",
		"platform: hpa, min: 0":                                "cannot start a replica from zero",
		"platform: hpa, assume: {sync: 1s}":                    "hpa assumes syncPeriod, ",
		"platform: gcp, assume: {period: 0s}":                  "want a time from 1s",
		"platform: knative, signal: 'metric:a'":                "can scale on: one of [rps concurrency]",
		"steps: [{signal: rps, above: 5, remove: 1}]":          "want above with add",
		"schedules: [{from: 8am, to: '9:00', min: 2}]":         "want a time of day",
		"nodes: {pods: 4}":                                     "autoscaler.nodes.delay is missing",
	} {
		if _, err := read(t, minimal+"autoscaler: {"+text+"}", configs); !says(err, want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
