package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// FileName is the name of the result in an output folder.
const FileName = "result.json"

// Read opens a result file, or the one in a folder.
func Read(path string) (*Result, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r Result
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > Version:
		return nil, fmt.Errorf("%s has format version %d, and this Setpoint reads up to %d: upgrade Setpoint",
			path, r.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("%s is not a Setpoint result: %w", path, err)
	case r.Version < 1:
		return nil, fmt.Errorf("%s is not a Setpoint result: it has no version", path)
	}
	if err := r.validate(); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return &r, nil
}

// validate refuses what no run of Setpoint would have written.
func (r *Result) validate() error {
	c := r.Profile.Capacity
	s := r.Profile.Scaling
	switch {
	case r.SLO.Latency <= 0:
		return errors.New("it has no SLO")
	case c != nil && (c.Low <= 0 || c.RPS < c.Low || c.High < c.RPS):
		return errors.New("its capacity is not within its own interval")
	case s != nil && (len(s.Fleets) == 0 || s.Fleets[0].Saturation <= 0):
		return errors.New("its scaling has no first fleet")
	case r.Backtest != nil && (r.History == nil || len(r.Backtest.Timeline) == 0):
		return errors.New("its backtest has no history")
	case r.Plan != nil && (c == nil || !r.Plan.hasItsMonths()):
		return errors.New("its plan names months that it does not have")
	}
	for _, size := range r.Profile.Sizes {
		if size.Why == "" && (size.CPU <= 0 || size.Profile.Capacity == nil) {
			return errors.New("one of its sizes has no capacity")
		}
	}
	for _, run := range r.Runs {
		if p := run.Prediction; p != nil && len(p.Timeline) != len(run.Timeline) {
			return errors.New("a prediction does not match its run")
		}
	}
	return nil
}

// JSON is the content of the result's file.
func (r *Result) JSON() ([]byte, error) {
	out := *r
	// Readers can loop over these lists without a test for null.
	out.Runs = append([]Run{}, r.Runs...)
	out.Findings = append([]Finding{}, r.Findings...)
	return fileJSON(out)
}

// fileJSON is indented, and ends its last line.
func fileJSON(v any) ([]byte, error) {
	data, err := json.MarshalIndent(v, "", "  ")
	return append(data, '\n'), err
}
