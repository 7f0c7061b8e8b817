package knative

import (
	"cmp"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

const prefix = "autoscaling.knative.dev/"

// largestTarget is a limit on what is read.
const largestTarget = 1e9

// find lists a file's Knative Services.
func find(f *manifest.File) []controller.Candidate {
	return f.Candidates(func(o manifest.Node) bool { return manifest.ServedBy(o) == model.Knative }, read)
}

// annotations is the metadata of a template.
type annotations struct{ manifest.Node }

func (a annotations) at(name string) manifest.Node { return manifest.Annotation(a.Node, prefix+name) }

func (a annotations) time(name string, fallback, least time.Duration) time.Duration {
	at := a.at(name)
	d, err := time.ParseDuration(cmp.Or(at.Text(), fallback.String()))
	if err != nil || d < least || d > longestTime {
		at.Fail("want a time from %s to 1h", least)
	}
	return d
}

func read(o manifest.Node, q controller.Query) *controller.Source {
	template := o.Get("spec", "template")
	a := annotations{template.Get("metadata")}
	c := readConfig(template, a)

	s := &controller.Source{Config: c, Workload: controller.Workload{Name: o.Names()[0], Namespace: o.Namespace()}}
	manifest.ReadPod(s, template.Get("spec"), nil)
	s.Probe.Period = 0 // its own proxy probes all the time
	q.Metrics = nil    // it has no custom ones
	s.List(q, string(c.Signal), controller.Is(c.Signal), c.Target)
	s.Metrics[0].Effective = c.aim() / c.Target
	s.Unmodelled = append(s.Unmodelled, c.unmodelled(a)...)
	manifest.CheckTraffic(s, o)
	s.Patch = func(tuned controller.Config, _ controller.Workload) (controller.Patched, error) {
		e := manifest.Edit(o)
		c.patch(e, a, tuned.(*Config))
		e.NewRevision(o)
		return e.Done()
	}
	return s
}

func readConfig(template manifest.Node, a annotations) *Config {
	if class := a.at("class"); strings.HasPrefix(class.Text(), "hpa.") {
		class.Fail("this Service is scaled by an HPA: give that HPA instead, from `kubectl get hpa -o yaml`")
	}
	c := Default()
	c.Signal = manifest.OneOf(a.at("metric"), model.Concurrency, model.RPS)
	c.Hard = float64(template.Get("spec", "containerConcurrency").Int(0, 0, manifest.Most))
	c.Target = defaultRPS
	if c.Signal == model.Concurrency {
		c.Target = cmp.Or(c.Hard, defaultConcurrency)
	}
	c.Target = a.at("target").Number(c.Target, leastTarget, largestTarget)
	c.Utilization = a.at("target-utilization-percentage").Number(defaultUtilization, 1, 100)
	c.Min = a.at("min-scale").Int(0, 0, manifest.Most)
	c.Max = a.at("max-scale").Int(0, 0, manifest.Most)
	if c.Max > 0 && c.Max < c.Min {
		a.at("max-scale").Fail("want at least min-scale")
	}
	c.Activation = a.at("activation-scale").Int(0, 1, manifest.Most)
	c.Window = a.time("window", c.Window, shortestWindow)
	c.PanicWindow = a.at("panic-window-percentage").Number(c.PanicWindow, 1, 100)
	c.PanicAt = a.at("panic-threshold-percentage").Number(c.PanicAt, leastPanicAt, mostPanicAt)
	c.Delay = a.time("scale-down-delay", 0, 0)
	c.Retention = a.time("scale-to-zero-pod-retention-period", 0, 0)
	a.at("target-burst-capacity") // counts as read: it does not bear on the count
	return c
}

func (c *Config) unmodelled(a annotations) (all []string) {
	if algorithm := a.at("metric-aggregation-algorithm"); cmp.Or(algorithm.Text(), "linear") != "linear" {
		all = append(all, algorithm.String())
	}
	if c.Hard > 0 {
		all = append(all, "the queueing that containerConcurrency causes")
	}
	for _, name := range a.Get("annotations").Unread() {
		if strings.Contains(name, prefix) {
			all = append(all, name)
		}
	}
	return all
}
