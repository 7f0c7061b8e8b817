package result

import (
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Breach is a stretch of a run with too many bad requests, and the evidence of why.
type Breach struct {
	Start units.Seconds `json:"start"`
	End   units.Seconds `json:"end"`
	// Enough is set if the useful replicas met demand throughout.
	Enough bool `json:"enoughReplicas,omitzero"`
	// CPU is the ready replicas' mean, in percent of their request.
	CPU         *float64     `json:"cpu,omitempty"`
	Bottlenecks []Bottleneck `json:"strains,omitempty"`
}

// Bottleneck is the part of a breach in which a dependency was at a limit.
type Bottleneck struct {
	Signal model.Signal  `json:"signal"`
	Value  float64       `json:"value"`
	For    units.Seconds `json:"seconds"`
	// Served is the mean goodput then, and the counts of replicas are medians.
	Served   units.Rate `json:"served"`
	Ready    int        `json:"ready"`
	Starting int        `json:"starting"`
}

// During reports whether a breach was going on in a fault, or began just after it.
func (b Breach) During(f Fault) bool {
	const soon units.Seconds = 10 // assumed: how long a fault may take to show as a breach
	return b.End > f.At && b.Start < f.End()+soon
}
