package scenarios_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/setpoint/setpoint/internal/testbed/schemas"
	"github.com/setpoint/setpoint/scenarios"
)

func TestTheCommittedSchemaIsCurrent(t *testing.T) {
	if committed, err := os.ReadFile("../docs/scenario.schema.json"); !bytes.Equal(committed, scenarios.Schema()) {
		t.Errorf("run `make schema` (%v)", err)
	}
}

func TestShippedScenariosFitTheSchema(t *testing.T) {
	fits := schemas.Check(t, scenarios.Schema())
	patterns := []string{"gallery/*.yaml", "../examples/*/scenario.yaml", "../examples/*/testdata/scenario.yaml"}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Errorf("there is no %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err == nil {
				err = fits(string(data))
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	fits := schemas.Check(t, scenarios.Schema())
	// Each has where the schema finds fault, or nothing if it is good.
	for text, at := range map[string]string{
		full: "",
		minimal + "requests: /a\nloads:\nsurge: 0\ntimeout: ${WAIT:-1s}":            "",
		minimal + "requests: {path: '/{{a}}', ranges: {a: 1..9}, expect: [200]}":    "",
		minimal + "dependencies: {a: {image: a, cpu: 0.5, port: '80', memory: 1G}}": "",
		"slo: {latency: 1s}\nprofile: {capacity: 9 rps, scaling: {1: 10/s}}":        "",

		"service: {image: a}":                                "missing property 'slo'",
		"service: {image: a}\nslo: {percentile: 95}":         "missing property 'latency'",
		"slo: {latency: 1s}":                                 "missing property 'service'",
		"service: {image: a}\nslo: {latency: 250}":           "/slo/latency",
		"service: {image: a, redy: /}\nslo: {latency: 1s}":   "'redy' not allowed",
		"service: {image: a, cpu: 500}\nslo: {latency: 1s}":  "/service/cpu",
		"service: {image: a, port: 0}\nslo: {latency: 1s}":   "/service/port",
		"service: {image: a, env: [A]}\nslo: {latency: 1s}":  "/service/env",
		minimal + "laods: []":                                "'laods' not allowed",
		minimal + "surge: 0.3":                               "/surge",
		minimal + "balance: fastest":                         "/balance",
		minimal + "autoscaler: {platform: azure}":            "/autoscaler/platform",
		minimal + "loads: [{step: {from: 100, to: 3x}}]":     "/loads/0/step/from",
		minimal + "requests: [{path: /, expect: 99}]":        "/requests/0/expect",
		minimal + "requests: [{path: /, ranges: {a: 1-10}}]": "/requests/0/ranges/a",
	} {
		if _, err := read(t, text, order); (err == nil) != (at == "") {
			t.Errorf("%s\nthe reader says: %v", text, err)
		}
		if err := fits(text); (err == nil) != (at == "") || err != nil && !says(err, at) {
			t.Errorf("%s\nthe schema says: %v\nwant: %s", text, err, at)
		}
	}
}
