package live

import (
	"cmp"
	"fmt"
	"math"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/targets"
)

// Disturbance is evidence that a run's machine was not as it should be.
type Disturbance struct {
	Evidence string
	// Ours is set if the run itself filled the machine, so that fewer real replicas would cure it.
	Ours bool
}

// Disturbance has no evidence if there was none.
func (p *Plant) Disturbance(windows []loadgen.Window) Disturbance {
	if d := p.starved(windows); d.Evidence != "" {
		return d
	}
	return Disturbance{Evidence: cmp.Or(p.neighbours(), p.drift())}
}

// starved finds the harness or the host behind most of the bad requests.
func (p *Plant) starved(windows []loadgen.Window) (d Disturbance) {
	s := p.rig.scenario
	var bad, spoiled int
	for i, w := range windows[:min(len(windows), len(p.steps))] {
		usage := p.steps[i].usage
		bad += w.Bad()
		if void := measure.Void(w, usage, s.SLO, s.Fleet.Service.CPULimit); void != "" && w.Bad() > 0 {
			spoiled += w.Bad()
			d = Disturbance{Evidence: void, Ours: usage.HostOurs > usage.HostBusy*2/3}
		}
	}
	if 2*spoiled <= bad {
		return Disturbance{}
	}
	return d
}

// neighbours finds other programs that left less than a core free. They can slow a replica that
// still gets its quota, through the caches and the threads of a core.
func (p *Plant) neighbours() string {
	const (
		// These are assumed: what the engine itself stays under, and more steps than starting replicas explain.
		felt  units.Cores = 0.6
		often units.Share = 0.15
	)
	cores := p.rig.Cores()
	crowded := func(u targets.Usage) bool {
		others, idle := units.Cores(u.HostBusy-u.HostOurs)*cores, units.Cores(1-u.HostBusy)*cores
		return others >= felt && idle < 1 && units.Cores(u.HostOurs)*cores > felt/3
	}
	var steps int
	for _, step := range p.steps {
		if crowded(step.usage) {
			steps++
		}
	}
	if share := units.Of(steps, max(1, len(p.steps))); share > often {
		return fmt.Sprintf("other programs left less than a core free for %s of the time", share)
	}
	return ""
}

// drift finds a machine that has changed its speed since the profile was measured.
func (p *Plant) drift() string {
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
		return ""
	}
	return fmt.Sprintf("a request took %s of the CPU that it did when it was measured", units.Share(cpu/usual))
}
