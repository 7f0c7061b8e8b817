package starter

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/setpoint/setpoint/internal/redact"
	"github.com/setpoint/setpoint/scenarios/starter/examples"
)

// credentials has the variable that stands for each of a recording's.
type credentials struct {
	variables map[string]string
	// taken counts the values that have gone by each name.
	taken map[string]int
}

var (
	// alsoCredential has the names that only a request uses for one.
	alsoCredential = regexp.MustCompile(`(?i)[cx]srf|signature|secret|passw|token|session|` +
		`^(sig|sid|otp|pin|cvv|cvc|code)$|` +
		`assertion|verifier|samlresponse|card_?number`)
	notCredential = regexp.MustCompile(`(?i)^(idempotency-key|token_?type|grant_?type|sort_?key)$`)
	jwt           = regexp.MustCompile(`eyJ[\w-]+\.[\w-]+\.[\w-]*`)
	authScheme    = regexp.MustCompile(`^(?i:bearer|basic|token) `)
	formField     = regexp.MustCompile(`(?:^|[&;])([^=&;]+)=([^&;]*)`)
	xmlElement    = regexp.MustCompile(`<(?:\w+:)?(\w+)[^<>]*>([^<>]+)<`)
)

func isCredential(name string) bool {
	return (redact.NamesCredential(name) || alsoCredential.MatchString(name)) && !notCredential.MatchString(name)
}

// credentialsIn goes by the names of headers and fields, and by the look of a token.
func (d *draft) credentialsIn(requests []examples.Request) credentials {
	c := credentials{variables: map[string]string{}, taken: map[string]int{}}
	for _, r := range requests {
		for _, h := range r.Headers {
			if scheme := authScheme.FindString(h.Value); scheme != "" {
				c.add("TOKEN", h.Value[len(scheme):])
			} else if isCredential(h.Name) {
				c.add(h.Name, h.Value)
			}
			c.addTokens(h.Value)
		}
		c.addFields(r.URL.RawQuery)
		c.addFields(r.Body)
		c.addTokens(r.URL.RequestURI() + " " + r.Body)
	}
	if len(c.variables) > 0 {
		d.note("Credentials are left as variables. If they expire, give the scenario a login that captures them.")
	}
	return c
}

func (c credentials) add(name, value string) {
	if value == "" || c.variables[value] != "" || examples.Variables.FindString(value) == value {
		return
	}
	name = strings.Trim(strings.ToUpper(notInName.ReplaceAllString(name, "_")), "_")
	c.taken[name]++
	if n := c.taken[name]; n > 1 {
		name = fmt.Sprint(name, "_", n)
	}
	c.variables[value] = examples.Variable(name)
}

func (c credentials) addTokens(text string) {
	for _, token := range jwt.FindAllString(text, -1) {
		c.add("TOKEN", token)
	}
}

// addFields takes JSON, XML or a form.
func (c credentials) addFields(body string) {
	if gjson.Valid(body) {
		c.addJSON("", gjson.Parse(body))
		return
	}
	fields := append(xmlElement.FindAllStringSubmatch(body, -1), formField.FindAllStringSubmatch(body, -1)...)
	for _, field := range fields {
		name, _ := url.QueryUnescape(field[1]) // one that is badly escaped names nothing
		if isCredential(name) {
			c.add(name, field[2])
		}
	}
}

func (c credentials) addJSON(name string, value gjson.Result) {
	switch {
	case value.IsObject():
		for key, inner := range value.ForEach {
			c.addJSON(key.String(), inner)
		}
	case value.IsArray():
		for _, inner := range value.ForEach {
			c.addJSON(name, inner)
		}
	case isCredential(name) && (value.Type == gjson.String || value.Type == gjson.Number):
		c.add(name, value.String())
	}
}

// hide finds a credential wherever else it is, as when a token is also in a path.
func (c credentials) hide(text string) string { return redact.Hide(text, c.variables) }

// hideHeader leaves alone one that only describes the body, of which a short password could be a part.
func (c credentials) hideHeader(h examples.Header) string {
	if strings.EqualFold(h.Name, "Content-Type") || strings.EqualFold(h.Name, "Accept") {
		return h.Value
	}
	return c.hide(h.Value)
}
