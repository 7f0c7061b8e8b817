package twin

import (
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/internal/model"
)

// health is what a long queue does to a replica, as the overload trial showed.
type health struct {
	// readiness and liveness are nil unless they were seen to fail.
	readiness, liveness *check
	failOpen            bool
	// crashesAt is the wait, in seconds, at which it dies. It is infinite if it was not seen to.
	crashesAt float64
}

// check is a probe, and the wait in seconds from which it fails.
type check struct {
	model.HealthCheck
	failsAt float64
}

// checked is one replica's record with the checks.
type checked struct {
	readiness, liveness model.Health
	// phase places its checks in their period. It is zero until the first.
	phase float64
}

func newHealth(checks model.HealthChecks, o *model.Stress) health {
	h := health{failOpen: checks.FailOpen, crashesAt: math.Inf(1)}
	if o == nil {
		return h
	}
	if wait, fails := o.Probes.FailsAt(checks.Readiness); fails {
		h.readiness = &check{HealthCheck: *checks.Readiness, failsAt: float64(wait)}
	}
	if wait, fails := o.Liveness.FailsAt(checks.Liveness); fails {
		h.liveness = &check{HealthCheck: *checks.Liveness, failsAt: float64(wait)}
	}
	if o.Crashed > 0 {
		h.crashesAt = float64(o.Crashed)
	}
	return h
}

// turns makes the check if it fell due in the step that has just ended, and reports whether its verdict changed.
func (c *check) turns(h *model.Health, phase, wait float64, age, length time.Duration) bool {
	if c == nil || age < c.Delay.Duration() {
		return false
	}
	made := func(t time.Duration) float64 { return math.Floor(t.Seconds()/float64(c.Period) + phase) }
	return made(age) > made(age-length) && h.Record(c.HealthCheck, wait < c.failsAt)
}

func (f *fleet) unreadyCount() (n int) {
	for _, c := range f.cohorts {
		if c.unreadySince > 0 {
			n += c.count
		}
	}
	return n
}

// checkHealth acts on the queue of each replica that is followed.
func (p *requestPlant) checkHealth(length time.Duration) {
	h := &p.health
	if h.readiness == nil && h.liveness == nil && math.IsInf(h.crashesAt, 1) {
		return
	}
	for _, c := range slices.Clone(p.cohorts) {
		serviceRate := p.saturation * p.start.speed(c.progress, 1)
		for i := len(c.backlogs) - 1; i >= 0; i-- {
			p.checkReplica(c, i, c.backlogs[i]/serviceRate, length)
		}
	}
}

// checkReplica makes the checks of one that has a wait. If its fate turns, it takes those that it
// stands for into a cohort of their own.
func (p *requestPlant) checkReplica(c *cohort, followed int, wait float64, length time.Duration) {
	h := &p.health
	age := p.now - c.launched
	record := &c.checks[followed]
	if record.phase == 0 {
		record.phase = p.rng.Float64()
	}
	if wait >= h.crashesAt || h.liveness.turns(&record.liveness, record.phase, wait, age, length) {
		p.restart(p.split(c, followed))
		return
	}
	if !h.readiness.turns(&record.readiness, record.phase, wait, age, length) {
		return
	}
	if record.readiness.Failing {
		p.split(c, followed).unreadySince = p.now
	} else {
		p.split(c, followed).unreadySince = 0
	}
}

// split returns a cohort of just the replicas that one followed replica stands for.
func (f *fleet) split(c *cohort, followed int) *cohort {
	if len(c.backlogs) == 1 {
		return c
	}
	part := *c
	part.count = c.count / len(c.backlogs)
	part.backlogs = []float64{c.backlogs[followed]}
	part.checks = []checked{c.checks[followed]}
	c.count -= part.count
	c.backlogs = slices.Delete(c.backlogs, followed, followed+1)
	c.checks = slices.Delete(c.checks, followed, followed+1)
	f.cohorts = slices.Insert(f.cohorts, slices.Index(f.cohorts, c)+1, &part)
	return &part
}

func (f *fleet) restart(c *cohort) {
	replicas := c.count
	f.remove(replicas, func(other *cohort) bool { return other == c })
	restarted := f.order(loop.Order{Count: replicas, Delay: model.Backoff(c.restarts)}, true)
	restarted.restarts = c.restarts + 1
}
