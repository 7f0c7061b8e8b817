package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/setpoint/setpoint/targets"
)

const dirPrefix = "setpoint-run-"

// TempDir makes a folder that Clean removes if this run is killed.
func TempDir() (string, error) {
	return os.MkdirTemp("", fmt.Sprintf("%s%s-", dirPrefix, targets.Self()))
}

// Clean removes the folders of killed runs, and counts them. Their processes
// ended with them.
func Clean() (removed int, err error) {
	entries, err := os.ReadDir(os.TempDir())
	for _, e := range entries {
		rest, ours := strings.CutPrefix(e.Name(), dirPrefix)
		owner, _, _ := strings.Cut(rest, "-")
		if !ours || !targets.Owner(owner).Gone() {
			continue
		}
		if os.RemoveAll(filepath.Join(os.TempDir(), e.Name())) == nil {
			removed++
		}
	}
	return removed, err
}
