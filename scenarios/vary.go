package scenarios

import (
	"cmp"
	"encoding/json"
	"errors"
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
	// escape is for a value that is drawn, and captured, if set, for one that cannot be checked beforehand.
	escape, captured loadgen.Escape
	// fits, if set, turns away the values that no escape makes safe there.
	fits func(string) bool
	want string
}

var (
	inPath = place{
		escape: loadgen.InPath,
		fits:   loadgen.FitsPath,
		want:   "a value, since it goes into the path",
	}
	inHeader = place{
		escape:   loadgen.Verbatim,
		captured: loadgen.InHeader,
		fits:     httpguts.ValidHeaderFieldValue,
		want:     "one line, since it goes into a header",
	}
	bareJSON = place{
		escape:   loadgen.Verbatim,
		captured: loadgen.AsJSON,
		fits:     func(v string) bool { return json.Valid([]byte(v)) },
		want:     "JSON such as a number, or quotes around its place in the body",
	}
)

// vary turns the placeholders of some steps into gaps, given the values from before them and the
// names that are wanted after them. It also returns all the values that there then are.
func (d *decoder) vary(steps []step, known scope, wantedAfter []string) (requests []loadgen.Request, _ scope) {
	// A lone request that draws nothing may have braces of its own in its body.
	alone := len(steps) == 1 && known == nil && wantedAfter == nil
	known = slices.Clone(known)
	for i, s := range steps {
		uses := s.uses()
		needsValues := s.file.draws() || placeholder.MatchString(s.target) || slices.Contains(uses, uuidName)
		if !s.literal && (needsValues || !alone && len(uses) > 0) {
			known = d.varyStep(&s, known, d.wanted(steps[i+1:], wantedAfter))
		}
		for _, c := range s.Captures {
			known = append(known, value{name: c.Name, unchecked: true})
		}
		requests = append(requests, s.Request)
	}
	return requests, known
}

func (d *decoder) varyStep(s *step, known scope, wantedLater []string) scope {
	problemsBefore := len(d.problems)
	variation, known := d.draws(*s, known, wantedLater)
	if len(d.problems) > problemsBefore {
		return known
	}
	v := values{decoder: d, path: s.at, scope: known}
	contentType := s.Header.Get("Content-Type")
	if s.IsGRPC() {
		contentType = "json"
	}
	s.Path = s.target
	s.Vary = variation
	s.Vary.Path = v.pathTemplate(s.target)
	s.Vary.Body = v.template(string(s.Body), bodyPlaces(contentType))
	s.Vary.Header = map[string]loadgen.Template{}
	for name := range s.Header {
		t := v.template(s.Header.Get(name), func(string) place { return inHeader })
		if len(t.Gaps) > 0 {
			s.Vary.Header[name] = t
		}
	}
	for i, c := range s.Checks {
		s.Checks[i].Want = v.template(c.Written, func(string) place { return place{} })
	}
	return known
}

// values are those that one request can use.
type values struct {
	*decoder
	path  string
	scope scope
}

// template cuts a text at its placeholders. after is given each piece in turn,
// and says what kind of place follows it.
func (v values) template(text string, after func(piece string) place) (t loadgen.Template) {
	from := 0
	for _, m := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		piece := text[from:m[0]]
		p := after(piece)
		gap := loadgen.Gap{Before: piece, Value: v.scope.find(text[m[2]:m[3]]), Escape: p.escape}
		if source := v.scope[gap.Value]; source.unchecked {
			gap.Escape = cmp.Or(p.captured, p.escape)
		} else {
			v.checkCells(source, p)
		}
		t.Gaps = append(t.Gaps, gap)
		from = m[1]
	}
	t.End = text[from:]
	return t
}

// checkCells reports the first of a column that does not fit a place.
func (v values) checkCells(column value, p place) {
	if p.fits == nil {
		return
	}
	for row, cell := range column.cells {
		if !p.fits(cell) {
			v.bad(column.csvAt, "on line %d, %s does not fit: want %s", column.lines[row], column.name, p.want)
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
