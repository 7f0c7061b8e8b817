package scenarios

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/redact"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Fingerprint changes with anything that a measured profile depends on, and not
// with a credential, or with the folder that the scenario is in.
//
// It hashes the JSON of Go values, and so the names and the order of their fields.
// Renaming, moving or adding a field, in any type that it reaches, changes the
// hash and orphans every saved profile.
func (s *Scenario) Fingerprint() string { return s.fingerprint(s.withoutCredentials) }

// HasFingerprint also knows a stored one that was taken with the credentials in it.
func (s *Scenario) HasFingerprint(stored string) bool {
	return stored == s.Fingerprint() || stored == s.fingerprint(bytes.Clone)
}

func (s *Scenario) fingerprint(filter func([]byte) []byte) string {
	if s.Fleet == nil {
		return ""
	}
	service := s.Fleet.Service
	if s.Fleet.Cluster == nil {
		service.CPURequest = 0 // only a cluster shares CPU out by it
	}
	traffic := s.Traffic
	traffic.Mix = filterBodies(traffic.Mix, filter)
	traffic.Login.Steps = filterBodies(traffic.Login.Steps, filter)
	parts := []any{service, s.Fleet.Dependencies, s.Fleet.Setup, traffic, s.SLO.Percentile, s.SLO.Errors}
	if s.Queue != nil {
		parts = append(parts, s.Queue)
	}
	if s.Fleet.Cluster != nil {
		parts = append(parts, s.Fleet.Cluster)
	}
	if s.Fleet.Remote != nil {
		parts = append(parts, s.Fleet.Remote)
	}
	data, _ := json.Marshal(parts) // plain data always encodes

	// Take the folder off the front of every string that starts with it.
	quote := []byte(`"`)
	quotedDir, _ := json.Marshal(s.dir)
	data = bytes.ReplaceAll(data, bytes.TrimSuffix(quotedDir, quote), quote)

	hash := sha256.Sum256(filter(data))
	return hex.EncodeToString(hash[:6])
}

// filterBodies is needed because JSON has them in base64, where a filter would find nothing.
func filterBodies(requests []loadgen.Request, filter func([]byte) []byte) []loadgen.Request {
	requests = slices.Clone(requests)
	for i, r := range requests {
		requests[i].Body = filter(r.Body)
		requests[i].Then = filterBodies(r.Then, filter)
	}
	return requests
}

// credentialsIn goes by the name of a variable and of the key that it is used in. Of any other
// value, such as a database's address, only a password is one.
func credentialsIn(path, name, value string) []string {
	key := path[strings.LastIndex(path, ".")+1:]
	_, err := units.ParseDuration(value)
	isAmount := err == nil || strings.Trim(value, "0123456789.") == "" // as SESSION_TTL or KEY_COUNT is
	if !isAmount && redact.NamesCredential(name+" "+key) {
		return []string{value}
	}
	return passwordsIn(value)
}

func (s *Scenario) withoutCredentials(data []byte) []byte {
	for _, value := range s.credentials {
		if found := regexp.MustCompile(redact.AnySpelling(value)); found.Match(data) {
			data = found.ReplaceAllLiteral(data, []byte("(credential)"))
		}
	}
	return data
}

// ProgramDigest changes with the executable of a local process, and with any file that its command names.
// It is empty for a container.
func (s *Scenario) ProgramDigest() string {
	if s.Fleet == nil || s.Fleet.Service.InContainer() || len(s.Fleet.Service.Command) == 0 {
		return ""
	}
	service := s.Fleet.Service
	words := slices.Concat(service.Command, service.Args)
	if onPath, err := exec.LookPath(words[0]); err == nil && !strings.Contains(words[0], "/") {
		words[0] = onPath
	}
	hash := sha256.New()
	for _, word := range words {
		if !filepath.IsAbs(word) {
			word = filepath.Join(service.Dir, word)
		}
		hashFile(hash, word)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}

// hashFile adds nothing for a word that names no file that can be read.
func hashFile(hash io.Writer, path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	if f, err := os.Open(path); err == nil {
		_, _ = io.Copy(hash, f)
		_ = f.Close()
	}
}
