package calibrate

import (
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/rehearse"
	"github.com/setpoint/setpoint/calibrate/result"
)

// These are what a live run takes beside its own length, and what a search takes on loads of a day.
// Both are fitted to calibrations of five applications.
const (
	settlingTime = 7 * time.Second
	tuningTime   = 5 * time.Second
)

// expectMeasuring announces the time for some parts of the profile, and for all that follows.
func (c *calibration) expectMeasuring(m *measure.Measurer, parts []measure.Part) {
	var left time.Duration
	for _, p := range parts {
		left += m.Estimate(p)
	}
	if c.loadsFollow {
		left += c.roughLoadTime(m)
	}
	c.Progress.Expect(left)
}

// roughLoadTime is for an estimate made before the plays are known.
func (c *calibration) roughLoadTime(m *measure.Measurer) time.Duration {
	const anyRate = 100 // only the lengths matter
	loads := c.spec.Loads(anyRate)
	if !c.spec.HasLoads() {
		loads = c.spec.DefaultLoads(anyRate, m.Startup())
	}
	configs := 1
	if c.spec.Autoscaler.Current != nil && c.result.Judged != result.Current {
		configs = 2
	}
	plays, total := c.planner().Roughly(loads, configs, m.Startup())
	return tuningTime + m.StartTime() + total + time.Duration(plays)*settlingTime
}

// expectPlaying announces the time for some plays. A cold fleet must first start a replica and warm it.
func (c *calibration) expectPlaying(plays []rehearse.Play, cold bool) {
	var left time.Duration
	for _, play := range plays {
		left += play.Length + settlingTime
	}
	if cold {
		left += c.measurer(new(c.result.UnscaledProfile())).StartTime()
	}
	c.Progress.Expect(left)
}
