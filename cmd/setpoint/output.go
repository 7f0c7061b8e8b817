package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/outdir"
	"github.com/setpoint/setpoint/reports"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/survey"
)

// output is where a result and its reports go.
type output struct {
	dir  string
	json bool
}

func (o *output) register(cmd *cobra.Command, dir, usage string) {
	cmd.Flags().StringVarP(&o.dir, "output", "o", dir, usage)
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result, and only that, on standard output")
}

// The sets of files in an output folder.
var (
	resultFiles = outdir.Set{
		Main:  result.FileName,
		Drawn: slices.Concat(reportFiles, planFiles, []string{"config/.setpoint"}),
	}
	comparisonFiles = outdir.Set{
		Main:  reports.ComparisonJSON,
		Drawn: []string{reports.ComparisonMarkdown, reports.ComparisonJUnit},
	}
	previousFile = outdir.Set{Main: "result.previous.json"}
	// historyFile outlasts the result that it came with, so that a later scenario can read it.
	historyFile = outdir.Set{Main: survey.HistoryFile}
)

var (
	reportFiles = []string{
		reports.ReportPage, reports.ReportMarkdown, "plots/change.svg",
		"plots/capacity.svg", "plots/scaling.svg", "plots/warmup.svg", "plots/headroom.svg", "plots/plan.svg",
		"plots/backtest.svg", "plots/load-*.svg",
	}
	planFiles = []string{reports.PlanPage, "plan.md", "plan.csv"}
)

func spareNone(string) bool { return false }

// check finds out now, not after minutes of measuring, that a result cannot be written.
func (o *output) check(withPlan bool) error {
	folder, err := outdir.Open(o.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	needed := slices.Clone(reportFiles)
	if withPlan {
		needed = append(needed, planFiles...)
	}
	if !folder.Has(result.FileName) {
		needed = append(needed, reports.ConfigDir+"/*")
	}
	return folder.Refuse(resultFiles, needed...)
}

// checkKeeps refuses to write over the config that a scenario reads.
func (o *output) checkKeeps(file *controller.File) error {
	config, err := os.Stat(filepath.Join(o.dir, "config"))
	if err != nil || file == nil {
		return nil
	}
	for path := file.Path; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, config) {
			return errors.New("autoscaler.file is in the output folder's config/, which is written anew: " +
				"copy it out, or choose another folder with -o")
		}
	}
	return nil
}

// save writes a result and its reports, and prints its summary. A partial one never replaces another:
// it goes into a folder of its own.
func (o *output) save(cmd *cobra.Command, r *result.Result) error {
	data, err := r.JSON()
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(o.dir, result.FileName)); err == nil && r.Partial {
		o.dir = filepath.Join(o.dir, time.Now().UTC().Format("partial-20060102-150405.000000"))
	}
	return o.publish(cmd, r, data)
}

// publish writes a result whose file has this content, and prints its summary.
func (o *output) publish(cmd *cobra.Command, r *result.Result, data []byte) error {
	folder, err := outdir.Open(o.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := o.write(folder, r, data); err != nil {
		return err
	}
	return o.print(cmd, r.JSON, o.summary(r)+keptText(folder))
}

// write makes the folder show one result.
func (o *output) write(folder *outdir.Folder, r *result.Result, data []byte) error {
	if h := r.History; h != nil && h.CSV != nil {
		if err := writeAlone(folder, historyFile, h.CSV); err != nil {
			return err
		}
	}
	earlier, _ := result.Read(o.dir) // one that cannot be read is moved aside whole
	if err := o.setAside(folder, earlier, r, data); err != nil {
		return err
	}
	drawn, drawErr := reports.Files(r)
	// A result that is read back lacks the user's own files, which still go with its diff.
	sameConfigs := hasSameConfigs(earlier, r) && folder.Has(reports.ConfigDir+"/tuned.diff")
	spare := func(name string) bool { return sameConfigs && strings.HasPrefix(name, reports.ConfigDir+"/") }
	drawn = slices.DeleteFunc(drawn, func(f model.File) bool { return spare(f.Name) && folder.Has(f.Name) })
	files := append([]model.File{{Name: result.FileName, Content: string(data)}}, drawn...)
	return errors.Join(folder.Replace(resultFiles, files, spare), drawErr)
}

// writeAlone is for a set of one file.
func writeAlone(folder *outdir.Folder, set outdir.Set, content []byte) error {
	return folder.Replace(set, []model.File{{Name: set.Main, Content: string(content)}}, spareNone)
}

// setAside saves the result that is about to be replaced: as the previous one, and for good if it
// has measurements that the new one lacks.
func (o *output) setAside(folder *outdir.Folder, earlier, r *result.Result, data []byte) error {
	if earlier == nil {
		return nil
	}
	content, err := os.ReadFile(filepath.Join(o.dir, result.FileName))
	if err != nil || bytes.Equal(content, data) {
		return err
	}
	if !r.HasMeasurementsOf(earlier) {
		if err := folder.Keep(result.FileName); err != nil {
			return err
		}
	}
	return writeAlone(folder, previousFile, content)
}

func hasSameConfigs(earlier, r *result.Result) bool {
	if earlier == nil || earlier.Recommendation == nil || r.Recommendation == nil {
		return false
	}
	was, now := earlier.Recommendation, r.Recommendation
	return now.Tuned == nil && now.Diff == was.Diff && slices.Equal(now.Files, was.Files)
}

func (o *output) summary(r *result.Result) string {
	if r.Plan != nil {
		page := filepath.Join(o.dir, reports.PlanPage)
		return reports.PlanSummary(r) + "\nPlan: " + page + ", with plan.md and plan.csv beside it"
	}
	summary := reports.Summary(r) + "\nReport: " + filepath.Join(o.dir, reports.ReportPage) +
		", with " + reports.ReportMarkdown + " beside it"
	if r.Recommendation != nil {
		summary += "\nConfig: " + filepath.Join(o.dir, reports.ConfigDir)
	}
	if r.History != nil && r.History.CSV != nil {
		summary += "\nHistory, for history.file: " + filepath.Join(o.dir, historyFile.Main)
	}
	return summary
}

func keptText(folder *outdir.Folder) string {
	const shown = 3
	kept := folder.Kept
	switch {
	case len(kept) == 0:
		return ""
	case len(kept) > shown:
		kept = append(kept[:shown:shown], text.AndMore(len(kept)-shown))
	}
	return "\nKept, since it could not be made again: " + strings.Join(kept, ", ")
}

// print moves the summary to standard error when the JSON is asked for.
func (o *output) print(cmd *cobra.Command, json func() ([]byte, error), summary string) error {
	summaryTo := cmd.OutOrStdout()
	if o.json {
		data, err := json()
		if err != nil {
			return err
		}
		if _, err := cmd.OutOrStdout().Write(data); err != nil {
			return err
		}
		summaryTo = cmd.ErrOrStderr()
	}
	_, err := fmt.Fprintf(summaryTo, "\n%s\n", summary)
	return err
}
