package platforms_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// Each archive is a team's files. Its comment has cases: a line with $, a path and flags, and then what is
// read and what changes. The flags --min, --max, --target and --window are the change to make,
// and ~ is a space.
func TestATeamsFiles(t *testing.T) {
	archives, _ := filepath.Glob("testdata/teams/*.txtar")
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if program := strings.TrimSuffix(filepath.Base(path), ".txtar"); program == "helm" || program == "kustomize" {
				_, missing := exec.LookPath(program)
				testbed.Need(t, missing)
			}
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if got := playCases(t, archive); *update {
				archive.Comment = []byte(got)
				err = os.WriteFile(path, txtar.Format(archive), 0o644)
			} else if diff := cmp.Diff(string(archive.Comment), got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

var update = flag.Bool("update", false, "rewrite what is wanted in testdata/teams")

func playCases(t *testing.T, archive *txtar.Archive) (got string) {
	for line := range strings.Lines(string(archive.Comment)) {
		if strings.HasPrefix(line, "# ") || line == "\n" {
			got += line
		}
		if args, isCase := strings.CutPrefix(line, "$ "); isCase {
			dir, _ := filepath.EvalSymlinks(t.TempDir())
			if err := txtar.Write(archive, dir); err != nil {
				t.Fatal(err)
			}
			got += line + strings.ReplaceAll(playCase(t, dir, strings.Fields(args)), dir+"/", "")
		}
	}
	return got
}

func playCase(t *testing.T, dir string, args []string) (got string) {
	q := query
	change := map[string]float64{}
	for i := 1; i < len(args); i += 2 {
		switch value := strings.ReplaceAll(args[i+1], "~", " "); args[i] {
		case "--name":
			q.Name = value
		case "--values":
			q.Values = append(q.Values, filepath.Join(dir, value))
		case "--var-file":
			q.VarFiles = append(q.VarFiles, filepath.Join(dir, value))
		default:
			change[args[i]], _ = strconv.ParseFloat(value, 64)
		}
	}
	file, err := platforms.Open(filepath.Join(dir, args[0]), q)
	if err != nil {
		return "refused: " + err.Error() + "\n"
	}
	got = fmt.Sprintf("%s, scale-in after %s\n", summary(file.Source), file.Config.Settings().ScaleInWindow)
	for _, problem := range file.Problems {
		got += strings.TrimSpace(fmt.Sprintf("problem: %s %s", problem.Code, problem.Name)) + "\n"
	}
	for _, note := range append(file.Rules, file.Notes...) {
		got += "also: " + note + "\n"
	}
	if len(change) > 0 {
		got += playChange(t, file, q, change)
	}
	return got
}

// playChange also applies the diff with patch, and reads the result afresh.
func playChange(t *testing.T, file *controller.File, q controller.Query, change map[string]float64) (got string) {
	settings := file.Config.Settings()
	for name, v := range change {
		map[string]func(){
			"--min": func() { settings.Min = int(v) }, "--max": func() { settings.Max = int(v) },
			"--target": func() { settings.Target = v }, "--window": func() { settings.ScaleInWindow = units.Seconds(v) },
		}[name]()
	}
	r, err := file.Rewrite(file.Config.With(settings), controller.Workload{})
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(r.Diff) {
		if strings.ContainsAny(line[:1], "+-") && !strings.HasPrefix(line, "--- ") {
			got += line
		}
	}
	if r.Copies || r.Shared {
		got += fmt.Sprintf("copies: %t, shared: %t\n", r.Copies, r.Shared)
	}
	for _, edit := range r.ByHand {
		got += text.ByHand(edit) + "\n"
	}
	patch := exec.Command("patch", "-p1")
	patch.Dir, patch.Stdin = filepath.Join(file.Path, r.Above), strings.NewReader(r.Diff)
	if r.Diff == "" {
		return got
	}
	if out, err := patch.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, out, r.Diff)
	}
	again, err := platforms.Open(file.Path, q)
	if err != nil {
		t.Fatal(err)
	}
	want := portable(file.Config.With(settings))
	if diff := cmp.Diff(want, portable(again.Config)); diff != "" && len(r.ByHand) == 0 {
		t.Errorf("with the diff applied (-want +got):\n%s", diff)
	}
	return got
}
