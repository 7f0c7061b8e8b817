package model

import "github.com/setpoint/setpoint/internal/units"

// Expect is what a load asks of the fleet.
type Expect string

// The expectations.
const (
	Hold    Expect = "hold"
	Recover Expect = "recover"
)

// Expected are a scenario's absolute expectations. Each may be absent.
type Expected struct {
	Capacity  units.Rate    `json:"capacityRps,omitzero"`
	Reaction  units.Seconds `json:"reactionSeconds,omitzero"`
	Reversals *int          `json:"reversals,omitempty"`
}
