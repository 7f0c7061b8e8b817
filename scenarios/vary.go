package scenarios

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/setpoint/setpoint/loadgen"
)

var (
	placeholder = regexp.MustCompile(`\{\{\s*([^{}"\s][^{}"\n]*?)\s*\}\}`)
	// With 18 digits, a range's length fits in an int64.
	intervalText = regexp.MustCompile(`^\s*(0|-?[1-9]\d{0,17})\s*\.\.\s*(0|-?[1-9]\d{0,17})\s*$`)
)

type interval loadgen.Range

func parseInterval(text string) (interval, error) {
	if m := intervalText.FindStringSubmatch(text); m != nil {
		from, _ := strconv.ParseInt(m[1], 10, 64)
		to, _ := strconv.ParseInt(m[2], 10, 64)
		if from <= to {
			return interval{From: from, To: to}, nil
		}
	}
	return interval{}, errors.New("want two whole numbers with no leading zeros, the lower first, such as 1..5000")
}

// place is a part of a request that a value can go into.
type place struct {
	escape loadgen.Escape
	// fits, if set, turns away the values that no escape makes safe there.
	fits func(string) bool
	want string
}

var (
	inPath = place{
		escape: loadgen.InPath,
		fits:   func(v string) bool { return v != "" },
		want:   "a value, since it goes into the path",
	}
	inHeader = place{
		escape: loadgen.Verbatim,
		fits:   httpguts.ValidHeaderFieldValue,
		want:   "one line, since it goes into a header",
	}
	bareJSON = place{
		escape: loadgen.Verbatim,
		fits:   func(v string) bool { return json.Valid([]byte(v)) },
		want:   "JSON such as a number, or quotes around its place in the body",
	}
)

// vary turns the placeholders of a request into gaps for its values.
func (d *decoder) vary(path string, f requestFile, r *loadgen.Request) {
	target, _, _ := strings.Cut(f.Path, "#")
	switch {
	case !f.varies() && placeholder.MatchString(target):
		d.missing(path+".ranges",
			"values for the {{ }} in the path, such as {id: 1..5000}, or csv with a file of them")
		return
	case !f.varies():
		return
	case f.Vegeta != "":
		d.bad(path+".vegeta", "want no ranges or csv beside it, since its targets are sent as they are")
		return
	}
	texts := []string{target, string(r.Body)}
	for _, values := range r.Header {
		texts = append(texts, values...)
	}
	v, ok := d.values(path, f, texts)
	if !ok {
		return
	}
	r.Path = target
	r.Vary = &loadgen.Variation{
		Columns: v.table.columns,
		Ranges:  v.ranges,
		Path:    v.pathTemplate(target),
		Body:    v.template(string(r.Body), bodyPlaces(r.Header.Get("Content-Type"))),
		Header:  map[string]loadgen.Template{},
	}
	for name := range r.Header {
		t := v.template(r.Header.Get(name), func(string) place { return inHeader })
		if len(t.Gaps) > 0 {
			r.Vary.Header[name] = t
		}
	}
}

// values are what one request draws from.
type values struct {
	*decoder
	path string
	// names are those of the columns, then those of the ranges.
	names  []string
	table  table
	ranges []loadgen.Range
}

// values finds those that the texts have placeholders for. It is not ok if that meets a problem.
func (d *decoder) values(path string, f requestFile, texts []string) (v values, ok bool) {
	v = values{decoder: d, path: path}
	problemsBefore := len(d.problems)
	used := map[string]bool{}
	for _, text := range texts {
		for _, m := range placeholder.FindAllStringSubmatch(text, -1) {
			used[m[1]] = true
		}
	}
	ranged := slices.Sorted(maps.Keys(f.Ranges))
	for _, name := range ranged {
		if at := child(path+".ranges", name); !d.has(at) {
			d.missing(at, "a range such as 1..5000")
		} else if !used[name] {
			d.bad(at, "want {{%.80s}} in the path, a header or the body", name)
		}
		delete(used, name)
		v.ranges = append(v.ranges, loadgen.Range(f.Ranges[name]))
	}
	columns := slices.Sorted(maps.Keys(used))
	switch {
	case f.CSV == "" && len(columns) > 0:
		d.report(d.line(path),
			"%s has no values for {{%.80s}}: want it in ranges, or csv with such a column", path, columns[0])
	case f.CSV != "" && len(columns) == 0:
		d.bad(path+".csv", "want one of its columns, as {{name}}, in the path, a header or the body")
	case f.CSV != "":
		t, err := readTable(d.resolve(f.CSV), columns)
		if err != nil {
			d.bad(path+".csv", "%v", cause(err))
		}
		v.table = t
	}
	v.names = slices.Concat(columns, ranged)
	return v, len(d.problems) == problemsBefore
}

// template cuts a text at its placeholders. after is given each piece in turn,
// and says what kind of place follows it.
func (v values) template(text string, after func(piece string) place) (t loadgen.Template) {
	from := 0
	for _, m := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		piece := text[from:m[0]]
		value := slices.Index(v.names, text[m[2]:m[3]])
		p := after(piece)
		if value < len(v.table.columns) {
			v.checkColumn(value, p)
		}
		t.Gaps = append(t.Gaps, loadgen.Gap{Before: piece, Value: value, Escape: p.escape})
		from = m[1]
	}
	t.End = text[from:]
	return t
}

// checkColumn reports the first cell of a column that does not fit a place.
func (v values) checkColumn(column int, p place) {
	if p.fits == nil {
		return
	}
	for row, cell := range v.table.columns[column] {
		if !p.fits(cell) {
			v.bad(v.path+".csv", "on line %d, %s does not fit: want %s", v.table.lines[row], v.names[column], p.want)
			return
		}
	}
}

// pathTemplate also puts the text between the gaps as it goes on the wire.
func (v values) pathTemplate(target string) loadgen.Template {
	query := false
	t := v.template(target, func(piece string) place {
		query = query || strings.Contains(piece, "?")
		if query {
			return place{escape: loadgen.InQuery}
		}
		return inPath
	})
	// Each piece is encoded behind a lead that puts it in the path or in the query, as it is in the whole.
	lead := "/"
	encoded := func(piece string) string {
		return strings.TrimPrefix(v.urlPath(v.path+".path", lead+piece), lead)
	}
	for i, gap := range t.Gaps {
		t.Gaps[i].Before = encoded(gap.Before)
		if gap.Escape == loadgen.InQuery {
			lead = "/?"
		}
	}
	t.End = encoded(t.End)
	return t
}

var jsonEscape = regexp.MustCompile(`\\.`)

func bodyPlaces(contentType string) func(piece string) place {
	kind := strings.ToLower(contentType)
	quotes := 0 // odd inside a JSON string
	return func(piece string) place {
		quotes += strings.Count(jsonEscape.ReplaceAllString(piece, ""), `"`)
		switch {
		case strings.Contains(kind, "json") && quotes%2 == 1:
			return place{escape: loadgen.InJSON}
		case strings.Contains(kind, "json"):
			return bareJSON
		case strings.Contains(kind, "form-urlencoded"):
			return place{escape: loadgen.InQuery}
		case strings.Contains(kind, "xml"):
			return place{escape: loadgen.InXML}
		}
		return place{}
	}
}
