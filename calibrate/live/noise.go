package live

import (
	"cmp"
	"math"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Disturbance is evidence that a run's machine was not as it should be.
type Disturbance struct {
	// Reason is nil if it was.
	Reason *model.Reason
	// Ours is set if the run itself filled the machine, so that fewer real replicas would cure it.
	Ours bool
}

func (p *Plant) disturbance(windows []loadgen.Window) Disturbance {
	if d := p.starved(windows); d.Reason != nil {
		return d
	}
	return Disturbance{Reason: cmp.Or(p.neighbours(), p.drift())}
}

// starved finds the harness or the host behind most of the bad requests.
func (p *Plant) starved(windows []loadgen.Window) (d Disturbance) {
	var bad, invalid int
	for i, w := range windows[:min(len(windows), len(p.steps))] {
		step := p.steps[i]
		bad += w.Bad()
		reason := cmp.Or(measure.Lagging(w, p.runner.spec.SLO), step.starved)
		if reason != nil && w.Bad() > 0 {
			invalid += w.Bad()
			d = Disturbance{Reason: reason, Ours: step.ours}
		}
	}
	if 2*invalid <= bad {
		return Disturbance{}
	}
	return d
}

// crowded reports whether other programs left less than a core free. They can slow a replica that
// still gets its quota, through the caches and the threads of a core.
func crowded(u targets.Usage, cores units.Cores) bool {
	const felt units.Cores = 0.6 // assumed: the engine itself stays under it
	others := units.Cores(u.HostBusy-u.HostOurs) * cores
	idle := units.Cores(1-u.HostBusy) * cores
	return others >= felt && idle < 1 && units.Cores(u.HostOurs)*cores > felt/3
}

// neighbours finds a machine that was crowded for much of the run.
func (p *Plant) neighbours() *model.Reason {
	const often units.Share = 0.15 // assumed: more than starting replicas explain
	var steps int
	for _, step := range p.steps {
		if step.crowded {
			steps++
		}
	}
	if share := units.Of(steps, max(1, len(p.steps))); share > often {
		return &model.Reason{Code: model.HostCrowded, Seen: model.Amounts{Share: share}}
	}
	return nil
}

// drift finds a machine that has changed its speed since the profile was measured.
func (p *Plant) drift() *model.Reason {
	const (
		// These are assumed: beyond the error of the profile's curve, and the least that can be read well.
		clearly  = 1.15
		readings = 8
		percent  = 10
	)
	var cpu, usual float64
	var steps int
	for _, step := range p.steps {
		if step.usualCPU >= percent {
			cpu += step.cpu
			usual += step.usualCPU
			steps++
		}
	}
	if steps < readings || math.Abs(math.Log(cpu/usual)) < math.Log(clearly) {
		return nil
	}
	return &model.Reason{Code: model.SpeedChanged, Seen: model.Amounts{Share: units.Share(cpu / usual)}}
}
