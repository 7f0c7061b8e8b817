package accesslog

import (
	"strconv"
	"strings"
)

// text is any line that has a time and, in quotes, a request such as GET /items HTTP/1.1.
type text struct{}

// split cuts a line around its request.
func split(line string) (before, request, after string) {
	end := strings.Index(line, " HTTP/")
	start := strings.LastIndexByte(line[:max(0, end)], '"')
	if start < 1 || line[start-1] != ' ' { // after a comma, it is a cell of a table
		return "", "", ""
	}
	_, after, _ = strings.Cut(line[end:], `"`)
	return line[:start], line[start+1 : end], after
}

func (text) Time(line string) string {
	before, request, after := split(line)
	if request == "" {
		return ""
	}
	if at := timeIn(before); at != "" {
		return at
	}
	return timeIn(after)
}

// timeIn finds [17/Mar/2026:09:00:00 +0100], or else 2026-03-17T09:00:00Z.
func timeIn(s string) string {
	for _, rest, found := strings.Cut(s, "["); found; _, rest, found = strings.Cut(rest, "[") {
		if fits(rest, "00/???/0000?00:") {
			at, _, _ := strings.Cut(rest, "]")
			return at
		}
	}
	const iso = "0000-00-00?00:00:00"
	for i := range len(s) {
		if fits(s[i:], iso) {
			end := i + len(iso)
			return s[i : end+strings.IndexAny(s[end:]+" ", ` ]"|`)]
		}
	}
	return ""
}

// fits matches the start of a text, in a tenth of a regular expression's time. 0 is any digit, and ? any byte.
func fits(s, pattern string) bool {
	if len(s) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		isDigit := '0' <= s[i] && s[i] <= '9'
		if p := pattern[i]; p != '?' && p != s[i] && (p != '0' || !isDigit) {
			return false
		}
	}
	return true
}

// haproxy gives a line's fields from its backend on, and is empty for any other log's.
func haproxy(before string) string {
	_, rest, _ := strings.Cut(before[strings.LastIndex(before, "] ")+1:], " ")
	_, rest, _ = strings.Cut(rest, " ") // past the frontend
	_, timers, _ := strings.Cut(rest, " ")
	if timers, _, _ = strings.Cut(timers, " "); strings.Count(timers, "/") != 4 {
		return ""
	}
	return rest
}

func (text) Upstream(line string) string {
	before, _, after := split(line)
	if _, group, found := strings.Cut(after, ":targetgroup/"); found {
		name, _, _ := strings.Cut(group, "/")
		return name
	}
	if end := strings.LastIndex(after, "] ["); end > 0 { // ingress-nginx follows it with the canary's
		return after[strings.LastIndexByte(after[:end], '[')+1 : end]
	}
	backend, _, _ := strings.Cut(haproxy(before), "/")
	return backend
}

func (text) Request(line string) Request {
	before, request, after := split(line)
	var r Request
	r.Method, r.Target, _ = strings.Cut(request, " ")
	earlier := strings.Fields(before)
	var status string
	switch proxied := strings.Fields(haproxy(before)); {
	case len(proxied) > 2:
		status = proxied[2]
	case fits(after, " 000"):
		status = after[1:4]
	case len(earlier) > 4: // AWS has the target's status and two sizes after it
		status = earlier[len(earlier)-4]
	}
	if n, err := strconv.Atoi(status); err == nil && 100 <= n && n < 600 {
		r.Status = n
	}
	return r
}
