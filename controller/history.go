package controller

import "time"

// history keeps the values of the last span of time.
type history[T any] struct {
	span   time.Duration
	times  []time.Duration
	values []T
}

func (h *history[T]) add(now time.Duration, v T) {
	h.times, h.values = append(h.times, now), append(h.values, v)
}

// recent returns the values aged less than the span, and always one from now.
func (h *history[T]) recent(now time.Duration) []T {
	for len(h.times) > 0 && h.times[0] < now && now-h.times[0] >= h.span {
		h.times, h.values = h.times[1:], h.values[1:]
	}
	return h.values
}
