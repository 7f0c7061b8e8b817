package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// queue is the workers' side of a runner.
type queue struct {
	loadgen.Queue
	// addr is the producer's, or else one that is never dialled.
	addr string
	// completed and distinct are nil where the scenario names none.
	completed, distinct targets.Count
	// job is how long the first took, from leaving the queue to being counted.
	job time.Duration
}

func (r *Runner) openQueue() error {
	spec, q := r.scenario.Queue, &queue{addr: "queue"}
	if spec.Producer != "" {
		q.addr = r.Addr(spec.Producer)
	} else {
		q.Put = r.Putter(spec.Into, spec.Field)
	}
	var errs []error
	open := func(c *model.Counter) targets.Count {
		if c == nil {
			return nil
		}
		count, err := r.Counter(*c)
		errs = append(errs, err)
		return count
	}
	q.Backlog, q.completed, q.distinct = open(&spec.Backlog), open(spec.Completed), open(spec.Distinct)
	r.queue, r.generator.Queue = q, &q.Queue
	return errors.Join(errs...)
}

// poll waits until a count is as wanted, and gives up once it has not changed for a time.
func poll(ctx context.Context, count targets.Count, patience time.Duration, wanted func(int) bool) (last int, ok bool, err error) {
	for moved := time.Now(); ; {
		n, err := count(ctx)
		switch {
		case err == nil && wanted(n):
			return n, true, nil
		case err == nil && n != last:
			last, moved = n, time.Now()
		case time.Since(moved) > patience:
			return last, false, err
		}
		if !sleepUntil(ctx, time.Now().Add(loadgen.Poll/4)) {
			return last, false, context.Cause(ctx)
		}
	}
}

// tryQueue checks each link before anything is measured by it: that a job adds one to
// the backlog, that a worker takes it, and that it is then counted.
func (r *Runner) tryQueue(ctx context.Context) error {
	q := r.queue
	before, err := q.Backlog(ctx)
	if err != nil {
		return model.NewInputError("the backlog cannot be read: %w", err)
	}
	// The first reading of a gauge that is refreshed now and then comes at any point in its period.
	for _, send := range []func() error{
		func() error { return r.generator.Try(ctx, q.addr) },
		func() error { return r.generator.Send(ctx, q.addr, 1) },
		func() error { return r.generator.Send(ctx, q.addr, 1) },
	} {
		if err := send(); err != nil {
			return err
		}
		sent, wait := time.Now(), r.scenario.SLO.Latency
		patience := min(max(5*time.Second, wait.Duration()/4), time.Minute)
		n, _, err := poll(ctx, q.Backlog, patience, func(n int) bool { return n >= before+q.Enqueued() })
		if err != nil {
			return cmp.Or(context.Cause(ctx), model.NewInputError("the backlog cannot be read: %w", err))
		} else if n != before+q.Enqueued() {
			return model.NewInputError("with no worker running, %s added %d to the backlog within %s: want each to add one, so check what queue.backlog counts",
				units.Count(q.Enqueued(), "job"), n-before, units.InSeconds(patience))
		}
		if took := time.Since(sent); took > wait.Duration()/4 && took > 2*loadgen.Poll {
			return model.NewInputError("the backlog took %s to show a job, which is too stale to judge a wait of %s by: have it read afresh each time", units.InSeconds(took), wait)
		} else if took > loadgen.Poll {
			q.Stale = max(q.Stale, took+loadgen.Poll)
		}
	}
	return r.tryWorker(ctx, before+q.Enqueued())
}

func (r *Runner) tryWorker(ctx context.Context, waiting int) error {
	q := r.queue
	// A metric or a table may not be there until the first job is done.
	before, _ := q.tally(ctx)
	if err := r.boot(ctx); err != nil {
		return err
	}
	patience := r.scenario.Fleet.Service.ReadyTimeout
	left, _, err := poll(ctx, q.Backlog, patience, func(n int) bool { return n < waiting || len(r.Crashes()) > 0 })
	switch {
	case len(r.Crashes()) > 0:
		return r.Crashes()[0]
	case err != nil:
		return err
	case left >= waiting:
		return model.NewInputError("a worker took no job in %s (service.readyTimeout): check that it reads this queue, and the form of its jobs", units.InSeconds(patience))
	}
	if err := r.drain(ctx); err != nil || q.completed == nil {
		return err
	}
	const longest = time.Minute
	taken := time.Now()
	n, _, err := poll(ctx, q.completed, max(longest, r.scenario.Queue.Settle), func(n int) bool { return n >= before.completed+waiting })
	if q.job = time.Since(taken); err == nil {
		_, err = q.tally(ctx)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), model.NewInputError("the completions cannot be read: %w", err))
	} else if n != before.completed+waiting {
		return model.NewInputError("a worker took %s, and queue.completed rose by %d: want it to rise by one for each, so check it, and that the jobs do not fail",
			units.Count(waiting, "job"), n-before.completed)
	}
	return nil
}

