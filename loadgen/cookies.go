package loadgen

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// jar has one user's cookies. The replicas are one site, and a secure one: in production a balancer
// gives them its name and its TLS.
type jar struct{ *cookiejar.Jar }

func pageAt(path string) *url.URL {
	path, _, _ = strings.Cut(path, "?")
	return &url.URL{Scheme: "https", Host: "service", Path: path}
}

func newJar() jar {
	cookies, _ := cookiejar.New(nil) // it never fails
	return jar{cookies}
}

// keep makes a jar that is zero, if there is something to put in it.
func (j *jar) keep(path string, answered http.Header) {
	if len(answered["Set-Cookie"]) == 0 {
		return
	}
	if j.Jar == nil {
		*j = newJar()
	}
	cookies := cookiesIn(answered)
	for _, c := range cookies {
		c.Domain = ""
	}
	j.SetCookies(pageAt(path), cookies)
}

func (j jar) sentTo(path string) []*http.Cookie {
	if j.Jar == nil {
		return nil
	}
	return j.Cookies(pageAt(path))
}

// header is the value of the Cookie header for a path.
func (j jar) header(path string) string {
	var pairs []string
	for _, c := range j.sentTo(path) {
		pairs = append(pairs, c.String())
	}
	return strings.Join(pairs, "; ")
}
