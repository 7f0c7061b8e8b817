package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

var update = flag.Bool("update", false, "write the golden files anew")

var (
	// clock matches what differs from one run to the next.
	clock = regexp.MustCompile(`(?m)"created": ".*"|^ ?\d+:\d\d   still .*\n|^ ?\d+:\d\d | \(about .* to go\)`)
	// series matches the lists that have an entry for each step of a run.
	series = regexp.MustCompile(`(?s)\n {4,6}"(timeline|decisions|rates)": \[\n.*?\n {4,6}\]`)
)

// The goldens pin all that each command prints, so that a change of output is always a deliberate one.
func TestGoldens(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("other processors round differently")
	}
	const example = "../../examples/from-traffic/"
	for name, args := range map[string]string{
		"tune":            "tune " + example + "scenario.yaml",
		"tune-measured":   "tune testdata/golden/measured.yaml",
		"tune-workers":    "tune testdata/golden/workers.yaml",
		"tune-infeasible": "tune testdata/golden/slower.yaml",
		"simulate":        "simulate testdata/golden/faults.yaml",
		"plan":            "plan testdata/golden/measured.yaml --start 2027-01",
		"compare":         "compare testdata/golden/faults.yaml testdata/golden/slower.yaml",
		"inspect-config":  "inspect " + example + "hpa.yaml",
		"inspect-trace":   "inspect " + example + "traffic.csv",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := transcript(t, strings.Fields(args))
			path := filepath.Join("testdata", "golden", name+".txt")
			if *update {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil || !bytes.Equal(got, want) {
				t.Errorf("`make goldens` accepts this change (%v):\n%s", err, diff.Diff(path, want, "now", got))
			}
		})
	}
}

// transcript is a command's exit code, text and JSON. Long series stand as their hashes.
func transcript(t *testing.T, args []string) []byte {
	t.Helper()
	dir := t.TempDir()
	var text, json bytes.Buffer
	if args[0] == "inspect" {
		run(t.Context(), args, &text, &text)
	} else {
		args = append(args, "-o", dir)
	}
	code := run(t.Context(), append(args, "--json"), &json, &text)
	all := fmt.Sprintf("exit code %d\n%s\n%s", code, &text, &json)
	all = clock.ReplaceAllString(strings.ReplaceAll(all, dir, "OUT"), "")
	return []byte(series.ReplaceAllStringFunc(all, func(list string) string {
		head, _, _ := strings.Cut(list, "[")
		return fmt.Sprintf("%s%.6x", head, sha256.Sum256([]byte(list)))
	}))
}
