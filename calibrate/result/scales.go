package result

// Scales reports whether a run was in any way other than true to scale.
func (r Rehearsal) Scales() bool {
	return r.Speed > 1 || r.Shortened > 1 || r.Wait > 0 || r.Size < 1 || r.Production != 0 || r.Capped > 0
}
