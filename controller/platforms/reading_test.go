package platforms_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
)

var (
	testdata = os.DirFS("testdata")
	query    = controller.Query{Metrics: map[string]controller.Metric{
		"hits":                     {Signal: model.RPS, Scale: 60},
		"http_requests_per_second": controller.Is(model.RPS),
		"http_requests_in_flight":  controller.Is(model.Concurrency),
	}}
)

func folderOf(f model.File) fs.FS { return fstest.MapFS{f.Name: {Data: []byte(f.Content)}} }

// summary has the settings, and the names of what is left out.
func summary(s *controller.Source) string {
	c := s.Config.Settings()
	text := fmt.Sprint(c.Platform, " ", c.Min, "-", c.Max, " ", c.Targets())
	for _, m := range s.Metrics {
		if m.Signal == "" {
			text += fmt.Sprintf(" %s=%v", m.Name, m.Target)
		}
	}
	return strings.TrimSpace(text + " " + strings.Join(s.Unmodelled, "; "))
}

const (
	sidecar  = " what container istio-proxy uses, which is taken as nothing"
	lowering = " Google's own lowering of the concurrency limit on an instance that is short of CPU"
)

var ownFiles = map[string]string{
	"app.yaml":        "hpa 1-10 [{cpu 80}]" + sidecar,
	"list.json":       "hpa 1-10 [{rps 100}]",
	"v1.yaml":         "hpa 1-10 [{cpu 80}]",
	"v2beta1.yaml":    "hpa 1-10 [{rps 20} {memory 70}]",
	"keda.yaml":       "keda 0-10 [{rps 20}]",
	"knative.yaml":    "knative 0-10 [{concurrency 70}]",
	"cloudrun.yaml":   "cloud-run 0-10 [{cpu 60} {concurrency 24}]" + lowering,
	"whole/run-v1.tf": "cloud-run 0-100 [{cpu 60} {concurrency 48}]" + lowering,
	"whole/run-v2.tf": "cloud-run 0-100 [{cpu 60} {concurrency 24}]" + lowering,
	"whole/ecs.tf":    "aws-ecs 2-12 [{cpu 75}]",
	"whole/ec2.tf":    "aws-ec2 1-12 [{cpu 75}]",
	"ec2.tf":          "aws-ec2 1-10 [{rps 20}]",
	"ecs":             "aws-ecs 1-10 []",
	"gcp.tf":          "gcp 1-10 [{cpu 65}]",
}

func reads(t *testing.T, fsys fs.FS, name string, q controller.Query, want string) {
	t.Helper()
	s, err := platforms.Read(fsys, name, q)
	if fragment, refused := strings.CutPrefix(want, "!"); refused {
		if err == nil || !strings.Contains(err.Error(), fragment) {
			t.Errorf("%s: got %v, want an error with %q", name, err, fragment)
		}
	} else if err != nil {
		t.Errorf("%s: %v", name, err)
	} else if summary(s) != want {
		t.Errorf("%s is read as %q, want %q", name, summary(s), want)
	}
}

func TestReading(t *testing.T) {
	for name, want := range ownFiles {
		reads(t, testdata, name, query, want)
	}
	s, _ := platforms.Read(testdata, "app.yaml", query)
	probe := controller.Probe{Delay: 20 * time.Second, Period: 10 * time.Second}
	if s.Workload.Container != "web" || s.CPURequest != 0.25 || s.Probe != probe {
		t.Errorf("the Deployment is read as %+v, %+v", s.Workload, s.Probe)
	}
}

