package platforms_test

import (
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
)

var (
	testdata = os.DirFS("testdata")
	query    = controller.Query{Metrics: map[string]controller.Metric{
		"hits": {Signal: model.RPS, Scale: 60}, "http_requests_per_second": controller.Is(model.RPS), "http_requests_in_flight": controller.Is(model.Concurrency),
	}}
)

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

const sidecar = " the CPU that container istio-proxy uses (its request is counted)"

var ownFiles = map[string]string{
	"app.yaml":     "hpa 1-10 [{cpu 80}]" + sidecar,
	"list.json":    "hpa 1-10 [{rps 100}]",
	"v1.yaml":      "hpa 1-10 [{cpu 80}]",
	"v2beta1.yaml": "hpa 1-10 [{rps 20}] memory=70",
	"keda.yaml":    "keda 0-10 [{rps 20}]",
	"knative.yaml": "knative 0-10 [{concurrency 70}]",
	"ec2.tf":       "aws-ec2 1-10 [{rps 20}]",
	"ecs":          "aws-ecs 1-10 []",
	"gcp.tf":       "gcp 1-10 [{cpu 65}]",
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
	if s.Workload.Container != "web" || s.CPURequest != 0.25 || s.Probe != (controller.Probe{Delay: 20 * time.Second, Period: 10 * time.Second}) {
		t.Errorf("the Deployment is read as %+v, %+v", s.Workload, s.Probe)
	}
}

func TestChangedFiles(t *testing.T) {
	for _, c := range []struct{ name, from, to, want string }{
		{"app.yaml", "\n", "\r\n", ownFiles["app.yaml"]},
		{"app.yaml", "# The shop", "\ufeff# The shop", ownFiles["app.yaml"]},
		{"app.yaml", "maxReplicas: 10", "maxReplicas: {{ .Values.max }}", "!is a Helm template: render it"},
		{"app.yaml", "maxReplicas: 10", "maxReplicas: ${MAX}", `!app.yaml:23: spec.maxReplicas is the variable "${MAX}"`},
		{"app.yaml", "minReplicas: 1", "minReplicas: 11", "!want a number from 11"},
		{"app.yaml", "minReplicas", "minReplica", ownFiles["app.yaml"] + "; spec.minReplica"},
		{"app.yaml", "200m", "1e999999999", "!want a positive quantity"},
		{"app.yaml", "HorizontalPodAutoscaler", "VerticalPodAutoscaler", "!has Deployment, VerticalPodAutoscaler: want"},
		{"app.yaml", "metadata: {name: shop}", "metadata: {name: other}", "hpa 1-10 [] cpu=0.2 a CPU target in cores, which needs the request: add the Deployment to the file, or give service.cpu"},
		{"keda.yaml", "0 8 * * *", "at eight", "!want a cron expression"},
		{"knative.yaml", "maxScale", "max-scale", ownFiles["knative.yaml"]},
		{"knative.yaml", "maxScale", "max-scael", "knative 0-0 [{concurrency 70}] spec.template.metadata.annotations.autoscaling.knative.dev/max-scael"},
		{"ec2.tf", "  default = 5\n", "", "!it depends on var.busiest, which has no value"},
		{"ec2.tf", "20 * 60", "try(var.absent, 60)", "!it depends on var.absent"},
		{"ec2.tf", "20 * 60", "local.per_minute + 1", "!it depends on local.per_minute"},
		{"ec2.tf", "ALBRequestCountPerTarget", "ASGAverageNetworkIn", "aws-ec2 1-10 [] ASGAverageNetworkIn=1200"},
		{"gcp.tf", "0.65", "65", "!gcp.tf:9: in google_compute_region_autoscaler.shop, target is 65"},
	} {
		text, _ := fs.ReadFile(testdata, c.name)
		reads(t, fstest.MapFS{c.name: {Data: []byte(strings.ReplaceAll(string(text), c.from, c.to))}}, c.name, query, c.want)
	}
}

