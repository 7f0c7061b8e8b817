package targets

import (
	"context"
	"errors"
	"slices"

	"github.com/setpoint/setpoint/internal/units"
)

// Evict stops the first ready replica as production would, whatever it has in
// flight, and returns its life once it has ended.
func (f *Fleet) Evict(ctx context.Context) (Life, error) {
	var r *replica
	f.change(func() {
		if len(f.serving) > 0 {
			r = f.serving[0]
			f.evict(r)
		}
	})
	if r == nil {
		return Life{}, errors.New("no replica was ready to be stopped")
	}
	var life Life
	err := f.await(ctx, func() (bool, error) {
		life = *r.life
		goneUnsignalled := f.running == len(f.desired) && life.Signalled.IsZero()
		return !life.Ended.IsZero() || goneUnsignalled, nil
	})
	return life, err
}

// Throttle leaves a dependency a share of its CPU, until it is called with 1. Zero freezes it.
func (f *Fleet) Throttle(ctx context.Context, dependency string, share units.Share) error {
	d := f.dependency(dependency)
	return d.changeQuota(ctx, func(q *quota) { q.cut = 1 - share })
}

// WithoutDatabase has PostgreSQL refuse the service during a function, whose
// crashes do not count. It returns errors.ErrUnsupported if there is no PostgreSQL,
// or another dependency that could die of it.
func (f *Fleet) WithoutDatabase(ctx context.Context, during func() error) error {
	i := slices.IndexFunc(f.dependencies, func(d *dependency) bool { return d.database != nil })
	if i < 0 {
		return errors.ErrUnsupported
	}
	postgres := f.dependencies[i]
	usesIt := func(p Program) bool { return p.Postgres == nil && p.mentions(postgres.program.Name) }
	if slices.ContainsFunc(f.spec.Dependencies, usesIt) {
		return errors.ErrUnsupported
	}
	before := len(f.Crashes())
	defer f.change(func() { f.crashes = f.crashes[:before] })
	return postgres.database.refusing(ctx, during)
}
