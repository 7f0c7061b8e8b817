package kube

import (
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestAListedPodKeepsItsTimesAndNoSecret(t *testing.T) {
	const pod = `
containers:
  - name: app
    args: [--key=s3cr3t]
    env: [{name: KEY, value: s3cr3t}]
    livenessProbe: {exec: {command: [redis-cli, -a, s3cr3t, ping]}, periodSeconds: 7}
    readinessProbe: {httpGet: {port: 80, path: "/ready?key=s3cr3t", httpHeaders: [{name: X-Key, value: s3cr3t}]}}
    lifecycle:
      postStart: {exec: {command: [join, s3cr3t]}}
      preStop: {exec: {command: [sh, -c, "leave s3cr3t && sleep 15"]}}
  - name: proxy
    lifecycle: {preStop: {httpGet: {port: 81, httpHeaders: [{name: X-Key, value: s3cr3t}]}}}`
	var spec core.PodSpec
	if err := yaml.UnmarshalStrict([]byte(pod), &spec); err != nil {
		t.Fatal(err)
	}
	kept, _ := yaml.Marshal(withoutSecrets(spec))
	for text, want := range map[string]bool{"s3cr3t": false, "/ready": true, "periodSeconds: 7": true, `"15"`: true} {
		if strings.Contains(string(kept), text) != want {
			t.Errorf("want %q to be kept: %t, in\n%s", text, want, kept)
		}
	}
}
