package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/testbed/schemas"
	"github.com/setpoint/setpoint/scenarios"
)

// texts reads the repository's files that match, by name.
func texts(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob("../../" + pattern)
		if len(paths) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			all[strings.TrimPrefix(path, "../../")] = string(data)
		}
	}
	return all
}

var (
	fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inline = regexp.MustCompile("`([^`]+)`")
	// otherYAML marks a workflow, a GitLab job, a compose file or a manifest.
	otherYAML = regexp.MustCompile(`(?m)^[\s-]*(uses|script|services|kind):`)
	hasSLO    = regexp.MustCompile(`(?m)^slo:`)
)

// Every YAML block is a scenario or a part of one, unless it is plainly something else.
func TestScenariosInTheDocs(t *testing.T) {
	fits, whole := schemas.Check(t, scenarios.Schema()), 0
	for name, page := range texts(t, "README.md", "docs/*.md") {
		for _, m := range fenced.FindAllStringSubmatch(page, -1) {
			language, text := m[1], m[2]
			if language != "yaml" && language != "yml" && !hasSLO.MatchString(text) {
				continue
			}
			var keys map[string]any
			if otherYAML.MatchString(text) {
				t.Logf("%s: not a scenario: %.40q", name, text)
				continue
			} else if err := yaml.Unmarshal([]byte(text), &keys); err != nil {
				t.Errorf("%s: %v in\n%s", name, err, text)
				continue
			}
			if keys["slo"] != nil {
				whole++
			} else {
				text += "slo: {latency: 250ms}\n"
			}
			if keys["slo"] == nil && keys["service"] == nil && keys["profile"] == nil {
				text += "service: {image: shop, cpu: 500m}\n"
			}
			_, err := scenarios.Parse("testdata/docs/scenario.yaml", []byte(text), func(string) (string, bool) { return "set", true })
			if err != nil {
				t.Errorf("%s, with the files in testdata/docs: %v in\n%s", name, err, text)
			}
			if err := fits(text); err != nil {
				t.Errorf("%s: %v in\n%s", name, err, text)
			}
		}
	}
	if whole == 0 {
		t.Error("no whole scenario was found")
	}
}

var (
	// invocation finds the arguments of the program, where it stands as a command.
	invocation = regexp.MustCompile(`(?m)(?:^|[|;&(]|run:)[ \t]*(?:[-$] )?(?:\w+=\S* )*(?:\S*/)?setpoint +((?:[^\n#;&)|>]|\|\S)*)`)
	flagName   = regexp.MustCompile(`(?:^|[ \[]|:\+)(--?)([a-z][\w-]*)`)
)

// mistakes lists the commands and flags in a script that the program lacks.
func mistakes(script string) (wrong []string, checked int) {
	for _, m := range invocation.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", " "), -1) {
		checked++
		cmd, words := rootCommand(io.Discard, io.Discard), strings.Fields(m[1])
		for ; len(words) > 0 && cmd.HasSubCommands() && !strings.HasPrefix(words[0], "-"); words = words[1:] {
			i := slices.IndexFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == words[0] })
			if i < 0 {
				wrong, words = append(wrong, cmd.CommandPath()+" "+words[0]), nil
				break
			}
			cmd = cmd.Commands()[i]
		}
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		for _, f := range flagName.FindAllStringSubmatch(strings.Join(words, " "), -1) {
			if f[1] == "--" && cmd.Flag(f[2]) == nil || f[1] == "-" && (len(f[2]) > 1 || cmd.Flags().ShorthandLookup(f[2]) == nil) {
				wrong = append(wrong, cmd.CommandPath()+" "+f[1]+f[2])
			}
		}
	}
	return wrong, checked
}

func TestMistakesAreFound(t *testing.T) {
	for script, want := range map[string]string{
		"bin/setpoint calibrate s.yaml -o out --effort=quick # not --this":  "",
		"setpoint --version | grep -q x; go build ./cmd/setpoint -x":        "",
		"$ setpoint calibrat s.yaml":                                        "setpoint calibrat",
		"  - A=1 setpoint tune s.yaml \\\n --effort quick":                  "setpoint tune --effort",
		"cd x && setpoint measure S [--effort quick|normal] [--fast] [-x]":  "setpoint measure --fast, setpoint measure -x",
		"source <(setpoint completion csh)":                                 "setpoint completion csh",
		`run: setpoint run s.yaml ${A:+--seed "$A"} ${B:+--pace "$B"} -- x`: "setpoint run --pace",
	} {
		if wrong, checked := mistakes(script); strings.Join(wrong, ", ") != want || checked != 1 {
			t.Errorf("%s: %d checked, and %q wrong: want %q", script, checked, wrong, want)
		}
	}
}

func TestCommandLinesInTheDocs(t *testing.T) {
	scripts := texts(t, "action.yml", "examples/ci/*.yml")
	for name, page := range texts(t, "README.md", "docs/*.md") {
		for _, m := range fenced.FindAllStringSubmatch(page, -1) {
			scripts[name] += m[2]
		}
		for _, m := range inline.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			scripts[name] += strings.ReplaceAll(m[1], "\n", " ") + "\n"
		}
	}
	total := 0
	for name, script := range scripts {
		wrong, checked := mistakes(script)
		if total += checked; len(wrong) > 0 {
			t.Errorf("%s shows what does not exist: %q", name, wrong)
		}
	}
	if total == 0 {
		t.Error("no command line was found")
	}
}

func TestTheReadmeShowsWhatItsExamplePrints(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("another CPU rounds otherwise, and may find another winner")
	}
	shown := regexp.MustCompile("(?s)```console\n\\$ bin/setpoint (\\w+) (\\S+)\n(.*?)```").FindStringSubmatch(texts(t, "README.md")["README.md"])
	var printed strings.Builder
	if code := run(t.Context(), []string{shown[1], "../../" + shown[2], "-o", t.TempDir()}, &printed, io.Discard); code != fine {
		t.Fatalf("it exits with %d", code)
	}
	for line := range strings.Lines(shown[3]) {
		if line != "...\n" && !strings.Contains(printed.String(), line) {
			t.Errorf("it does not print %q, but\n%s", line, &printed)
		}
	}
}

func TestEveryCommandHasAnExampleOfItself(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if wrong, _ := mistakes(cmd.Example); len(wrong) > 0 || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the example of %s is %q, with %q wrong", cmd.CommandPath(), cmd.Example, wrong)
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(rootCommand(io.Discard, io.Discard))
}
