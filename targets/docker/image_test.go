package docker

import "testing"

func TestEmulationIsRecognised(t *testing.T) {
	if runsNatively("amd64", "aarch64") || runsNatively("arm64", "x86_64") || !runsNatively("amd64", "x86_64") {
		t.Error("want only an image of the engine's own architecture to run natively")
	}
}
