package main

import (
	"os"
	"slices"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/targets"
)

// wholeGallery names the variable that has every demo run, which takes about 25 minutes.
const wholeGallery = "SETPOINT_TEST_GALLERY"

func demo(t *testing.T, always bool, exit int, args ...string) *result.Result {
	t.Helper()
	if !always && os.Getenv(wholeGallery) == "" {
		t.Skip("`make test-gallery` runs it")
	}
	needDocker(t, targets.PostgresImage, targets.RedisImage)
	dir := t.TempDir()
	s := begin(t, dir, append([]string{"demo"}, args...)...)
	s.until("in Docker")
	s.ends(exit)
	return read(t, dir)
}

func TestGalleryLive(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]result.Code{
		"cpu-not-a-signal":      {result.CPUNotASignal},
		"oscillation":           {result.Oscillation},
		"downstream-bottleneck": {result.ConnectionLimit, result.DownstreamBottleneck},
		"launch-storm":          {result.LaunchStorm},
		"max-reached":           {result.MaxReached},
		"scale-in-drops-work":   {result.ScaleInDropsWork},
		"spike-outruns-scaling": {result.SpikeOutrunsScaling},
		"retry-storm":           {result.RetryStorm, result.FaultBreaksSLO},
	} {
		t.Run(name, func(t *testing.T) {
			// These two bring in Redis and a pause in Docker, and depend least on the machine.
			r := demo(t, name == "max-reached" || name == "retry-storm", 1, name)
			if !slices.Equal(findingCodes(r), want) {
				t.Errorf("it finds %v", r.Findings)
			}
		})
		t.Run(name+" cured", func(t *testing.T) {
			if r := demo(t, false, 0, name, "--cure"); len(r.Findings) > 0 {
				t.Errorf("it finds %v", r.Findings)
			}
		})
	}
	t.Run("queue", func(t *testing.T) {
		r := demo(t, false, 0, "queue")
		rec := r.Recommendation
		if rec.Signal != model.Backlog || rec.Burst == nil || len(rec.Elsewhere) != 2 || r.Profile.Drain.Lost > 0 {
			t.Errorf("it recommends %+v, and drains as %+v", rec, r.Profile.Drain)
		}
		for _, run := range r.Runs {
			if run.Mode == result.Live && !run.Jobs.Account.Whole() {
				t.Errorf("%s left %s", run.Load, run.Jobs.Account)
			}
		}
	})
}
