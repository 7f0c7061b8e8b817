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
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

// callFile is one request: of the mix, of a flow or of a login.
type callFile struct {
	Name     label                  `yaml:"name"`
	Method   string                 `yaml:"method"`
	Path     string                 `yaml:"path"`
	GRPC     string                 `yaml:"grpc"`
	Headers  map[string]string      `yaml:"headers"`
	Body     string                 `yaml:"body"`
	BodyFile string                 `yaml:"bodyFile"`
	Expect   []status               `yaml:"expect"`
	Ranges   map[string]interval    `yaml:"ranges"`
	CSV      string                 `yaml:"csv"`
	Check    *checkFile             `yaml:"check"`
	Capture  map[string]captureFile `yaml:"capture"`
	Latency  time.Duration          `yaml:"latency"`
}

func (s *callFile) short() any { return &s.Path }

func (s *callFile) draws() bool { return len(s.Ranges) > 0 || s.CSV != "" }

// requestFile is an item of the mix.
type requestFile struct {
	callFile
	Weight weight     `yaml:"weight"`
	Vegeta string     `yaml:"vegeta"`
	Steps  []callFile `yaml:"steps"`
}

// call is a request whose placeholders have yet to be made gaps.
type step struct {
	loadgen.Request
	file callFile
	// at is where it is in the scenario. drawsAt is where its ranges and its csv are, which may be in its flow.
	at, drawsAt string
	// target is its path as it was written.
	target string
	// literal is set if its braces are never placeholders.
	literal bool
}

// idInPath finds the parts in which a targets file's requests to one endpoint differ.
var idInPath = regexp.MustCompile(`/(\d[^/]*|[^/]*\d\d[^/]*)`)

// flows reads the mix. A lone request is a flow of one step.
func (d *decoder) flows(key string, files []requestFile) (all [][]step) {
	if len(files) == 0 {
		files = []requestFile{{callFile: callFile{Path: "/"}}}
	}
	for i, f := range files {
		path := index(key, i)
		var flows [][]step
		switch {
		case f.Vegeta != "":
			flows = d.targets(path, f)
		case d.has(path + ".steps"):
			flows = [][]step{d.flow(path, f)}
		default:
			flows = [][]step{{d.call(path, f.callFile)}}
		}
		for _, steps := range flows {
			if len(steps) > 0 {
				steps[0].Weight = float64(cmp.Or(f.Weight, 1)) / float64(len(flows))
				all = append(all, steps)
			}
		}
	}
	return all
}

// mix gives each flow its values, after those that a login leaves.
func (d *decoder) mix(flows [][]step, login scope) (mix []loadgen.Request) {
	for _, steps := range flows {
		requests, _ := d.vary(steps, login, nil)
		first := requests[0]
		if len(requests) > 1 {
			first.Then = requests[1:]
		}
		mix = append(mix, first)
	}
	return mix
}

// targets has those of a Vegeta file, which share a name for each endpoint.
func (d *decoder) targets(path string, f requestFile) (flows [][]step) {
	d.noneOf(path, []string{"steps", "grpc", "capture"}, "want none beside vegeta, whose targets are sent as they are")
	if f.draws() {
		d.bad(path+".vegeta", "want no ranges or csv beside it, since its targets are sent as they are")
	}
	for _, r := range d.vegeta(path, f) {
		r.Path = d.basePath + r.Path
		s := d.complete(step{Request: r, file: f.callFile, at: path, drawsAt: path, target: r.Path})
		endpoint, _, _ := strings.Cut(s.Name, "?")
		s.Name = cmp.Or(string(f.Name), idInPath.ReplaceAllString(endpoint, "/{id}"))
		s.literal = true
		flows = append(flows, []step{s})
	}
	return flows
}

// maxSteps is a stated limit on a flow and on a login.
const maxSteps = 50

func (d *decoder) flow(path string, f requestFile) []step {
	d.noneOf(path, []string{"method", "path", "grpc", "body", "bodyFile", "expect", "check", "capture"},
		"want it in one of the steps")
	d.require(path+".steps", flowsOfSteps)
	steps := d.stepsOf(path, f.Steps, f.callFile)
	for i := range steps {
		if f.Name != "" {
			steps[i].Name = string(f.Name) + ": " + steps[i].Name
		}
	}
	return steps
}

