package scenarios

import (
	"cmp"
	"fmt"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/trace"
	"github.com/setpoint/setpoint/targets"
)

type loadFile struct {
	Name    label        `yaml:"name"`
	Steady  *steadyFile  `yaml:"steady"`
	Burst   *burstFile   `yaml:"burst"`
	Step    *stepFile    `yaml:"step"`
	Spike   *spikeFile   `yaml:"spike"`
	Diurnal *diurnalFile `yaml:"diurnal"`
	Trace   *traceFile   `yaml:"trace"`
	Expect  model.Expect `yaml:"expect"`
	Start   time.Time    `yaml:"start"`
	Faults  []faultFile  `yaml:"faults"`
	Retry   *retryFile   `yaml:"retry"`
}

const maxLoads = 100 // a stated limit

func (d *decoder) loads(files []loadFile, s *Scenario) (loads []spec.RelativeLoad, notes []string) {
	if len(files) > maxLoads {
		d.bad("loads", "want at most %d loads", maxLoads)
		return nil, nil
	}
	taken := map[label]bool{}
	for i, f := range files {
		path := index("loads", i)
		shapes := d.shapes(path, f, s.SLO.Latency.Duration())
		if len(shapes) != 1 {
			d.report(d.line(path),
				"%s has %d shapes: want one of step, spike, diurnal, steady or burst, or a trace", path, len(shapes))
			continue
		}
		shape := shapes[0]
		name := cmp.Or(f.Name, shape.name)
		if taken[name] && f.Name != "" {
			d.bad(path+".name", "want a name that no other load has")
		} else if taken[name] {
			name = label(fmt.Sprintf("%s %d", shape.name, i+1))
		}
		taken[name] = true
		notes = append(notes, d.traceNotes(name, shape.recorded)...)
		loads = append(loads, d.load(path, name, f, shape, s.Fleet))
	}
	return loads, notes
}

// loadShape is one shape that a load gives.
type loadShape struct {
	// name is the load's, unless it has its own.
	name label
	at   relativeShape
	// recorded is empty for any but a trace.
	recorded trace.Trace
}

// shapes checks every shape that a load gives, though it should give only one.
func (d *decoder) shapes(path string, f loadFile, wait time.Duration) (all []loadShape) {
	if f.Steady != nil {
		all = append(all, loadShape{name: "steady", at: d.steady(path+".steady", *f.Steady)})
	}
	if f.Burst != nil {
		all = append(all, loadShape{name: "burst", at: d.burst(path, *f.Burst, f.Expect, wait)})
	}
	if f.Step != nil {
		all = append(all, loadShape{name: "step", at: d.step(path+".step", *f.Step)})
	}
	if f.Spike != nil {
		all = append(all, loadShape{name: "spike", at: d.spike(path+".spike", *f.Spike)})
	}
	if f.Diurnal != nil {
		all = append(all, loadShape{name: "day", at: d.diurnal(path+".diurnal", *f.Diurnal)})
	}
	if f.Trace != nil {
		recorded := d.trace(path+".trace", *f.Trace)
		at := func(units.Rate) loadgen.Shape { return loadgen.Recorded{Step: recorded.Step, Rates: recorded.Rates} }
		all = append(all, loadShape{name: "trace", at: at, recorded: recorded})
	}
	return all
}

func (d *decoder) load(path string, name label, f loadFile, shape loadShape, fleet *targets.Spec) spec.RelativeLoad {
	duration := shape.at(1).Duration() // the same at any capacity
	l := spec.Load{
		Name:     string(name),
		Expect:   cmp.Or(f.Expect, model.Hold),
		Everyday: f.Diurnal != nil || f.Trace != nil,
		Start:    cmp.Or(f.Start, shape.recorded.Start, spec.DefaultStart),
		Faults:   d.faults(path+".faults", f.Faults, duration, fleet),
		Retry:    d.retry(path+".retry", f.Retry),
	}
	if !shape.recorded.Start.IsZero() && !shape.recorded.Undated {
		l.Until = shape.recorded.Start.Add(duration)
	}
	return func(capacity units.Rate) spec.Load {
		sized := l
		sized.Shape = shape.at(capacity)
		return sized
	}
}
