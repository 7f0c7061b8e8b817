package scenarios

import (
	"maps"
	"slices"

	"github.com/setpoint/setpoint/loadgen"
)

// uuidName is the placeholder that needs no source.
const uuidName = "uuid"

// value is one that a flow has come by. It stays for the steps that follow.
type value struct {
	name string
	// unchecked is set if it is known only once the flow runs, and fresh if it is a UUID, which no other step shares.
	unchecked, fresh bool
	// cells and their lines are set if it is a column of the file that is named at csvAt.
	cells []string
	lines []int
	csvAt string
}

// scope has a flow's values, numbered as loadgen.Variation says.
type scope []value

// find is the number of the latest with a name, or -1.
func (s scope) find(name string) int {
	for i, v := range slices.Backward(s) {
		if v.name == name {
			return i
		}
	}
	return -1
}

func (s scope) has(name string) bool {
	i := s.find(name)
	return i >= 0 && !s[i].fresh
}

// uses has the name in each of its placeholders.
func (s step) uses() (names []string) {
	if s.literal {
		return nil
	}
	texts := []string{s.target, string(s.Body)}
	for _, values := range s.Header {
		texts = append(texts, values...)
	}
	for _, c := range s.Checks {
		texts = append(texts, c.Written)
	}
	for _, text := range texts {
		for _, m := range placeholder.FindAllStringSubmatch(text, -1) {
			names = append(names, m[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// wanted lists the names that some steps, and whatever follows them, must have from before.
func (d *decoder) wanted(steps []step, after []string) (names []string) {
	names = slices.Clone(after)
	for _, s := range slices.Backward(steps) {
		names = slices.DeleteFunc(names, s.captures)
		names = slices.DeleteFunc(append(names, s.uses()...), func(name string) bool {
			_, ranged := s.file.Ranges[name]
			return ranged || name == uuidName || d.hasColumn(s, name)
		})
	}
	return names
}

func (d *decoder) hasColumn(s step, name string) bool {
	if s.file.CSV == "" {
		return false
	}
	_, err := readTable(d.resolve(s.file.CSV), []string{name})
	return err == nil
}

func (s step) captures(name string) bool {
	_, captured := s.file.Capture[name]
	return captured
}

// draws finds the values that a step draws, for itself and for later ones, and adds them to those that are known.
func (d *decoder) draws(s step, known scope, wantedLater []string) (*loadgen.Variation, scope) {
	v := new(loadgen.Variation)
	uses := s.uses()
	names := slices.Concat(uses, slices.DeleteFunc(wantedLater, s.captures))
	slices.Sort(names)
	names = slices.Compact(names)
	if s.file.CSV != "" {
		unranged := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, ranged := s.file.Ranges[name]
			return ranged
		})
		for _, column := range d.columns(s, unranged, known) {
			v.Columns = append(v.Columns, column.cells)
			known = append(known, column)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.file.Ranges)) {
		if at := child(s.drawsAt+".ranges", name); !d.has(at) {
			d.missing(at, "a range such as 1..5000")
		} else if !slices.Contains(names, name) {
			d.bad(at, "want {{%.80s}} in the path, a header or the body", name)
		}
		v.Ranges = append(v.Ranges, loadgen.Range(s.file.Ranges[name]))
		known = append(known, value{name: name})
	}
	for _, name := range uses {
		switch {
		case known.has(name):
		case name == uuidName:
			v.UUID = true
			known = append(known, value{name: name, unchecked: true, fresh: true})
		case s.file.CSV == "":
			d.report(d.line(s.at), "%s has no values for {{%.80s}}: want it in ranges, such as {id: 1..5000}, "+
				"or csv with such a column, or a capture in an earlier step or the login", s.at, name)
		}
	}
	return v, known
}

// columns reads some from a step's file. A name that has another source is a column only if the file has it.
func (d *decoder) columns(s step, names []string, known scope) (columns []value) {
	at, file := s.drawsAt+".csv", d.resolve(s.file.CSV)
	names = slices.DeleteFunc(names, func(name string) bool {
		return (name == uuidName || known.has(name)) && !d.hasColumn(s, name)
	})
	if len(names) == 0 {
		d.bad(at, "want one of its columns, as {{name}}, in the path, a header or the body")
		return nil
	}
	t, err := readTable(file, names)
	if err != nil {
		d.bad(at, "%v", cause(err))
		t.columns = make([][]string, len(names))
	}
	for i, name := range names {
		columns = append(columns, value{name: name, cells: t.columns[i], lines: t.lines, csvAt: at})
	}
	return columns
}