// stepsOf reads those of a flow or a login. They share its headers and its latency, and the first draws its values.
func (d *decoder) stepsOf(path string, files []callFile, shared callFile) (steps []step) {
	if len(files) == 0 || len(files) > maxSteps {
		d.bad(path+".steps", "want a list of 1 to %d requests", maxSteps)
		return nil
	}
	for i, f := range files {
		headers := map[string]string{}
		for _, given := range []map[string]string{shared.Headers, f.Headers} {
			for name, value := range given {
				headers[http.CanonicalHeaderKey(name)] = value
			}
		}
		f.Headers = headers
		f.Latency = cmp.Or(f.Latency, shared.Latency)
		steps = append(steps, d.call(index(path+".steps", i), f))
	}
	if first := &steps[0]; shared.draws() {
		if first.file.draws() {
			d.bad(first.at, "want its ranges and csv together: in the step, or beside steps")
		}
		first.file.Ranges = shared.Ranges
		first.file.CSV = shared.CSV
		first.drawsAt = path
	}
	return steps
}

func (d *decoder) call(path string, f callFile) step {
	s := step{file: f, at: path, drawsAt: path}
	s.Header = http.Header{}
	s.Body = d.body(path, f)
	if f.GRPC != "" || d.transport.Protocol == model.GRPC {
		s.Path = d.grpcMethod(path, f)
		s.target = s.Path
		return d.complete(s)
	}
	s.Method = strings.ToUpper(cmp.Or(f.Method, http.MethodGet))
	if !httpguts.ValidHeaderFieldName(s.Method) { // both are HTTP tokens
		d.bad(path+".method", "want an HTTP method, such as GET or POST")
	}
	at := path + ".path"
	if !d.has(at) {
		at = path
	}
	if f.Path == "" {
		d.missing(path+".path", "a path such as /items/42, or vegeta with a targets file")
	} else {
		s.Path = d.basePath + d.urlPath(at, f.Path)
	}
	target, _, _ := strings.Cut(f.Path, "#")
	s.target = d.basePath + target
	s = d.complete(s)
	// Most frameworks refuse JSON that is not declared.
	isJSON := json.Valid(s.Body) || json.Valid(placeholder.ReplaceAll(s.Body, []byte("1"))) // fits in quotes and out
	if s.Header.Get("Content-Type") == "" && isJSON {
		s.Header.Set("Content-Type", "application/json")
	}
	return s
}

// complete adds what is the same for every kind of request.
func (d *decoder) complete(s step) step {
	for _, name := range slices.Sorted(maps.Keys(s.file.Headers)) {
		value := strings.TrimSpace(s.file.Headers[name])
		if !validHeader(name, value) {
			d.bad(s.at+".headers."+name, "want a header's name, and a value on one line")
		}
		s.Header.Set(name, value)
	}
	for i, code := range s.file.Expect {
		s.Expect = append(s.Expect, d.statusOf(index(s.at+".expect", i), code))
	}
	s.Latency = s.file.Latency
	if s.Latency != 0 {
		d.require(s.at+".latency", ownLatency)
	}
	if d.has(s.at+".latency") && (s.Latency < minLatency || s.Latency > maxLatency) {
		d.bad(s.at+".latency", "want 1ms to 5m")
	}
	s.Checks = d.checks(s.at+".check", s.file.Check)
	if d.has(s.at+".check") && len(s.Checks) == 0 {
		d.bad(s.at+".check", "want json, header, contains or regex, such as {json: {ok: true}}")
	}
	s.Captures = d.captures(s.at+".capture", s.file.Capture)
	if len(s.Checks)+len(s.Captures) > 0 && otherEncoding.MatchString(s.Header.Get("Accept-Encoding")) {
		d.bad(s.at, "want Accept-Encoding to be gzip or identity, since its answer is read")
	}
	shown := s.Request
	if placeholder.MatchString(s.target) {
		shown.Path = s.target
	}
	s.Name = cmp.Or(string(s.file.Name), d.secrets.Hide(shown.String()))
	return s
}

var otherEncoding = regexp.MustCompile(`br|zstd|deflate|\*`)

func validHeader(name, value string) bool {
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

func (d *decoder) body(path string, f callFile) []byte {
	if f.BodyFile == "" {
		return []byte(f.Body)
	}
	body, err := readFile(d.resolve(f.BodyFile), maxBody)
	if err != nil {
		d.bad(path+".bodyFile", "want a file to send: %v", cause(err))
	}
	if f.Body != "" {
		d.bad(path+".bodyFile", "want body or bodyFile, not both")
	}
	return body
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
