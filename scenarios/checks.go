package scenarios

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

type checkFile struct {
	JSON     map[string]string `yaml:"json"`
	Header   map[string]string `yaml:"header"`
	Contains []string          `yaml:"contains"`
	Regex    []string          `yaml:"regex"`
}

type captureFile struct {
	JSON   string `yaml:"json"`
	Header string `yaml:"header"`
	Cookie string `yaml:"cookie"`
	Regex  string `yaml:"regex"`
}

func (d *decoder) checks(path string, f *checkFile) (all []loadgen.Check) {
	if f == nil {
		return nil
	}
	add := func(field loadgen.Field, test loadgen.Test, at, want string) {
		if !d.has(at) {
			test = loadgen.Absent
		}
		all = append(all, loadgen.Check{Field: field, Test: test, Want: loadgen.Template{End: want}, Written: want})
	}
	for _, key := range slices.Sorted(maps.Keys(f.JSON)) {
		add(loadgen.Field{JSON: d.jsonPaths(key)}, loadgen.Equals, path+".json."+key, f.JSON[key])
	}
	for _, name := range slices.Sorted(maps.Keys(f.Header)) {
		add(loadgen.Field{Header: name}, loadgen.Contains, path+".header."+name, f.Header[name])
	}
	for i, text := range f.Contains {
		if text == "" {
			d.bad(index(path+".contains", i), "want some text, since every answer contains none")
		}
		add(loadgen.Field{}, loadgen.Contains, index(path+".contains", i), text)
	}
	for i, text := range f.Regex {
		at := index(path+".regex", i)
		add(loadgen.Field{Pattern: d.pattern(at, text)}, loadgen.Present, at, "")
	}
	return all
}

func (d *decoder) captures(path string, files map[string]captureFile) (all []loadgen.Capture) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f, at := files[name], child(path, name)
		field := loadgen.Field{Header: f.Header, Cookie: f.Cookie}
		if f.JSON != "" {
			field.JSON = d.jsonPaths(f.JSON)
		}
		if f.Regex != "" {
			field.Pattern = d.pattern(at+".regex", f.Regex)
		}
		places := len(slices.DeleteFunc([]string{f.JSON, f.Header, f.Cookie}, func(s string) bool { return s == "" }))
		switch {
		case places > 1 || places == 0 && f.Regex == "":
			d.bad(at, "want one of json, header and cookie, or regex, such as {json: id}")
		case f.Header != "" && !httpguts.ValidHeaderFieldName(f.Header):
			d.bad(at+".header", "want a header's name")
		}
		all = append(all, loadgen.Capture{Name: name, Field: field})
	}
	return all
}

func (d *decoder) pattern(path, text string) *loadgen.Pattern {
	compiled, err := regexp.Compile(text)
	if err != nil {
		d.bad(path, "want a regular expression in Go's syntax: %s", d.secrets.Hide(err.Error()))
		return nil
	}
	return &loadgen.Pattern{Regexp: compiled}
}

var (
	arrayIndex = regexp.MustCompile(`\[(\d+)\]`)
	jsonKey    = regexp.MustCompile(`(?:\\.|[^.])+`)
	underscore = regexp.MustCompile(`_[a-z0-9]`)
)

// jsonPaths reads a dotted path, in which \. is a dot. A field of gRPC's may go by its name in the .proto file.
func (d *decoder) jsonPaths(written string) []string {
	dotted := arrayIndex.ReplaceAllString(strings.TrimSpace(written), ".$1")
	var keys []string
	for _, key := range jsonKey.FindAllString(strings.TrimPrefix(dotted, "$."), -1) {
		keys = append(keys, gjson.Escape(strings.ReplaceAll(key, `\.`, ".")))
	}
	paths := []string{strings.Join(keys, ".")}
	if d.transport.Protocol == model.GRPC {
		camel := underscore.ReplaceAllStringFunc(paths[0], func(s string) string { return strings.ToUpper(s[1:]) })
		paths = slices.Compact(append(paths, camel))
	}
	return paths
}
