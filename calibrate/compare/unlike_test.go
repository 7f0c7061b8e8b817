package compare_test

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

func TestUnlikeResultsAreNotBlamed(t *testing.T) {
	fresh := func() *result.Result {
		return &result.Result{
			SLO:     model.SLO{Latency: 1},
			Machine: &result.Machine{CPU: "one", Cores: 2, OS: "linux", Arch: "amd64"},
			Service: result.Service{Fingerprint: "a", Runtime: result.Docker, Requests: []string{"GET /"}},
		}
	}
	for want, change := range map[string]func(*result.Result){
		"": func(r *result.Result) {
			r.Service.Fingerprint = "a new image"
			r.Machine.Memory = 1
		},
		"unlike machines":           func(r *result.Result) { r.Machine.CPU = "another" },
		"the cluster staging":       func(r *result.Result) { r.Machine.Cluster = "staging" },
		"one with 4 cores":          func(r *result.Result) { r.Machine.Cores = 4 },
		"(darwin/amd64)":            func(r *result.Result) { r.Machine.OS = "darwin" },
		"(linux/arm64)":             func(r *result.Result) { r.Machine.Arch = "arm64" },
		"SLOs differ":               func(r *result.Result) { r.SLO.Latency = 2 },
		"different requests":        func(r *result.Result) { r.Service.Requests = []string{"GET /search"} },
		"CPU limits":                func(r *result.Result) { r.Service.CPULimit = 1 },
		"typed in":                  func(r *result.Result) { r.Machine = nil },
		"other as local processes":  func(r *result.Result) { r.Service.Runtime = result.Processes },
		"is rescaled to production": func(r *result.Result) { r.Production = new(result.Production) },
	} {
		other := fresh()
		change(other)
		if got := compare.Unlike(fresh(), other); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestTypedInProfilesNeedOnlyTheSameSLO(t *testing.T) {
	other := &result.Result{Service: result.Service{CPULimit: 1}}
	if got := compare.Unlike(new(result.Result), other); got != "" {
		t.Error(got)
	}
}
