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
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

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
			patched, _ := s.Patch(c, w) // some signals need a resource that the file lacks
			all = append(all, patched.Files...)
		}
	}
	return slices.DeleteFunc(all, func(f model.File) bool { return path.Ext(f.Name) != ".tf" })
}

// The providers themselves judge what is written. `make test-tofu` installs them.
func TestTofuAcceptsAllThatIsWritten(t *testing.T) {
	dir := t.TempDir()
	tofu := tofuIn(t, dir)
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
	tofu("get")
	tofu("validate", "-no-color")
	if len(files) < 30 {
		t.Errorf("only %d files were judged", len(files))
	}
}

func tofuIn(t *testing.T, dir string) func(args ...string) string {
	tools := os.Getenv("SETPOINT_TEST_TOFU")
	if tools == "" {
		t.Skip("`make test-tofu` runs it")
	}
	return func(args ...string) string {
		var complaint strings.Builder
		tofu := exec.CommandContext(t.Context(), filepath.Join(tools, "bin", "tofu"), args...)
		tofu.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(tools, "tofurc"))
		tofu.Dir, tofu.Stderr = dir, &complaint
		out, err := tofu.Output()
		if err != nil {
			t.Fatalf("%v\n%s%s", err, out, &complaint)
		}
		return string(out)
	}
}

// offline has the provider plan new resources without asking AWS anything.
const offline = `provider "aws" {
  region                      = "eu-west-1"
  access_key                  = "none"
  secret_key                  = "none"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}
`

// What Setpoint works out from the files must be what OpenTofu plans from them.
func TestTofuPlansWhatIsRead(t *testing.T) {
	dir := t.TempDir()
	tofu := tofuIn(t, dir)
	archive, err := txtar.ParseFile("testdata/planned.txtar")
	if err = errors.Join(err, txtar.Write(archive, dir)); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "provider.tf"), offline)
	tofu("get")
	tofu("plan", "-out=plan")
	write(t, filepath.Join(dir, "plan.json"), tofu("show", "-json", "plan"))
	for name, want := range map[string]string{
		"web": "aws-ecs 2-12 [{cpu 55}]", "api": "aws-ecs 2-30 [{cpu 70} {memory 80}]", "batch": "aws-ec2 0-6 []",
	} {
		var rules []string
		for _, path := range []string{dir, filepath.Join(dir, "plan.json")} {
			file, err := platforms.Open(path, controller.Query{Name: name})
			if err != nil {
				t.Fatal(err)
			}
			if rules = append(rules, fmt.Sprint(file.Rules, counts(file.Config))); summary(file.Source) != want {
				t.Errorf("%s is read from %s as %q, want %q", name, filepath.Base(path), summary(file.Source), want)
			}
		}
		if rules[0] != rules[1] {
			t.Errorf("%s scales as\n%s by its files, and by its plan as\n%s", name, rules[0], rules[1])
		}
	}
}

var variable = regexp.MustCompile(`variable "(\w+)"`)

func write(t *testing.T, name, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}
