package testbed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"
)

// Known reads a file of controller/testdata into v.
func Known(t *testing.T, name string, v any) {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(here), "../../controller/testdata", name))
	if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Vectors checks an answer against every known case of a kind.
func Vectors[In, Out any](t *testing.T, kind string, answer func(In) Out) {
	t.Helper()
	var file struct {
		Cases []struct {
			Name, Kind      string
			Input, Expected json.RawMessage
		}
	}
	Known(t, "vectors.json", &file)
	var ran int
	for _, c := range file.Cases {
		if c.Kind != kind {
			continue
		}
		var in In
		var want Out
		if json.Unmarshal(c.Input, &in) != nil || json.Unmarshal(c.Expected, &want) != nil {
			t.Fatalf("%s cannot be read", c.Name)
		}
		ran++
		if got := answer(in); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", c.Name, got, want)
		}
	}
	if ran == 0 {
		t.Errorf("there is no case of %s", kind)
	}
}

// Shared is the path of a sample file that is kept outside the project. The test is
// skipped if it is not there.
func Shared(t *testing.T, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "../../../shared/data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the public samples are not beside the project")
	}
	return path
}
