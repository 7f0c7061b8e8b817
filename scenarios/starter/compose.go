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
	if err == nil {
		p.services, err = servicesOf(p.model)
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
	port, err := p.pickPort(p.ports(s), append(p.portHints(s), p.calledPort(s))...)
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
		if !p.taken[name] && p.isSupporting(other) && p.mentions(name) && other.DependsOn[s.name].Condition == "" {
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

var store = regexp.MustCompile(`(^|[/-])(postgres(ql)?|postgis|mysql|mariadb|mongo(db)?|redis|valkey)([:@]|$)`)

// takeStores is for a service that names its database only in its own code.
func (p project) takeStores() {
	for _, name := range slices.Sorted(maps.Keys(p.services)) {
		if other := p.services[name]; !p.taken[name] && len(other.Profiles) == 0 && store.MatchString(other.Image) {
			p.dependency(other)
			p.note("%s is started too, though nothing here says that %s calls it. Remove it if it does not.", name, p.name)
		}
	}
}

var urlHost = regexp.MustCompile(`://(?:[^/@\s]*@)?([\w-]+(?:\.[\w-]+)+)`)

// noteOutsiders names the variables by which a load could reach something real.
func (p project) noteOutsiders(s service) {
	var names []string
	for name, value := range p.environmentOf(s) {
		host := captured(urlHost, value)
		if strings.HasSuffix(name, "HOST") && strings.Contains(value, ".") {
			host = value
		}
		if host != "" && host != "0.0.0.0" && !strings.HasPrefix(host, "127.") {
			names = append(names, name)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		p.note("These point outside the scenario: %s. The service passes on the load that it gets, "+
			"so check that none is production.", strings.Join(names, ", "))
	}
}

// mentions reports whether the service's environment has a name where a host would be.
func (p project) mentions(name string) bool {
	host := regexp.MustCompile(`(^|//|[@=,(])` + regexp.QuoteMeta(name) + `($|[:/,; ])`)
	for _, value := range p.environmentOf(p.services[p.name]) {
		if host.MatchString(value) {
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
		case p.isWorker(other) && !p.isSupporting(other):
			p.taken[name] = true
			p.note("%s looks like a queue worker, and is not started. Calibrate it with --service.", name)
			p.dependOn(other)
		default:
			p.dependency(other)
		}
	}
}

func (p project) dependency(s service) {
	p.taken[s.name] = true
	p.dependOn(s)
	p.dependencies = append(p.dependencies, dependency{name: s.name, program: p.program(s, 0, true)})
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
