package measure

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
)

// requestMethod measures replicas behind a balancer. Its trials are in the files of their topics:
// search.go, stress.go, warmup.go, speeds.go and turn.go.
type requestMethod struct{ *Measurer }

// saturatedWait is assumed to be long enough for the queue never to run dry, and too short to time out.
func (m requestMethod) saturatedWait() time.Duration {
	return min(m.Timeout/3, 2*m.SLO.Latency.Duration())
}

// keepsUp ends the trial of a replica that keeps up with ease, since no length of it would saturate that.
func (requestMethod) keepsUp(plan Plan, filling time.Duration) func([]loadgen.Window) bool {
	// Both are assumed, as multiples of the queue that the plan allows.
	const (
		enoughOffered = 2
		nearlyEmpty   = 0.125
	)
	return func(settled []loadgen.Window) bool {
		w := loadgen.Merge(settled)
		couldHaveFilled := w.Length > filling && w.Offered > enoughOffered*plan.InFlight
		lately := loadgen.Merge(settled[len(settled)/2:]) // it may have been cold at first
		return couldHaveFilled && lately.Bad() == 0 && lately.Concurrency() < nearlyEmpty*float64(plan.InFlight)
	}
}

func (requestMethod) addHeld(p *model.Point, all loadgen.Window, replicas float64) {
	p.Signals[model.Concurrency] = all.Concurrency() / replicas
}

// wasRefused goes by whether the fleet fails more of its overload than one replica did.
func (m requestMethod) wasRefused(f model.Fleet) bool {
	return *f.Failed > *m.Profile.Scaling.Fleets[0].Failed+m.SLO.Errors
}

func (m requestMethod) noteUnknownDrain() { m.note(text.TrialOfDrainSawNoRequests()) }
