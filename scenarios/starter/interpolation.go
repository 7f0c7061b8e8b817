package starter

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mattn/go-shellwords"
)

// composeVariable matches $$ or a variable.
var composeVariable = regexp.MustCompile(`\$(?:\$` +
	`|([A-Za-z_]\w*)` + // a bare name
	`|\{([A-Za-z_]\w*)(?::?([-?+])((?:[^{}]|\{[^{}]*\})*))?\})`) // a name, then any operator and its operand

// interpolated keeps a compose value's variables as variables.
func (d *draft) interpolated(s string) text {
	return translate(s, composeVariable, func(m []string) (text, bool) {
		name, operator, operand := m[1]+m[2], m[3], m[4]
		switch {
		case operator == "+":
			d.note("%s is left empty, since a scenario has no such form.", m[0])
			return "", true
		case operator == "-" && strings.ContainsAny(operand, "${}"):
			d.note("%s has lost its default, which must be plain text in a scenario.", m[0])
		case operator == "-":
			return text("${" + name + ":-" + operand + "}"), true
		}
		return d.variable(name), true
	})
}

// resolved is a compose value with the variables of its .env, and no others.
func (d *draft) resolved(s string) string {
	return composeVariable.ReplaceAllStringFunc(s, func(written string) string {
		m := composeVariable.FindStringSubmatch(written)
		value, operator, operand := d.variables[m[1]+m[2]], m[3], m[4]
		switch {
		case written == "$$":
			return "$"
		case operator == "-" && value == "", operator == "+" && value != "":
			return d.resolved(operand)
		}
		return value
	})
}

// words reads a command: a list, or a line that Compose splits as a shell would.
func (d *draft) words(command any) (words []text) {
	switch command := command.(type) {
	case []any:
		for _, word := range command {
			words = append(words, d.interpolated(fmt.Sprint(word)))
		}
	case string:
		// A variable stays in one piece, whatever is in its default.
		var variables []string
		line := composeVariable.ReplaceAllStringFunc(command, func(written string) string {
			mark := fmt.Sprintf("\x00%d\x00", len(variables))
			variables = append(variables, mark, written)
			return mark
		})
		split, err := shellwords.Parse(line)
		if err != nil {
			d.note("The command %s is left out, since it cannot be split into words.", command)
		}
		for _, word := range split {
			words = append(words, d.interpolated(strings.NewReplacer(variables...).Replace(word)))
		}
	}
	return words
}
