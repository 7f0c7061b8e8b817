package scenarios

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/setpoint/setpoint/loadgen"
)

type requestFile struct {
	Method   string              `yaml:"method"`
	Path     string              `yaml:"path"`
	Headers  map[string]string   `yaml:"headers"`
	Body     string              `yaml:"body"`
	BodyFile string              `yaml:"bodyFile"`
	Expect   []status            `yaml:"expect"`
	Weight   weight              `yaml:"weight"`
	Vegeta   string              `yaml:"vegeta"`
	Ranges   map[string]interval `yaml:"ranges"`
	CSV      string              `yaml:"csv"`
}

func (r *requestFile) short() any { return &r.Path }

func (r *requestFile) varies() bool { return len(r.Ranges) > 0 || r.CSV != "" }

func (r *requestFile) isJSON(body []byte) bool {
	if r.varies() {
		body = placeholder.ReplaceAll(body, []byte("1")) // fits inside quotes and out
	}
	return json.Valid(body)
}

// idInPath finds the parts in which a targets file's requests to one endpoint differ.
var idInPath = regexp.MustCompile(`/(\d[^/]*|[^/]*\d\d[^/]*)`)

func (d *decoder) requests(key string, files []requestFile) (mix []loadgen.Request) {
	if len(files) == 0 {
		files = []requestFile{{Path: "/"}}
	}
	for i, f := range files {
		path := index(key, i)
		var requests []loadgen.Request
		if f.Vegeta != "" {
			requests = d.vegeta(path, f)
		} else {
			requests = []loadgen.Request{d.request(path, f)}
		}
		for _, r := range requests {
			d.setHeaders(path, f, r)
			d.vary(path, f, &r)
			for _, s := range f.Expect {
				r.Expect = append(r.Expect, int(s))
			}
			r.Name = d.requestName(f, r)
			r.Weight = float64(cmp.Or(f.Weight, 1)) / float64(len(requests))
			mix = append(mix, r)
		}
	}
	return mix
}

func (d *decoder) setHeaders(path string, f requestFile, r loadgen.Request) {
	for _, name := range slices.Sorted(maps.Keys(f.Headers)) {
		value := strings.TrimSpace(f.Headers[name])
		if !validHeader(name, value) {
			d.bad(path+".headers."+name, "want a header's name, and a value on one line")
		}
		r.Header.Set(name, value)
	}
	// Most frameworks refuse JSON that is not declared.
	if f.Vegeta == "" && r.Header.Get("Content-Type") == "" && f.isJSON(r.Body) {
		r.Header.Set("Content-Type", "application/json")
	}
}

func validHeader(name, value string) bool {
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

// requestName is what reports call a request. Those of a targets file share one for each endpoint.
func (d *decoder) requestName(f requestFile, r loadgen.Request) string {
	name := d.secrets.Hide(r.String())
	if f.Vegeta == "" {
		return name
	}
	endpoint, _, _ := strings.Cut(name, "?")
	return idInPath.ReplaceAllString(endpoint, "/{id}")
}

func (d *decoder) request(path string, f requestFile) loadgen.Request {
	r := loadgen.Request{
		Method: strings.ToUpper(cmp.Or(f.Method, http.MethodGet)),
		Header: http.Header{},
		Body:   []byte(f.Body),
	}
	if !httpguts.ValidHeaderFieldName(r.Method) { // both are HTTP tokens
		d.bad(path+".method", "want an HTTP method, such as GET or POST")
	}
	at := path + ".path"
	if !d.has(at) {
		at = path
	}
	if f.Path == "" {
		d.missing(path+".path", "a path such as /items/42, or vegeta with a targets file")
	} else {
		r.Path = d.urlPath(at, f.Path)
	}
	if f.BodyFile != "" {
		body, err := readFile(d.resolve(f.BodyFile), maxBody)
		if err != nil {
			d.bad(path+".bodyFile", "want a file to send: %v", cause(err))
		}
		r.Body = body
		if f.Body != "" {
			d.bad(path+".bodyFile", "want body or bodyFile, not both")
		}
	}
	return r
}

// urlPath returns a path and query as they go on the wire. It must start with a
// slash, or it could name another host once it is joined to a replica's address.
func (d *decoder) urlPath(path, text string) string {
	text, _, _ = strings.Cut(text, "#")
	u, err := url.ParseRequestURI(text)
	if err != nil || !strings.HasPrefix(text, "/") {
		d.bad(path, "want a path that starts with /, without a host and with %% written as %%25")
		return "/"
	}
	return requestURI(u)
}

func requestURI(u *url.URL) string { return strings.ReplaceAll(u.RequestURI(), " ", "%20") }
