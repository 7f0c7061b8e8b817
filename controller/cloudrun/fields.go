package cloudrun

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// A service has the same settings in YAML and in two types of Terraform resource. Each says where
// its fields are, and the rest is shared.

// The annotations of a revision, and those that bound the whole service.
const (
	minKey  = "autoscaling.knative.dev/minScale"
	maxKey  = "autoscaling.knative.dev/maxScale"
	cpuKey  = "run.googleapis.com/scaling-cpu-target"
	busyKey = "run.googleapis.com/scaling-concurrency-target"

	serviceMinKey = "run.googleapis.com/minScale"
	serviceMaxKey = "run.googleapis.com/maxScale"
	modeKey       = "run.googleapis.com/scalingMode"
)

// field is one setting in a file.
type field struct {
	// text is empty if it is not set.
	text string
	fail func(want string)
	// set is nil if the file cannot say it.
	set func(value string)
}

type fields struct {
	min, max, serviceMin, serviceMax field
	cpu, busy, concurrency, mode     field
	// usualConcurrency is the limit where none is given.
	usualConcurrency int
}

// count takes zero for not set, as Google does.
func (f field) count(most int) int {
	n, err := strconv.Atoi(cmp.Or(f.text, "0"))
	if err != nil || n < 0 || n > most {
		f.fail("want a whole number from 0 to " + strconv.Itoa(most))
		return 0
	}
	return n
}

func (f field) share() units.Share {
	if f.text == "" {
		return defaultShare
	}
	v, err := strconv.ParseFloat(f.text, 64)
	share := units.Share(v)
	if f.text != "disabled" && (err != nil || v != 0 && !(leastShare <= share && share <= mostBusy)) {
		f.fail("want a share from 0.1 to 0.95, or disabled")
	}
	return share
}

// read fills in a source's config, metrics and what is left out.
func (f fields) read(s *controller.Source) *Config {
	const most = 1_000_000 // a limit
	c := Default()
	c.Min = max(f.min.count(most), f.serviceMin.count(most))
	c.Max = min(cmp.Or(f.max.count(most), math.MaxInt), cmp.Or(f.serviceMax.count(most), math.MaxInt))
	if c.Max == math.MaxInt {
		c.Max = defaultMax
	}
	if c.Max < c.Min {
		f.max.fail("want at least the min")
	}
	c.Concurrency = cmp.Or(f.concurrency.count(mostConcurrency), f.usualConcurrency)
	c.CPU, c.Busy = f.cpu.share(), f.busy.share()
	c.fixedShares = f.cpu.set == nil
	if c.CPU+c.Busy == 0 {
		f.cpu.fail("want it or the concurrency target switched on")
	}
	if strings.EqualFold(f.mode.text, "manual") {
		f.mode.fail("this service has a fixed number of instances, and no autoscaler to tune")
	}
	s.Config = c
	if c.CPU > 0 {
		s.List(controller.Query{}, "cpu", controller.Metric{Signal: model.CPU, Scale: 0.01}, float64(c.CPU))
	}
	if c.Busy > 0 {
		share := controller.Metric{Signal: model.Concurrency, Scale: 1 / float64(c.Concurrency)}
		s.List(controller.Query{}, "concurrency", share, float64(c.Busy))
	}
	s.Unmodelled = append(s.Unmodelled,
		"Google's own lowering of the concurrency limit on an instance that is short of CPU")
	return c
}

// write sets what differs. A bound that the whole service has too changes in both places.
func (f fields) write(was, now *Config) {
	bound := func(revision, service field, was, now int) {
		if was != now && service.text != "" {
			service.set(strconv.Itoa(now))
		}
		if was != now && (revision.text != "" || service.text == "") {
			revision.set(strconv.Itoa(now))
		}
	}
	bound(f.min, f.serviceMin, was.Min, now.Min)
	bound(f.max, f.serviceMax, was.Max, now.Max)
	if was.Concurrency != now.Concurrency {
		f.concurrency.set(strconv.Itoa(now.Concurrency))
	}
	if was.CPU != now.CPU {
		f.cpu.set(shareText(now.CPU))
	}
	if was.Busy != now.Busy {
		f.busy.set(shareText(now.Busy))
	}
}

func shareText(s units.Share) string {
	if s == 0 {
		return "disabled"
	}
	return units.Exact(float64(s))
}
