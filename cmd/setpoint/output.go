package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/reports"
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

// check finds out now, not after minutes of measuring, that a result cannot be written.
func (o *output) check() error {
	if err := o.writable(); err != nil {
		return err
	}
	return reports.CheckConfigDir(o.dir)
}

func (o *output) writable() error {
	if err := tryWriting(o.dir); err != nil {
		return fmt.Errorf("the output folder cannot be written to: %w", err)
	}
	return nil
}

func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe-")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// checkKeeps refuses to write over the config that a scenario reads.
func (o *output) checkKeeps(file *spec.ConfigFile) error {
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

// previousName keeps the result that a newer one replaced.
const previousName = "result.previous.json"

// save writes a result and its reports.
func (o *output) save(cmd *cobra.Command, r *result.Result) error {
	data, err := r.JSON()
	if err != nil {
		return err
	}
	if err := o.keepEarlier(r); err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(o.dir, result.FileName), data, 0o644); err != nil {
		return err
	}
	return o.draw(cmd, r)
}

// keepEarlier copies aside the result that r will replace. A partial one never replaces another:
// the output moves to a folder of its own.
func (o *output) keepEarlier(r *result.Result) error {
	earlier, err := os.ReadFile(filepath.Join(o.dir, result.FileName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case r.Partial:
		o.dir, err = os.MkdirTemp(o.dir, r.Created.Format("partial-20060102-150405-"))
		if err != nil {
			return err
		}
		return os.Chmod(o.dir, 0o755)
	case err != nil:
		return err
	}
	return renameio.WriteFile(filepath.Join(o.dir, previousName), earlier, 0o644)
}

// draw writes the reports, and prints the summary or the result.
func (o *output) draw(cmd *cobra.Command, r *result.Result) error {
	page, err := reports.Write(o.dir, r)
	if err != nil {
		return err
	}
	if r.Plan != nil {
		where := filepath.Join(o.dir, reports.PlanPage) + ", with plan.md and plan.csv beside it"
		return o.print(cmd, r.JSON, reports.PlanSummary(r)+"\nPlan: "+where)
	}
	if r.Recommendation != nil {
		page += "\nConfig: " + filepath.Join(o.dir, "config")
	}
	return o.print(cmd, r.JSON, reports.Summary(r)+"\nReport: "+page)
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
