package live

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Scraped is how far between two scrapes of an environment's own autoscaler a load starts. It then acts on
// readings of about the usual age, and the model can be told so. It is assumed.
const Scraped = 0.75

// handOver is Settle for a fleet that the environment's own autoscaler is to scale. That needs a
// reading of each replica at the rate, which takes a while.
func (r *Runner) handOver(ctx context.Context, s Settled) error {
	const patience = 5 * time.Minute
	autoscaler := r.site.Autoscaler
	if err := autoscaler.Adopt(ctx, r.Fleet, s.Replicas); err != nil {
		return err
	}
	warm := time.Now().Add(s.Warming + time.Second)
	var due time.Time
	enough := func(settled []loadgen.Window) bool {
		if asking := len(settled)%int(time.Second/measure.Interval) == 0; asking && due.IsZero() {
			if read := autoscaler.Measured(ctx); read.From.After(warm) {
				due = read.To.Add(units.Times(read.To.Sub(read.From), Scraped))
			}
		}
		return !due.IsZero() && time.Until(due) < measure.Interval
	}
	_, _, err := r.send(ctx, measure.Plan{Rate: s.Rate, Duration: patience, Enough: enough})
	if err == nil && due.IsZero() {
		err = fmt.Errorf("the metrics API had no reading of every replica after %s", units.InSeconds(patience))
	}
	return cmp.Or(context.Cause(ctx), err)
}

// handedOver is a plant that the environment's own autoscaler scales. It takes no orders from the model.
type handedOver struct {
	*Plant
	wanted    int
	decisions []result.Decision
}

func (p *Plant) handOver() (Run, error) {
	h := &handedOver{Plant: p, wanted: len(p.runner.Usage(targets.Span{}).Replicas)}
	return h, p.runner.site.Autoscaler.Apply(p.ctx, p.load.Manifest)
}

func (*handedOver) Add(loop.Order) {}
func (*handedOver) Remove(int)     {}

func (h *handedOver) Advance(ctx context.Context) (loop.Snapshot, bool) {
	snapshot, more := h.Plant.Advance(ctx)
	if more {
		h.follow(ctx)
	}
	return snapshot, more
}

// follow notes a change by the autoscaler. If it cannot be read now, the next step will do.
func (h *handedOver) follow(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, loop.Step/2)
	defer cancel()
	wanted, reason, err := h.runner.site.Autoscaler.Wanted(ctx)
	if err != nil || wanted == 0 || wanted == h.wanted {
		return
	}
	d := result.Decision{T: units.InSeconds(h.now), From: h.wanted, To: wanted, Reason: reason}
	h.decisions = append(h.decisions, d)
	h.wanted = wanted
	h.load.OnDecision(d)
}

func (h *handedOver) Evidence(windows []loadgen.Window) (Evidence, error) {
	e, err := h.Plant.Evidence(windows)
	e.Decisions = h.decisions
	return e, err
}
