package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/setpoint/setpoint/targets"
)

// gateScenario is the sample shop at a CPU limit. `make test-gate-live` builds its image.
const gateScenario = `
service:
  image: setpoint:test
  command: [/setpoint, sample, serve, --listen, ":8080"]
  port: 8080
  ready: /healthz
  cpu: %s
  env: {DATABASE: "postgres://app:app@db/app?sslmode=disable&synchronous_commit=off"}
dependencies: {db: {postgres: {}}}
setup: [/setpoint, sample, migrate]
requests: [/items/42]
slo: {latency: 250ms}
`

// burstyNeighbour takes a core for 17 s in every 23, until the test ends.
func burstyNeighbour(t *testing.T) {
	go func() {
		for t.Context().Err() == nil {
			for began := time.Now(); time.Since(began) < 17*time.Second && t.Context().Err() == nil; {
				runtime.KeepAlive(began)
			}
			time.Sleep(6 * time.Second)
		}
	}()
}

func TestTheGateBesideANeighbour(t *testing.T) {
	runs, err := strconv.Atoi(os.Getenv("SETPOINT_TEST_RUNS"))
	if err != nil {
		t.Skip("`make test-gate-live` runs it")
	}
	needDocker(t, targets.PostgresImage)
	dir := t.TempDir()
	for name, cpu := range map[string]string{"base.yaml": "230m", "slower.yaml": "200m"} {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, gateScenario, cpu), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	burstyNeighbour(t)
	worse := map[string]int{}
	for range runs {
		for _, other := range []string{"base.yaml", "slower.yaml"} {
			began := time.Now()
			s := begin(t, dir, "compare", "base.yaml", other)
			s.until("^Report: ")
			s.ends(0, 1, 3)
			code := s.ProcessState.ExitCode()
			t.Logf("%s\n%s exits with %d after %s", &s.said, other, code, time.Since(began).Round(time.Second))
			if code == 1 {
				worse[other]++
			}
		}
	}
	if worse["base.yaml"] > 0 || 10*worse["slower.yaml"] < 9*runs {
		t.Errorf("of %d runs, it called worse: %v. Want no false alarm, and nine in ten caught", runs, worse)
	}
}
