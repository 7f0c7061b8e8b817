package starter

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"
)

// project is a compose file with its anchors and extends worked out, and its
// variables still as they are written.
type project struct {
	*draft
	services map[string]service
	// taken are the services that the scenario has dealt with.
	taken map[string]bool
}

func (d *draft) compose(ctx context.Context, name, abs string, data []byte, asked string) error {
	model, err := loadCompose(ctx, abs, data)
	if err != nil {
		return fmt.Errorf("%s is not a valid compose file: %w", name, err)
	}
	services, err := servicesOf(model)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if len(services) == 0 {
		return fmt.Errorf("%s has no services", name)
	}
	p := project{draft: d, services: services, taken: map[string]bool{}}
	all := slices.Sorted(maps.Keys(services))
	d.name, err = pick(name, asked, all, p.likely(all))
	if err != nil {
		return err
	}
	d.subject = "the service " + d.name + " in " + filepath.Base(name)
	p.carry(services[d.name])

	d.leftOut(filepath.Base(name), p.unused(abs, model["include"] != nil))
	if exists(filepath.Join(filepath.Dir(abs), ".env")) {
		d.note("Setpoint does not read the .env beside it. To use its values, export them: set -a; . ./.env; set +a")
	}
	return nil
}

func loadCompose(ctx context.Context, abs string, data []byte) (map[string]any, error) {
	logrus.SetOutput(io.Discard) // the loader's warnings are advice on Compose
	details := types.ConfigDetails{
		WorkingDir:  filepath.Dir(abs),
		ConfigFiles: []types.ConfigFile{{Filename: abs, Content: data}},
		Environment: types.Mapping{},
	}
	return loader.LoadModelWithContext(ctx, details, func(o *loader.Options) {
		o.SetProjectName("setpoint", true)
		o.SkipInterpolation = true
		o.SkipInclude = true // an include would be given the values in its .env
	})
}

func servicesOf(model map[string]any) (map[string]service, error) {
	services := map[string]service{}
	raw, _ := model["services"].(map[string]any)
	for name, written := range raw {
		var s service
		if err := loader.Transform(written, &s); err != nil {
			return nil, fmt.Errorf("service %s: %w", name, err)
		}
		s.name = name
		s.written, _ = written.(map[string]any)
		services[name] = s
	}
	return services, nil
}

// unused lists the services and the files of the project that the scenario takes nothing from.
func (p project) unused(abs string, includes bool) (left []string) {
	for _, name := range slices.Sorted(maps.Keys(p.services)) {
		if !p.taken[name] {
			left = append(left, "the service "+name+", which is not in its depends_on")
		}
	}
	if includes {
		left = append(left, "the files that it includes")
	}
	ext := filepath.Ext(abs)
	if override := strings.TrimSuffix(abs, ext) + ".override" + ext; exists(override) {
		left = append(left, "the changes in "+filepath.Base(override))
	}
	return left
}

// likely are the services that are the team's own, and listen.
func (p project) likely(names []string) []string {
	jobs := map[string]bool{}
	for _, s := range p.services {
		for name, on := range s.DependsOn {
			jobs[name] = jobs[name] || on.isJob()
		}
	}
	names = narrow(names, func(name string) bool {
		s := p.services[name]
		return len(s.Profiles) == 0 && !jobs[name] && !supporting.MatchString(s.Image)
	})
	built := narrow(names, func(name string) bool { return p.services[name].Build != nil })
	listening := narrow(names, func(name string) bool { return len(p.services[name].ports()) > 0 })
	silent := func(name string) bool { return !slices.Contains(listening, name) }
	return slices.DeleteFunc(slices.Clone(built), silent)
}

func (p project) carry(s service) {
	p.taken[s.name] = true
	p.service = p.program(s, false)
	// Many files leave depends_on out, and only name the database in a URL.
	for _, name := range slices.Sorted(maps.Keys(p.services)) {
		other := p.services[name]
		if !p.taken[name] && supporting.MatchString(other.Image) && p.mentions(name) {
			p.dependency(other)
		}
	}
	p.dependOn(s)
}

// mentions reports whether the service's environment has a name where a host would be.
func (p project) mentions(name string) bool {
	host := regexp.MustCompile(`(^|//|[@=,])` + regexp.QuoteMeta(name) + `($|[:/,; ])`)
	for _, value := range p.service.Env {
		if host.MatchString(string(value)) {
			return true
		}
	}
	return false
}

// dependOn adds what a service needs, each after what it needs in turn.
func (p project) dependOn(s service) {
	for _, name := range slices.Sorted(maps.Keys(s.DependsOn)) {
		other, known := p.services[name]
		switch {
		case !known:
			p.note("%s depends on %s, which is not in this file. Add it under dependencies.", s.name, name)
		case p.taken[name]:
		case s.DependsOn[name].isJob():
			p.job(other)
		default:
			p.dependency(other)
		}
	}
}

func (p project) dependency(s service) {
	p.taken[s.name] = true
	p.dependOn(s)
	p.dependencies = append(p.dependencies, dependency{name: s.name, program: p.program(s, true)})
	for _, alias := range []string{s.ContainerName, s.Hostname} {
		if alias != "" && alias != s.name && p.mentions(alias) {
			p.note("%s is reached only by that name. Change %s to it in service.env.", s.name, alias)
		}
	}
}

// job makes setup of a service that runs to its end, if it is of the same image.
func (p project) job(s service) {
	p.taken[s.name] = true
	p.dependOn(s)
	main := p.services[p.name]
	sameImage := s.Image != "" && s.Image == main.Image
	sameBuild := s.Build != nil && fmt.Sprint(s.Build) == fmt.Sprint(main.Build)
	hasCommand := s.Entrypoint != nil || s.Command != nil
	if !sameImage && !sameBuild || len(p.setup) > 0 || !hasCommand {
		p.note("The job %s is not run: setup is one command, in the service's own image.", s.name)
		return
	}
	p.setup = slices.Concat(p.words(s.Entrypoint), p.words(s.Command))
	p.note("The job %s is now setup, which has the service's environment "+
		"and replaces the image's entry point.", s.name)
}
