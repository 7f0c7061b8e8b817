package scenarios

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/setpoint/setpoint/targets"
)

// buildFile has Compose's keys. Written as one value, it may also be the Dockerfile itself.
type buildFile struct {
	Context    string            `yaml:"context"`
	Dockerfile string            `yaml:"dockerfile"`
	Target     string            `yaml:"target"`
	Args       map[string]string `yaml:"args"`
}

func (f *buildFile) short() any { return &f.Context }

func (d *decoder) build(path string, f buildFile) (context string, options *targets.BuildOptions) {
	context = d.resolve(f.Context)
	dockerfile := relativeTo(context, cmp.Or(f.Dockerfile, "Dockerfile"))
	if info, err := os.Stat(context); err == nil && !info.IsDir() && f.Dockerfile == "" {
		dockerfile = context
	}
	if _, err := os.Stat(dockerfile); err != nil {
		d.bad(path, "want a Dockerfile or a folder that has one: %v", cause(err))
	}
	if f.Dockerfile != "" || f.Target != "" || len(f.Args) > 0 {
		options = &targets.BuildOptions{Dockerfile: filepath.Clean(dockerfile), Target: f.Target, Args: f.Args}
	}
	return context, options
}
