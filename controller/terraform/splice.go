package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// splice puts a text in place of some bytes of a file.
type splice struct {
	at   hcl.Range
	text string
}

func between(file string, from, to int) hcl.Range {
	return hcl.Range{Filename: file, Start: hcl.Pos{Byte: from}, End: hcl.Pos{Byte: to}}
}

// within makes the splice in the text of a part of its file.
func (s splice) within(part hcl.Range, text string) string {
	return text[:s.at.Start.Byte-part.Start.Byte] + s.text + text[s.at.End.Byte-part.Start.Byte:]
}

// insertion adds lines before the second of two braces. Two on one line can hold only one argument, so they part.
func (m *Module) insertion(open, closing hcl.Range, lines string) splice {
	text := m.files[open.Filename].text
	line := text[bytes.LastIndexByte(text[:open.Start.Byte], '\n')+1:]
	indent := string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
	at := between(open.Filename, open.End.Byte, closing.Start.Byte)
	inner := m.source(at)
	if open.Start.Line == closing.Start.Line {
		inner = strings.TrimRight("\n  "+indent+strings.TrimSpace(inner), " \t\n") + "\n" + indent
	}
	lines = strings.ReplaceAll(lines, "\n", "\n  "+indent)
	lines = strings.ReplaceAll("  "+lines, "  "+indent+"\n", "\n")
	return splice{at: at, text: inner + lines + "\n" + indent}
}

// appendage adds lines to the end of a file.
func (m *Module) appendage(name, lines string) splice {
	text := m.files[name].text
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		lines = "\n" + lines
	}
	return splice{at: between(name, len(text), len(text)), text: lines}
}

// spliced loads the module again with an edit made. It is nil if that is not the team's to make, or is not valid.
func (m *Module) spliced(s splice) *Module {
	was := m.files[s.at.Filename]
	if was.foreign {
		return nil
	}
	if bytes.Contains(was.text, []byte("\r\n")) {
		s.text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(s.text)
	}
	now := parse(was.name, []byte(s.within(hcl.Range{}, string(was.text))))
	if now.err != nil || path.Ext(now.name) == ".json" && !json.Valid(now.text) {
		return nil
	}
	files := maps.Clone(m.files)
	files[now.name] = now
	return load(m.inputs, files)
}

// leaves has every single value that the resources and the other modules are given, by where it is.
type leaves map[string]string

func (m *Module) leaves() leaves {
	all := leaves{}
	for _, blocks := range [][]Block{m.Resources, m.Unfollowed} {
		for _, b := range blocks {
			all.addBlock(b.address, b)
		}
	}
	return all
}

func (all leaves) addBlock(at string, b Block) {
	for _, key := range b.keys() {
		switch _, isArgument := b.placeOf(key); {
		case key == "for_each": // its values count where they are used
		case isArgument:
			all.add(at+" "+key, b.evaluate(key))
		default:
			for i, inner := range b.expand(key) {
				all.addBlock(fmt.Sprint(at, " ", key, " ", i), inner)
			}
		}
	}
}

func (all leaves) add(at string, v cty.Value) {
	if text := Text(v); text != "" {
		all[at] = text
	}
	if elements, cause := elementsOf(place{}, v); cause == "" {
		for _, element := range elements {
			all.add(at+" "+Text(element.key), element.value)
		}
	}
}

// differences counts the leaves that only one of two has, or that they have with other values.
func (all leaves) differences(other leaves) (n int) {
	for at, v := range all {
		if other[at] != v {
			n++
		}
	}
	for at := range other {
		if all[at] == "" {
			n++
		}
	}
	return n
}
