package scenarios

import (
	"cmp"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Secrets maps each spelling of a value from the environment to its variable.
type Secrets map[string]string

// add also keeps the spellings in which a service might log or echo the value.
func (s Secrets) add(name, value string) {
	parts := strings.Split(value, "\n")
	if u, err := url.Parse(value); err == nil {
		password, _ := u.User.Password()
		parts = append(parts, password)
	}
	scheme, token, ok := strings.Cut(value, " ")
	if ok && slices.Contains([]string{"Bearer", "Basic", "Token"}, scheme) {
		parts = append(parts, token)
	}
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if part == "" {
			continue
		}
		for _, spelling := range spellings(part) {
			s[spelling] = name
		}
	}
}

// spellings are a value as it is, and as JSON, a URL and HTML escape it.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // a string always encodes
	return []string{
		value,
		string(quoted[1 : len(quoted)-1]),
		url.QueryEscape(value),
		url.PathEscape(value),
		(&url.URL{Path: value}).EscapedPath(),
		html.EscapeString(value),
	}
}

// Hide puts ${NAME} in place of every value from the environment. A short value
// is hidden only as a whole word: 1 is in too much that is not a secret.
func (s Secrets) Hide(text string) string {
	if len(s) == 0 {
		return text
	}
	const short = 4 // assumed
	// The first pattern keeps what is hidden already from being hidden again.
	patterns := []string{`\$\{\w+\}`}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, value := range slices.SortedFunc(maps.Keys(s), longestFirst) {
		pattern := regexp.QuoteMeta(strings.ToValidUTF8(value, "\uFFFD"))
		if len(value) <= short && envName.MatchString("_"+value) {
			pattern = `\b` + pattern + `\b`
		}
		patterns = append(patterns, pattern)
	}
	anyValue := regexp.MustCompile(strings.Join(patterns, "|"))
	return anyValue.ReplaceAllStringFunc(text, func(value string) string {
		if strings.HasPrefix(value, "${") && s[value] == "" {
			return value
		}
		return "${" + s[value] + "}"
	})
}
