package main

import (
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/testbed"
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

func manual(t *testing.T) map[string]string {
	t.Helper()
	return texts(t, "README.md", "docs/*.md", "docs/*/*.md")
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
	fits := schemas.Check(t, scenarios.Schema())
	_, missing := exec.LookPath("helm")
	testbed.Need(t, missing)
	wholeOnes := 0
	for name, page := range manual(t) {
		for _, block := range scenarioBlocks(t, name, page) {
			text, whole, err := completed(block)
			if err != nil {
				t.Errorf("%s: %v in\n%s", name, err, block)
				continue
			}
			if whole {
				wholeOnes++
			}
			if _, err := scenarios.Parse("testdata/docs/scenario.yaml", []byte(text), everyVariableSet); err != nil {
				t.Errorf("%s, with the files in testdata/docs: %v in\n%s", name, err, text)
			}
			if err := fits(text); err != nil {
				t.Errorf("%s: %v in\n%s", name, err, text)
			}
		}
	}
	if wholeOnes == 0 {
		t.Error("no whole scenario was found")
	}
}

func everyVariableSet(string) (string, bool) { return "http://set.example", true }

func scenarioBlocks(t *testing.T, name, page string) (blocks []string) {
	t.Helper()
	for _, m := range fenced.FindAllStringSubmatch(page, -1) {
		language, text := m[1], m[2]
		if language != "yaml" && language != "yml" && !hasSLO.MatchString(text) {
			continue
		}
		if otherYAML.MatchString(text) {
			t.Logf("%s: not a scenario: %.40q", name, text)
			continue
		}
		blocks = append(blocks, text)
	}
	return blocks
}

// completed adds to a part of a scenario the keys that every one needs.
func completed(block string) (text string, wasWhole bool, err error) {
	var keys map[string]any
	if err := yaml.Unmarshal([]byte(block), &keys); err != nil {
		return "", false, err
	}
	if keys["slo"] != nil {
		return block, true, nil
	}
	text = block + "slo: {latency: 250ms}\n"
	if keys["service"] == nil && keys["profile"] == nil {
		text += "service: {image: shop, cpu: 500m}\n"
	}
	return text, false, nil
}

var (
	// invocation finds the arguments of the program, where it stands as a command.
	invocation = regexp.MustCompile(`(?m)(?:^|[|;&(]|run:)[ \t]*(?:[-$] )?(?:\w+=\S* )*` +
		`(?:\S*/)?setpoint +((?:[^\n#;&)|>]|\|\S)*)`)
	flagName = regexp.MustCompile(`(?:^|[ \[]|:\+)(--?)([a-z][\w-]*)`)
)

// mistakes lists the commands and flags in a script that the program lacks.
func mistakes(script string) (wrong []string, checked int) {
	for _, m := range invocation.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", " "), -1) {
		checked++
		wrong = append(wrong, mistakesIn(strings.Fields(m[1]))...)
	}
	return wrong, checked
}

// mistakesIn checks the arguments of one invocation.
func mistakesIn(words []string) (wrong []string) {
	cmd := rootCommand(io.Discard, io.Discard)
	for len(words) > 0 && cmd.HasSubCommands() && !strings.HasPrefix(words[0], "-") {
		i := slices.IndexFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == words[0] })
		if i < 0 {
			return []string{cmd.CommandPath() + " " + words[0]}
		}
		cmd = cmd.Commands()[i]
		words = words[1:]
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	for _, m := range flagName.FindAllStringSubmatch(strings.Join(words, " "), -1) {
		if dashes, name := m[1], m[2]; !hasFlag(cmd, dashes, name) {
			wrong = append(wrong, cmd.CommandPath()+" "+dashes+name)
		}
	}
	return wrong
}

func hasFlag(cmd *cobra.Command, dashes, name string) bool {
	if dashes == "--" {
		return cmd.Flag(name) != nil
	}
	return len(name) == 1 && cmd.Flags().ShorthandLookup(name) != nil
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
	for name, page := range manual(t) {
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
		total += checked
		if len(wrong) > 0 {
			t.Errorf("%s shows what does not exist: %q", name, wrong)
		}
	}
	if total == 0 {
		t.Error("no command line was found")
	}
}

// TestTheReadmeShowsWhatItsExamplePrints also holds its picture to the one that is drawn.
func TestTheReadmeShowsWhatItsExamplePrints(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("another CPU rounds otherwise, and may find another winner")
	}
	example := regexp.MustCompile("(?s)```console\n\\$ bin/setpoint (\\w+) (\\S+) --price '(.*?)'\n(.*?)```")
	m := example.FindStringSubmatch(texts(t, "README.md")["README.md"])
	command, scenario, price, shown := m[1], m[2], m[3], m[4]
	dir := t.TempDir()
	var printed strings.Builder
	args := []string{command, "../../" + scenario, "--price", price, "-o", dir}
	if code := run(t.Context(), args, &printed, io.Discard); code != fine {
		t.Fatalf("it exits with %d", code)
	}
	for line := range strings.Lines(shown) {
		if line != "...\n" && !strings.Contains(printed.String(), line) {
			t.Errorf("it does not print %q, but\n%s", line, &printed)
		}
	}
	const picture = "docs/change.svg"
	if drawn, _ := os.ReadFile(dir + "/plots/change.svg"); string(drawn) != texts(t, picture)[picture] {
		t.Errorf("%s is out of date: run `make recorded`", picture)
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

var (
	link    = regexp.MustCompile(`\]\(([^)#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// notInAnchor is what a forge drops from a heading.
	notInAnchor = regexp.MustCompile(`[^a-z0-9 -]`)
)

func TestLinksInTheDocs(t *testing.T) {
	pages := manual(t)
	maps.Copy(pages, texts(t, "CHANGELOG.md"))
	for name, page := range pages {
		for _, m := range link.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			file, anchor := name, m[2]
			if m[1] != "" {
				file = filepath.Join(filepath.Dir(name), m[1])
			}
			found := anchor == ""
			for _, h := range heading.FindAllStringSubmatch(pages[file], -1) {
				found = found || anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
			}
			if _, err := os.Stat("../../" + file); err != nil || !found {
				t.Errorf("%s links to %s#%s, which does not exist", name, file, anchor)
			}
		}
	}
}
