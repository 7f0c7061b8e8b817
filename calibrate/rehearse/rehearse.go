// Package rehearse decides what is played live: the tightest moments of each load, in true time, on
// as many real replicas as there is room for.
package rehearse

import (
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
)

// Planner has what is the same for every play.
type Planner struct {
	Spec spec.Spec
	// Profile is that of the machine that plays. Production is set if the scenario's rates are for another.
	Profile    model.Profile
	Production *model.Rescaling
	Room       Room
	// Budget is the most time for all the moments.
	Budget time.Duration
	// Speed, if set, has each load played whole, that many times faster than true time.
	Speed float64
	Seed  uint64
}

// Config is an autoscaler to try, and whose it is.
type Config struct {
	Whose result.Config
	controller.Config
}

// CheckSupported says why a twin cannot play it. A recommendation may keep a signal that cannot be
// read, since it does not rest on it.
func (c Config) CheckSupported(sim *twin.Twin) error {
	if c.Whose == result.Recommended {
		return nil
	}
	return sim.CheckSupported(c.Config)
}

// Plan lists the plays for some configs. The last config is the one that is judged, and has first call on the time.
func (pl Planner) Plan(ctx context.Context, loads []spec.Load, configs []Config) (all []Play, err error) {
	var byConfig [][]Play
	for _, c := range slices.Backward(configs) {
		var plays []Play
		for _, l := range loads {
			found, err := pl.plays(ctx, pl.fit(l, c, configs))
			if err != nil {
				return nil, err
			}
			plays = append(plays, found...)
		}
		byConfig = append(byConfig, plays)
	}
	return pl.within(byConfig), nil
}
