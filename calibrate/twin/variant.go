package twin

import (
	"math"

	"github.com/setpoint/setpoint/calibrate/loop"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// variant is all that a twin does differently for requests and for jobs.
type variant interface {
	newPlant(*Twin, Trial) loop.Plant
	// guessSaturation is for a profile that does not have one.
	guessSaturation(capacity units.Rate, slo model.SLO) units.Rate
	// drainRate is the rate up to which a replica leaves no backlog in a shared queue, and zero without one.
	drainRate(saturation float64) float64
	// These are its parts of Twin.Assumptions.
	saturationAssumptions(*Twin) []string
	queueAssumptions(*Twin) []string
}

func variantOf(slo model.SLO) variant {
	if slo.Queue {
		return jobVariant{}
	}
	return requestVariant{}
}

// requestVariant has a balancer send requests to replicas that each have a queue of their own.
type requestVariant struct{}

func (requestVariant) newPlant(t *Twin, trial Trial) loop.Plant { return newRequestPlant(t, trial) }

// guessSaturation takes a replica for one server with exponential service, of whose requests
// exp(−(μ−λ)·t) take longer than t.
func (requestVariant) guessSaturation(capacity units.Rate, slo model.SLO) units.Rate {
	// The spare rate is assumed to be from a 500th to a quarter of capacity.
	least, most := capacity/500, capacity/4
	spare := units.Rate(-math.Log(float64(slo.AllowedBad())) / float64(slo.Latency))
	return capacity + min(max(spare, least), most)
}

func (requestVariant) drainRate(float64) float64 { return 0 }

func (requestVariant) saturationAssumptions(t *Twin) []string {
	if t.profile.Saturation == 0 && t.profile.Scaling == nil {
		return []string{text.TwinAssumesSaturation(t.likelySaturation())}
	}
	return nil
}

func (requestVariant) queueAssumptions(t *Twin) []string {
	if t.profile.Overload == nil {
		return []string{text.TwinAssumesNoShedding(int(t.queue.room))}
	}
	return nil
}

// jobVariant has jobs wait in one queue, from which workers take them.
type jobVariant struct{}

func (jobVariant) newPlant(t *Twin, trial Trial) loop.Plant { return newJobPlant(t, trial) }

// guessSaturation is next to capacity, since a queue lets a worker run flat out.
func (jobVariant) guessSaturation(capacity units.Rate, _ model.SLO) units.Rate {
	return leastSaturation * capacity
}

func (jobVariant) drainRate(saturation float64) float64 { return saturation }

func (jobVariant) saturationAssumptions(*Twin) []string { return nil }

func (jobVariant) queueAssumptions(*Twin) []string { return []string{text.TwinAssumesFIFO} }
