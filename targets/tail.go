package targets

import (
	"bytes"
	"strings"
	"sync"
)

// LogLines is a limit on how much of a program's output goes into an error.
const LogLines = 20

// Tail is a writer that keeps the last lines written to it.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const keep = 16 << 10 // bytes, assumed to hold LogLines lines
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*keep {
		// Cut at a line's start: half a secret could not be recognised and hidden.
		_, whole, _ := bytes.Cut(t.data[len(t.data)-keep:], []byte("\n"))
		t.data = bytes.Clone(whole)
	}
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(string(t.data)), "\n")
	return strings.Join(lines[max(0, len(lines)-LogLines):], "\n")
}
