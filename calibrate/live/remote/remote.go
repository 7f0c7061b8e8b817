// Package remote is the environment of a service that already runs. It starts and stops nothing.
package remote

import (
	"context"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

type environment struct {
	fleet targets.Spec
	// These are nil until it is open.
	backend *targets.RemoteBackend
	note    func(string)
}

// New sends nothing. The fleet must have a Remote.
func New(fleet targets.Spec) live.Environment { return &environment{fleet: fleet} }

func (*environment) Describe() (result.Runtime, *result.Machine) {
	return result.Remote, &result.Machine{Remote: true}
}

func (e *environment) Open(_ context.Context, o live.Options) (site live.Site, err error) {
	e.note = o.Note
	e.backend, err = targets.NewRemoteBackend(e.fleet)
	backends := func(context.Context, targets.Program) (targets.Backend, error) { return e.backend, nil }
	return live.Site{Fleet: e.fleet, Backends: backends}, err
}

func (e *environment) Close() error {
	if e.backend != nil && e.backend.Processes() > e.fleet.Remote.Replicas {
		e.note(text.MoreProcessesThanReplicas(e.backend.Processes(), e.fleet.Remote.Replicas))
	}
	return nil
}
