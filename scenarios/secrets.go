package scenarios

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Secrets maps each value from the environment, and each secret part of one, to its variable.
type Secrets map[string]string

func (s Secrets) add(name, value string) {
	parts := slices.Concat(strings.Split(value, "\n"), passwordsIn(value))
	scheme, token, ok := strings.Cut(value, " ")
	if ok && slices.Contains([]string{"Bearer", "Basic", "Token"}, scheme) {
		parts = append(parts, token)
	}
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			s[part] = name
		}
	}
}

// credentialWord is in the names under which people keep credentials.
const credentialWord = `(?:passw(?:or)?d|pass|pwd|secret|token|key|credentials?|auth(?:orization)?|cookie|session)`

var keywordPassword = regexp.MustCompile(`(?i)` + credentialWord + `\s*=\s*(?:'([^']*)'|"([^"]*)"|([^\s;&]+))`)

// passwordsIn finds those of a URL, and of a connection string of keywords.
func passwordsIn(value string) (all []string) {
	if u, err := url.Parse(value); err == nil {
		password, _ := u.User.Password()
		all = append(all, password)
	}
	for _, found := range keywordPassword.FindAllStringSubmatch(value, -1) {
		all = append(all, found[1:]...)
	}
	return slices.DeleteFunc(all, func(password string) bool { return password == "" })
}

// anySpelling matches a value with each of its characters as it is, or as JSON, a URL or HTML may escape it.
func anySpelling(value string) string {
	const short = 4 // assumed
	var pattern strings.Builder
	for _, r := range value {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			pattern.WriteRune(r)
			continue
		}
		var inJSON, inURL string
		for _, unit := range utf16.Encode([]rune{r}) {
			inJSON += fmt.Sprintf(`\\+u%04x`, unit)
		}
		for _, b := range []byte(string(r)) {
			inURL += fmt.Sprintf("%%%02x", b)
		}
		fmt.Fprintf(&pattern, `(?:\\*%s|%s|%s|(?i:%s|%s|&#x?[0-9a-f]+;|&quot;))`, regexp.QuoteMeta(string(r)),
			regexp.QuoteMeta(url.QueryEscape(string(r))), regexp.QuoteMeta(html.EscapeString(string(r))), inJSON, inURL)
	}
	// A short value is hidden only as a whole word: 1 is in too much that is not a secret.
	if len(value) <= short && envName.MatchString("_"+value) {
		return `\b` + pattern.String() + `\b`
	}
	return pattern.String()
}

// Hide puts ${NAME} in place of every value from the environment.
func (s Secrets) Hide(text string) string {
	if len(s) == 0 {
		return text
	}
	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	values := slices.SortedFunc(maps.Keys(s), longestFirst)
	var patterns []string
	for _, value := range values {
		patterns = append(patterns, "("+anySpelling(value)+")")
	}
	// The last pattern keeps what is hidden already from being hidden again.
	anyValue := regexp.MustCompile(strings.Join(patterns, "|") + `|\$\{\w+\}`)
	return anyValue.ReplaceAllStringFunc(text, func(found string) string {
		groups := anyValue.FindStringSubmatch(found)[1:]
		if i := slices.Index(groups, found); i >= 0 {
			return "${" + s[values[i]] + "}"
		}
		return found
	})
}
