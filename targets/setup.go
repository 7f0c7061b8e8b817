package targets

import (
	"context"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// setupTimeout is a limit on Spec.Setup.
const setupTimeout = 30 * time.Minute

func (f *Fleet) runSetup(ctx context.Context) error {
	p := f.service
	p.Name = Setup
	p.Command, p.Args = f.spec.Setup, nil
	p.CPULimit = 0
	p.Memory = 0
	p, err := f.backend.Prepare(ctx, f.withDependencies(p))
	if err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	in, err := launch(ctx, f.backend, p)
	if err != nil {
		return err
	}
	defer func() { _ = in.Stop(0) }() // the back end's Close tries again
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(setupTimeout):
		problem := "had not ended after " + units.InSeconds(setupTimeout).String()
		return &StartError{Program: Setup, Problem: problem, Logs: in.Logs()}
	case <-in.Exited():
	}
	if in.Exit() != nil {
		return exitError(Setup, "failed", in)
	}
	return nil
}
