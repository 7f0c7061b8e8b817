package result

import (
	"fmt"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Moment is a part of a load that was played live, from the twin's state at its start.
type Moment struct {
	Kind MomentKind `json:"kind"`
	// At is where in the load it starts.
	At units.Seconds `json:"atSeconds"`
	// Unfinished is set if it ended before its outcome was known.
	Unfinished bool `json:"unfinished,omitzero"`
}

// MomentKind says what makes a moment tight.
type MomentKind string

// The kinds of moment.
const (
	AtSurge   MomentKind = "surge"
	AtRise    MomentKind = "rise"
	AtFault   MomentKind = "fault"
	AtClimb   MomentKind = "climb"
	AtPeak    MomentKind = "peak"
	AtScaleIn MomentKind = "scale-in"
)

// Name is the load's, with the moment if there is one.
func (r Run) Name() string {
	if r.Moment == nil {
		return r.Load
	}
	return fmt.Sprintf("%s's %s", r.Load, r.Moment.Kind)
}

// Attempt is a live run that was played again.
type Attempt struct {
	// Verdict is the one that it had by itself, and Reason why it was not left at that.
	Verdict Verdict       `json:"verdict"`
	Reason  *model.Reason `json:"reason,omitempty"`
	Why     string        `json:"why"`
	// InvalidReason says how the harness or the host spoiled it, if one did.
	InvalidReason string  `json:"void,omitzero"`
	Errors        []Error `json:"errors,omitempty"`
}
