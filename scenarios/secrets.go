package scenarios

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/redact"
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

var keywordPassword = regexp.MustCompile(`(?i)` + redact.CredentialWord + `\s*=\s*(?:'([^']*)'|"([^"]*)"|([^\s;&]+))`)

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

// Hide puts ${NAME} in place of every value from the environment.
func (s Secrets) Hide(text string) string {
	standIns := map[string]string{}
	for value, name := range s {
		standIns[value] = "${" + name + "}"
	}
	return redact.Hide(text, standIns)
}