func TestPublicFiles(t *testing.T) {
	fsys := os.DirFS(testbed.Shared(t, "manifests"))
	for file, want := range map[string]string{
		"hpa-v1-cpu.yaml":                                 "hpa 1-10 [{cpu 50}]",
		"hpa-v1-cluster-dump.yaml":                        "!11 autoscalers: pick one with --name, or autoscaler.name in a scenario: cartservice-memory-hpa, ",
		"hpa-v1-cluster-dump.yaml frontend-cpu-hpa":       "hpa 2-100 [{cpu 70}]",
		"hpa-v1-cluster-dump.yaml cartservice-memory-hpa": "hpa 2-100 [] memory=60",
		"hpa-v2beta1-pods-rps.yaml":                       "hpa 2-10 [] http_requests=10",
		"hpa-v2beta2-milli-rps-and-cpu.yaml":              "hpa 1-10 [{cpu 80}] http_requests_per_second=0.5",
		"hpa-v2beta2-behavior.yaml":                       "hpa 1-10 [{cpu 80}] memory=70",
		"hpa-v2-cpu-99.yaml":                              "hpa 2-4 [{cpu 99}]",
		"hpa-v2-pods-object-external.yaml":                "hpa 1-10 [] queue-length=1000 requests-per-second=10 app-queue-length=30",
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

// counts is how a config behaves through a rise and a fall.
func counts(c controller.Config) (all []int) {
	f := testbed.NewFleet(c, 3)
	for _, rate := range []float64{100, 900, 900, 40, 40, 0} {
		for range 8 {
			all = append(all, f.Run(rate, time.Minute))
		}
	}
	return all
}

func alike(t *rapid.T, fsys fs.FS, name string, q controller.Query, want controller.Config, files []model.File) {
	s, err := platforms.Read(fsys, name, q)
	if err != nil {
		t.Fatalf("%v\n%v", err, files)
	}
	a, b := s.Config.Settings(), want.Settings()
	// A file has a schedule only in the platform's terms, and its own order of signals.
	for _, s := range []*model.Settings{&a, &b} {
		s.Schedules = nil
		s.SetTargets(slices.SortedFunc(slices.Values(s.Targets()), func(a, b model.Target) int { return strings.Compare(string(a.Signal), string(b.Signal)) }))
	}
	if !reflect.DeepEqual(a, b) || !slices.Equal(counts(s.Config), counts(want)) {
		t.Fatalf("read back as\n%+v, giving %v; want\n%+v, giving %v\n%v", a, counts(s.Config), b, counts(want), files)
	}
}

func TestAnExportIsValidAndReadsBackTheSame(t *testing.T) {
	w := controller.Workload{Name: "shop", Port: 8080, ReadyPath: `/ready?"a": #b`, CPURequest: 0.25, Boot: 20 * time.Second, Drain: time.Second}
	exported := func(t *rapid.T, c controller.Config) {
		files := c.Export(w)
		for _, f := range files {
			var knative struct {
				APIVersion, Kind string
				Metadata         any
				Spec             struct {
					Template struct {
						Metadata any
						Spec     struct {
							corev1.PodSpec
							ContainerConcurrency, TimeoutSeconds int
						}
					}
				}
			}
			into := map[string]any{"hpa.yaml": new(autoscalingv2.HorizontalPodAutoscaler), "deployment-patch.yaml": new(appsv1.Deployment), "service.yaml": &knative}[f.Name]
			if into != nil && yaml.UnmarshalStrict([]byte(f.Content), into) != nil {
				t.Fatalf("%v\n%s", yaml.UnmarshalStrict([]byte(f.Content), into), f.Content)
			}
			if strings.HasSuffix(f.Name, ".tf") && string(hclwrite.Format([]byte(f.Content))) != f.Content {
				t.Fatalf("it is not formatted:\n%s", f.Content)
			}
		}
		alike(t, fstest.MapFS{files[0].Name: {Data: []byte(files[0].Content)}}, files[0].Name, controller.Query{CPURequest: w.CPURequest}, c, files)
	}
	onEveryPlatform(t, func(t *rapid.T, c controller.Config) {
		if c.Settings().Platform != model.Builtin { // its export is a scenario, and is tested as one
			exported(t, retuned(t, c, true))
		}
	})
	testbed.Property(t, func(t *rapid.T) {
		s, _ := platforms.Read(testdata, rapid.SampledFrom([]string{"app.yaml", "keda.yaml", "knative.yaml", "ec2.tf", "ecs"}).Draw(t, "file"), query)
		exported(t, retuned(t, s.Config, true))
	})
}

func TestAPatchedFileReadsBackTheSame(t *testing.T) {
	for name := range ownFiles {
		t.Run(name, func(t *testing.T) {
			testbed.Property(t, func(t *rapid.T) {
				s, _ := platforms.Read(testdata, name, query)
				tuned := retuned(t, s.Config, true)
				files, err := s.Patch(tuned)
				if err != nil && name == "gcp.tf" && strings.Contains(err.Error(), "backend service") {
					return
				} else if err != nil {
					t.Fatal(err)
				}
				patched := fstest.MapFS{}
				_ = fs.WalkDir(testdata, name, func(path string, _ fs.DirEntry, _ error) error {
					if text, err := fs.ReadFile(testdata, path); err == nil {
						patched[path] = &fstest.MapFile{Data: text}
					}
					return nil
				})
				for _, f := range files {
					patched[f.Name].Data = []byte(f.Content)
				}
				alike(t, patched, name, query, tuned, files)
			})
		})
	}
}

func TestADiffHasOnlyTheTunedValues(t *testing.T) {
	for name, want := range map[string]string{
		"app.yaml": `-  minReplicas: 1   # to save money
-  maxReplicas: 10
+  minReplicas: 3   # to save money
+  maxReplicas: 12
-        averageValue: 200m
+        averageValue: 125m
+  behavior:
+    scaleDown:
+      stabilizationWindowSeconds: 420
`,
		"ec2.tf": `-  per_minute = 20 * 60
+  per_minute = 3000
-  min_size = 1 # to save money
-  max_size = max(var.busiest, 10)
+  min_size = 3 # to save money
+  max_size = 12
`,
	} {
		s, _ := platforms.Read(testdata, name, query)
		settings := s.Config.Settings()
		settings.Target, settings.Min, settings.Max, settings.ScaleInWindow = 50, 3, 12, 420
		files, _ := s.Patch(s.Config.With(settings))
		diff, err := platforms.Diff(testdata, files)
		var changed string
		for line := range strings.Lines(diff) {
			if strings.ContainsAny(line[:1], "+-") && line[1] != line[0] {
				changed += line
			}
		}
		if err != nil || changed != want {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
