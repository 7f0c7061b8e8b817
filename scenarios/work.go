package scenarios

import (
	"github.com/setpoint/setpoint/internal/model"
)

// feature is something that a scenario may ask for with one kind of work and not with the other.
type feature int

const (
	zeroReplicas feature = iota
	healthProbes
	clientRetries
	burstLoads
	backlogSignal
	concurrencySignal
	concurrencyInProfile
	flowsOfSteps
	ownLatency
	keptConnections
	productionHistory
)

// workRules are what differs between a scenario of requests and one of jobs.
type workRules struct {
	// minReplicas is the default for limits.minReplicas.
	minReplicas count
	// refusals has the features that this kind lacks, each with what to tell a user who asks for it.
	refusals map[feature]string
}

// defaultMinReplicas is assumed: one replica serves while another is missing.
const defaultMinReplicas = 2

var requestRules = workRules{
	minReplicas: defaultMinReplicas,
	refusals: map[feature]string{
		zeroReplicas: "want at least 1, unless the service is workers behind a queue",
		burstLoads:   "want a spike in its place, since a burst is of jobs for a queue",
		backlogSignal: "it scales on a queue's backlog, and this scenario sends HTTP requests: " +
			"for workers, give queue and slo.wait",
	},
}

var jobRules = workRules{
	minReplicas: 0, // the queue covers for a worker that is missing
	refusals: map[feature]string{
		productionHistory:    "want none for workers, since a history has no backlog",
		healthProbes:         "want none for workers, to which nothing is routed",
		flowsOfSteps:         "want one request for each job",
		ownLatency:           "want none beside a queue, where only the wait counts",
		keptConnections:      "want none for workers, to which nothing connects",
		clientRetries:        "want none beside a queue, where nobody waits for an answer",
		concurrencySignal:    "want backlog, since workers have no requests in flight",
		concurrencyInProfile: "want none for workers, which have no requests in flight",
	},
}

func rulesFor(slo model.SLO) workRules {
	if slo.Queue {
		return jobRules
	}
	return requestRules
}

func (d *decoder) supports(f feature) bool {
	_, refused := d.work.refusals[f]
	return !refused
}

// require reports the value at a path if the scenario's kind of work lacks the feature that it asks for.
func (d *decoder) require(path string, f feature) {
	if !d.supports(f) {
		d.bad(path, "%s", d.work.refusals[f])
	}
}

// oneKindOfWork refuses a scenario whose SLO is for one kind and whose traffic is of the other.
func (d *decoder) oneKindOfWork(f file) {
	workers := d.has("slo.wait")
	hasQueue := f.Queue != nil
	switch {
	case hasQueue && !workers && d.has("slo.latency"):
		d.bad("slo.latency",
			"want slo.wait in its place beside a queue: the longest that a job may wait to be taken")
	case workers && !hasQueue && f.Service != nil:
		d.missing("queue", "where the workers take their jobs from, such as {list: jobs}")
	case workers:
		d.noneOf("", []string{"slo.latency", "timeout", "balance"},
			"want none beside slo.wait: jobs wait in one queue, for as long as it takes")
		if d.has("requests") && (!hasQueue || f.Queue.Producer == "") {
			d.bad("requests", "want queue.producer to send them to, or queue.jobs in their place")
		}
	}
}
