package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// dependency is a program that the whole fleet shares.
type dependency struct {
	program  Program
	instance Instance
	meter    meter
	// cpuLimit is zero when there is none, or it cannot be enforced.
	cpuLimit units.Cores
	quota    quota
	database *database
}

// startDependency leaves the dependency's CPU unlimited, so that it loads its
// data quickly. limit is called once setup has run.
func (f *Fleet) startDependency(ctx context.Context, p Program) error {
	backend, err := f.options.Backends(ctx, p)
	if err != nil {
		return err
	}
	if p, err = backend.Prepare(ctx, f.wired(p)); err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	p.LimitLater = true
	in, err := launch(ctx, backend, p)
	if err != nil {
		return err
	}
	d := &dependency{program: p, instance: in}
	f.dependencies = append(f.dependencies, d)

	check := portProbe(in.Addr())
	managed, isManaged := in.(Managed)
	switch {
	case p.Postgres != nil:
		d.database = &database{addr: in.Addr(), config: *p.Postgres}
		check = d.database.connect
	case isManaged:
		check = func(context.Context) error { return nil }
	case p.Ready != "":
		check = httpProbe(in.Addr(), p.Ready)
	}
	if own := check; isManaged {
		check = func(ctx context.Context) error {
			if err := managed.Ready(); err != nil {
				return err
			}
			return own(ctx)
		}
	}
	if err := awaitReady(ctx, p, in, check); err != nil {
		return err
	}
	f.tasks.Go(func() { d.meter.follow(f.ctx, in) })
	if d.database != nil {
		f.tasks.Go(func() { d.database.follow(f.ctx) })
	}
	f.tasks.Go(func() {
		select {
		case <-f.ctx.Done():
		case <-in.Exited():
			f.options.Abort(ended("dependency "+p.Name, "ended", in))
		}
	})
	return nil
}

func (d *dependency) limit(ctx context.Context) error {
	if d.program.CPULimit == 0 {
		return nil
	}
	switch err := d.instance.LimitCPU(ctx, d.program.CPULimit); {
	case err == nil:
		d.cpuLimit = d.program.CPULimit
	case !errors.Is(err, errors.ErrUnsupported):
		return fmt.Errorf("limiting the CPU of %s: %w", d.program.Name, err)
	}
	return nil
}

// dependency is one that the spec has.
func (f *Fleet) dependency(name string) *dependency {
	return f.dependencies[slices.IndexFunc(f.dependencies, func(d *dependency) bool { return d.program.Name == name })]
}

// Addr is where the harness reaches a dependency.
func (f *Fleet) Addr(dependency string) string { return f.dependency(dependency).instance.Addr() }

// wired points a program at the dependencies that have started.
func (f *Fleet) wired(p Program) Program {
	for _, d := range f.dependencies {
		addr := d.instance.Addr()
		if p.InContainer() {
			addr = d.instance.Peer()
		}
		p = p.reaching(d.program.Name, addr)
	}
	return p
}

func (f *Fleet) runSetup(ctx context.Context) error {
	const patience = 30 * time.Minute
	p := f.service
	p.Name, p.Command, p.Args, p.CPULimit, p.Memory = Setup, f.spec.Setup, nil, 0, 0
	p, err := f.backend.Prepare(ctx, f.wired(p))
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
	case <-time.After(patience):
		return &StartError{Program: "setup", Problem: "had not ended after " + units.InSeconds(patience).String(), Logs: in.Logs()}
	case <-in.Exited():
	}
	if in.Exit() != nil {
		return ended("setup", "failed", in)
	}
	return nil
}

func (d *dependency) usage(span Span) model.Dependency {
	cores, _ := d.meter.cpu.rate(span)
	u := model.Dependency{Name: d.program.Name, CPU: units.Cores(cores), CPULimit: d.cpuLimit}
	if cut, taken := d.quota.read(); cut < 1 && cut+taken > 0 {
		u.CPULimit *= units.Cores(1 - cut)
		u.CPU = min(u.CPU+units.Cores(taken)*u.CPULimit, u.CPULimit) // the reading may be from before
	}
	if d.database != nil {
		u.ConnectionLimit = d.database.limit
		if n, ok := d.database.connections.peak(span); ok {
			u.Connections = new(int(n))
		}
	}
	return u
}
