package scenarios

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Fingerprint changes with anything that a measured profile depends on, and not
// with the folder that the scenario is in.
//
// It hashes the JSON of Go values, and so the names and the order of their fields.
// Renaming, moving or adding a field, in any type that it reaches, changes the
// hash and orphans every saved profile.
func (s *Scenario) Fingerprint() string {
	if s.Fleet == nil {
		return ""
	}
	service := s.Fleet.Service
	service.CPURequest = 0 // it changes nothing here
	parts := []any{service, s.Fleet.Dependencies, s.Fleet.Setup, s.Traffic, s.SLO.Percentile, s.SLO.Errors}
	if s.Queue != nil {
		parts = append(parts, s.Queue)
	}
	if s.Fleet.Cluster != nil {
		parts = append(parts, s.Fleet.Cluster)
	}
	data, _ := json.Marshal(parts) // plain data always encodes

	// Take the folder off the front of every string that starts with it.
	quote := []byte(`"`)
	quotedDir, _ := json.Marshal(s.dir)
	data = bytes.ReplaceAll(data, bytes.TrimSuffix(quotedDir, quote), quote)

	hash := sha256.Sum256(data)
	return hex.EncodeToString(hash[:6])
}
