package scenarios

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/targets"
)

// volumes reads compose's short form.
func (d *decoder) volumes(key string, texts []string) (all []targets.Volume) {
	for i, text := range texts {
		at := index(key, i)
		parts := strings.Split(text, ":")
		mode := "rw"
		if len(parts) == 3 {
			mode, parts = parts[2], parts[:2]
		}
		if len(parts) != 2 || parts[0] == "" || !path.IsAbs(parts[1]) || mode != "ro" && mode != "rw" {
			d.bad(at, "want a file or folder and its absolute path in the container, such as ./conf:/etc/shop:ro")
			continue
		}
		v := targets.Volume{Source: d.resolve(parts[0]), Target: path.Clean(parts[1]), ReadOnly: mode == "ro"}
		if _, err := os.Stat(v.Source); err != nil {
			d.bad(at, "want a file or folder, relative to the scenario: %v", cause(err))
		}
		if slices.ContainsFunc(all, func(other targets.Volume) bool { return other.Target == v.Target }) {
			d.bad(at, "want a path in the container that no other volume has")
		}
		all = append(all, v)
	}
	return all
}

// mountable checks that a program with volumes runs where they can be mounted.
func (d *decoder) mountable(key string, p targets.Program) {
	switch {
	case len(p.Volumes) == 0:
	case d.has(clusterPath):
		d.bad(key+".volumes", "want none on a cluster, which cannot see this machine's files: mount a ConfigMap in the Deployment")
	case !p.InContainer():
		d.bad(key+".volumes", "want none for a local process, which reads this machine's files as they are")
	}
}
