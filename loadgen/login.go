package loadgen

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/setpoint/setpoint/internal/units"
)

// Login is how users come by a session. The zero value is for a service that wants none.
type Login struct {
	Users int
	// Steps take the nth row of a file, and the nth number of a range, for the nth user.
	Steps []Request
	// Lifetime, if set, is how long a session lasts.
	Lifetime time.Duration
	// Refused lists the statuses that turn a session away, and Refusal the checks that any other such answer passes.
	Refused []int
	Refusal []Check
}

// values counts those that a session has.
func (l *Login) values() (n int) {
	for i := range l.Steps {
		step := &l.Steps[i]
		n += len(step.Draw(nil, first)) + len(step.Captures)
	}
	return n
}

// refusedBy reports whether a reply turns its session away, given whether its status was expected.
func (l *Login) refusedBy(reply Reply, expected bool) bool {
	fails := func(c Check) bool { return !c.passes(reply, nil) }
	return !expected && slices.Contains(l.Refused, reply.Status) ||
		l.isRedirectHere(reply) ||
		len(l.Refusal) > 0 && !slices.ContainsFunc(l.Refusal, fails)
}

// isRedirectHere is how a page says that a session is over. It may have the very status that a form expects.
func (l *Login) isRedirectHere(reply Reply) bool {
	if reply.Status < http.StatusMultipleChoices || reply.Status >= http.StatusBadRequest {
		return false
	}
	to, err := url.Parse(reply.Header.Get("Location"))
	page, _, _ := strings.Cut(l.Steps[0].Path, "?")
	return err == nil && page != "/" && to.Path == page
}

// statedLifetime is what a login's answer, or a token that was captured from it, says of its end. Otherwise it is zero.
func statedLifetime(reply Reply, captured []string) time.Duration {
	var stated []float64
	for _, seconds := range gjson.GetManyBytes(reply.Body, "expires_in", "expiresIn") {
		stated = append(stated, seconds.Float())
	}
	for _, token := range captured {
		stated = append(stated, jwtLifetime(token))
	}
	const longest = 1e6 // seconds: any more is never reached, or is in another unit
	stated = slices.DeleteFunc(stated, func(seconds float64) bool { return seconds <= 0 || seconds > longest })
	if len(stated) == 0 {
		return 0
	}
	return units.Seconds(slices.Min(stated)).Duration()
}

// jwtLifetime is in seconds. It goes by the issuer's own clock where it can.
func jwtLifetime(token string) float64 {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return 0
	}
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1]) // what is no JWT has no exp
	issued := cmp.Or(gjson.GetBytes(claims, "iat").Float(), float64(time.Now().Unix()))
	const rounding = 1 // its times are in whole seconds
	return gjson.GetBytes(claims, "exp").Float() - issued - rounding
}
