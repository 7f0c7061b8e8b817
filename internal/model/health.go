package model

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// HealthChecks are what a platform asks of a running replica. Each may be absent.
type HealthChecks struct {
	// A replica that fails Readiness gets no traffic, and one that fails Liveness is restarted.
	Readiness *HealthCheck `json:"readiness,omitempty"`
	Liveness  *HealthCheck `json:"liveness,omitempty"`
	// FailOpen has the balancer use every replica while none is ready.
	FailOpen bool `json:"failOpen,omitzero"`
}

// HealthCheck is one probe.
type HealthCheck struct {
	// Path is not stored, since it may hold a secret.
	Path string `json:"-"`
	// Delay counts from launch.
	Delay   units.Seconds `json:"delaySeconds,omitzero"`
	Period  units.Seconds `json:"periodSeconds"`
	Timeout units.Seconds `json:"timeoutSeconds"`
	// Failures in a row make a replica unhealthy, and Successes in a row healthy again.
	Failures  int `json:"failures"`
	Successes int `json:"successes"`
}

// KubernetesCheck has the defaults of a Kubernetes probe.
func KubernetesCheck() HealthCheck {
	return HealthCheck{Period: 10, Timeout: 1, Failures: 3, Successes: 1}
}

// Health is what a platform makes of one probe's answers. It starts healthy.
type Health struct {
	Failing bool
	streak  int
}

// Record takes an answer, and reports whether it changed Failing.
func (h *Health) Record(c HealthCheck, passed bool) (changed bool) {
	if passed != h.Failing {
		h.streak = 0
		return false
	}
	h.streak++
	needed := c.Failures
	if h.Failing {
		needed = c.Successes
	}
	if h.streak < needed {
		return false
	}
	*h = Health{Failing: !h.Failing}
	return true
}

// Backoff is the kubelet's wait before it restarts a container that it has restarted so many times already.
func Backoff(restarts int) time.Duration {
	const (
		first, longest = 10 * time.Second, 5 * time.Minute // the kubelet's documented values
		mostDoublings  = 5                                 // derived: so many take the first past the longest
	)
	if restarts == 0 {
		return 0
	}
	return min(first<<min(restarts-1, mostDoublings), longest)
}

// Probes counts a health check's answers while a replica's queue grew.
type Probes struct {
	Asked  int    `json:"asked"`
	Failed int    `json:"failed"`
	Last   string `json:"lastFailure,omitzero"`
	// From is how long the queue had grown when they began to fail. It is absent if they did not.
	From units.Seconds `json:"failingFromSeconds,omitzero"`
	// Timeout is the one that they then ran into. It is absent if they were refused.
	Timeout units.Seconds `json:"timeoutSeconds,omitzero"`
}

// FailsAt is the wait in a replica's queue from which a check fails, if it was seen to. The queue
// of the overload trial grows by a second a second.
func (p *Probes) FailsAt(c *HealthCheck) (wait units.Seconds, fails bool) {
	switch {
	case p == nil || c == nil:
		return 0, false
	case p.From == 0: // an earlier release kept only the count
		return c.Timeout, 2*p.Failed > p.Asked
	case p.Timeout == 0:
		return p.From, true
	}
	// No answer is later than the timeout while the queue is shorter than that.
	return max(1, p.From/p.Timeout) * c.Timeout, true
}
