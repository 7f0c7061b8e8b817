package scenarios

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

type faultFile struct {
	At    time.Duration `yaml:"at"`
	For   time.Duration `yaml:"for"`
	Slow  string        `yaml:"slow"`
	To    units.Share   `yaml:"to"`
	Pause string        `yaml:"pause"`
	Kill  units.Share   `yaml:"kill"`
	Lose  lost          `yaml:"lose"`
}

// lost is what a fault can take away.
type lost string

func (d *decoder) faults(path string, files []faultFile, duration time.Duration, fleet *targets.Spec) (all []model.Fault) {
	const most = 100
	if len(files) > most {
		d.bad(path, "want at most %d faults", most)
		return nil
	}
	for i, f := range files {
		at := index(path, i)
		fault := d.fault(at, f, fleet)
		if !d.has(at + ".at") {
			d.missing(at+".at", "its time from the start of the load, such as 2m")
		} else if fault.End().Duration() >= duration {
			d.bad(at+".at", "want the fault to be over before the load is, after %s", units.InSeconds(duration))
		}
		if slices.ContainsFunc(all, func(other model.Fault) bool {
			return other.Dependency != "" && other.Dependency == fault.Dependency && other.At <= fault.End() && fault.At <= other.End()
		}) {
			d.bad(at+".at", "want a time apart from the other faults of %s", fault.Dependency)
		}
		all = append(all, fault)
	}
	slices.SortStableFunc(all, func(a, b model.Fault) int { return cmp.Compare(a.At, b.At) })
	return all
}

func (d *decoder) fault(path string, f faultFile, fleet *targets.Spec) model.Fault {
	seconds := func(key string, given time.Duration) units.Seconds {
		return units.InSeconds(d.span(child(path, key), given, 0).Round(time.Second))
	}
	fault := model.Fault{At: seconds("at", f.At), For: seconds("for", f.For), Dependency: f.Slow + f.Pause, Share: f.To + f.Kill}
	keys := slices.DeleteFunc([]string{"slow", "pause", "kill", "lose"}, func(key string) bool { return !d.has(child(path, key)) })
	if len(keys) != 1 {
		d.bad(path, "want one of {slow: db, to: 25%%}, {pause: db}, {kill: 50%%} or {lose: metrics}")
		return fault
	}
	fault.Kind = map[string]model.FaultKind{"slow": model.Slow, "pause": model.Pause, "kill": model.Kill, "lose": model.LoseMetrics}[keys[0]]
	switch {
	case fault.Kind == model.Kill && d.has(path+".for"):
		d.bad(path+".for", "want none beside kill: the replicas are replaced as soon as they can be")
	case fault.Kind != model.Kill && !d.has(path+".for"):
		d.missing(path+".for", "how long it lasts, such as 30s")
	case fault.Kind == model.Slow && (f.To < 0.01 || f.To >= 1):
		d.bad(path+".to", "want the share of its CPU that the dependency keeps, from 1%% to 99%%")
	case fault.Kind != model.Slow && d.has(path+".to"):
		d.bad(path+".to", "want it only beside slow")
	case fault.Kind == model.Kill && (f.Kill == 0 || f.Kill > 1):
		d.bad(path+".kill", "want a share of the replicas, up to 100%%")
	}
	if fault.Kind == model.Slow || fault.Kind == model.Pause {
		if p := d.named(child(path, keys[0]), fault.Dependency, fleet); fault.Kind == model.Slow && p.InContainer() && p.CPULimit == 0 {
			d.bad(path+".slow", "want dependencies.%s.cpu too, since it is slowed by cutting that", p.Name)
		}
	}
	return fault
}

// named finds a dependency. A scenario with no service need not list any.
func (d *decoder) named(path, name string, fleet *targets.Spec) targets.Program {
	if fleet == nil && hostName.MatchString(name) && (!d.has("dependencies") || d.has(child("dependencies", name))) {
		return targets.Program{}
	}
	for _, p := range cmp.Or(fleet, new(targets.Spec)).Dependencies {
		if p.Name == name {
			return p
		}
	}
	d.bad(path, "want the name of a dependency")
	return targets.Program{}
}

type retryFile struct {
	Times  retries       `yaml:"times"`
	After  time.Duration `yaml:"after"`
	Budget units.Share   `yaml:"budget"`
}

func (r *retryFile) short() any { return &r.Times }

func (d *decoder) retry(path string, f *retryFile) model.Retry {
	switch {
	case f == nil:
		return model.Retry{}
	case d.has("slo.wait"):
		d.bad(path, "want none beside a queue, where nobody waits for an answer")
	case f.Times == 0:
		d.missing(path+".times", "the most retries of one request, such as 2")
	case f.After > time.Minute:
		d.bad(path+".after", "want at most 1m")
	case d.has(path+".budget") && (f.Budget == 0 || f.Budget > 1):
		d.bad(path+".budget", "want a share of the requests, above 0%% and up to 100%%")
	}
	return model.Retry{Times: int(f.Times), After: units.InSeconds(f.After), Budget: f.Budget}
}
