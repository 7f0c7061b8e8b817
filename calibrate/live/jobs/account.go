package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// counts are the running totals of jobs.
type counts struct{ enqueued, completed, distinct int }

func (d *driver) count(ctx context.Context) (c counts, err error) {
	c.enqueued = d.queue.Enqueued()
	if d.distinct != nil {
		c.distinct, err = d.distinct(ctx)
	}
	if d.completed != nil && err == nil {
		c.completed, err = d.completed(ctx)
	}
	return c, err
}

// account says what became of the jobs since some counts, once the queue is empty. It is
// nil where completions are not counted.
func (d *driver) account(ctx context.Context, since counts) (*model.Account, error) {
	if d.completed == nil {
		return nil, nil
	}
	_ = d.fleet.Await(ctx) // workers that are leaving finish first, and one that cannot start has no job
	if err := d.drain(ctx); err != nil {
		return nil, err
	}
	jobs := d.queue.Enqueued() - since.enqueued
	done, before := d.completed, since.completed
	if d.distinct != nil {
		done, before = d.distinct, since.distinct
	}
	// A job that is not counted within five times the first one's time is assumed to be lost.
	settle := cmp.Or(d.spec.Queue.Settle, 5*max(time.Second, d.jobTime))
	if _, _, err := poll(ctx, done, settle, func(n int) bool { return n >= before+jobs }); err != nil {
		return nil, err
	}
	live.SleepUntil(ctx, time.Now().Add(d.jobTime)) // for a repeat that is under way

	now, err := d.count(ctx)
	completed := now.completed - since.completed
	// Without a count of distinct jobs, a repeat hides a loss.
	distinct := min(jobs, completed)
	if d.distinct != nil {
		distinct = now.distinct - since.distinct
	}
	return &model.Account{
		Enqueued: jobs, Lost: max(0, jobs-distinct), Repeated: max(0, completed-distinct), Net: d.distinct == nil,
	}, err
}

// poll waits until a count is as wanted, and gives up once it has not changed for a time.
func poll(ctx context.Context, count targets.Count, patience time.Duration, wanted func(int) bool) (int, bool, error) {
	var last int
	for moved := time.Now(); ; {
		n, err := count(ctx)
		switch {
		case err == nil && wanted(n):
			return n, true, nil
		case err == nil && n != last:
			last = n
			moved = time.Now()
		case time.Since(moved) > patience:
			return last, false, err
		}
		if !live.SleepUntil(ctx, time.Now().Add(loadgen.Poll/4)) {
			return last, false, context.Cause(ctx)
		}
	}
}
