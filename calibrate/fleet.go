package calibrate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/live/kinds"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/targets"
)

// Fleet is what the stages need of running replicas. A live.Runner is one, and has the details.
type Fleet interface {
	measure.Bench
	Check(ctx context.Context) error
	Facts() live.Facts
	// SetCPU gives the replicas to come another limit, and Reduce less than their limit once they are ready.
	SetCPU(limit units.Cores)
	Reduce(limit units.Cores)
	Settle(ctx context.Context, s live.Settled) error
	Play(ctx context.Context, l live.Load) (live.Run, error)
	Crashes() []error
	Close() error
}

func startLive(ctx context.Context, o live.Options) (Fleet, error) {
	runner, err := live.Start(ctx, o)
	if err != nil {
		return nil, err
	}
	return runner, nil
}

// startFleet brings it up, the first time, and tries each request.
func (c *calibration) startFleet(ctx context.Context) (err error) {
	if c.fleet != nil {
		return nil
	}
	if err := c.confirmRemote(); err != nil {
		return err
	}
	c.stage(text.StageStarting)
	c.fleet, err = c.Start(ctx, live.Options{
		Spec: c.spec, Environment: kinds.Environment(*c.scenario.Fleet), NewDriver: kinds.Driver,
		Seed: c.Seed, Metrics: c.Metrics, Abort: c.abort, Progress: c.say, Note: c.note,
	})
	if err != nil {
		return err
	}
	facts := c.fleet.Facts()
	c.takeSize(facts.Service)
	if reduced := c.result.UnscaledProfile().Reduced; reduced != nil && facts.SetsCPU {
		c.fleet.Reduce(reduced.CPU)
	}
	if remote := c.scenario.Remote(); remote != nil {
		c.say(text.TryingRemote(remote.Replicas))
	} else {
		c.noteUnenforced()
		c.say(text.TryingRequests(len(c.spec.Traffic.Mix), c.spec.SLO.Unit()))
	}
	return c.fleet.Check(ctx)
}

func (c *calibration) confirmRemote() error {
	r := c.scenario.Remote()
	if r == nil || r.OnThisMachine || c.Confirm != nil && c.Confirm(r.Addr, r.MaxRate) {
		return nil
	}
	return model.NewInputError("nothing was sent: %s is not on this machine, and would get up to %s "+
		"(limits.maxRate). If it is yours to load, run this again with --yes", r.Addr, r.MaxRate)
}

// takeSize is for a copy of a Deployment, which has its size only once it has been read.
func (c *calibration) takeSize(service targets.Program) {
	c.service = service
	c.spec.CPURequest = service.CPURequest
	if r := c.result; r.Production == nil {
		r.Service.CPULimit = service.CPULimit
		r.Service.MemoryLimit = service.Memory
		r.Profile = r.Profile.WithRequest(service.CPURequest)
	}
}

func (c *calibration) noteUnenforced() {
	var limits []string
	for _, p := range append([]targets.Program{c.service}, c.scenario.Fleet.Dependencies...) {
		if p.InContainer() {
			continue
		}
		if cpu := cmp.Or(p.CPULimit, p.CPURequest); cpu > 0 {
			limits = append(limits, fmt.Sprintf("%s cpu %s", p.Name, cpu))
		}
		if p.Memory > 0 {
			limits = append(limits, fmt.Sprintf("%s memory %s", p.Name, p.Memory))
		}
	}
	if len(limits) > 0 {
		c.note(text.LimitsUnenforced(limits))
	}
}

func (c *calibration) stopFleet() {
	if c.fleet == nil {
		return
	}
	// Before any trial, a crash is the error that ends the work.
	loaded := len(c.result.Profile.Curve)+len(c.result.Runs) > 0
	if crashes := c.fleet.Crashes(); len(crashes) > 0 && loaded {
		c.note(text.ReplicasCrashed(crashes))
	}
	c.stage(text.StageCleaning)
	if err := c.fleet.Close(); err != nil {
		c.note(text.NotAllRemoved(err))
	}
}
