package result

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Survey is the content of survey.json: every HPA, the one most at risk first.
type Survey struct {
	Version  int        `json:"version"`
	Created  time.Time  `json:"created"`
	Services []Surveyed `json:"services"`
	// LatencyAssumed is set if each service's SLO is a multiple of its usual latency.
	LatencyAssumed bool `json:"latencyAssumed,omitzero"`
}

// Surveyed is one HPA. Its folder has its scenario, its history and its result.
type Surveyed struct {
	Name   string `json:"name"`
	Folder string `json:"folder,omitzero"`
	// Error says why it has no figures, or no advice.
	Error string `json:"error,omitzero"`
	// Risks are what production showed, the gravest first.
	Risks   []Finding `json:"risks,omitempty"`
	History *History  `json:"history,omitempty"`
	// Unused is the CPU that its fleet requested and did not use, on average.
	Unused units.Cores `json:"unusedCpuCores,omitzero"`
	// BacktestError is in replica-seconds.
	BacktestError *units.Share `json:"replicaSecondsError,omitempty"`

	Current     *Settings `json:"current,omitempty"`
	Recommended *Settings `json:"recommended,omitempty"`
	Saving      *Saving   `json:"saving,omitempty"`
	// Diff is the path of one, if there is anything to change.
	Diff string `json:"diff,omitzero"`
}

// JSON is the content of its file.
func (s *Survey) JSON() ([]byte, error) { return fileJSON(s) }
