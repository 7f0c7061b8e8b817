package loop

// StandIns says how many real replicas a live plant runs. The zero value runs them all.
type StandIns struct {
	// Most is the real replicas that may run at once.
	Most int
	// Whole is set if the whole fleet is expected to fit.
	Whole bool
}

// For is the real replicas that a group of one age gets, beside those that are running. Unless the
// whole fleet fits, half of the room is kept for the groups to come.
func (s StandIns) For(replicas, running int) int {
	free := max(0, s.Most-running)
	switch {
	case s.Most == 0:
		return replicas
	case s.Whole:
		return min(replicas, free)
	}
	return min(replicas, (free+1)/2)
}
