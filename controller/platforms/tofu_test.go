package platforms_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
)

// written is a config on each signal that it can scale on, with every extra and with none.
func written(c controller.Config) (all []controller.Config) {
	for _, signal := range []model.Signal{model.CPU, model.RPS, model.Concurrency, model.Backlog} {
		s := c.Settings()
		s.SetTargets([]model.Target{{Signal: signal, Value: 40}})
		s.Min, s.Max, s.Warmup, s.ScaleInWindow = 3, 30, 45, 120
		if !c.Traits().ScalesOn(signal) {
			continue
		}
		all = append(all, c.With(s))
		s.ScaleInStep, s.WarmPool, s.Predictive = 2, 2, signal == model.CPU
		s.Schedules = []model.Schedule{{From: 10, To: 25, Days: []time.Weekday{time.Monday}, Min: 5}}
		all = append(all, c.With(s))
	}
	return all
}

// terraformWritten has new files for each platform, and a user's whole ones with a diff applied.
func terraformWritten(t *testing.T) (all []model.File) {
	w := controller.Workload{Name: "shop", Image: "shop:1", Queue: &model.Counter{Kind: model.Metric, Name: "waiting"}}
	for _, p := range platforms.All() {
		for _, c := range written(platforms.Default(p)) {
			all = append(all, c.Export(w)...)
		}
	}
	names, _ := fs.Glob(testdata, "whole/*.tf")
	for _, name := range names {
		text, _ := fs.ReadFile(testdata, name)
		s, err := platforms.Read(folderOf(model.File{Name: "main.tf", Content: string(text)}), "main.tf", query)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range written(s.Config) {
			files, _ := s.Patch(c, w) // some signals need a resource that the file lacks
			all = append(all, files...)
		}
	}
	return slices.DeleteFunc(all, func(f model.File) bool { return path.Ext(f.Name) != ".tf" })
}

// The providers themselves judge what is written. `make test-tofu` installs them.
func TestTofuAcceptsAllThatIsWritten(t *testing.T) {
	tools := os.Getenv("SETPOINT_TEST_TOFU")
	if tools == "" {
		t.Skip("`make test-tofu` runs it")
	}
	dir := t.TempDir()
	files := terraformWritten(t)
	var root string
	for i, f := range files {
		module := fmt.Sprint("m", i)
		root += fmt.Sprintf("module %q {\nsource = \"./%[1]s\"\n", module)
		for _, found := range variable.FindAllStringSubmatch(f.Content, -1) {
			root += found[1] + " = terraform_data.unknown.output\n"
		}
		root += "}\n"
		write(t, filepath.Join(dir, module, f.Name), f.Content)
	}
	write(t, filepath.Join(dir, "main.tf"), root+`resource "terraform_data" "unknown" {}`)
	for _, command := range []string{"get", "validate"} {
		tofu := exec.CommandContext(t.Context(), filepath.Join(tools, "bin", "tofu"), command, "-no-color")
		tofu.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(tools, "tofurc"))
		tofu.Dir = dir
		if said, err := tofu.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
	}
	if len(files) < 30 {
		t.Errorf("only %d files were judged", len(files))
	}
}

var variable = regexp.MustCompile(`variable "(\w+)"`)

func write(t *testing.T, name, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}
