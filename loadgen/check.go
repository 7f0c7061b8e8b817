package loadgen

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"
)

// Field is a part of an answer: a JSON value, a header, a cookie, or else the whole body.
type Field struct {
	// JSON has gjson's paths to one value, of which the first that exists is taken.
	JSON           []string `json:",omitempty"`
	Header, Cookie string   `json:",omitzero"`
	// Pattern, if set, narrows it to the first group of the first match, or to the match.
	Pattern *Pattern `json:",omitempty"`
}

// Pattern is a regular expression that can be sent to another generator.
type Pattern struct{ *regexp.Regexp }

// GobEncode implements gob.GobEncoder.
func (p *Pattern) GobEncode() ([]byte, error) { return p.MarshalText() }

// GobDecode implements gob.GobDecoder.
func (p *Pattern) GobDecode(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	return err
}

func (f Field) String() string {
	place := "the body"
	switch {
	case len(f.JSON) > 0:
		place = strings.ReplaceAll(f.JSON[0], `\`, "") + " in the JSON"
	case f.Header != "":
		place = "the header " + f.Header
	case f.Cookie != "":
		place = "the cookie " + f.Cookie
	}
	if f.Pattern != nil {
		return fmt.Sprintf("a match for `%s` in %s", f.Pattern, place)
	}
	return place
}

// in takes a reply whose body is no longer compressed.
func (f Field) in(reply Reply) (value string, found bool) {
	value, found = f.whole(reply)
	if f.Pattern == nil || !found {
		return value, found
	}
	match := f.Pattern.FindStringSubmatch(value)
	if match == nil {
		return "", false
	}
	value = strings.Clone(match[min(1, len(match)-1)]) // or it would keep the whole body in memory
	if f.Header+f.Cookie == "" && strings.Contains(reply.Header.Get("Content-Type"), "html") {
		value = html.UnescapeString(value)
	}
	return value, true
}

func (f Field) whole(reply Reply) (value string, found bool) {
	switch {
	case f.Header != "":
		values := reply.Header.Values(f.Header)
		return strings.Join(values, ", "), len(values) > 0
	case f.Cookie != "":
		for _, c := range cookiesIn(reply.Header) {
			if c.Name == f.Cookie {
				value, found = c.Value, true
			}
		}
		return value, found
	case len(f.JSON) == 0:
		return string(reply.Body), true
	}
	for _, path := range f.JSON {
		if v := gjson.GetBytes(reply.Body, path); v.Type != gjson.Null {
			return v.String(), true
		}
	}
	return "", false
}

func cookiesIn(h http.Header) []*http.Cookie { return (&http.Response{Header: h}).Cookies() }

// Test is what a check asks of its field.
type Test string

// The tests.
const (
	Equals   Test = "to be"
	Contains Test = "to contain"
	Present  Test = "to be there"
	Absent   Test = "to be null or missing"
)

// Check is something that a right answer has.
type Check struct {
	Field
	Test Test
	Want Template
	// Written is Want as the user wrote it.
	Written string `json:"-"`
}

func (c *Check) String() string {
	if c.Test == Present || c.Test == Absent {
		return fmt.Sprintf("its check wants %s %s", c.Field, c.Test)
	}
	return fmt.Sprintf("its check wants %s %s %q", c.Field, c.Test, c.Written)
}

func (c *Check) passes(reply Reply, values []string) bool {
	value, found := c.in(reply)
	if c.Test == Present || c.Test == Absent {
		return found == (c.Test == Present)
	}
	want := c.Want.End
	if len(c.Want.Gaps) > 0 {
		filled, _ := c.Want.fill(values) // none of its gaps has an escape
		want = string(filled)
	}
	if c.Test == Contains {
		return found && strings.Contains(value, want)
	}
	return found && (value == want || sameNumber(value, want))
}

// sameNumber takes 1.50 for 1.5. Whole numbers go by their digits, since long ones would round alike.
func sameNumber(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && x == y && strings.ContainsAny(a+b, ".eE")
}

// Capture takes a value from an answer, for the requests that follow.
type Capture struct {
	Name string
	Field
}

func (c *Capture) String() string { return fmt.Sprintf("{{%s}} wants %s", c.Name, c.Field) }

var unzippers = sync.Pool{New: func() any { return new(gzip.Reader) }}

// unzipped has as much of a compressed body as can be read.
func (r Reply) unzipped() Reply {
	if len(r.Body) == 0 || r.Header.Get("Content-Encoding") != "gzip" {
		return r
	}
	unzipper := unzippers.Get().(*gzip.Reader)
	defer unzippers.Put(unzipper)
	err := unzipper.Reset(bytes.NewReader(r.Body))
	r.Body = nil
	if err == nil {
		r.Body, _ = io.ReadAll(io.LimitReader(unzipper, MaxBody))
	}
	return r
}