func TestChangedFiles(t *testing.T) {
	for _, c := range []struct{ name, from, to, want string }{
		{"app.yaml", "\n", "\r\n", ownFiles["app.yaml"]},
		{"app.yaml", "# The shop", "\ufeff# The shop", ownFiles["app.yaml"]},
		{"app.yaml", "maxReplicas: 10", "maxReplicas: {{ .Values.max }}", "!is a Helm template: give the chart"},
		{"app.yaml", "maxReplicas: 10", "maxReplicas: ${MAX}", `!app.yaml:23: spec.maxReplicas is the variable "${MAX}"`},
		{"app.yaml", "minReplicas: 1", "minReplicas: 11", "!want a number from 11"},
		{"app.yaml", "minReplicas", "minReplica", ownFiles["app.yaml"] + "; spec.minReplica"},
		{"app.yaml", "200m", "1e999999999", "!want a positive quantity"},
		{"app.yaml", "HorizontalPodAutoscaler", "VerticalPodAutoscaler", "!has Deployment, VerticalPodAutoscaler: want"},
		{"app.yaml", "metadata: {name: shop}", "metadata: {name: other}", "hpa 1-10 [] cpu=0.2 " +
			"a CPU target in cores, which needs the request: add the Deployment to the file, or give service.cpu"},
		{"keda.yaml", "0 8 * * *", "at eight", "!want a cron expression"},
		{"knative.yaml", "maxScale", "max-scale", ownFiles["knative.yaml"]},
		{"knative.yaml", "maxScale", "max-scael",
			"knative 0-0 [{concurrency 70}] spec.template.metadata.annotations.autoscaling.knative.dev/max-scael"},
		{"ec2.tf", "  default = 5\n", "", "!max_size depends on var.busiest, which has no value"},
		{"ec2.tf", "20 * 60", "try(var.absent, 60)", "!depends on var.absent"},
		{"ec2.tf", "20 * 60", "local.per_minute + 1", "!depends on local.per_minute"},
		{"ec2.tf", "ALBRequestCountPerTarget", "ASGAverageNetworkIn", "aws-ec2 1-10 [] ASGAverageNetworkIn=1200"},
		{"gcp.tf", "0.65", "65", "!gcp.tf:9: in google_compute_region_autoscaler.shop, target is 65"},
	} {
		text, _ := fs.ReadFile(testdata, c.name)
		changed := model.File{Name: c.name, Content: strings.ReplaceAll(string(text), c.from, c.to)}
		reads(t, folderOf(changed), c.name, query, c.want)
	}
}

func TestPublicFiles(t *testing.T) {
	fsys := os.DirFS(testbed.Shared(t, "manifests"))
	const (
		pickOne    = "!11 autoscalers: pick one with --name, or autoscaler.name in a scenario: cartservice-memory-hpa, "
		threeKinds = "queue-length=1000 requests-per-second=10 app-queue-length=30"
	)
	for file, want := range map[string]string{
		"hpa-v1-cpu.yaml":                                 "hpa 1-10 [{cpu 50}]",
		"hpa-v1-cluster-dump.yaml":                        pickOne,
		"hpa-v1-cluster-dump.yaml frontend-cpu-hpa":       "hpa 2-100 [{cpu 70}]",
		"hpa-v1-cluster-dump.yaml cartservice-memory-hpa": "hpa 2-100 [{memory 60}]",
		"hpa-v2beta1-pods-rps.yaml":                       "hpa 2-10 [] http_requests=10",
		"hpa-v2beta2-milli-rps-and-cpu.yaml":              "hpa 1-10 [{cpu 80}] http_requests_per_second=0.5",
		"hpa-v2beta2-behavior.yaml":                       "hpa 1-10 [{cpu 80} {memory 70}]",
		"hpa-v2-cpu-99.yaml":                              "hpa 2-4 [{cpu 99}]",
		"hpa-v2-pods-object-external.yaml":                "hpa 1-10 [] " + threeKinds,
		"keda-prometheus-scale-to-zero.yaml":              "keda 0-100 [] prometheus=0.05",
		"keda-cloudwatch-alb.yaml":                        "keda 1-10 [] aws-cloudwatch=100",
		"keda-rabbitmq-multidoc.yaml":                     "keda 0-30 [{backlog 5}]",
		"keda-http-addon.yaml":                            "!has HTTPScaledObject: want",
		"knative-concurrency.yaml":                        "knative 0-0 [{concurrency 7}]",
		"knative-rps.yaml":                                "knative 0-0 [{rps 105}]",
		"knative-three-services-defaults.yaml":            "!load-test-always, load-test-zero, load-test-200",
		"tf-asg-cpu-warmup.tf":                            "aws-ec2 1-3 [{cpu 25}]",
		"tf-ecs-step-scaling.tf":                          "aws-ecs 1-0 []",
		"refuse-tf-variables-only.tf":                     "!var.target_value",
		"refuse-helm-template-hpa.yaml":                   "!Helm template",
	} {
		file, name, _ := strings.Cut(file, " ")
		reads(t, fsys, file, controller.Query{Name: name}, want)
	}
}

func TestAnUnknownTypeOfCPUTargetIsRefused(t *testing.T) {
	scaled := model.File{Name: "keda.yaml", Content: `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
spec:
  scaleTargetRef: {name: shop}
  triggers: [{type: cpu, metadata: {type: odd, value: "60"}}]
`}
	reads(t, folderOf(scaled), scaled.Name, query, "!want one of [Utilization AverageValue]")
}
