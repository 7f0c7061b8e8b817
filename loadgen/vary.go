package loadgen

import (
	"encoding/json"
	"errors"
	"html"
	"maps"
	"net/url"
	"regexp"
	"strconv"

	"github.com/google/uuid"
	"golang.org/x/net/http/httpguts"
)

// Variation makes a request differ each time that it is sent.
//
// The values of a flow are numbered in the order that it comes by them: those of its user's
// login, and then for each step its columns, its ranges, its UUID and its captures.
type Variation struct {
	// Columns are of one length. A request takes the same row of each.
	Columns [][]string
	Ranges  []Range
	UUID    bool `json:",omitzero"`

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
	InHeader Escape = "header"
	InJSON   Escape = "json" // between a string's quotes
	AsJSON   Escape = "json value"
	InXML    Escape = "xml"
)

var (
	errUnfit   = errors.New("a captured value cannot go into a path or a header")
	jsonScalar = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$`)
)

// apply reports false for a value that no escape keeps in its place.
func (e Escape) apply(value string) (text string, fits bool) {
	switch e {
	case InPath:
		return url.PathEscape(value), FitsPath(value)
	case InQuery:
		return url.QueryEscape(value), true
	case InHeader:
		return value, httpguts.ValidHeaderFieldValue(value)
	case InJSON:
		quoted, _ := json.Marshal(value) // a string always encodes
		return string(quoted[1 : len(quoted)-1]), true
	case AsJSON:
		if jsonScalar.MatchString(value) {
			return value, true
		}
		quoted, _ := json.Marshal(value)
		return string(quoted), true
	case InXML:
		return html.EscapeString(value), true
	default:
		return value, true
	}
}

// FitsPath turns away the values that would make a path name something else.
func FitsPath(value string) bool { return value != "" && value != "." && value != ".." }

func (t Template) fill(values []string) (text []byte, fits bool) {
	const usualValue = 40
	text = make([]byte, 0, len(t.End)+2*usualValue*len(t.Gaps))
	for _, gap := range t.Gaps {
		value, fits := gap.Escape.apply(values[gap.Value])
		if !fits {
			return nil, false
		}
		text = append(append(text, gap.Before...), value...)
	}
	return append(text, t.End...), true
}

// Draw adds the request's own values to those of its flow. choose picks one of n, from zero.
func (r *Request) Draw(values []string, choose func(n int64) int64) []string {
	v := r.Vary
	if v == nil {
		return values
	}
	if len(v.Columns) > 0 {
		row := choose(int64(len(v.Columns[0])))
		for _, column := range v.Columns {
			values = append(values, column[row])
		}
	}
	for _, span := range v.Ranges {
		values = append(values, strconv.FormatInt(span.From+choose(span.To-span.From+1), 10))
	}
	if v.UUID { // it does not follow the seed, since a service may remember those of the last run
		values = append(values, uuid.NewString())
	}
	return values
}

// Fill returns the request as it is sent with some values.
func (r *Request) Fill(values []string) (*Request, error) {
	v := r.Vary
	if v == nil {
		return r, nil
	}
	filled := *r
	filled.Vary = nil
	path, fits := v.Path.fill(values)
	if !fits {
		return nil, errUnfit
	}
	filled.Path = string(path)
	if len(v.Body.Gaps) > 0 {
		filled.Body, _ = v.Body.fill(values) // any value can be escaped there
	}
	if len(v.Header) > 0 {
		filled.Header = maps.Clone(r.Header)
	}
	for name, t := range v.Header {
		value, fits := t.fill(values)
		if !fits {
			return nil, errUnfit
		}
		filled.Header[name] = []string{string(value)}
	}
	return &filled, nil
}
