package starter

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// text is a value as a scenario spells it: ${NAME} is a variable, and $${ is ${.
type text string

// MarshalYAML keeps a value on one line, since a block cannot hold every string.
func (t text) MarshalYAML() (any, error) {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: string(t)}
	if strings.Contains(n.Value, "\n") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n, nil
}

var (
	braced  = regexp.MustCompile(`\$\{[^{}]*\}`)
	envName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func literal(s string) text { return text(braced.ReplaceAllString(s, "$$$0")) }

// translate respells a value from a format in which $$ is $. syntax matches that
// and the format's variables, and resolve gives each one's spelling, if it has one.
func translate(s string, syntax *regexp.Regexp, resolve func(match []string) (text, bool)) (out text) {
	var plain string // what has been read since the last variable
	from := 0
	for _, at := range syntax.FindAllStringIndex(s, -1) {
		written := s[at[0]:at[1]]
		plain += s[from:at[0]]
		from = at[1]
		if written == "$$" {
			plain += "$"
			continue
		}
		value, ok := resolve(syntax.FindStringSubmatch(written))
		if !ok {
			plain += written
			continue
		}
		// A $ just before a variable would escape it.
		if before, dollar := strings.CutSuffix(plain, "$"); dollar && strings.HasPrefix(string(value), "$") {
			plain = before
			value = "${SETPOINT_DOLLAR:-$}" + value
		}
		out += literal(plain) + value
		plain = ""
	}
	return out + literal(plain+s[from:])
}

var notInName = regexp.MustCompile(`^\d|\W`)

// variable leaves a value to the environment, under a name that a shell can export.
func (d *draft) variable(name string) text {
	if !envName.MatchString(name) {
		name = notInName.ReplaceAllString(name, "_")
	}
	if _, inFile := d.variables[name]; !inFile {
		d.required[name] = true
	}
	return text("${" + name + "}")
}
