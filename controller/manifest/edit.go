package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

// Editor changes values in a copy of a file's text. Writing the parsed file out
// again would lose its blank lines, its quotes and its indentation.
type Editor struct {
	file, original *File
	err            error
}

// Edit starts from the file that a node is in.
func Edit(n Node) *Editor { return &Editor{file: n.file, original: n.file} }

// Done gives the file, if it has changed.
func (e *Editor) Done() (done controller.Patched, err error) {
	if e.file != e.original {
		done.Files = []model.File{{Name: e.file.Name, Content: string(e.file.text)}}
	}
	return done, e.err
}

// Change sets a value if it differs from what it was.
func (e *Editor) Change(at Node, was, now any) {
	if was != now {
		e.Set(at, now)
	}
}

// Set replaces the single value at a place of the original file, or adds a value
// and the mappings above it.
func (e *Editor) Set(at Node, v any) {
	if e.err != nil {
		return
	}
	node, missing := e.descend(at.path)
	for _, s := range slices.Backward(missing) {
		if s.key == "" {
			v = []any{v}
		} else {
			v = Map{s.key, v}
		}
	}
	e.put(at, node, v)
}

// Rename changes the key of a value.
func (e *Editor) Rename(at Node, name string) {
	if e.err != nil {
		return
	}
	last := len(at.path) - 1
	parent, missing := e.descend(at.path[:last])
	if len(missing) > 0 {
		return
	}
	for key := range entries(parent) {
		if key.Value == at.path[last].key {
			e.put(at, key, name)
		}
	}
}

// descend follows a path as far as the file now has it, and returns the steps that are left.
func (e *Editor) descend(path []step) (node *yaml.Node, missing []step) {
	node = e.file.docs[path[0].index]
	for missing = path[1:]; len(missing) > 0; missing = missing[1:] {
		next := child(node, missing[0])
		if next == nil {
			break
		}
		node = next
	}
	return node, missing
}

func child(node *yaml.Node, s step) *yaml.Node {
	if node.Kind == yaml.SequenceNode && s.key == "" && s.index < len(node.Content) {
		return node.Content[s.index]
	}
	for key, value := range entries(node) {
		if key.Value == s.key {
			return value
		}
	}
	return nil
}

// put replaces a scalar, or adds entries to a mapping or a list.
func (e *Editor) put(at Node, node *yaml.Node, v any) {
	lines := strings.SplitAfter(string(e.file.text), "\n")
	switch {
	case node.Anchor != "" || node.Kind == yaml.AliasNode:
		e.err = fmt.Errorf("%s is shared through a YAML anchor", at)
		return
	case len(node.Content) == 0 && emptyEntry.MatchString(lines[node.Line-1]) && strings.ContainsAny(flow(v)[:1], "{["):
		lines[node.Line-1] = filled(lines[node.Line-1], v, e.lineEnd())
	case node.Kind == yaml.ScalarNode:
		lines[node.Line-1] = replaced(lines[node.Line-1], node, v)
	case node.Style == yaml.FlowStyle:
		lines = intoFlow(lines, node, v)
	default:
		lines = intoBlock(lines, node, v, e.lineEnd())
	}
	e.become(at, strings.Join(lines, ""))
}

func (e *Editor) become(at Node, text string) {
	e.file = Parse(e.file.Name, []byte(text))
	if e.file.err != nil {
		e.err = fmt.Errorf("%s is written in a way that cannot be edited", at)
	}
}

