package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/outdir"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
)

// earlier is the result that a stage builds on. That is the folder's own, unless only another that
// it holds has a profile of the service. A whole one comes before a partial one, and then the newest.
func (o *output) earlier(s *scenarios.Scenario, progress calibrate.Progress) *result.Result {
	own, err := result.Read(o.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		progress.Say(text.UnreadableResult(err))
	}
	if !s.HasService || s.Known != nil || calibrate.HasProfileOf(s, own) {
		return own
	}
	for _, pattern := range []string{previousFile.Main, outdir.KeptDir + "/*/result*.json", "partial-*/result.json"} {
		names, _ := fs.Glob(os.DirFS(o.dir), pattern) // the patterns are constants
		for _, name := range slices.Backward(names) {
			path := filepath.Join(o.dir, name)
			if r, err := result.Read(path); err == nil && calibrate.HasProfileOf(s, r) {
				progress.Say(text.ProfileFoundIn(path))
				return r
			}
		}
	}
	return own
}
