package reports

import (
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

func TestAConfigShowsWhatWasReadAndWhatIsNotModelled(t *testing.T) {
	text := Config(result.Inspected{
		Platform: model.HPA,
		Workload: "shop",
		Min:      new(2),
		Signals: []result.InspectedSignal{
			{Signal: model.CPU, Target: 70, Metric: "cpu", Written: 70, Modelled: true},
			{Signal: model.RPS, Metric: "RequestCount", Modelled: true},
			{Metric: "memory", Written: 80},
			{Metric: "sessions", Written: 50, Custom: true},
		},
		CPURequest:    0.25,
		ProbeDelay:    5,
		ProbePeriod:   10,
		Warmup:        new(units.Seconds(60)),
		ScaleInWindow: new(units.Seconds(300)),
		Detection:     50,
		Predictive:    true,
		WarmPool:      3,
		Rules:         []string{"at most 4 pods a minute"},
		Unmodelled:    []string{"fallback"},
		Assumptions:   []result.Assumption{{Key: "syncPeriod", Value: "15 s"}, {Key: "tolerance", Value: "10%"}},
	})
	reads(t, "the config", text,
		"Platform hpa shop Replicas 2 or more",
		"Target 70% cpu a replica; written as cpu at 70",
		"Steps on rps RequestCount",
		"Not modelled memory memory at 80",
		"Custom metric 50 sessions: say what it stands for in autoscaler.metrics",
		"CPU request 250m Probes after 5 s then every 10 s Warm-up 60 s Scale-in after 5 min",
		"Predictive on Warm pool 3 at min Also at most 4 pods a minute Detection 50 s",
		"! Not modelled: fallback",
		"autoscaler.assume changes them: syncPeriod 15 s, tolerance 10%.")
}

func TestAConfigWithoutBoundsSaysSo(t *testing.T) {
	text := Config(result.Inspected{Platform: model.EC2, NoScaleIn: true})
	reads(t, "the config", text, "Replicas unknown min and max are in some other file", "Scale-in never")
	omits(t, "the config", text, "Probes", "Warm", "Predictive")
}

func TestATraceShowsWhatWasReadAndAssumed(t *testing.T) {
	trace := result.InspectedTrace{
		Series:      "requests",
		Values:      2880,
		Unit:        "/s",
		Evidence:    "its header",
		Start:       january,
		End:         january.Add(48 * time.Hour),
		ZoneAssumed: true,
		Step:        60,
		Peak:        3540,
		PeakAt:      january.Add(12 * time.Hour),
		Mean:        1691,
	}
	reads(t, "a series", Trace(trace),
		"Read 2,880 values requests Unit /s from its header",
		"Covers 48 h 2027-01-01 00:00:00 to 2027-01-03 00:00:00 UTC, assumed: the file has no zone (--zone)",
		"Step 60 s Peak 3,540/s in the step from 2027-01-01 12:00:00 Mean 1,691/s Gaps none")

	log := result.InspectedTrace{Values: 500, Unit: "request", Gaps: 2, Missing: 600}
	log.Notes = []string{"Gaps were bridged."}
	reads(t, "a log", Trace(log),
		"Read 500 rows each is one request", "from --unit", "Gaps 10 min ! Gaps were bridged.")
}
