package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

func parseSignal(text string) (model.Signal, error) {
	if selector, scraped := model.Signal(text).Selector(); scraped {
		selector = strings.TrimSpace(selector)
		_, err := targets.ParseSelector(selector)
		return model.Scraped(selector), err
	}
	if model.Signal(text) == model.Tail {
		return "", errors.New("want a signal that falls as replicas are added, such as rps: " +
			"latency can only be a backstop, as autoscaler.guardrails.latency")
	}
	signal, err := oneOf(model.RPS, model.CPU, model.Concurrency, model.Backlog, model.Memory)(text)
	if err != nil {
		return "", fmt.Errorf("%w, or metric:NAME for one scraped from the replicas", err)
	}
	return signal, nil
}

// watch checks that a signal can be read, and has the fleet scrape it where it is a metric.
func (d *decoder) watch(path string, s model.Signal, fleet *targets.Spec) {
	selector, scraped := s.Selector()
	switch {
	case s == "":
		d.missing(path, "rps, cpu, concurrency, backlog or metric:NAME")
	case scraped:
		d.scrape(path, selector, fleet)
	case s == model.Backlog:
		d.require(path, backlogSignal)
	case s == model.Concurrency:
		d.require(path, concurrencySignal)
	case s == model.CPU && fleet != nil && !d.site.knowsCPURequest(fleet):
		d.bad(path, "want service.cpu too, since a CPU target is a percentage of it")
	}
}

// scrape adds a metric to those that the fleet reads, if there is a fleet.
func (d *decoder) scrape(path, selector string, fleet *targets.Spec) {
	hasVariable := d.has(path) && strings.Contains(d.nodes[path].Value, "${")
	if hasVariable && d.secrets.Hide(selector) != selector {
		d.bad(path, "want a metric written out, since reports show it")
		return
	}
	isSame := func(s targets.Selector) bool { return s.String() == selector }
	if fleet == nil || slices.ContainsFunc(fleet.Selectors, isSame) {
		return
	}
	parsed, err := targets.ParseSelector(selector)
	if err != nil {
		d.bad(path, "%v", err)
	}
	fleet.Selectors = append(fleet.Selectors, parsed)
}

func (d *decoder) target(path string, f targetFile, fleet *targets.Spec) model.Target {
	d.watch(path+".signal", f.Signal, fleet)
	return model.Target{Signal: f.Signal, Value: d.reading(path+".target", f.Signal, f.Target)}
}

// reading takes a bare number too, since the signal gives its unit. It is zero if not given.
func (d *decoder) reading(path string, s model.Signal, text string) float64 {
	_, _, ofDependency := s.Downstream()
	v, ok := positive(text)
	want := "a number above 0"
	switch {
	case s == model.RPS:
		if rate, err := units.ParseRate(text); err == nil {
			v, ok = float64(rate), rate > 0
		}
		want = "a rate for each replica, such as 50/s"
	case s == model.CPU:
		v, ok = percentage(text)
		want = "a percentage of the CPU request above 1, such as 60%"
	case s == model.Memory:
		v, ok = percentage(text)
		want = "a percentage of the memory request above 1, such as 80%"
	case ofDependency:
		v, ok = percentage(text)
		want = "a percentage of its limit above 1, such as 80%"
	}
	if !ok && d.has(path) {
		d.bad(path, "want %s", want)
	}
	return v
}

// percentage reads 60% or 60. It refuses 0.6, which could mean either 0.6% or 60%.
func percentage(text string) (float64, bool) {
	v, ok := positive(strings.TrimSuffix(text, "%"))
	return v, ok && v > 1
}
