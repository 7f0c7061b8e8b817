package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/model"
)

// Editor changes values in a copy of a file's text. Writing the parsed file out
// again would lose its blank lines, its quotes and its indentation.
type Editor struct {
	file *File
	err  error
}

// Edit starts from the file that a node is in.
func Edit(n Node) *Editor { return &Editor{file: n.file} }

// Done gives the changed file.
func (e *Editor) Done() ([]model.File, error) {
	return []model.File{{Name: e.file.Name, Content: string(e.file.text)}}, e.err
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
	y, rest := e.file.docs[at.path[0].index], at.path[1:]
	for ; len(rest) > 0; rest = rest[1:] {
		next := child(y, rest[0])
		if next == nil {
			break
		}
		y = next
	}
	for i := len(rest) - 1; i >= 0; i-- {
		if rest[i].key == "" {
			v = []any{v}
		} else {
			v = Map{rest[i].key, v}
		}
	}

	e.put(at, y, v)
}

// put replaces a scalar, or adds entries to a mapping or a list.
func (e *Editor) put(at Node, y *yaml.Node, v any) {
	lines := strings.SplitAfter(string(e.file.text), "\n")
	line := []rune(lines[y.Line-1])
	before, from := string(line[:y.Column-1]), string(line[y.Column-1:])
	switch {
	case y.Anchor != "" || y.Kind == yaml.AliasNode:
		e.err = fmt.Errorf("%s is shared through a YAML anchor", at)
		return
	case y.Kind == yaml.ScalarNode:
		lines[y.Line-1] = before + replaced(y, before, from, v)
	case y.Style == yaml.FlowStyle:
		lines = intoFlow(lines, y, v)
	default:
		lines = e.intoBlock(lines, y, v)
	}
	if e.file = Parse(e.file.Name, []byte(strings.Join(lines, ""))); e.file.err != nil {
		e.err = fmt.Errorf("%s is written in a way that cannot be edited", at)
	}
}

func child(y *yaml.Node, s step) *yaml.Node {
	if y.Kind == yaml.SequenceNode && s.key == "" && s.index < len(y.Content) {
		return y.Content[s.index]
	}
	for i := 0; y.Kind == yaml.MappingNode && i < len(y.Content); i += 2 {
		if y.Content[i].Value == s.key {
			return y.Content[i+1]
		}
	}
	return nil
}

// replaced is the rest of a line from a scalar, with another in its place and in its quotes.
func replaced(y *yaml.Node, before, from string, v any) string {
	old, text := y.Value, flow(v)
	_, isText := v.(string)
	switch bare := strings.Trim(text, `"`); {
	case y.Style == yaml.DoubleQuotedStyle:
		old, text = `"`+old+`"`, `"`+bare+`"`
	case y.Style == yaml.SingleQuotedStyle:
		old, text = "'"+old+"'", "'"+bare+"'"
	case isText && strings.Trim(bare, "0123456789.") != "" && y.ShortTag() == "!!str":
		text = bare
	case strings.HasSuffix(before, ":"): // it was left empty
		text = " " + text
	}
	return text + strings.TrimPrefix(from, old)
}

// intoFlow adds an entry to braces or brackets: first in a mapping, and last in a list.
func intoFlow(lines []string, y *yaml.Node, v any) []string {
	text := flow(v)
	text = text[1 : len(text)-1]
	row, column := y.Line-1, y.Column
	if len(y.Content) > 0 && y.Kind == yaml.MappingNode {
		text += ", "
	} else if len(y.Content) > 0 {
		text = ", " + text
		row, column = closing(lines, row, column)
	}
	line := []rune(lines[row])
	lines[row] = string(line[:column]) + text + string(line[column:])
	return lines
}

// closing finds the end of the last item of a list whose bracket is just before a place.
func closing(lines []string, row, column int) (lastRow, lastColumn int) {
	var quote rune
	for depth := 1; row < len(lines); row, column = row+1, 0 {
		for line := []rune(lines[row]); column < len(line); column++ {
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
				if depth--; depth == 0 {
					return lastRow, lastColumn
				}
			case strings.ContainsRune(", \t\r\n", r):
				continue
			}
			lastRow, lastColumn = row, column+1
		}
	}
	return lastRow, lastColumn
}

// intoBlock adds entries after the last line that belongs to a mapping or a list.
func (e *Editor) intoBlock(lines []string, y *yaml.Node, v any) []string {
	indent, last := y.Column-1, y.Line-1
	for i := y.Line; i < len(lines); i++ {
		text := strings.TrimSpace(lines[i])
		depth := len(lines[i]) - len(strings.TrimLeft(lines[i], " "))
		if text == "" || text[0] == '#' {
			continue
		}
		if depth < indent || strings.HasPrefix(lines[i], "---") || depth == indent && y.Kind == yaml.SequenceNode && text[0] != '-' {
			break
		}
		last = i
	}
	end := "\n"
	if strings.Contains(string(e.file.text), "\r\n") {
		end = "\r\n"
	}
	if !strings.HasSuffix(lines[last], "\n") {
		lines[last] += end
	}
	var added []string
	for line := range strings.Lines(YAML(v)) {
		added = append(added, strings.Repeat(" ", indent)+strings.TrimSuffix(line, "\n")+end)
	}
	return slices.Insert(lines, last+1, added...)
}

// Rename changes the key of a value.
func (e *Editor) Rename(at Node, key string) {
	y := e.file.docs[at.path[0].index]
	for _, s := range at.path[1 : len(at.path)-1] {
		if y = child(y, s); y == nil || e.err != nil {
			return
		}
	}
	for kv := range slices.Chunk(y.Content, 2) {
		if kv[0].Value == at.path[len(at.path)-1].key {
			e.put(at, kv[0], key)
		}
	}
}
