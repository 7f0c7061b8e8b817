package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/internal/model"
)

// InjectFault implements loop.Plant.
func (p *Plant) InjectFault(f model.Fault, delay time.Duration) {
	if p.others != nil {
		p.others.InjectFault(f, delay)
	}
	if f.Kind != model.Kill {
		p.tasks.Go(func() error { return p.throttle(f) })
		return
	}
	if unreplaced := p.runner.Kill(f.Victims, delay); unreplaced > 0 {
		p.order(loop.Order{Count: unreplaced, Delay: delay}, true)
	}
}

// throttle holds a dependency back for as long as a fault lasts.
func (p *Plant) throttle(f model.Fault) error {
	// The dependency must be let go however the run ends, or it could not be stopped.
	ctx := context.WithoutCancel(p.ctx)
	held := p.runner.Throttle(ctx, f.Dependency, f.Share)
	SleepUntil(p.ctx, p.attack.Started().Add(min(p.end, f.End().Duration())))
	released := p.runner.Throttle(ctx, f.Dependency, 1)
	if err := errors.Join(held, released); err != nil {
		return fmt.Errorf("the fault of %s: %w", f, err)
	}
	return nil
}