func (e *Editor) lineEnd() string {
	if bytes.Contains(e.file.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// splitAt counts columns in characters, from zero.
func splitAt(line string, column int) (before, after string) {
	runes := []rune(line)
	return string(runes[:column]), string(runes[column:])
}

// replaced is a scalar's line, with another value in its place and in its quotes.
func replaced(line string, scalar *yaml.Node, v any) string {
	before, rest := splitAt(line, scalar.Column-1)
	old, text := scalar.Value, flow(v)
	bare := strings.Trim(text, `"`)
	_, isText := v.(string)
	isWord := isText && strings.Trim(bare, "0123456789.") != ""
	switch {
	case scalar.Style == yaml.DoubleQuotedStyle:
		old, text = `"`+old+`"`, `"`+bare+`"`
	case scalar.Style == yaml.SingleQuotedStyle:
		old, text = "'"+old+"'", "'"+bare+"'"
	case isWord && scalar.ShortTag() == "!!str":
		text = bare
	case strings.HasSuffix(before, ":"): // it was left empty
		text = " " + text
	}
	return before + text + strings.TrimPrefix(rest, old)
}

// emptyEntry is a line such as `behavior: {}`, which is how a chart's values offer a setting.
var emptyEntry = regexp.MustCompile(`^([ -]*)([\w.]+:) *(?:\{\}|\[\]|null|~)?( +#[^\r\n]*)?\r?\n?$`)

// filled is such a line with a mapping or a list below it.
func filled(line string, v any, lineEnd string) string {
	parts := emptyEntry.FindStringSubmatch(line)
	text := parts[1] + parts[2] + parts[3] + lineEnd
	for added := range strings.Lines(YAML(v)) {
		text += strings.Repeat(" ", len(parts[1])+2) + strings.TrimSuffix(added, "\n") + lineEnd
	}
	return text
}

// intoFlow adds an entry to braces or brackets: first in a mapping, and last in a list.
func intoFlow(lines []string, node *yaml.Node, v any) []string {
	text := flow(v)
	text = text[1 : len(text)-1] // without its own brackets
	row, column := node.Line-1, node.Column
	if len(node.Content) > 0 && node.Kind == yaml.MappingNode {
		text += ", "
	} else if len(node.Content) > 0 {
		text = ", " + text
		row, column = endOfLastItem(lines, row, column)
	}
	before, after := splitAt(lines[row], column)
	lines[row] = before + text + after
	return lines
}

// endOfLastItem reads on through a list whose bracket is just before a place.
func endOfLastItem(lines []string, row, column int) (lastRow, lastColumn int) {
	var quote rune
	depth := 1
	for ; row < len(lines); row++ {
		line := []rune(lines[row])
		for ; column < len(line); column++ {
			switch r := line[column]; {
			case quote == '"' && r == '\\':
				column++
			case quote != 0 && r == quote:
				quote = 0
			case quote != 0:
			case r == '"' || r == '\'':
				quote = r
			case r == '[' || r == '{':
				depth++
			case r == ']' || r == '}':
				depth--
				if depth == 0 {
					return lastRow, lastColumn
				}
			case strings.ContainsRune(", \t\r\n", r):
				continue
			}
			lastRow, lastColumn = row, column+1
		}
		column = 0
	}
	return lastRow, lastColumn
}

// intoBlock adds entries after the last line of a mapping or a list.
func intoBlock(lines []string, node *yaml.Node, v any, lineEnd string) []string {
	last := lastLine(lines, node)
	if !strings.HasSuffix(lines[last], "\n") {
		lines[last] += lineEnd
	}
	indent := strings.Repeat(" ", node.Column-1)
	var added []string
	for line := range strings.Lines(YAML(v)) {
		added = append(added, indent+strings.TrimSuffix(line, "\n")+lineEnd)
	}
	return slices.Insert(lines, last+1, added...)
}

// lastLine is the last that belongs to a mapping or a list, other than blank ones and comments.
func lastLine(lines []string, node *yaml.Node) int {
	indent := node.Column - 1
	last := node.Line - 1
	for i := node.Line; i < len(lines); i++ {
		text := strings.TrimSpace(lines[i])
		if text == "" || text[0] == '#' {
			continue
		}
		depth := len(lines[i]) - len(strings.TrimLeft(lines[i], " "))
		// A list may be indented no further than the keys around it.
		keyAfterList := depth == indent && node.Kind == yaml.SequenceNode && text[0] != '-'
		if depth < indent || keyAfterList || strings.HasPrefix(lines[i], "---") {
			break
		}
		last = i
	}
	return last
}
