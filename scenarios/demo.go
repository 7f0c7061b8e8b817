package scenarios

import (
	_ "embed" // for the built-in scenarios
	"path/filepath"
)

var (
	//go:embed builtin/sample-docker.yaml
	sampleInDocker []byte
	//go:embed builtin/sample-local.yaml
	sampleAsProcesses []byte
)

// SampleInDocker is the demo's scenario for a folder that builds into the sample's image.
func SampleInDocker(dir string) (*Scenario, error) {
	return Parse(filepath.Join(dir, "sample.yaml"), sampleInDocker, func(string) (string, bool) { return "", false })
}

// SampleAsProcesses is the demo's scenario for a scratch folder and the path of
// this program.
func SampleAsProcesses(dir, setpoint string) (*Scenario, error) {
	return Parse(filepath.Join(dir, "sample.yaml"), sampleAsProcesses, func(name string) (string, bool) { return setpoint, name == "SETPOINT" })
}
