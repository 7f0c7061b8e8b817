package platforms_test

import (
	"io/fs"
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

// portable is the settings that a file keeps. It has a schedule only in the platform's terms, and
// its own order of signals.
func portable(c controller.Config) model.Settings {
	s := c.Settings()
	s.Schedules = nil
	s.Grace = 0 // it is the workload's
	targets := s.Targets()
	slices.SortFunc(targets, func(a, b model.Target) int { return strings.Compare(string(a.Signal), string(b.Signal)) })
	s.SetTargets(targets)
	return s
}

func alike(t *rapid.T, fsys fs.FS, name string, q controller.Query, want controller.Config, files []model.File) {
	s, err := platforms.Read(fsys, name, q)
	if err != nil {
		t.Fatalf("%v\n%v", err, files)
	}
	a, b := portable(s.Config), portable(want)
	if !reflect.DeepEqual(a, b) || !slices.Equal(counts(s.Config), counts(want)) {
		t.Fatalf("read back as\n%+v, giving %v; want\n%+v, giving %v\n%v", a, counts(s.Config), b, counts(want), files)
	}
}

// knativeService has the fields that an export may use.
type knativeService struct {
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

func isValid(t *rapid.T, f model.File) {
	objects := map[string]any{
		"hpa.yaml":              new(autoscalingv2.HorizontalPodAutoscaler),
		"deployment-patch.yaml": new(appsv1.Deployment),
		"service.yaml":          new(knativeService),
	}
	if into, known := objects[f.Name]; known {
		if err := yaml.UnmarshalStrict([]byte(f.Content), into); err != nil {
			t.Fatalf("%v\n%s", err, f.Content)
		}
	}
	if strings.HasSuffix(f.Name, ".tf") && string(hclwrite.Format([]byte(f.Content))) != f.Content {
		t.Fatalf("it is not formatted:\n%s", f.Content)
	}
}

func TestAnExportIsValidAndReadsBackTheSame(t *testing.T) {
	w := controller.Workload{
		Name: "shop", Port: 8080, ReadyPath: `/ready?"a": #b`, CPURequest: 0.25, Boot: 20 * time.Second, Drain: time.Second,
	}
	exported := func(t *rapid.T, c controller.Config) {
		files := c.Export(w)
		for _, f := range files {
			isValid(t, f)
		}
		alike(t, folderOf(files[0]), files[0].Name, controller.Query{CPURequest: w.CPURequest}, c, files)
	}
	onEveryPlatform(t, func(t *rapid.T, c controller.Config) {
		if c.Settings().Platform != model.Builtin { // its export is a scenario, and is tested as one
			exported(t, retuned(t, c, true))
		}
	})
	testbed.Property(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"app.yaml", "keda.yaml", "knative.yaml", "ec2.tf", "ecs"}).Draw(t, "file")
		s, _ := platforms.Read(testdata, name, query)
		exported(t, retuned(t, s.Config, true))
	})
}

// patchedCopy is a file or a folder of testdata, with some files replaced.
func patchedCopy(name string, files []model.File) fs.FS {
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
	return patched
}

func TestAPatchedFileReadsBackTheSame(t *testing.T) {
	for name := range ownFiles {
		t.Run(name, func(t *testing.T) {
			testbed.Property(t, func(t *rapid.T) {
				s, _ := platforms.Read(testdata, name, query)
				tuned := retuned(t, s.Config, true)
				patched, err := s.Patch(tuned, s.Workload)
				files := patched.Files
				if err != nil && name == "gcp.tf" && strings.Contains(err.Error(), "backend service") {
					return
				}
				if err != nil || len(patched.ByHand) > 0 {
					t.Fatal(err, patched.ByHand)
				}
				alike(t, patchedCopy(name, files), name, query, tuned, files)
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
+  max_size = max(var.busiest, 12)
`,
	} {
		s, _ := platforms.Read(testdata, name, query)
		settings := s.Config.Settings()
		settings.Target = 50
		settings.Min, settings.Max = 3, 12
		settings.ScaleInWindow = 420
		patched, _ := s.Patch(s.Config.With(settings), s.Workload)
		diff, err := platforms.Diff(testdata, patched.Files[0], name)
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

// Lines that a file has twice must not be shown as changed, since the changed ones are put in reports.
func TestADiffIsShortAmongRepeatedLines(t *testing.T) {
	twice := strings.Repeat("a\nb\nsecret\nc\n", 2)
	original := model.File{Name: "f", Content: twice + "1\n" + twice + "2\n" + twice}
	diff, err := platforms.Diff(folderOf(original), model.File{Name: "f", Content: twice + twice + "3\n" + twice}, "f")
	if err != nil || strings.Contains(diff, "-secret") || !strings.Contains(diff, "+3") {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestTheBetaProvidersScaleInControlIsPatched(t *testing.T) {
	folder := folderOf(model.File{Name: "beta.tf", Content: `resource "google_compute_autoscaler" "shop" {
  autoscaling_policy {
    min_replicas = 1
    max_replicas = 9
    scale_down_control {
      max_scaled_down_replicas {
        fixed = 7
      }
    }
  }
}
`})
	s, err := platforms.Read(folder, "beta.tf", query)
	if err != nil {
		t.Fatal(err)
	}
	settings := s.Config.Settings()
	settings.ScaleInStep = 2
	patched, err := s.Patch(s.Config.With(settings), s.Workload)
	if files := patched.Files; err != nil || len(files) != 1 || !strings.Contains(files[0].Content, "fixed = 2") {
		t.Errorf("got %v, %v", files, err)
	}
}
