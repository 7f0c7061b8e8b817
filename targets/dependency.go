package targets

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	p, err = backend.Prepare(ctx, f.withDependencies(p))
	if err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	p.LimitLater = true
	in, err := launch(ctx, backend, p)
	if err != nil {
		return err
	}
	d := &dependency{program: p, instance: in}
	if p.Postgres != nil {
		d.database = &database{addr: in.Addr(), config: *p.Postgres}
	}
	f.dependencies = append(f.dependencies, d)
	if err := awaitReady(ctx, p, in, d.probe()); err != nil {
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
			f.options.Abort(exitError("dependency "+p.Name, "ended", in))
		}
	})
	return nil
}

// probe chooses how to tell that the dependency is ready.
func (d *dependency) probe() probe {
	addr := d.instance.Addr()
	managed, isManaged := d.instance.(Managed)
	switch {
	case isManaged && d.database != nil:
		return managedProbe(managed, d.database.connect)
	case isManaged:
		return managedProbe(managed, alwaysReady)
	case d.database != nil:
		return d.database.connect
	case d.program.Ready != "":
		return plainClient.probe(addr, d.program.Ready)
	}
	return portProbe(addr)
}

func (d *dependency) limit(ctx context.Context) error {
	if d.program.CPULimit == 0 {
		return nil
	}
	err := d.instance.LimitCPU(ctx, d.program.CPULimit)
	switch {
	case err == nil:
		d.cpuLimit = d.program.CPULimit
	case !errors.Is(err, errors.ErrUnsupported):
		return fmt.Errorf("limiting the CPU of %s: %w", d.program.Name, err)
	}
	return nil
}

// dependency is one that the spec has.
func (f *Fleet) dependency(name string) *dependency {
	i := slices.IndexFunc(f.dependencies, func(d *dependency) bool { return d.program.Name == name })
	return f.dependencies[i]
}

// Addr is where the harness reaches a dependency.
func (f *Fleet) Addr(dependency string) string { return f.dependency(dependency).instance.Addr() }

// withDependencies points a program at the dependencies that have started.
func (f *Fleet) withDependencies(p Program) Program {
	for _, d := range f.dependencies {
		addr := d.instance.Addr()
		if p.InContainer() {
			addr = d.instance.Peer()
		}
		p = p.pointedAt(d.program.Name, addr)
	}
	return p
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