// drain waits until the workers have emptied the queue.
func (r *Runner) drain(ctx context.Context) error {
	patience := max(r.scenario.Traffic.Timeout, r.scenario.Fleet.Service.ReadyTimeout)
	left, empty, err := poll(ctx, r.queue.Backlog, patience, func(n int) bool { return n == 0 })
	if err == nil && !empty {
		err = fmt.Errorf("the workers have left %s in the queue for %s", units.Count(left, "job"), units.InSeconds(patience))
	}
	return err
}

// fill tops the queue up to some jobs, and returns how many it then holds. It does so
// again if the workers took most at once, as idle threads and prefetching do.
func (r *Runner) fill(ctx context.Context, jobs int) (held int, err error) {
	q := r.queue
	for range 3 {
		if held, err = q.Backlog(ctx); err != nil || 2*held >= jobs {
			return held, err
		}
		if err := r.generator.Send(ctx, q.addr, jobs-held); err != nil {
			return 0, err
		}
		sleepUntil(ctx, time.Now().Add(loadgen.Poll+q.Stale))
	}
	return q.Backlog(ctx)
}

// tally is the running counts of jobs.
type tally struct{ enqueued, completed, distinct int }

func (q *queue) tally(ctx context.Context) (t tally, err error) {
	if t.enqueued = q.Enqueued(); q.distinct != nil {
		t.distinct, err = q.distinct(ctx)
	}
	if q.completed != nil && err == nil {
		t.completed, err = q.completed(ctx)
	}
	return t, err
}

// account says what became of the jobs since a tally, once the queue is empty. It is
// nil where completions are not counted.
func (r *Runner) account(ctx context.Context, since tally) (*model.Account, error) {
	q := r.queue
	if q.completed == nil {
		return nil, nil
	}
	_ = r.Await(ctx) // workers that are leaving finish first, and one that cannot start has no job
	if err := r.drain(ctx); err != nil {
		return nil, err
	}
	jobs, done, before := q.Enqueued()-since.enqueued, q.completed, since.completed
	if q.distinct != nil {
		done, before = q.distinct, since.distinct
	}
	settle := cmp.Or(r.scenario.Queue.Settle, max(5*time.Second, 5*q.job))
	if _, _, err := poll(ctx, done, settle, func(n int) bool { return n >= before+jobs }); err != nil {
		return nil, err
	}
	sleepUntil(ctx, time.Now().Add(q.job)) // for a repeat that is under way
	now, err := q.tally(ctx)
	completed := now.completed - since.completed
	a := &model.Account{Enqueued: jobs, Lost: max(0, jobs-completed), Repeated: max(0, completed-jobs), Net: q.distinct == nil}
	if distinct := now.distinct - since.distinct; !a.Net {
		a.Lost, a.Repeated = max(0, jobs-distinct), max(0, completed-distinct)
	}
	return a, err
}

// work is a trial of workers. A worker that fails its jobs takes them quickly, so
// only the share that was completed counts as served.
func (r *Runner) work(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	since, err := r.queue.tally(ctx)
	if err != nil {
		return measure.Trial{}, err
	}
	t, err := r.send(ctx, plan)
	if err = cmp.Or(err, r.drain(ctx)); err != nil {
		return t, err
	}
	a, err := r.account(ctx, since)
	if a == nil || a.Lost == 0 {
		return t, err
	}
	lost := float64(units.Of(a.Lost, a.Enqueued))
	var served, good float64
	part := func(owed *float64, of int) int {
		before := int(*owed + 0.5)
		*owed += lost * float64(of)
		return int(*owed+0.5) - before
	}
	for i := range t.Windows {
		w := &t.Windows[i]
		failed := part(&good, w.Good)
		w.Served, w.Good, w.Failed = w.Served-part(&served, w.Served), w.Good-failed, w.Failed+failed
	}
	return t, err
}

// evictWorker stops one that is flat out, and has another finish the queue.
func (r *Runner) evictWorker(ctx context.Context, plan measure.Plan) (d model.Drain, err error) {
	q, spec := r.queue, r.scenario.Fleet
	since, err := q.tally(ctx)
	if err != nil || q.completed == nil {
		return d, err
	}
	held, err := r.fill(ctx, plan.InFlight)
	if err != nil {
		return d, err
	}
	busy, err := q.tally(ctx)
	if err != nil {
		return d, err
	}
	life, err := r.Fleet.Evict(ctx)
	if err = cmp.Or(err, r.Resize(ctx, 1)); err != nil {
		return d, err
	}
	a, err := r.account(ctx, since)
	if err != nil {
		return d, err
	}
	exit := life.Ended.Sub(life.Signalled)
	return model.Drain{
		InFlight: max(1, a.Lost, busy.enqueued-since.enqueued-held-(busy.completed-since.completed)), Lost: a.Lost, Repeated: a.Repeated, Net: a.Net,
		Needed: units.InSeconds(max(q.job, min(exit, spec.Grace/2))), PreStop: units.InSeconds(spec.PreStop), Exit: units.InSeconds(exit), Killed: exit >= spec.Grace,
	}, nil
}
