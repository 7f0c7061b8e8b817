package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

const (
	chartFile     = "Chart.yaml"
	defaultValues = "values.yaml"
)

// IsChart reports whether a folder is a Helm chart.
func IsChart(f fs.FS) bool { return has(f, chartFile) }

// chart is rendered as a release of its own name.
type chart struct {
	release string
	values  []string
}

var notInRelease = regexp.MustCompile(`[^a-z0-9]+`)

func renderChart(f controller.Folder, values []string) (*Rendered, error) {
	if !installed("helm") {
		return nil, errors.New("it is a Helm chart, and helm is not on PATH: install it with your package manager, " +
			"as in `brew install helm` or `conda install -c conda-forge kubernetes-helm`")
	}
	name := strings.ToLower(fmt.Sprint(path{"name"}.in(firstData(f, chartFile))))
	c := chart{release: cmp.Or(strings.Trim(notInRelease.ReplaceAllString(name, "-"), "-"), "release"), values: values}
	out, err := renderWith(c, f)
	if len(values) > 0 {
		return out, err
	}
	unused := slices.DeleteFunc(controller.FilesIn(f, ".", ".yaml", ".yml"), func(name string) bool {
		return name == defaultValues || !strings.Contains(name, "values")
	})
	unused = append(unused, controller.FilesIn(f, "values", ".yaml", ".yml")...)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, ValuesHint(unused))
	}
	out.Unused = unused
	return out, nil
}

// ValuesHint says how to give a chart more values, and names some files that may have them.
func ValuesHint(unused []string) string {
	hint := "name the values that you deploy it with by --values, or autoscaler.values in a scenario"
	if len(unused) > 0 {
		hint += ": it has " + strings.Join(unused, ", ")
	}
	return hint
}

func firstData(f fs.FS, name string) any {
	if docs := read(f, name).Documents(); len(docs) > 0 {
		return docs[0].Data()
	}
	return nil
}

func (c chart) render(f controller.Folder) ([]byte, error) {
	// Some charts make a ScaledObject only on a cluster that knows of them.
	args := []string{"template", c.release, ".", "--skip-tests", "--api-versions=keda.sh/v1alpha1"}
	for _, name := range c.values {
		args = append(args, "--values=./"+name)
	}
	return run(f, "helm", args...)
}

// where is the line that has the most of a change's keys above it in their order.
func (chart) where(f controller.Folder, c change) string {
	t := templateOf(f, c.object)
	name, lines := t.name, strings.Split(t.text, "\n")
	found := -1
	for _, step := range c.at {
		key := regexp.MustCompile(`(^|[\s{,])` + regexp.QuoteMeta(fmt.Sprint(step)) + `:`)
		if i := slices.IndexFunc(lines[max(0, found):], key.MatchString); i >= 0 && !isIndex(step) {
			found = max(0, found) + i
		}
	}
	if found < 0 {
		return name
	}
	return fmt.Sprintf("%s:%d", name, found+1)
}

// guess is a value that may decide a change.
type guess struct {
	at    path
	value any
	score int
}

func (c chart) attempts(f controller.Folder, wanted change) iter.Seq[controller.Patched] {
	var all []guess
	for _, known := range c.knownValues(f, templateOf(f, wanted.object)) {
		all = append(all, known.guesses(wanted)...)
	}
	slices.SortStableFunc(all, func(a, b guess) int { return cmp.Compare(b.score, a.score) })
	return func(yield func(controller.Patched) bool) {
		for _, g := range all {
			if !yield(c.set(f, g.at, g.value)) {
				return
			}
		}
	}
}

// knownValue is one that a file sets, or that the template asks for.
type knownValue struct {
	at    path
	value any
	asked bool
}

var askedValue = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

func (c chart) knownValues(f controller.Folder, t template) (all []knownValue) {
	byPath := map[string]int{}
	note := func(at path) *knownValue {
		if _, seen := byPath[at.String()]; !seen {
			byPath[at.String()] = len(all)
			all = append(all, knownValue{at: at})
		}
		return &all[byPath[at.String()]]
	}
	for at, v := range walk(t.defaults) {
		note(t.under.then(at...)).value = v
	}
	for _, name := range append([]string{defaultValues}, c.values...) {
		for at, v := range walk(firstData(f, name)) {
			note(at).value = v
		}
	}
	for _, found := range askedValue.FindAllStringSubmatch(t.text, -1) {
		at := t.under.then()
		for key := range strings.SplitSeq(found[1][1:], ".") {
			at = append(at, key)
		}
		note(at).asked = true
	}
	return all
}

// guesses takes a value to be the changed one if it is what was rendered, and to hold it if it has the name
// of a key on the way there.
func (k knownValue) guesses(c change) (all []guess) {
	if c.now == nil {
		return nil
	}
	at, now := c.at, c.now
	for mapping, ok := now.(map[string]any); ok && len(mapping) == 1; mapping, ok = now.(map[string]any) {
		for key, inner := range mapping {
			at, now = at.then(key), inner
		}
	}
	matches := c.was != nil && same(k.value, c.was)
	score := points(matches) + points(k.asked)
	for i, step := range at {
		if strings.EqualFold(fmt.Sprint(step), k.at.key()) && !isIndex(k.at[len(k.at)-1]) && step != "spec" {
			all = append(all, guess{at: k.at.then(at[i+1:]...), value: now, score: score + 1})
		}
	}
	if len(all) == 0 && children(now) == nil && (matches || k.asked && (k.value == nil || k.value == "")) {
		all = append(all, guess{at: k.at, value: now, score: score})
	}
	return all
}

func points(b bool) int {
	if b {
		return 1
	}
	return 0
}

// set edits the last of the files given that has a value, or else the last. The chart's own is edited
// only if none is given, since other releases share it.
func (c chart) set(f controller.Folder, at path, v any) (edit controller.Patched) {
	name := defaultValues
	for i, given := range slices.Backward(c.values) {
		hasIt := at.in(firstData(f, given)) != nil
		if hasIt || i == len(c.values)-1 {
			name = given
		}
		if hasIt {
			break
		}
	}
	// A list replaces the one before it whole, so it is copied first.
	if i := slices.IndexFunc(at, isIndex); i > 0 && at[:i].in(firstData(f, name)) == nil {
		if list := c.lastValue(f, at[:i]); list != nil {
			f = f.With(setValue(f, name, at[:i], list)...)
			edit.Copies = true
		}
	}
	edit.Files = setValue(f, name, at, v)
	return edit
}

func (c chart) lastValue(f controller.Folder, at path) (last any) {
	for _, name := range append([]string{defaultValues}, c.values...) {
		if v := at.in(firstData(f, name)); v != nil {
			last = v
		}
	}
	return last
}

func setValue(f controller.Folder, name string, at path, v any) []model.File {
	if firstData(f, name) != nil {
		return set(read(f, name).Documents()[0], at, v)
	}
	text, _ := controller.ReadText(f, name) // it is missing, or has only comments
	content := strings.TrimLeft(strings.TrimRight(string(text), "\n")+"\n", "\n")
	return []model.File{{Name: name, Content: content + manifest.YAML(nested(at, v))}}
}

func nested(at path, v any) any {
	for _, step := range slices.Backward(at) {
		if isIndex(step) {
			v = []any{v}
		} else {
			v = map[any]any{step: v}
		}
	}
	return v
}
