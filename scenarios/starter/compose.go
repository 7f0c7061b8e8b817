package starter

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"

	"github.com/setpoint/setpoint/scenarios"
)

// project is a compose file with its anchors and extends worked out, and its
// variables still as they are written.
type project struct {
	*draft
	dir      string
	model    map[string]any
	services map[string]service
	// taken are the services that the scenario has dealt with.
	taken map[string]bool
}

// compose reads a file, with the one that overrides it if the folder was given, as Compose does.
func (d *draft) compose(ctx context.Context, name string, o Options) error {
	abs, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	p := project{draft: d, dir: filepath.Dir(abs), taken: map[string]bool{}}
	files := []string{abs}
	ext := filepath.Ext(abs)
	if override := strings.TrimSuffix(abs, ext) + ".override" + ext; exists(override) && o.From == name {
		d.note("%s is not read. To have it read, give the folder in place of the file.", filepath.Base(override))
	} else if exists(override) {
		files = append(files, override)
	}
	if err := p.load(ctx, files); err != nil {
		return fmt.Errorf("%s is not a valid compose file: %w", name, err)
	}
	if len(p.services) == 0 {
		return fmt.Errorf("%s has no services", name)
	}
	all := slices.Sorted(maps.Keys(p.services))
	d.name, err = pick(name, o.Service, all, p.likely(all))
	if err != nil {
		return err
	}
	d.subject = "the service " + d.name + " in " + filepath.Base(name)
	if err := p.carry(p.services[d.name]); err != nil {
		return err
	}
	d.leftOut(filepath.Base(name), p.unused())
	return nil
}

func (p *project) load(ctx context.Context, files []string) (err error) {
	logrus.SetOutput(io.Discard) // the loader's warnings are advice on Compose
	if dotenv := filepath.Join(p.dir, ".env"); exists(dotenv) {
		p.variables, err = scenarios.ReadEnvFile(dotenv, p.lookup)
		if err != nil {
			return fmt.Errorf("the .env beside it cannot be read: %w", err)
		}
		p.envFile = p.relative(dotenv)
	}
	details := types.ConfigDetails{WorkingDir: p.dir, Environment: types.Mapping{}}
	for _, file := range files {
		data, err := readFile(file)
		if err != nil {
			return err
		}
		details.ConfigFiles = append(details.ConfigFiles, types.ConfigFile{Filename: file, Content: data})
	}
	p.model, err = loader.LoadModelWithContext(ctx, details, func(o *loader.Options) {
		o.SetProjectName("setpoint", true)
		o.SkipInterpolation = true
		o.ResolvePaths = false // a path may be a variable
		o.SkipInclude = true   // an include would be given the values in its .env
	})
	if err != nil {
		return err
	}
	p.services, err = servicesOf(p.model)
	for name, s := range p.services {
		s.env = p.environmentOf(s)
		p.services[name] = s
	}
	return err
}

// local makes one of the project's paths absolute.
func (p project) local(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.dir, path)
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
func (p project) unused() (left []string) {
	for _, name := range slices.Sorted(maps.Keys(p.services)) {
		if !p.taken[name] {
			left = append(left, "the service "+name+", which "+p.name+" does not need (--service picks it)")
		}
	}
	if p.model["include"] != nil {
		left = append(left, "the files that it includes")
	}
	return left
}

func (p project) isWorker(s service) bool {
	return len(p.ports(s)) == 0 && isWorker(s.name, p.commandOf(s))
}

func (p project) isSupporting(s service) bool {
	return supporting.MatchString(p.resolved(s.Image)) || supportingName.MatchString(s.name)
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
		return len(s.Profiles) == 0 && !jobs[name] && !p.isSupporting(s)
	})
	names = narrow(names, func(name string) bool { return !p.isWorker(p.services[name]) })
	built := narrow(names, func(name string) bool { return p.services[name].Build != nil })
	listening := narrow(names, func(name string) bool { return p.listens(p.services[name]) })
	silent := func(name string) bool { return !slices.Contains(listening, name) }
	return slices.DeleteFunc(slices.Clone(built), silent)
}

func (p project) carry(s service) error {
	p.taken[s.name] = true
	works := p.isWorker(s) && p.port == 0
	port, err := p.pickPort(p.ports(s), p.checkedPort(s), append(p.portHints(s), p.calledPort(s))...)
	if err != nil {
		return err
	}
	if works {
		port = 0
	}
	p.service = p.program(s, port, false)
	// Many files leave depends_on out, and only name the database in a URL.
	for _, name := range slices.Sorted(maps.Keys(p.services)) {
		other := p.services[name]
		inFront := other.DependsOn[s.name].Condition != ""
		if !p.taken[name] && p.isSupporting(other) && !inFront && slices.ContainsFunc(p.hostNames(other), p.mentions) {
			p.dependency(other)
		}
	}
	p.dependOn(s)
	if len(p.dependencies) == 0 {
		p.takeStores()
	}
	p.noteOutsiders(s)
	if works {
		return p.worker(s)
	}
	return nil
}
