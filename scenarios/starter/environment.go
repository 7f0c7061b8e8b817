package starter

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/setpoint/setpoint/scenarios"
)

// values keeps a variable that has no value as one to export.
func (c *carrier) values(written types.MappingWithEquals) map[text]text {
	all := map[text]text{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if value := written[name]; value != nil {
			all[text(name)] = c.interpolated(*value)
		} else {
			all[text(name)] = c.variable(name)
		}
	}
	return all
}

func (c *carrier) environment() {
	for _, file := range c.from.EnvFiles {
		path := c.local(c.resolved(get(file, "path")))
		_, err := scenarios.ReadEnvFile(path, c.lookup)
		switch {
		case err == nil:
			c.to.EnvFile = append(c.to.EnvFile, c.relative(path))
		case get(file, "required") != "false":
			c.leave("the env_file %s, which cannot be read (%v)", c.relative(path), err)
		}
	}
	c.to.Env = c.values(c.from.Environment)
}

func (p project) lookup(name string) (string, bool) {
	value, set := p.variables[name]
	return value, set
}

// environmentOf is what a service's env files set, with its own environment over that.
func (p project) environmentOf(s service) map[string]string {
	all := map[string]string{}
	for _, file := range s.EnvFiles {
		values, _ := scenarios.ReadEnvFile(p.local(p.resolved(get(file, "path"))), p.lookup) // it is noted elsewhere
		maps.Copy(all, values)
	}
	for name, value := range s.Environment {
		if value != nil {
			all[name] = p.resolved(*value)
		}
	}
	return all
}

var urlHost = regexp.MustCompile(`://(?:[^/@\s]*@)?([\w-]+(?:\.[\w-]+)+)`)

// noteOutsiders names the variables by which a load could reach something real.
func (p project) noteOutsiders(s service) {
	var names []string
	for name, value := range s.env {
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
