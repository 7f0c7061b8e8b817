package loadgen

import (
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"strconv"
)

// Variation makes a request differ each time that it is sent. Its values are
// numbered: first the columns, then the ranges.
type Variation struct {
	// Columns are of one length. A request takes the same row of each.
	Columns [][]string
	Ranges  []Range

	Path, Body Template
	// Header has only those that vary.
	Header map[string]Template
}

// Range is the whole numbers from one to another, both included.
type Range struct{ From, To int64 }

// Template is a text with gaps for values.
type Template struct {
	Gaps []Gap
	End  string
}

// Gap is where a value goes, and the text that comes before it.
type Gap struct {
	Before string
	Value  int
	Escape Escape
}

// Escape is how a value is written, so that the service reads it back as it was.
type Escape string

// The escapes. Verbatim is for values that were checked to need none.
const (
	Verbatim Escape = ""
	InPath   Escape = "path"
	InQuery  Escape = "query"
	InJSON   Escape = "json" // between a string's quotes
	InXML    Escape = "xml"
)

func (e Escape) apply(value string) string {
	switch e {
	case InPath:
		return url.PathEscape(value)
	case InQuery:
		return url.QueryEscape(value)
	case InJSON:
		quoted, _ := json.Marshal(value) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	case InXML:
		return html.EscapeString(value)
	default:
		return value
	}
}

func (t Template) fill(values []string) (text []byte) {
	for _, gap := range t.Gaps {
		text = append(append(text, gap.Before...), gap.Escape.apply(values[gap.Value])...)
	}
	return append(text, t.End...)
}

// Draw returns the request as it is sent once. choose picks one of n, from zero.
func (r *Request) Draw(choose func(n int64) int64) *Request {
	v := r.Vary
	if v == nil {
		return r
	}
	values := make([]string, 0, len(v.Columns)+len(v.Ranges))
	if len(v.Columns) > 0 {
		row := choose(int64(len(v.Columns[0])))
		for _, column := range v.Columns {
			values = append(values, column[row])
		}
	}
	for _, span := range v.Ranges {
		values = append(values, strconv.FormatInt(span.From+choose(span.To-span.From+1), 10))
	}
	drawn := *r
	drawn.Vary, drawn.Path = nil, string(v.Path.fill(values))
	if len(v.Body.Gaps) > 0 {
		drawn.Body = v.Body.fill(values)
	}
	if len(v.Header) > 0 {
		drawn.Header = maps.Clone(r.Header)
		for name, t := range v.Header {
			drawn.Header[name] = []string{string(t.fill(values))}
		}
	}
	return &drawn
}
