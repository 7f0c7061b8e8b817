package scenarios

import (
	"errors"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

type guardrailsFile struct {
	Downstream []limitFile   `yaml:"downstream"`
	Latency    time.Duration `yaml:"latency"`
	Starting   replicas      `yaml:"starting"`
	Floor      replicas      `yaml:"floor"`
}

type limitFile struct {
	Signal downstream `yaml:"signal"`
	Above  string     `yaml:"above"`
}

// downstream is a signal that tells of a dependency.
type downstream model.Signal

func parseDownstream(text string) (downstream, error) {
	if _, _, ok := model.Signal(strings.TrimSpace(text)).Downstream(); ok {
		return downstream(strings.TrimSpace(text)), nil
	}
	if _, scraped := model.Signal(text).Selector(); scraped {
		signal, err := parseSignal(text)
		return downstream(signal), err
	}
	return "", errors.New("want a dependency's cpu or connections, such as db.cpu, " +
		"or metric:NAME for one scraped from the replicas")
}

func (d *decoder) guardrails(f guardrailsFile, maxReplicas int, fleet *targets.Spec) model.Guardrails {
	const path = "autoscaler.guardrails"
	g := model.Guardrails{Latency: units.InSeconds(f.Latency), Starting: int(f.Starting), Floor: int(f.Floor)}
	if d.has(path+".latency") && f.Latency < minLatency {
		d.bad(path+".latency", "want at least 1ms")
	}
	if maxReplicas > 0 && g.Floor > maxReplicas {
		d.bad(path+".floor", "want at most max (%d)", maxReplicas)
	}
	for i, l := range f.Downstream {
		g.Downstream = append(g.Downstream, d.downstreamLimit(index(path+".downstream", i), l, fleet))
	}
	return g
}

func (d *decoder) downstreamLimit(path string, f limitFile, fleet *targets.Spec) model.Limit {
	signal := model.Signal(f.Signal)
	limit := model.Limit{Signal: signal, Above: d.reading(path+".above", signal, f.Above)}
	name, resource, ofDependency := signal.Downstream()
	switch {
	case signal == "" || f.Above == "":
		d.bad(path, "want signal and above, such as {signal: db.cpu, above: 80%%}")
	case !ofDependency:
		d.watch(path+".signal", signal, fleet)
	case limit.Above >= 100:
		d.bad(path+".above", "want a percentage of its limit under 100%%, which it cannot pass")
	default:
		dependency := d.dependencyNamed(path+".signal", name, fleet)
		d.limited(path+".signal", dependency, resource)
	}
	return limit
}

// limited checks that a dependency, if it is known, has a limit on a resource.
func (d *decoder) limited(path string, p targets.Program, r model.Resource) {
	switch {
	case p.Name == "":
	case r == model.ItsConnections && p.Postgres == nil:
		d.bad(path, "want a postgres dependency, whose connections can be counted")
	case r == model.ItsCPU && (p.CPULimit == 0 || !p.InContainer()):
		d.bad(path, "want a dependency that runs in Docker with a cpu limit, since the signal is a percentage of that")
	}
}
