package result

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/setpoint/setpoint/internal/model"
)

// HasMeasurementsOf reports whether a result has all that another took from real replicas.
func (r *Result) HasMeasurementsOf(other *Result) bool {
	was, now := other.UnscaledProfile(), r.UnscaledProfile()
	// A profile that is used again is read against the requests of the day.
	now = now.WithRequest(was.CPURequest)
	now.Placement = was.Placement
	measured := slices.ContainsFunc(was.Curve, func(p model.Point) bool { return p.Duration > 0 })
	if measured && !SameStored(was, now) {
		return false
	}
	for _, run := range other.Runs {
		same := func(own Run) bool { return own.Mode == Live && SameStored(own, run) }
		if run.Mode == Live && !slices.ContainsFunc(r.Runs, same) {
			return false
		}
	}
	return true
}

// SameStored compares parts of results as they are stored, which is to six digits.
func SameStored[T any](a, b T) bool {
	one, _ := json.Marshal(a) // plain data always encodes
	other, _ := json.Marshal(b)
	return bytes.Equal(one, other)
}

// SameMachine reports whether rates carry from one machine to another. Memory does not matter.
func SameMachine(a, b Machine) bool {
	a.Memory = b.Memory
	return a == b
}
