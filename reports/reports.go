// Package reports draws a result as terminal text, a page and plots. It computes and judges nothing.
package reports

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports/plots"
)

// figures holds a result's figures by the names of their files.
type figures map[string]plots.Figure

// singlePlots are those of which a result has one at most.
var singlePlots = map[string]func(*result.Result) (plots.Figure, bool){
	"capacity": plots.Capacity,
	"scaling":  plots.Scaling,
	"warmup":   plots.Warmup,
	"headroom": plots.Headroom,
	"plan":     plots.Plan,
}

func figuresOf(r *result.Result) figures {
	all := figures{}
	for name, draw := range singlePlots {
		if f, ok := draw(r); ok {
			all[name] = f
		}
	}
	for i, run := range byLoad(r.Runs) {
		if f, ok := plots.Run(r, run); ok {
			all[runName(i, run)] = f
		}
	}
	return all
}

var (
	unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)
	ownPlot      = regexp.MustCompile(`^(capacity|scaling|warmup|headroom|plan|load-\d+[a-z0-9-]*)\.svg$`)
)

// runName is safe as a file name and as an anchor, whatever the load is called.
func runName(i int, run result.Run) string {
	slug := unsafeInName.ReplaceAllString(strings.ToLower(run.Load), "-")
	return strings.TrimRight(fmt.Sprintf("load-%d-%.40s", i+1, strings.TrimLeft(slug, "-")), "-")
}

// Write puts report.html, plots/, config/ and any plan in a folder, and returns the page's path.
func Write(dir string, r *result.Result) (string, error) {
	data := pageData{Result: r, figures: figuresOf(r)}
	html, err := data.render("page.html")
	if err != nil {
		return "", err
	}
	if r.Plan != nil {
		if err := writePlan(dir, data); err != nil {
			return "", err
		}
	}
	path := filepath.Join(dir, "report.html")
	return path, errors.Join(
		renameio.WriteFile(path, html, 0o644),
		writePlots(filepath.Join(dir, "plots"), data.figures),
		writeConfig(filepath.Join(dir, "config"), r.Recommendation),
	)
}

func writePlots(dir string, all figures) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// A plot of an earlier result must not pass for one of this.
	earlier, err := os.ReadDir(dir)
	errs := []error{err}
	for _, e := range earlier {
		if ownPlot.MatchString(e.Name()) {
			errs = append(errs, os.Remove(filepath.Join(dir, e.Name())))
		}
	}
	for name, f := range all {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name+".svg"), f.SVG(plots.Wide, true), 0o644))
	}
	return errors.Join(errs...)
}
