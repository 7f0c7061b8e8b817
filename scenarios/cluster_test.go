package scenarios_test

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/scenarios"
)

func TestWhatAClusterRefuses(t *testing.T) {
	const where = "context: staging, namespace: preprod, generators: {image: setpoint:1}"
	on := func(keys, rest string) string {
		return "slo: {latency: 1s}\nservice: {kubernetes: {" + keys + "}}\n" + rest
	}
	for want, text := range map[string]string{
		"":                                   on(where+", deployment: shop, controller: cluster", "autoscaler: {platform: hpa, signal: cpu, target: 60%, max: 5}"),
		"the current one is never used":      on("namespace: preprod, deployment: shop", ""),
		"the context's own is never used":    on("context: staging, deployment: shop", ""),
		"generators.image is missing":        on("context: staging, namespace: preprod, deployment: shop", ""),
		"or a deployment or a manifest":      on(where, ""),
		"want only its name":                 on(where+", deployment: deploy/shop", ""),
		"want a file that has a Deployment":  on(where+", manifest: absent.yaml", ""),
		"want autoscaler.platform: hpa":      on(where+", deployment: shop, controller: cluster", ""),
		"no metrics adapter knows the copy":  on(where+", deployment: shop, controller: cluster", "autoscaler: {platform: hpa, signal: rps}"),
		"a pod cannot be slowed or paused":   on(where+", deployment: shop", "dependencies: {db: {postgres: {}}}\nloads: {steady: {rate: 9/s}, faults: {at: 1m, pause: db, for: 9s}}"),
		"dependencies.mock.image is missing": on(where+", deployment: shop", "dependencies: {mock: {command: [/mock]}}"),
	} {
		if _, err := scenarios.Parse("s.yaml", []byte(text), nil); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
