package result_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/setpoint/setpoint/calibrate/result"
)

// These files stand for every stored result of their version, so they are never edited.
func TestVersion1OpensWhole(t *testing.T) {
	opensWhole(t, "testdata/version1.json")
	opensWhole(t, "testdata/version1-proved.json")
	opensWhole(t, "testdata/version1-shop.json")
}

func opensWhole(t *testing.T, path string) {
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := result.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	again, err := r.JSON()
	if diff := cmp.Diff(string(stored), string(again)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestWhatIsUnknownIsAbsent(t *testing.T) {
	data, err := (&result.Result{Runs: []result.Run{{}}}).JSON()
	if err != nil {
		t.Fatal(err)
	}
	unknown := []string{
		"capacity", "saturationRps", "warmup", "ceiling", "recommendation", "reactionSeconds", "settlingSeconds",
	}
	for _, key := range unknown {
		if strings.Contains(string(data), `"`+key+`"`) {
			t.Errorf("an empty result has %s", key)
		}
	}
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 2, "profile": []}`: "upgrade Setpoint",
		`{"name": "package"}`:           "no version",
		`{"version": 1, "runs": [`:      "not a Setpoint result",
		`{"version": 1, "slo": {"latencySeconds": 1}, "profile": {"capacity": {}}}`: "damaged",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, result.FileName), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := result.Read(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}
