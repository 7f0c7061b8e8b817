// Package examples reads requests as a browser or a person recorded them: a HAR file, or curl commands.
package examples

import (
	"errors"
	"net/url"
	"regexp"
)

// Request is one of them. Where a command has a shell variable, its texts have Variable's marks around the name.
type Request struct {
	Method  string
	URL     *url.URL
	Headers []Header
	Body    string
	// BodyFile is set in place of Body, as it was written.
	BodyFile string
	// Status is zero if its answer was not recorded.
	Status int
}

// Header is as it was sent.
type Header struct{ Name, Value string }

// Variable marks a name in a text. It is only of letters and digits, so that it can stand anywhere in a URL.
func Variable(name string) string { return "setpointvar" + name + "ravtniopte" }

// Variables finds those marks. The first group is the name.
var Variables = regexp.MustCompile(`setpointvar(\w+?)ravtniopte`)

// Recording is the requests of a file, and what had to be left out of it.
type Recording struct {
	Requests []Request
	LeftOut  []string
}

var (
	harStart = regexp.MustCompile(`^\s*\{\s*"log"\s*:`)
	curlLine = regexp.MustCompile(`(?m)^\s*(\$ )?curl(\.exe)?\s`)
)

// ErrNeither is a file of some other kind.
var ErrNeither = errors.New("it is neither a HAR file nor curl commands")

// Recognises reports whether the start of a file is that of one.
func Recognises(start []byte) bool {
	return harStart.Match(start) || curlLine.MatchString(asTyped(start))
}

// Read takes UTF-8.
func Read(data []byte) (Recording, error) {
	if harStart.Match(data) {
		return readHAR(data)
	}
	if text := asTyped(data); curlLine.MatchString(text) {
		return readCurl(text)
	}
	return Recording{}, ErrNeither
}
