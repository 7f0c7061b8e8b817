package result

import (
	"github.com/setpoint/setpoint/internal/units"
)

// Rehearsal says how a load was sped up, or made smaller where no replica can stand for others.
type Rehearsal struct {
	// Speed is how many times faster the shape and the controller's clock ran.
	Speed float64 `json:"speed"`
	// Shortened is the further factor by which the shape alone was cut.
	Shortened float64 `json:"shortened"`
	// Size is the share of the true rates and replica bounds that was used.
	Size units.Share `json:"size"`
	// Production is how many times this machine's rate a replica serves there, if
	// the profile was rescaled. The rates and the targets were divided by it.
	Production float64 `json:"production,omitzero"`
	// Wait is the limit on a job's wait, which was cut with the backlog target as the clock was sped up.
	Wait units.Seconds `json:"waitSeconds,omitzero"`
	// Max is the largest fleet that the run could have.
	Max int `json:"maxReplicas"`
	// Capped is the most replicas that the machine could hold, if the run reached it.
	Capped       int           `json:"cappedReplicas,omitzero"`
	TrueDuration units.Seconds `json:"trueSeconds"`
	TruePeak     units.Rate    `json:"truePeakRps"`
}

// NoHarder reports whether a run that fails would fail at true scale too: it had true time and
// its whole fleet, and asked no more of the dependencies.
func (r *Rehearsal) NoHarder() bool {
	return r == nil || r.Speed*r.Shortened <= 1 && r.Size >= 1 && r.Capped == 0 && r.Production >= 1
}

// Scales reports whether a run was in any way other than true to scale.
func (r Rehearsal) Scales() bool {
	return r.Speed > 1 || r.Shortened > 1 || r.Wait > 0 || r.Size < 1 || r.Production != 0 || r.Capped > 0
}
