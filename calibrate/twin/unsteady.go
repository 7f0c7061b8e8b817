package twin

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// unsteady follows what moves the fleet's CPU apart from its load.
type unsteady struct {
	// noise is a share of the reading, which holds until redraw.
	noise  float64
	redraw time.Duration
	// ready is the replicas that have been since resized, which is zero until the first change.
	ready   int
	resized time.Duration
}

// noiseLasts is assumed: as long as metrics-server's usual sample.
const noiseLasts = 15 * time.Second

// stir moves it on to the present step.
func (f *fleet) stir(ready int) {
	u := &f.unsteady
	if noise := f.profile.Unsteady.Noise; noise > 0 && f.now >= u.redraw {
		u.noise = max(-1, float64(noise)*f.rng.NormFloat64())
		u.redraw = f.now + noiseLasts
	}
	if ready != u.ready {
		u.ready, u.resized = ready, f.now
	}
}

// stirred is a cohort's CPU with all of that.
func (f *fleet) stirred(percent float64, c *cohort) float64 {
	since := func(t time.Duration, s model.Surcharge) float64 {
		if s.Percent == 0 || t <= 0 || f.now-t >= s.For.Duration() {
			return 0
		}
		return s.Percent
	}
	known := &f.profile.Unsteady
	return (1+f.unsteady.noise)*percent + since(f.unsteady.resized, known.Resize) + since(c.ready, known.Start)
}
