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

// The stated limits on faults and retries.
const (
	maxFaults     = 100
	minSlowShare  = 0.01
	maxRetryDelay = time.Minute
)

// faults are those of a load that lasts this long, in order of time.
func (d *decoder) faults(path string, files []faultFile, lasts time.Duration, fleet *targets.Spec) []model.Fault {
	if len(files) > maxFaults {
		d.bad(path, "want at most %d faults", maxFaults)
		return nil
	}
	var all []model.Fault
	for i, f := range files {
		at := index(path, i)
		fault := d.fault(at, f, fleet)
		if !d.has(at + ".at") {
			d.missing(at+".at", "its time from the start of the load, such as 2m")
		} else if fault.End().Duration() >= lasts {
			d.bad(at+".at", "want the fault to be over before the load is, after %s", units.InSeconds(lasts))
		}
		if slices.ContainsFunc(all, func(other model.Fault) bool { return overlap(fault, other) }) {
			d.bad(at+".at", "want a time apart from the other faults of %s", fault.Dependency)
		}
		all = append(all, fault)
	}
	slices.SortStableFunc(all, func(a, b model.Fault) int { return cmp.Compare(a.At, b.At) })
	return all
}

// overlap reports whether two faults are on one dependency at once.
func overlap(a, b model.Fault) bool {
	return a.Dependency != "" && a.Dependency == b.Dependency && a.At <= b.End() && b.At <= a.End()
}

// faultKinds has the key that asks for each kind.
var faultKinds = map[string]model.FaultKind{
	"slow":  model.Slow,
	"pause": model.Pause,
	"kill":  model.Kill,
	"lose":  model.LoseMetrics,
}

func (d *decoder) fault(path string, f faultFile, fleet *targets.Spec) model.Fault {
	seconds := func(key string, given time.Duration) units.Seconds {
		return units.InSeconds(d.span(child(path, key), given, 0).Round(time.Second))
	}
	fault := model.Fault{
		At:  seconds("at", f.At),
		For: seconds("for", f.For),
		// A valid fault has at most one of each pair.
		Dependency: f.Slow + f.Pause,
		Share:      f.To + f.Kill,
	}
	var keys []string
	for key := range faultKinds {
		if d.has(child(path, key)) {
			keys = append(keys, key)
		}
	}
	if len(keys) != 1 {
		d.bad(path, "want one of {slow: db, to: 25%%}, {pause: db}, {kill: 50%%} or {lose: metrics}")
		return fault
	}
	fault.Kind = faultKinds[keys[0]]
	d.checkFaultKeys(path, f, fault.Kind)
	if fault.Kind == model.Slow || fault.Kind == model.Pause {
		p := d.dependencyNamed(child(path, keys[0]), fault.Dependency, fleet)
		if fault.Kind == model.Slow && p.InContainer() && p.CPULimit == 0 {
			d.bad(path+".slow", "want dependencies.%s.cpu too, since it is slowed by cutting that", p.Name)
		}
	}
	return fault
}

// checkFaultKeys checks that a fault has what its kind needs, and no more.
func (d *decoder) checkFaultKeys(path string, f faultFile, kind model.FaultKind) {
	switch {
	case kind == model.Kill && d.has(path+".for"):
		d.bad(path+".for", "want none beside kill: the replicas are replaced as soon as they can be")
	case kind != model.Kill && !d.has(path+".for"):
		d.missing(path+".for", "how long it lasts, such as 30s")
	case kind == model.Slow && (f.To < minSlowShare || f.To >= 1):
		d.bad(path+".to", "want the share of its CPU that the dependency keeps, from 1%% to 99%%")
	case kind != model.Slow && d.has(path+".to"):
		d.bad(path+".to", "want it only beside slow")
	case kind == model.Kill && (f.Kill == 0 || f.Kill > 1):
		d.bad(path+".kill", "want a share of the replicas, up to 100%%")
	}
}

type retryFile struct {
	Times  retries       `yaml:"times"`
	After  time.Duration `yaml:"after"`
	Budget units.Share   `yaml:"budget"`
}

func (r *retryFile) short() any { return &r.Times }

func (d *decoder) retry(path string, f *retryFile) model.Retry {
	if f == nil {
		return model.Retry{}
	}
	d.require(path, clientRetries)
	switch {
	case !d.supports(clientRetries):
	case f.Times == 0:
		d.missing(path+".times", "the most retries of one request, such as 2")
	case f.After > maxRetryDelay:
		d.bad(path+".after", "want at most 1m")
	case d.has(path+".budget") && (f.Budget == 0 || f.Budget > 1):
		d.bad(path+".budget", "want a share of the requests, above 0%% and up to 100%%")
	}
	return model.Retry{Times: int(f.Times), After: units.InSeconds(f.After), Budget: f.Budget}
}
