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
	"github.com/setpoint/setpoint/internal/units"
)

// Config is what was read from an autoscaler's config, for a terminal.
func Config(c result.Inspected) string {
	var facts []fact
	add := func(name string, value any, detail string) {
		facts = append(facts, fact{Name: name, Value: fmt.Sprint(value), Detail: detail})
	}
	add("Platform", c.Platform, c.Workload)
	if c.Min == nil {
		add("Replicas", "unknown", "min and max are in some other file")
	} else {
		add("Replicas", boundsText(model.Settings{Min: *c.Min, Max: c.Max}), "")
	}
	for _, s := range c.Signals {
		switch written := fmt.Sprintf("%s at %s", s.Metric, units.Exact(s.Written)); {
		case s.Custom && !s.Modelled:
			add("Custom metric", units.Exact(s.Written), fmt.Sprintf("%s: say what it stands for in autoscaler.metrics", s.Metric))
		case !s.Modelled:
			add("Not modelled", s.Metric, written)
		case s.Target == 0:
			add("Steps on", s.Signal, s.Metric)
		default:
			add("Target", s.Signal.Format(s.Target), fmt.Sprintf("%s a replica; written as %s", s.Signal, written))
		}
	}
	if c.CPURequest > 0 {
		add("CPU request", c.CPURequest, "")
	}
	if c.ProbeDelay+c.ProbePeriod > 0 {
		add("Probes", "after "+c.ProbeDelay.String(), "then every "+c.ProbePeriod.String())
	}
	if c.Warmup != nil {
		add("Warm-up", *c.Warmup, "")
	}
	if c.NoScaleIn {
		add("Scale-in", "never", "")
	} else if c.ScaleInWindow != nil {
		add("Scale-in", "after "+c.ScaleInWindow.String(), "")
	}
	if c.Predictive {
		add("Predictive", "on", "")
	}
	if c.WarmPool > 0 {
		add("Warm pool", c.WarmPool, "at min")
	}
	for _, rule := range c.Rules {
		add("Also", "", rule)
	}
	add("Detection", c.Detection, "at worst, from a lasting rise to acting on all of it")
	var b strings.Builder
	writeFacts(&b, facts)
	for _, name := range c.Unmodelled {
		b.WriteString(hanging("! ", "Not modelled: "+name))
	}
	b.WriteString(hanging("- ", assumedText(c.Assumptions)))
	return Plain(b.String())
}

func assumedText(all []result.Assumption) string {
	var parts []string
	for _, a := range all {
		parts = append(parts, a.Key+" "+a.Value)
	}
	return "Assumed of the platform, and set by autoscaler.assume: " + strings.Join(parts, ", ") + "."
}

// marker lists the files that Setpoint wrote in config/, so that it touches no others.
const marker = ".setpoint"

// CheckConfigDir refuses an output folder whose config/ is somebody else's.
func CheckConfigDir(dir string) error {
	entries, _ := os.ReadDir(filepath.Join(dir, "config")) // there may be none
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == marker }) {
		return fmt.Errorf("%s has files that Setpoint did not write: choose another output folder with -o", filepath.Join(dir, "config"))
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
	listed, _ := root.ReadFile(marker)
	var names []string
	for name := range strings.Lines(string(listed)) {
		// A result that is read back lacks the tuned copies, which still go with its diff.
		if name = strings.TrimSpace(name); rec != nil && rec.Diff != "" && rec.Tuned == nil && strings.HasPrefix(name, "tuned") {
			names = append(names, name)
		} else {
			_ = root.Remove(name) // it may have been moved away
		}
	}
	var errs []error
	for _, f := range files {
		names = append(names, f.Name)
		errs = append(errs, root.MkdirAll(filepath.Dir(f.Name), 0o755), root.WriteFile(f.Name, []byte(f.Content), 0o644))
	}
	return errors.Join(append(errs, root.WriteFile(marker, []byte(strings.Join(names, "\n")), 0o644))...)
}
