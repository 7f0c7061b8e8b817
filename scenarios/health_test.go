package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

const deployed = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: web
          resources: {requests: {cpu: 500m}}
          readinessProbe: {httpGet: {path: /up, port: 80}, periodSeconds: 5, failureThreshold: 2}
          livenessProbe: {httpGet: {path: /alive, port: 80}, initialDelaySeconds: 30, timeoutSeconds: 3}
`

func besideAManifest(t *testing.T, text string) (*scenarios.Scenario, string, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "app.yaml"), []byte(deployed), 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Parse(filepath.Join(dir, "s.yaml"), []byte("slo: {latency: 1s}\n"+text), nil)
	return s, dir, err
}

func TestWhereHealthChecksComeFrom(t *testing.T) {
	show := func(c *model.HealthCheck) string {
		if c == nil {
			return "none"
		}
		return fmt.Sprintf("%s after %s every %s within %s × %d", c.Path, c.Delay, c.Period, c.Timeout, c.Failures)
	}
	const alive = "/alive after 30 s every 10 s within 3 s × 3"
	for _, c := range []struct{ text, readiness, liveness string }{
		{"service: {image: web}", "none", "none"},
		{"service: {image: web, ready: /ok}", "/ok after 0 s every 10 s within 1 s × 3", "none"},
		{
			"service: {image: web, ready: /ok}\nautoscaler: {platform: aws-ec2}",
			"/ok after 0 s every 30 s within 5 s × 2", "none",
		},
		{"service: {image: web}\nautoscaler: {file: app.yaml}", "/up after 0 s every 5 s within 1 s × 2", alive},
		{
			"service: {image: web, probes: {readiness: {timeout: 2s}}}\nautoscaler: {file: app.yaml}",
			"/up after 0 s every 5 s within 2 s × 2", alive,
		},
	} {
		s, _, err := besideAManifest(t, c.text)
		if err != nil {
			t.Fatal(err)
		}
		same(t, "readiness of "+c.text, show(s.Checks.Readiness), c.readiness)
		same(t, "liveness of "+c.text, show(s.Checks.Liveness), c.liveness)
	}
}

func TestVolumes(t *testing.T) {
	s, dir, err := besideAManifest(t, `service: {image: web, volumes: ["./app.yaml:/etc/app.yaml:ro"]}`)
	want := targets.Volume{Source: filepath.Join(dir, "app.yaml"), Target: "/etc/app.yaml", ReadOnly: true}
	if err != nil || s.Fleet.Service.Volumes[0] != want {
		t.Fatalf("got %+v, %v", s, err)
	}
	for service, want := range map[string]string{
		`{image: web, volumes: ["absent:/etc"]}`:   "want a file or folder, relative to the scenario",
		`{image: web, volumes: [".:etc"]}`:         "its absolute path in the container",
		`{image: web, volumes: [".:/a", ".:/a/"]}`: "that no other volume has",
		`{command: sh, volumes: [".:/a"]}`:         "want none for a local process",
		`{image: web, probes: {liveness: {}}}`:     "service.probes.liveness.path",
	} {
		if _, _, err := besideAManifest(t, "service: "+service); !says(err, want) {
			t.Errorf("%s: got %v, want %q", service, err, want)
		}
	}
}
