package scenarios

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/targets"
)

func (d *decoder) volumes(key string, texts []string) (all []targets.Volume) {
	for i, text := range texts {
		at := index(key, i)
		v, ok := parseVolume(text)
		if !ok {
			d.bad(at, "want a file or folder and its absolute path in the container, such as ./conf:/etc/shop:ro")
			continue
		}
		v.Source = d.resolve(v.Source)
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

// parseVolume reads compose's short form, source:target or source:target:mode.
func parseVolume(text string) (targets.Volume, bool) {
	source, rest, _ := strings.Cut(text, ":")
	target, mode, hasMode := strings.Cut(rest, ":")
	if source == "" || !path.IsAbs(target) || hasMode && mode != "ro" && mode != "rw" {
		return targets.Volume{}, false
	}
	return targets.Volume{Source: source, Target: path.Clean(target), ReadOnly: mode == "ro"}, true
}

// mountable checks that a program with volumes runs where they can be mounted.
func (d *decoder) mountable(key string, p targets.Program) {
	if len(p.Volumes) > 0 {
		d.site.checkVolumes(key+".volumes", p)
	}
	if p.Workdir != "" && (!p.InContainer() || !path.IsAbs(p.Workdir) || d.has(clusterPath)) {
		d.bad(key+".workdir", "want an absolute path, and only for a container in Docker")
	}
}
