package main

import (
	"os"
	"os/exec"
	"testing"
)

func TestTheScenarioForAnEmptyFolderRunsAsItIs(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "setpoint", "init")
	cmd.Dir = t.TempDir()
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	s := begin(t, cmd.Dir, "calibrate", "scenario.yaml")
	s.until("Measuring capacity")
	s.endsAlone(os.Interrupt, 3)
}
