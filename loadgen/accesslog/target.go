package accesslog

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// target is a request's path in segments, and the parts of its query that say what is asked for.
type target struct {
	segments []segment
	query    map[string]segment
}

// segment is a word of the route, a number with perhaps an extension, or hidden.
type segment struct {
	kind   segmentKind
	text   string
	number int
}

type segmentKind int

const (
	word segmentKind = iota
	number
	hidden
)

var (
	// A longer number may be a phone's or a card's.
	numbered = regexp.MustCompile(`^(0|[1-9]\d{0,7})(\.[a-z]{2,5})?$`)
	// A word has no more digits than v2 or oauth2 do, and no capitals in a row or inner dot, as tokens and names have.
	plainWord = regexp.MustCompile(`^(\.?[A-Za-z_]?[a-z_-]{0,30}([A-Z][a-z]{2,15}){0,3}\d?|v\d+(\.\d+|[a-z]+\d)?|` +
		`i18n|l10n|[a-z]{2}[-_][A-Z]{2})` +
		`(\.(html?|php|aspx?|jsp|do|json|xml|txt|ico|png|jpe?g|gif|svg|webp|rss|atom|webmanifest))?$`)
	asset = regexp.MustCompile(`^[\w.-]{1,80}\.(js|mjs|css|map|woff2?|ttf)$`)
	// What follows one of these lets its holder in, or is private even as a number.
	secret = regexp.MustCompile(`(?i)^((invite|invitation|token|session|phone|code)s?|reset|verify|confirm|activate|` +
		`otp|pin|dob|birthday|ssn|zip|postcode)$`)
	// A word that follows one of these names somebody.
	personal = regexp.MustCompile(`(?i)^(u|(user|profile|account|member|customer|author|patient|employee|student|owner|` +
		`contact|avatar|email|upload)s?|people|username)$`)
	// These may follow one, and name nobody.
	impersonal = regexp.MustCompile(`^(|me|self|current|new|edit|search|list|count|log_?(in|out)|sign_?(in|up|out)|` +
		`register|profile|settings|password|orders|info)$`)
	plainParameter = regexp.MustCompile(`^(p|page|paged|limit|offset|size|per_page|pageSize|page_size|count|id)$`)
	// These choose the page where one script serves them all.
	routingParameter = regexp.MustCompile(`^(route|r|controller|module|action|view|format|sort|rest_route)$`)
	routeName        = regexp.MustCompile(`^[a-z_/-]{1,40}$`)
)

func parseTarget(written string) target {
	t := target{query: map[string]segment{}}
	path, query, _ := strings.Cut(written, "?")
	if _, rest, hasHost := strings.Cut(path, "://"); hasHost && !strings.HasPrefix(path, "/") {
		_, path, _ = strings.Cut(rest, "/")
	}
	var previous string
	for text := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		t.segments = append(t.segments, parseSegment(text, previous))
		previous = text
	}
	values, _ := url.ParseQuery(query) // it gives those that it can read
	for key := range values {
		value := values.Get(key)
		if s := parseSegment(value, ""); s.kind == number && s.text == "" && plainParameter.MatchString(key) {
			t.query[key] = s
		} else if routingParameter.MatchString(key) && routeName.MatchString(value) {
			t.query[key] = segment{text: value}
		}
	}
	return t
}

func parseSegment(text, previous string) segment {
	found := numbered.FindStringSubmatch(text)
	switch {
	case secret.MatchString(previous) && !impersonal.MatchString(text):
	case found != nil:
		n, _ := strconv.Atoi(found[1])
		return segment{kind: number, text: found[2], number: n}
	case personal.MatchString(previous) && !impersonal.MatchString(text):
	case plainWord.MatchString(text), asset.MatchString(text):
		return segment{text: text}
	}
	return segment{kind: hidden}
}

// hideNames hides the words at a depth that are rare among many others, as names and titles are, and goes on below.
// The targets are alike above that depth.
func hideNames(targets []target, depth int) {
	const (
		many   = 20   // assumed: a route has fewer words in one place
		common = 0.02 // assumed: the share from which one is a route all the same
	)
	groups := groupAt(targets, depth)
	for s, group := range groups {
		rare := float64(len(group)) < common*float64(len(targets)) || len(group) == 1
		if len(groups) > many && rare && s.kind == word && s.text != "" && !asset.MatchString(s.text) {
			for _, t := range group {
				t.segments[depth] = segment{kind: hidden}
			}
		}
	}
	for _, group := range groupAt(targets, depth) {
		hideNames(group, depth+1)
	}
}

func groupAt(targets []target, depth int) map[segment][]target {
	groups := map[segment][]target{}
	for _, t := range targets {
		if depth < len(t.segments) {
			s := t.segments[depth]
			s.number = 0
			groups[s] = append(groups[s], t)
		}
	}
	return groups
}

func (t target) route() Route {
	r := Route{Ranges: map[string]Range{}}
	for _, s := range t.segments {
		switch s.kind {
		case word:
			r.Path += "/" + s.text
		case number:
			r.Path += "/" + r.vary("id", s.number) + s.text
		case hidden:
			r.Path += "/{{name}}"
			r.Hidden = true
		}
	}
	separator := "?"
	for _, key := range slices.Sorted(maps.Keys(t.query)) {
		value := t.query[key].text
		if t.query[key].kind == number {
			value = r.vary(key, t.query[key].number)
		}
		r.Path += separator + key + "=" + value
		separator = "&"
	}
	return r
}

// vary adds a range under a name that it has not used, and gives the placeholder.
func (r Route) vary(name string, n int) string {
	if _, taken := r.Ranges[name]; taken {
		name = fmt.Sprint(name, len(r.Ranges)+1)
	}
	r.Ranges[name] = Range{From: n, To: n}
	return "{{" + name + "}}"
}
