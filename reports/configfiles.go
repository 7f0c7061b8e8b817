package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// marker lists the files that Setpoint wrote in config/, so that it touches no others.
const marker = ".setpoint"

// CheckConfigDir refuses an output folder whose config/ is somebody else's.
func CheckConfigDir(dir string) error {
	config := filepath.Join(dir, "config")
	entries, _ := os.ReadDir(config) // there may be none
	marked := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == marker })
	if len(entries) > 0 && !marked {
		return fmt.Errorf("%s has files that Setpoint did not write: choose another output folder with -o", config)
	}
	return nil
}

// writeConfig replaces an earlier result's files, which must not pass for this one's.
func writeConfig(dir string, rec *result.Recommendation) error {
	var files []model.File
	if rec != nil {
		files = slices.Concat(rec.Files, rec.Tuned)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // a result's names cannot lead out of it
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	// A result that is read back lacks the tuned copies, which still go with its diff.
	keepTuned := rec != nil && rec.Diff != "" && rec.Tuned == nil
	names := removeListed(root, keepTuned)
	var errs []error
	for _, f := range files {
		names = append(names, f.Name)
		errs = append(errs, root.MkdirAll(filepath.Dir(f.Name), 0o755))
		errs = append(errs, root.WriteFile(f.Name, []byte(f.Content), 0o644))
	}
	errs = append(errs, root.WriteFile(marker, []byte(strings.Join(names, "\n")), 0o644))
	return errors.Join(errs...)
}

// removeListed removes the files that the marker lists, and returns the names of any that it kept.
func removeListed(root *os.Root, keepTuned bool) (kept []string) {
	listed, _ := root.ReadFile(marker) // there may be none
	for line := range strings.Lines(string(listed)) {
		name := strings.TrimSpace(line)
		if keepTuned && strings.HasPrefix(name, "tuned") {
			kept = append(kept, name)
		} else {
			_ = root.Remove(name) // it may have been moved away
		}
	}
	return kept
}
