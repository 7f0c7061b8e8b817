package starter

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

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

// mentions reports whether the service's environment has a name where a host would be.
func (p project) mentions(name string) bool {
	host := regexp.MustCompile(`(^|//|[@=,(])` + regexp.QuoteMeta(name) + `($|[:/,; ])`)
	for _, value := range p.services[p.name].env {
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
	called := narrow(p.hostNames(s), p.mentions)
	p.dependencies = append(p.dependencies, dependency{name: called[0], program: p.program(s, 0, true)})
	if len(called) > 1 && p.mentions(called[1]) {
		p.note("%s is reached only by that name. Change %s to it in service.env.", called[0], called[1])
	}
}

// hostNames are those by which the service can reach another, that one's own first.
func (p project) hostNames(s service) []string {
	names := []string{s.name, s.ContainerName, s.Hostname}
	for _, link := range p.services[p.name].Links {
		if to, alias, _ := strings.Cut(link, ":"); to == s.name {
			names = append(names, alias)
		}
	}
	networks, _ := s.written["networks"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(networks)) {
		names = append(names, strings.Fields(strings.Trim(get(networks[name], "aliases"), "[]"))...)
	}
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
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
