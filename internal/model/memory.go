package model

import "github.com/setpoint/setpoint/internal/units"

// Placement is what the user's config adds to a profile. It is read anew each time that the profile is used.
type Placement struct {
	// MemoryRequest is what the memory signal is a percentage of.
	MemoryRequest units.Bytes `json:"memoryRequestBytes,omitzero"`
	// Partitions is the most workers that can take jobs at once.
	Partitions int `json:"partitions,omitzero"`
}

// MemoryUse is what a replica holds that has been under load. Few runtimes give back what they have taken.
type MemoryUse struct {
	Source Source `json:"source"`
	// Busy is at capacity, and After once the load has fallen away again.
	Busy  units.Bytes `json:"busyBytes,omitzero"`
	After units.Bytes `json:"afterBytes,omitzero"`
	// Share is of the request at any load, where that was typed in for them.
	Share units.Share `json:"share,omitzero"`
}

// MemoryAt is the memory signal on a replica that serves a rate, if that is known.
func (p Profile) MemoryAt(rate units.Rate) (percent float64, known bool) {
	m := p.Memory
	switch {
	case m == nil:
		return 0, false
	case m.Share > 0:
		return 100 * float64(m.Share), true
	case p.MemoryRequest == 0:
		return 0, false
	}
	load := min(1, float64(rate/p.Capacity.Low))
	held := float64(m.After) + load*float64(m.Busy-m.After)
	return 100 * held / float64(p.MemoryRequest), true
}
