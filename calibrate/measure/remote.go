package measure

import (
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// remoteMethod measures a service that already runs, and that may have users. It overloads nothing on
// purpose, and has no replica to start or stop.
type remoteMethod struct{ requestMethod }

// saturatedWait keeps the replicas busy with a queue that still meets the SLO. The share is assumed.
func (m remoteMethod) saturatedWait() time.Duration {
	return units.Times(m.SLO.Latency.Duration(), 0.75)
}

// leastInFlight is derived: one that is served, and one that waits.
func (remoteMethod) leastInFlight() int { return 2 }

func (remoteMethod) overload(context.Context) error { return nil }
func (remoteMethod) outage(context.Context) error   { return nil }

func (remoteMethod) coldStart(context.Context, units.Rate) (model.ColdStart, error) {
	return model.ColdStart{}, nil
}

// allowed is as much of a rate as one replica may be sent.
func (m *Measurer) allowed(rate units.Rate) units.Rate {
	if m.Remote == nil || m.Remote.MaxRate == 0 {
		return rate
	}
	return min(rate, m.Remote.MaxRate/units.Rate(m.Remote.Replicas))
}
