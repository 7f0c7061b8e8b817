package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Check tries each link before anything is measured by it: that a job adds one to
// the backlog, that a worker takes it, and that it is then counted.
func (d *driver) Check(ctx context.Context, boot func(context.Context) error) error {
	waiting, err := d.checkBacklog(ctx)
	if err != nil {
		return err
	}
	// A metric or a table may not be there until the first job is done.
	before, _ := d.count(ctx)
	if err := boot(ctx); err != nil {
		return err
	}
	if err := d.checkWorker(ctx, waiting); err != nil || d.completed == nil {
		return err
	}
	return d.checkCompletions(ctx, before.completed, waiting)
}

// checkBacklog returns the jobs that it has left waiting.
func (d *driver) checkBacklog(ctx context.Context) (int, error) {
	before, err := d.queue.Backlog(ctx)
	if err != nil {
		return 0, model.NewInputError("the backlog cannot be read: %w", err)
	}
	each := func() error { return d.generator.Try(ctx, d.addr) }
	one := func() error { return d.generator.Send(ctx, d.addr, 1) }
	// The first reading of a gauge that is refreshed now and then comes at any point in its period.
	for _, send := range []func() error{each, one, one} {
		if err := send(); err != nil {
			return 0, err
		}
		if err := d.awaitBacklog(ctx, before); err != nil {
			return 0, err
		}
	}
	return before + d.queue.Enqueued(), nil
}

// awaitBacklog waits for it to show all that has been sent, and learns from that how stale it is.
func (d *driver) awaitBacklog(ctx context.Context, before int) error {
	sent, jobs := time.Now(), d.queue.Enqueued()
	// A reading that is older than a quarter of the wait allowed is assumed to be of no use.
	stalest := d.spec.SLO.Latency.Duration() / 4
	patience := min(max(5*time.Second, stalest), time.Minute)
	n, _, err := poll(ctx, d.queue.Backlog, patience, func(n int) bool { return n >= before+jobs })
	took := time.Since(sent)
	switch {
	case err != nil:
		return cmp.Or(context.Cause(ctx), model.NewInputError("the backlog cannot be read: %w", err))
	case n != before+jobs:
		return model.NewInputError("with no worker running, %s added %d to the backlog within %s: "+
			"want each to add one, so check what queue.backlog counts",
			units.Count(jobs, "job"), n-before, units.InSeconds(patience))
	case took > stalest && took > 2*loadgen.Poll:
		return model.NewInputError("the backlog took %s to show a job, which is too stale to judge a wait of %s by: "+
			"have it read afresh each time", units.InSeconds(took), d.spec.SLO.Latency)
	case took > loadgen.Poll:
		d.queue.Stale = max(d.queue.Stale, took+loadgen.Poll)
	}
	return nil
}

// checkWorker returns once the first has taken all that was waiting.
func (d *driver) checkWorker(ctx context.Context, waiting int) error {
	patience := d.fleet.Spec().Service.ReadyTimeout
	crashed := func() bool { return len(d.fleet.Crashes()) > 0 }
	left, _, err := poll(ctx, d.queue.Backlog, patience, func(n int) bool { return n < waiting || crashed() })
	switch {
	case crashed():
		return d.fleet.Crashes()[0]
	case err != nil:
		return err
	case left >= waiting:
		return model.NewInputError("a worker took no job in %s (service.readyTimeout): "+
			"check that it reads this queue, and the form of its jobs", units.InSeconds(patience))
	}
	return d.drain(ctx)
}

func (d *driver) checkCompletions(ctx context.Context, before, jobs int) error {
	taken := time.Now()
	patience := max(time.Minute, d.spec.Queue.Settle)
	n, _, err := poll(ctx, d.completed, patience, func(n int) bool { return n >= before+jobs })
	d.jobTime = time.Since(taken)
	if err == nil {
		_, err = d.count(ctx)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), model.NewInputError("the completions cannot be read: %w", err))
	}
	if n != before+jobs {
		return model.NewInputError("a worker took %s, and queue.completed rose by %d: "+
			"want it to rise by one for each, so check it, and that the jobs do not fail",
			units.Count(jobs, "job"), n-before)
	}
	return nil
}
