package starter

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/textfile"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/scenarios/starter/examples"
)

// request is one of a scenario's.
type request struct {
	Method   text          `yaml:"method,omitempty"`
	Path     text          `yaml:"path"`
	Headers  map[text]text `yaml:"headers,omitempty"`
	Body     text          `yaml:"body,omitempty"`
	BodyFile text          `yaml:"bodyFile,omitempty"`
	Expect   int           `yaml:"expect,omitempty"`
	Weight   int           `yaml:"weight,omitempty"`
}

// The stated limits on a recording.
const (
	maxRecording units.Bytes = 256 << 20
	mostExamples             = 200
	longestBody              = 64 << 10
)

func readStart(path string, limit units.Bytes) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(textfile.Decode(f), int64(limit)))
}

// isRecording goes by content. A manifest or a Dockerfile may have a curl command in it too.
func isRecording(path string) bool {
	start, err := readStart(path, 64<<10)
	other := dockerfile.MatchString(path) || strings.HasSuffix(path, ".yaml") || strings.HasSuffix(path, ".yml")
	return err == nil && !other && examples.Recognises(start)
}

func readRecording(path string) (examples.Recording, error) {
	if info, err := os.Stat(path); err == nil && units.Bytes(info.Size()) > maxRecording {
		return examples.Recording{}, fmt.Errorf("it is larger than the limit of %s: save it without content", maxRecording)
	}
	data, err := readStart(path, maxRecording)
	if err != nil {
		return examples.Recording{}, err
	}
	return examples.Read(data)
}

// takeRequests makes those of a recording the scenario's. It keeps to the host that has most of them.
func (d *draft) takeRequests(o Options) error {
	if o.Requests == "" {
		return nil
	}
	recording, err := readRecording(o.Requests)
	if err == nil && len(recording.Requests) == 0 {
		err = errors.New("it has no request that can be replayed")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", o.Requests, err)
	}
	host, others := commonestHost(recording.Requests)
	kept := slices.DeleteFunc(recording.Requests, func(r examples.Request) bool { return r.URL.Host != host })
	if others > 0 {
		recording.LeftOut = append(recording.LeftOut, units.Count(others, "request")+" to other hosts")
	}
	if d.isSample {
		d.running(kept[0])
	}
	requests, left := d.mixOf(kept)
	if left > 0 {
		recording.LeftOut = append(recording.LeftOut, units.Count(left, "request")+" that were too many or too large")
	}
	d.leftOut(o.Requests, recording.LeftOut)
	d.noteReplay(requests)
	lines, err := yaml.Marshal(requests)
	d.requests = strings.Split(strings.TrimSpace(string(lines)), "\n")
	return err
}

func commonestHost(requests []examples.Request) (host string, others int) {
	counts := map[string]int{}
	for _, r := range requests {
		counts[r.URL.Host]++
	}
	hosts := slices.Sorted(maps.Keys(counts))
	host = slices.MaxFunc(hosts, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	return host, len(requests) - counts[host]
}

var ownMachine = regexp.MustCompile(`^(localhost|127\.[\d.]+|::1)$`)

// running replaces the sample with the service that was recorded. That may have been production, so
// an address elsewhere is left for the user to give.
func (d *draft) running(like examples.Request) {
	d.name = "service"
	d.subject = "a service that already runs"
	d.notes, d.setup = nil, nil
	d.service = program{URL: literal(like.URL.Scheme + "://" + like.URL.Host), Replicas: 1}
	if !ownMachine.MatchString(like.URL.Hostname()) {
		d.service.URL = d.variable(urlVariable)
		d.note("The recording's own host is not copied. Set %s to a copy of it that you may load.", urlVariable)
	}
	d.note("replicas: 1 is a guess, and capacity is divided by it. Set how many are behind the URL.")
}

const urlVariable = "SERVICE_URL"

// mixOf counts requests that are alike as one, with a weight. left counts those that it has no room for.
func (d *draft) mixOf(recorded []examples.Request) (mix []*request, left int) {
	c := d.credentialsIn(recorded)
	seen := map[string]*request{}
	for _, r := range recorded {
		one := d.requestOf(r, c)
		key := fmt.Sprint(one.Method, one.Path, one.Body, one.BodyFile)
		switch {
		case seen[key] != nil:
			seen[key].Weight = max(1, seen[key].Weight) + 1
		case len(mix) == mostExamples || len(one.Body) > longestBody:
			left++
		default:
			seen[key] = one
			mix = append(mix, one)
		}
	}
	return mix, left
}

// browsersOwn are the headers that say nothing about the work, or that Setpoint sets itself.
var browsersOwn = regexp.MustCompile(`(?i)^(:|sec-|if-|proxy-)|^(host|connection|keep-alive|content-length|` +
	`transfer-encoding|accept-encoding|accept-language|user-agent|referer|origin|cache-control|pragma|priority|dnt|te|` +
	`upgrade-insecure-requests|traceparent|tracestate|baggage|sentry-trace)$`)

var braces = strings.NewReplacer("{{", "%7B%7B", "}}", "%7D%7D")

func (d *draft) requestOf(r examples.Request, c credentials) *request {
	one := &request{
		Path:    d.spelled(c.hide(braces.Replace(r.URL.RequestURI()))),
		Body:    d.spelled(c.hide(r.Body)),
		Headers: map[text]text{},
	}
	if r.Method != http.MethodGet {
		one.Method = literal(r.Method)
	}
	if r.BodyFile != "" {
		one.Body = ""
		one.BodyFile = d.relative(r.BodyFile)
	}
	if r.Status >= http.StatusMultipleChoices {
		one.Expect = r.Status
	}
	for _, h := range r.Headers {
		name := text(http.CanonicalHeaderKey(h.Name))
		switch {
		case browsersOwn.MatchString(h.Name), h.Value == "*/*":
		case name == "Idempotency-Key":
			one.Headers[name] = "{{uuid}}"
		default:
			one.Headers[name] = d.spelled(c.hideHeader(h))
		}
	}
	return one
}

// spelled has a text's marks as the scenario's variables.
func (d *draft) spelled(marked string) text {
	return translate(marked, examples.Variables, func(match []string) (text, bool) { return d.variable(match[1]), true })
}

func (d *draft) noteReplay(requests []*request) {
	d.note("The requests are replayed as they were recorded, each by itself. Vary their ids with ranges, " +
		"and chain those that depend on each other as steps.")
	writes := func(r *request) bool { return r.Method != "" && r.Method != http.MethodHead }
	if slices.ContainsFunc(requests, writes) {
		d.note("Some of them may change data, and will be sent thousands of times. Take out any that must not be.")
	}
}
