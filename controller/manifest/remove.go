package manifest

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Remove takes out a key that has a single value.
func (e *Editor) Remove(at Node) {
	last := len(at.path) - 1
	parent, missing := e.descend(at.path[:last])
	if e.err != nil || len(missing) > 0 {
		return
	}
	for key, value := range entries(parent) {
		if key.Value != at.path[last].key {
			continue
		}
		lines := strings.SplitAfter(string(e.file.text), "\n")
		start, rest := splitAt(lines[key.Line-1], key.Column-1)
		before := strings.Join(lines[:key.Line-1], "")
		after := strings.Join(lines[key.Line:], "")
		switch {
		case value.Anchor != "" || value.Line != key.Line:
			e.err = fmt.Errorf("%s is written in a way that cannot be removed", at)
		case parent.Style == yaml.FlowStyle:
			e.become(at, withoutFlowEntry(before+start, rest+after))
		default:
			e.become(at, before+after)
		}
		return
	}
}

var flowEntry = regexp.MustCompile(`^("[^"]*"|'[^']*'|[^:]+)\s*:\s*("[^"]*"|'[^']*'|[^,}\s]+)(\s*,\s*)?`)

// withoutFlowEntry joins two texts, less the entry that the second starts with and one comma beside it.
func withoutFlowEntry(before, from string) string {
	entry := flowEntry.FindString(from)
	if !strings.HasSuffix(strings.TrimSpace(entry), ",") {
		before = strings.TrimSuffix(strings.TrimRight(before, " \t\r\n"), ",")
	}
	return before + from[len(entry):]
}
