package scenarios

import (
	"cmp"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	variable = regexp.MustCompile(`\$?\$\{([^{}]*)\}`)
	envName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// runPlace is where a value is known only when a program starts.
	runPlace   = regexp.MustCompile(`^(setup|(service|dependencies\.[^.]+)\.(command|args|env))\b`)
	addressVar = regexp.MustCompile(`^([\w-]+)\.(host|port)$`)
)

// expand replaces ${NAME} and ${NAME:-default}, and turns $${ into ${.
func (d *decoder) expand(path, text string) (string, bool) {
	ok := true
	text = variable.ReplaceAllStringFunc(text, func(written string) string {
		if strings.HasPrefix(written, "$$") {
			return written[1:]
		}
		name, fallback, hasFallback := strings.Cut(written[2:len(written)-1], ":-")
		if runPlace.MatchString(path) && (name == "PORT" || addressVar.MatchString(name)) {
			if m := addressVar.FindStringSubmatch(name); m != nil {
				d.mentions = append(d.mentions, mention{path, m[1]})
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
			return value
		}
		ok = false
		return ""
	})
	return text, ok
}

// mention is a use of ${dependency.host} or ${dependency.port}.
type mention struct{ path, dependency string }

// Secrets maps each spelling of a value from the environment to its variable.
type Secrets map[string]string

// add also keeps the spellings in which a service might log or echo the value.
func (s Secrets) add(name, value string) {
	parts := strings.Split(value, "\n")
	if u, err := url.Parse(value); err == nil {
		password, _ := u.User.Password()
		parts = append(parts, password)
	}
	if scheme, token, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"Bearer", "Basic", "Token"}, scheme) {
		parts = append(parts, token)
	}
	for _, part := range parts {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		quoted, _ := json.Marshal(part) // a string always encodes
		path := (&url.URL{Path: part}).EscapedPath()
		for _, spelling := range []string{part, string(quoted[1 : len(quoted)-1]), url.QueryEscape(part), url.PathEscape(part), path, html.EscapeString(part)} {
			s[spelling] = name
		}
	}
}

// Hide puts ${NAME} in place of every value from the environment. A short value
// is hidden only as a whole word: 1 is in too much that is not a secret.
func (s Secrets) Hide(text string) string {
	if len(s) == 0 {
		return text
	}
	const short = 4
	// The first pattern keeps what is hidden already from being hidden again.
	patterns := []string{`\$\{\w+\}`}
	for _, value := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pattern := regexp.QuoteMeta(strings.ToValidUTF8(value, "\uFFFD"))
		if len(value) <= short && envName.MatchString("_"+value) {
			pattern = `\b` + pattern + `\b`
		}
		patterns = append(patterns, pattern)
	}
	return regexp.MustCompile(strings.Join(patterns, "|")).ReplaceAllStringFunc(text, func(value string) string {
		if strings.HasPrefix(value, "${") && s[value] == "" {
			return value
		}
		return "${" + s[value] + "}"
	})
}
