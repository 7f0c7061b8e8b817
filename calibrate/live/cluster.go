package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/distributed"
	"github.com/setpoint/setpoint/targets"
	"github.com/setpoint/setpoint/targets/kube"
)

// attack is a load being sent, from here or by a crew.
type attack struct {
	sending
	Began time.Time
}

type sending interface {
	Peek(from, to time.Duration) loadgen.Window
	Recent() loadgen.Window
	Backlog() (jobs int, read bool)
	Stop()
	Wait() []loadgen.Window
	ByName() map[string]*loadgen.Window
}

// openCluster starts the generators there, and fills in what the scenario leaves to a Deployment.
func (r *Runner) openCluster(ctx context.Context, o Options) (err error) {
	s := r.scenario
	if r.cluster, err = kube.Open(ctx, *s.Fleet, s.Autoscaler.Real); err != nil {
		return err
	}
	*s.Fleet = r.cluster.Spec()
	s.CPURequest = s.Fleet.Service.CPURequest
	o.Progress(fmt.Sprintf("starting %s in %s of %s", units.Count(s.Fleet.Cluster.Generators.Count, "generator"), s.Fleet.Cluster.Namespace, s.Fleet.Cluster.Context))
	dials, err := r.cluster.Generators(ctx, s.Fleet.Service.ReadyTimeout)
	if err == nil {
		r.agents, err = distributed.Join(ctx, dials, s.Traffic, o.Seed, o.Abort)
	}
	return err
}

// remote reports whether the crew sends the load. Jobs are put in a queue from here.
func (r *Runner) remote() bool { return r.agents != nil && r.queue == nil }

func (r *Runner) launch(ctx context.Context, plan loadgen.Plan, balance model.Balance) attack {
	if r.remote() {
		a := r.agents.Start(ctx, plan, balance)
		return attack{remoteAttack{a, r}, a.Began}
	}
	a := r.generator.Start(ctx, plan, r.pick(balance))
	return attack{a, a.Began}
}

// crewed tells the runner at the end what its own generator would have as it went.
type remoteAttack struct {
	*distributed.Attack
	runner *Runner
}

func (c remoteAttack) Wait() []loadgen.Window {
	windows := c.Attack.Wait()
	c.runner.Dropped(c.Dropped)
	c.runner.metrics.requestsIn(loadgen.Merge(windows))
	return windows
}

// readAgain waits for a cluster's last reading of a trial, which is served some time after it.
func (r *Runner) readAgain(ctx context.Context, t *measure.Trial) {
	if length := loadgen.Merge(t.Windows).Length; r.SampleInterval > targets.Stale && length >= 2*r.SampleInterval {
		sleepUntil(ctx, t.Began.Add(length+r.SampleInterval))
		t.Usage = r.usageOf(*t)
	}
}

// Stuck lists the cluster's reasons for which any pod had to wait for a node.
func (r *Runner) Stuck() []string {
	if r.cluster == nil {
		return nil
	}
	return r.cluster.Stuck()
}

// Scraped is how far between two of the cluster's scrapes HandOver returns. Its HPA then acts on
// readings of about the usual age, and the model can be told so.
const Scraped = 0.75

// HandOver is Settle for a fleet that the cluster's own HPA is to scale. That needs a
// reading of each replica at the rate, which takes a while.
func (r *Runner) HandOver(ctx context.Context, replicas int, rate units.Rate, warming time.Duration) (err error) {
	if err := errors.Join(r.takeBack(ctx), r.Resize(ctx, 0)); err != nil {
		return err
	}
	if r.handover, err = r.cluster.HandOver(ctx, r.Fleet, replicas); err != nil {
		return err
	}
	if err := r.Await(ctx); err != nil {
		return err
	}
	const patience = 5 * time.Minute
	warm, due := time.Now().Add(warming), time.Time{}
	plan := measure.Plan{Rate: rate, Duration: patience, Enough: func(settled []loadgen.Window) bool {
		if due.IsZero() && len(settled)%4 == 0 {
			if read := r.handover.Measured(ctx); read.From.After(warm) {
				due = read.To.Add(units.Times(read.To.Sub(read.From), Scraped))
			}
		}
		return !due.IsZero() && time.Until(due) < measure.Interval
	}}
	attack := r.start(ctx, plan, 0)
	r.stopWhenEnough(ctx, attack, plan)
	if attack.Wait(); due.IsZero() {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("the metrics API had no reading of every replica after %s", units.InSeconds(patience)))
	}
	return context.Cause(ctx)
}

func (r *Runner) takeBack(ctx context.Context) error {
	if r.handover == nil {
		return nil
	}
	err := r.handover.Close()
	r.handover = nil
	return errors.Join(err, r.Await(ctx))
}

// Apply gives the fleet that was handed over to an HPA. onDecision is told of each change that it makes.
func (p *Plant) Apply(manifest string, onDecision func(result.Decision)) error {
	p.onDecision, p.wanted = onDecision, len(p.runner.Usage(targets.Span{}).Replicas)
	return p.runner.handover.Apply(p.ctx, manifest)
}

// follow notes a change by the cluster's HPA. If it cannot be read now, the next step will do.
func (p *Plant) follow() {
	ctx, cancel := context.WithTimeout(p.ctx, loop.Step/2)
	defer cancel()
	if wanted, reason, err := p.runner.handover.Wanted(ctx); err == nil && wanted > 0 && wanted != p.wanted {
		d := result.Decision{T: units.InSeconds(p.now), From: p.wanted, To: wanted, Reason: reason}
		p.Real, p.wanted = append(p.Real, d), wanted
		p.onDecision(d)
	}
}
