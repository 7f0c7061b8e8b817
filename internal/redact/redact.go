// Package redact keeps secrets out of text.
package redact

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

// CredentialWord is a pattern for what is in the names under which people keep credentials.
const CredentialWord = `(?:passw(?:or)?d|pass|pwd|secret|token|key|credentials?|auth(?:orization)?|cookie|session)`

var (
	word           = regexp.MustCompile(`^\w*$`)
	credentialName = regexp.MustCompile(`(?i)` + CredentialWord + `s?(_|\b)|jwt|bearer`)
	longWord       = regexp.MustCompile(`[\w.~+/=%-]{20,}`)
	credentialPair = regexp.MustCompile(`(?i)((?:` + CredentialWord + `|jwt|csrf|sid)\w*"\s*:\s*")(?:[^"\\]|\\.)+`)
)

// NamesCredential reports whether a variable, a header or a field with this name is likely to hold one.
func NamesCredential(name string) bool { return credentialName.MatchString(name) }

// Credentials replaces the values that JSON has under the name of one.
func Credentials(text, standIn string) string {
	return credentialPair.ReplaceAllString(text, "${1}"+standIn)
}

// Tokens replaces each word that looks like one: long, and with letters and digits.
func Tokens(text string, with func(token string) string) string {
	return longWord.ReplaceAllStringFunc(text, func(w string) string {
		if strings.ContainsFunc(w, unicode.IsDigit) && strings.ContainsFunc(w, unicode.IsLetter) {
			return with(w)
		}
		return w
	})
}

// AnySpelling matches a value with each of its characters as it is, or as JSON, a URL or HTML may escape it.
func AnySpelling(value string) string {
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
	if len(value) <= short && word.MatchString(value) {
		return `\b` + pattern.String() + `\b`
	}
	return pattern.String()
}

// Hide replaces each secret, however it is spelled, with its stand-in.
func Hide(text string, standIns map[string]string) string {
	if len(standIns) == 0 {
		return text
	}
	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	secrets := slices.SortedFunc(maps.Keys(standIns), longestFirst)
	var patterns []string
	for _, secret := range secrets {
		patterns = append(patterns, "("+AnySpelling(secret)+")")
	}
	// The last pattern keeps what is hidden already from being hidden again.
	anySecret := regexp.MustCompile(strings.Join(patterns, "|") + `|\$\{\w+\}`)
	return anySecret.ReplaceAllStringFunc(text, func(found string) string {
		groups := anySecret.FindStringSubmatch(found)[1:]
		if i := slices.Index(groups, found); i >= 0 {
			return standIns[secrets[i]]
		}
		return found
	})
}
