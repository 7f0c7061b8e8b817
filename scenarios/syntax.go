package scenarios

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	syntaxError    = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)
	bareVariable   = regexp.MustCompile(`[\[{,][^"'\[\]{}]*\$\{`)
	tabbedIndent   = regexp.MustCompile(`^ *\t`)
	syntaxExplains = map[*regexp.Regexp]string{
		bareVariable: `inside [ ] or { }, put quotes around a value that has a variable, as in "${PORT}"`,
		tabbedIndent: "indent with spaces, not tabs",
	}
)

// syntax reports a file that is not YAML, with advice for the usual mistakes.
func (d *decoder) syntax(err error, data []byte) {
	m := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(m[1])
	text := strings.TrimPrefix(err.Error(), m[0])
	if strings.Contains(text, "UTF-8") {
		text += ": save the file as UTF-8"
	}
	// The parser can name the line before the one at fault.
	lines := strings.Split(string(data), "\n")
	for i := max(line, 1); i <= min(line+1, len(lines)); i++ {
		for pattern, advice := range syntaxExplains {
			if pattern.MatchString(lines[i-1]) {
				d.report(i, "this is not YAML: %s", advice)
				return
			}
		}
	}
	d.report(line, "this is not YAML: %s", text)
}
