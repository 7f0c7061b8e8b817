// Package ci_test runs the GitHub Action's own script against a stub.
package ci_test

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			ID, Run string
			Env     map[string]string
		}
	}
}

// The stub's second argument is --output, and its third the folder.
const stub = `#!/bin/sh
printf '%s|' "$@" >arguments
if [ "$WRITES" = true ]; then mkdir -p "$3" && echo table >"$3/comparison.md"; fi
exit "$CODE"
`

type outcome struct {
	Code            int
	Summary, Output string
	Warned          bool
}

// step runs the script as GitHub does, in a folder that has an earlier comparison.
func step(t *testing.T, with map[string]string, code int, writes bool) (o outcome, arguments string) {
	t.Helper()
	var a action
	data, err := os.ReadFile("../../action.yml")
	dir := t.TempDir()
	if err := errors.Join(err, yaml.Unmarshal(data, &a),
		os.WriteFile(filepath.Join(dir, "setpoint"), []byte(stub), 0o755),
		os.WriteFile(filepath.Join(dir, "summary"), []byte("before\n"), 0o644),
		os.Mkdir(filepath.Join(dir, "setpoint-out"), 0o755),
		os.WriteFile(filepath.Join(dir, "setpoint-out/comparison.md"), []byte("stale\n"), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	inputs := map[string]string{}
	for name, input := range a.Inputs {
		inputs[name] = input.Default
	}
	maps.Copy(inputs, with)

	cmd := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + dir + ":" + os.Getenv("PATH"), "GITHUB_STEP_SUMMARY=summary", "GITHUB_OUTPUT=output",
		"CODE=" + strconv.Itoa(code), "WRITES=" + strconv.FormatBool(writes),
	}
	for _, s := range a.Runs.Steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("an expression is pasted into a script, where it would run as code:\n%s", s.Run)
		}
		if s.ID == "compare" {
			cmd.Args = append(cmd.Args, s.Run)
		}
		for name, expression := range s.Env {
			value, known := inputs[strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")]
			cmd.Env = append(cmd.Env, name+"="+value)
			if !known {
				t.Errorf("%s is %s, which is no input", name, expression)
			}
		}
	}
	said, _ := cmd.CombinedOutput() // the exit code is compared
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // empty if it was not written
		return string(data)
	}
	return outcome{
		Code:    cmd.ProcessState.ExitCode(),
		Summary: read("summary"),
		Output:  read("output"),
		Warned:  strings.Contains(string(said), "::warning::"),
	}, read("arguments")
}

func TestExitCodes(t *testing.T) {
	strict := map[string]string{"fail-on-inconclusive": "true"}
	mistyped := map[string]string{"fail-on-inconclusive": "yes"}
	for name, c := range map[string]struct {
		with   map[string]string
		code   int
		writes bool
		want   outcome
	}{
		"fine":                 {strict, 0, true, outcome{0, "before\ntable\n", "verdict=fine\n", false}},
		"regressed":            {nil, 1, true, outcome{1, "before\ntable\n", "verdict=regressed\n", false}},
		"bad input":            {nil, 2, false, outcome{2, "before\n", "verdict=error\n", false}},
		"inconclusive":         {nil, 3, true, outcome{0, "before\ntable\n", "verdict=inconclusive\n", true}},
		"inconclusive, strict": {strict, 3, true, outcome{3, "before\ntable\n", "verdict=inconclusive\n", false}},
		"nothing measured":     {nil, 3, false, outcome{3, "before\n", "verdict=error\n", false}},
		"killed":               {nil, 137, false, outcome{137, "before\n", "verdict=error\n", false}},
		"a mistyped input":     {mistyped, 3, true, outcome{2, "before\n", "", false}},
	} {
		if got, _ := step(t, c.with, c.code, c.writes); got != c.want {
			t.Errorf("%s (-want +got):\n%s", name, cmp.Diff(c.want, got))
		}
	}
}

func TestInputsArriveAsTheyAre(t *testing.T) {
	for want, with := range map[string]map[string]string{
		"compare|--output|setpoint-out|--|a.yaml|b.yaml|": {"base": "a.yaml", "new": "b.yaml"},
		`compare|--output|my out|--effort|a b|--tolerance|5%|--pairs|8|--seed|*|--|-it's "a"|$(echo b)|`: {
			"base": `-it's "a"`, "new": "$(echo b)", "output": "my out",
			"effort": "a b", "tolerance": "5%", "pairs": "8", "seed": "*",
		},
	} {
		if o, got := step(t, with, 0, true); got != want || o.Summary != "before\ntable\n" {
			t.Errorf("got %s and %+v\nwant %s", got, o, want)
		}
	}
}
