// Package reports draws a result as terminal text, a page and plots. It computes and judges nothing.
package reports

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/plots"
)

// figures holds a result's figures by the names of their files.
type figures map[string]plots.Figure

// singlePlots are those of which a result has one at most.
var singlePlots = map[string]func(*result.Result) (plots.Figure, bool){
	"change":   plots.Change,
	"capacity": plots.Capacity,
	"scaling":  plots.Scaling,
	"warmup":   plots.Warmup,
	"headroom": plots.Headroom,
	"backtest": plots.Backtest,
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

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// runName is safe as a file name and as an anchor, whatever the load is called.
func runName(i int, run result.Run) string {
	slug := unsafeInName.ReplaceAllString(strings.ToLower(run.Load), "-")
	return strings.TrimRight(fmt.Sprintf("load-%d-%.40s", i+1, strings.TrimLeft(slug, "-")), "-")
}

// The pages among a result's files, and the folder of its configs.
const (
	ReportPage     = "report.html"
	ReportMarkdown = "report.md"
	PlanPage       = "plan.html"
	ConfigDir      = "config"
)

// Files draws the report, its plots, the configs and any plan.
func Files(r *result.Result) ([]model.File, error) {
	data := pageData{Result: r, figures: figuresOf(r)}
	html, err := data.render("page.html")
	if err != nil {
		return nil, err
	}
	files := []model.File{
		{Name: ReportPage, Content: string(html)},
		{Name: ReportMarkdown, Content: documentOf(r).markdown(1, r.Name, data.picture(data.Picture()))},
	}
	for name, f := range data.figures {
		files = append(files, model.File{Name: plotFile(name), Content: string(f.SVG())})
	}
	files = append(files, configFiles(r.Recommendation)...)
	if r.Plan == nil {
		return files, nil
	}
	plan, err := planFiles(data)
	return append(files, plan...), err
}

func plotFile(name string) string { return "plots/" + name + ".svg" }

// configFiles has the user's own version of a file in place of a new one.
func configFiles(rec *result.Recommendation) (files []model.File) {
	if rec == nil {
		return nil
	}
	for _, f := range slices.Concat(rec.Tuned, rec.Files) {
		f.Name = path.Join(ConfigDir, path.Clean("/"+f.Name))
		if !slices.ContainsFunc(files, func(other model.File) bool { return other.Name == f.Name }) {
			files = append(files, f)
		}
	}
	return files
}
