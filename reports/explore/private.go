package explore

import (
	"net/http"
	"net/url"
	"slices"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// private keeps other sites out.
func private(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		allowed := namesLoopback(r) && (isSameOrigin(r) || opensThePage(r))
		if !allowed {
			http.Error(w, "this page is only for the machine that it runs on", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// namesLoopback is false for a site whose name has been pointed at loopback, which still sends that name.
func namesLoopback(r *http.Request) bool {
	address := url.URL{Host: r.Host}
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, address.Hostname())
}

// isSameOrigin is false for a site that asks from a page of its own, which the browser marks as doing so.
func isSameOrigin(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	origin := r.Header.Get("Origin")
	ownSite := site == "" || site == "none" || site == "same-origin"
	ownOrigin := origin == "" || origin == "http://"+r.Host
	return ownSite && ownOrigin
}

// opensThePage is true for a link to the page itself, which may be followed from anywhere.
func opensThePage(r *http.Request) bool {
	return r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
}
