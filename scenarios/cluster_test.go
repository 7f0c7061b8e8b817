package scenarios_test

import (
	"testing"

	"github.com/setpoint/setpoint/scenarios"
)

func TestWhatAClusterRefuses(t *testing.T) {
	const where = "context: staging, namespace: preprod, generators: {image: setpoint:1}"
	const (
		copied = where + ", deployment: shop"
		ownHPA = copied + ", controller: cluster"
	)
	on := func(keys, rest string) string {
		return "slo: {latency: 1s}\nservice: {kubernetes: {" + keys + "}}\n" + rest
	}
	for _, c := range []struct{ want, text string }{
		{"", on(ownHPA, "autoscaler: {platform: hpa, signal: cpu, target: 60%, max: 5}")},
		{"the current one is never used", on("namespace: preprod, deployment: shop", "")},
		{"the context's own is never used", on("context: staging, deployment: shop", "")},
		{"generators.image is missing", on("context: staging, namespace: preprod, deployment: shop", "")},
		{"or a deployment or a manifest", on(where, "")},
		{"want only its name", on(where+", deployment: deploy/shop", "")},
		{"want a file that has a Deployment", on(where+", manifest: absent.yaml", "")},
		{"want autoscaler.platform: hpa", on(ownHPA, "")},
		{"no metrics adapter knows the copy", on(ownHPA, "autoscaler: {platform: hpa, signal: rps}")},
		{
			"a pod cannot be slowed or paused",
			on(copied, "dependencies: {db: {postgres: {}}}\n"+
				"loads: {steady: {rate: 9/s}, faults: {at: 1m, pause: db, for: 9s}}"),
		},
		{"dependencies.mock.image is missing", on(copied, "dependencies: {mock: {command: [/mock]}}")},
	} {
		_, err := scenarios.Parse("s.yaml", []byte(c.text), nil)
		if (err == nil) != (c.want == "") || err != nil && !says(err, c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}
