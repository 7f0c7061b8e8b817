package live

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Resize implements measure.Bench.
func (r *Runner) Resize(ctx context.Context, replicas int) error {
	r.Scale(replicas, 0)
	return r.Await(ctx)
}

// Idle implements measure.Bench.
func (r *Runner) Idle(ctx context.Context) time.Duration { return r.driver.Idle(ctx) }

// Trial implements measure.Bench.
func (r *Runner) Trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	t, err := r.trial(ctx, plan)
	return t, cmp.Or(context.Cause(ctx), err)
}

func (r *Runner) trial(ctx context.Context, plan measure.Plan) (measure.Trial, error) {
	crashes := len(r.Crashes())
	t, attack, err := r.send(ctx, plan)
	if err != nil {
		return t, err
	}
	if len(r.Crashes()) > crashes {
		t.Crashed = r.firstCrash(t.Began)
		// Where others serve, one that cannot start may have met the limit that is being looked for.
		if err := r.Await(ctx); err != nil && len(r.Serving()) == 0 {
			return t, errors.Join(r.Crashes()[crashes], err)
		}
	}
	all := loadgen.Merge(t.Windows)
	// A replica that has just started may have forgotten each user once.
	if all.EarlyRefusals > r.spec.Traffic.Login.Users+(all.Offered-all.Unsent)/20 {
		return t, errSessionsRefused
	}
	if err := r.driver.Recover(ctx, all); err != nil {
		return t, err
	}
	t.Recovery = max(0, time.Since(t.Began)-all.Length)
	account, err := attack.Account(ctx)
	if account != nil && account.Lost > 0 {
		discount(t.Windows, units.Of(account.Lost, account.Enqueued))
	}
	r.readAgain(ctx, &t)
	return t, err
}

var errSessionsRefused = model.NewInputError("new sessions are refused again and again, " +
	"so this would measure logins. " +
	"A session must be good on every replica: keep them in a shared store, and give the replicas one signing key. " +
	"If those answers mean something else, say which ones refuse a session in login.refused")

// Outage implements measure.Bench.
func (r *Runner) Outage(ctx context.Context, plan measure.Plan) (t measure.Trial, err error) {
	err = r.WithoutDatabase(ctx, func() (err error) {
		t, _, err = r.send(ctx, plan)
		if err != nil {
			return err
		}
		r.readAgain(ctx, &t)
		// Not every service finds its database again.
		return r.Resize(ctx, 0)
	})
	return t, err
}

// Evict implements measure.Bench.
func (r *Runner) Evict(ctx context.Context, plan measure.Plan) (model.Drain, error) {
	return r.driver.Evict(ctx, steady(plan))
}

func steady(plan measure.Plan) loadgen.Plan {
	shape := loadgen.Steady(plan.Rate, plan.Duration)
	return loadgen.Plan{Shape: shape, Interval: measure.Interval, InFlight: plan.InFlight}
}

// send returns once the last request has ended.
func (r *Runner) send(ctx context.Context, plan measure.Plan) (measure.Trial, Attack, error) {
	var t measure.Trial
	load := steady(plan)
	if remote := r.site.Fleet.Remote; remote != nil {
		load = forRemote(load, remote)
		plan = backingOff(plan, r.spec.SLO, &t)
	}
	attack, err := r.driver.Start(ctx, load)
	if err != nil {
		return t, nil, err
	}
	t.Began = attack.Started()
	if plan.Launch {
		r.Scale(1, 0)
	}
	switch {
	case plan.Probe:
		var liveness sync.WaitGroup
		liveness.Go(func() { t.Liveness = r.Probe(ctx, r.spec.Checks.Liveness, plan.Duration) })
		t.Probes = r.Probe(ctx, r.spec.Checks.Readiness, plan.Duration)
		liveness.Wait()
	case plan.Enough != nil:
		r.stopWhenEnough(ctx, attack, plan)
	}
	t.Windows = attack.Wait()
	t.ByName = attack.ByName()
	t.Usage = r.usageOf(t)
	return t, attack, nil
}

func (r *Runner) stopWhenEnough(ctx context.Context, attack Attack, plan measure.Plan) {
	// known is how long after a window its requests are all known to be good or bad.
	known := r.spec.Traffic.Slowest()
	if plan.Launch { // only the jobs taken matter
		known = 2 * r.Idle(ctx)
	}
	var settled []loadgen.Window
	for end := measure.Interval; end+known < plan.Duration; end += measure.Interval {
		if !SleepUntil(ctx, attack.Started().Add(end+known)) {
			return
		}
		settled = append(settled, attack.Peek(end-measure.Interval, end))
		if plan.Enough(settled) {
			attack.Stop()
			return
		}
	}
}

func (r *Runner) usageOf(t measure.Trial) targets.Usage {
	length := loadgen.Merge(t.Windows).Length
	return r.Usage(targets.Span{From: t.Began.Add(measure.Interval), To: t.Began.Add(length)})
}

// readAgain waits for the last reading of a trial, where that comes some time after it.
func (r *Runner) readAgain(ctx context.Context, t *measure.Trial) {
	interval := r.facts.SampleInterval
	if length := loadgen.Merge(t.Windows).Length; interval > targets.Stale && length >= 2*interval {
		SleepUntil(ctx, t.Began.Add(length+interval))
		t.Usage = r.usageOf(*t)
	}
}

// firstCrash is how long after a time the first replica had to be replaced.
func (r *Runner) firstCrash(since time.Time) time.Duration {
	for _, l := range r.Lives() {
		if l.Replacement && l.Ordered.After(since) {
			return l.Ordered.Sub(since)
		}
	}
	return 0
}

// discount counts a share of what was taken as failed. A worker that fails its jobs takes them quickly.
func discount(windows []loadgen.Window, lost units.Share) {
	// Each total carries its rounding on to the next window.
	var served, good float64
	part := func(total *float64, of int) int {
		before := int(*total + 0.5)
		*total += float64(lost) * float64(of)
		return int(*total+0.5) - before
	}
	for i := range windows {
		w := &windows[i]
		failed := part(&good, w.Good)
		w.Good -= failed
		w.Failed += failed
		w.Served -= part(&served, w.Served)
	}
}
