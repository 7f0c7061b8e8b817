package scenarios

import (
	"regexp"
	"strings"
)

var (
	variable = regexp.MustCompile(`\$?\$\{([^{}]*)\}`)
	envName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// resolvedAtStart matches the paths that may hold a port or a host, which is known only when a program starts.
	resolvedAtStart = regexp.MustCompile(`^(setup|(service|dependencies\.[^.]+)\.(command|args|env))\b`)
	addressVar      = regexp.MustCompile(`^([\w-]+)\.(host|port)$`)
)

// expand replaces ${NAME} and ${NAME:-default}, and turns $${ into ${.
func (d *decoder) expand(path, text string) (string, bool) {
	ok := true
	text = variable.ReplaceAllStringFunc(text, func(written string) string {
		if strings.HasPrefix(written, "$$") {
			return written[1:]
		}
		name, fallback, hasFallback := strings.Cut(written[2:len(written)-1], ":-")
		if resolvedAtStart.MatchString(path) && (name == "PORT" || addressVar.MatchString(name)) {
			if m := addressVar.FindStringSubmatch(name); m != nil {
				d.mentions = append(d.mentions, mention{path: path, dependency: m[1]})
			}
			return "${" + name + "}"
		}
		value, set := d.env(name)
		switch {
		case !envName.MatchString(name):
			d.bad(path, "want ${NAME} or ${NAME:-default}, or $${ for a literal ${")
		case value == "" && hasFallback:
			return fallback
		case !set:
			d.bad(path, "the variable %s is not set: export it, or write ${%s:-default}", name, name)
		default:
			d.secrets.add(name, value)
			d.credentials = append(d.credentials, credentialsIn(path, name, value)...)
			return value
		}
		ok = false
		return ""
	})
	return text, ok
}

// mention is a use of ${dependency.host} or ${dependency.port}.
type mention struct{ path, dependency string }
