package examples

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/units"
)

type harEntry struct {
	Type    string `json:"_resourceType"`
	Request struct {
		Method, URL string
		Headers     []Header
		PostData    struct {
			MimeType, Text string
			Params         []Header
		}
	}
	Response struct {
		Status  int
		Content struct{ MimeType string }
	}
}

var (
	assetType = regexp.MustCompile(`^(image|font|audio|video|media|script|stylesheet|manifest)\b|css|javascript|wasm`)
	assetPath = regexp.MustCompile(`(?i)\.(m?js|css|map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|ttf|otf)$`)
)

func readHAR(data []byte) (r Recording, err error) {
	var har struct{ Log struct{ Entries []harEntry } }
	if err := json.Unmarshal(data, &har); err != nil {
		return r, fmt.Errorf("it is not a whole HAR file: %w", err)
	}
	left := map[string]int{}
	for _, e := range har.Log.Entries {
		u, err := url.Parse(e.Request.URL)
		if why := e.unfit(u, err); why != "" {
			left[why]++
			continue
		}
		r.Requests = append(r.Requests, e.request(u))
	}
	for _, why := range slices.Sorted(maps.Keys(left)) {
		r.LeftOut = append(r.LeftOut, units.Count(left[why], "request")+" "+why)
	}
	return r, nil
}

// unfit says why an entry is no part of a service's load, and is empty if it is one.
func (e harEntry) unfit(u *url.URL, err error) string {
	status, sent := e.Response.Status, e.Request.PostData
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || status == http.StatusSwitchingProtocols:
		return "not over HTTP"
	case assetType.MatchString(e.Type), assetType.MatchString(e.Response.Content.MimeType), assetPath.MatchString(u.Path):
		return "for images, fonts, scripts or styles"
	case strings.Contains(e.Response.Content.MimeType, "event-stream"):
		return "for streams of events"
	case e.Request.Method == http.MethodOptions:
		return "that the browser made by itself"
	case status < http.StatusOK || status >= http.StatusBadRequest:
		return "that failed"
	case strings.HasPrefix(sent.MimeType, "multipart/"):
		return "with uploads"
	}
	return ""
}

func (e harEntry) request(u *url.URL) Request {
	sent := e.Request.PostData
	r := Request{Method: e.Request.Method, URL: u, Headers: e.Request.Headers, Body: sent.Text, Status: e.Response.Status}
	if r.Status == http.StatusNotModified { // Setpoint has no cache
		r.Status = http.StatusOK
	}
	if r.Body == "" {
		form := url.Values{}
		for _, p := range sent.Params {
			form.Add(p.Name, p.Value)
		}
		r.Body = form.Encode()
	}
	r.addIfAbsent("Content-Type", sent.MimeType)
	return r
}

func (r *Request) addIfAbsent(name, value string) {
	if value != "" && !slices.ContainsFunc(r.Headers, func(h Header) bool { return strings.EqualFold(h.Name, name) }) {
		r.Headers = append(r.Headers, Header{Name: name, Value: value})
	}
}
