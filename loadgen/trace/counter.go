package trace

// trend counts the changes from one value to the next, which tell a running total from a rate.
type trend struct{ rises, falls int }

func trendOf(points []point) (t trend) {
	for i := 1; i < len(points); i++ {
		if change := points[i].value - points[i-1].value; change > 0 {
			t.rises++
		} else if change < 0 {
			t.falls++
		}
	}
	return t
}

// keepsRising reports whether the values look like a counter's.
func (t trend) keepsRising() bool {
	const (
		leastRises   = 10 // assumed: fewer may be a ramp
		risesPerFall = 20 // assumed: restarts are rare
	)
	return t.rises >= leastRises && t.rises >= risesPerFall*t.falls
}

// fallsOften reports whether the values fall too often to be a counter's.
func (t trend) fallsOften() bool {
	const risesPerFall = 4 // assumed: restarts are never commoner
	return t.falls > t.rises || t.falls > 1 && risesPerFall*t.falls > t.rises
}

// differentiate gives the rate from each reading of a counter to the next. How far it
// got before a reset is unknown, so that leaves a gap.
func (r reader) differentiate(s *series) {
	var rates []point
	var before float64 // the reading before a fall, until the next rise
	for i := 1; i < len(s.points); i++ {
		from, to := s.points[i-1], s.points[i]
		switch {
		case to.value < from.value:
			before = from.value
			r.note("The counter was reset. The step of each reset has no value.")
		case before > 0 && to.value >= before:
			// Readings dropped out and came back. The climb is the old total, not new requests.
			before = 0
		default:
			if to.value > from.value {
				before = 0
			}
			rate := (to.value - from.value) / (to.at - from.at).Seconds()
			rates = append(rates, point{stamp: from.stamp, value: rate})
		}
	}
	s.points = rates
}
