package calibrate

import (
	"context"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/reports/text"
)

// judgeConnections finds how long clients may keep theirs. It goes by the user's own settings, unless
// those fail for some other reason.
func (c *calibration) judgeConnections(ctx context.Context, loads []spec.Load) error {
	if c.spec.Clients.Count == 0 {
		file := c.spec.Autoscaler.File
		if !c.spec.SLO.Queue && (c.spec.Traffic.Protocol.Multiplexed() || file != nil && file.Multiplexed) {
			c.result.Connections = new(result.KeptConnections)
		}
		return nil
	}
	var own controller.Config
	if c.spec.Autoscaler.Current != nil && c.checkSupported(c.current()) == nil {
		own = c.current().Config
	}
	task := c.task(loads)
	task.Current = own
	c.result.Connections = tune.Lifetime(ctx, task)
	if kept := c.result.Connections; kept.Holds {
		c.note(text.KeptConnectionsHold(*kept))
	}
	return context.Cause(ctx)
}
