package scenarios

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	vegeta "github.com/tsenart/vegeta/v12/lib"
	"golang.org/x/net/http/httpguts"

	"github.com/setpoint/setpoint/loadgen"
)

// maxTargets is a stated limit, because each is tried once before measuring.
const maxTargets = 10_000

func (d *decoder) vegeta(path string, f requestFile) []loadgen.Request {
	d.noneOf(path, []string{"method", "path", "body", "bodyFile"}, "want none beside vegeta, whose file gives it")
	requests, err := readTargets(d.resolve(f.Vegeta))
	if err != nil {
		d.unreadable(path+".vegeta", err)
	}
	return requests
}

// block is the lines of one target.
type block struct {
	line       int
	text, body string
}

var requestLine = regexp.MustCompile(`^([A-Za-z]+)\s+(\S*/.*)$`)

// blocks splits a targets file, so that Vegeta reads one target at a time. Given
// a whole file, it takes a request that follows a comment or a header for another
// header, drops a last JSON line with no newline, and names no line in an error.
func blocks(text string) (all []block) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		m := requestLine.FindStringSubmatch(line)
		switch {
		case line == "" || line[0] == '#':
		case m != nil:
			all = append(all, block{line: i + 1, text: strings.ToUpper(m[1]) + " " + m[2] + "\n"})
		case line[0] == '{' || len(all) == 0:
			all = append(all, block{line: i + 1, text: line + "\n"})
		case line[0] == '@':
			all[len(all)-1].body = line[1:]
		default:
			all[len(all)-1].text += line + "\n"
		}
	}
	return all
}

func readTargets(file string) (requests []loadgen.Request, err error) {
	data, err := readFile(file, maxBody)
	if err != nil {
		return nil, err
	}
	data, err = decodeText(data)
	if err != nil {
		return nil, err
	}
	all := blocks(string(data))
	if len(all) == 0 || len(all) > maxTargets {
		return nil, fmt.Errorf("it has %d targets: want 1 to %d", len(all), maxTargets)
	}
	bodies := bodyFiles{dir: filepath.Dir(file), read: map[string][]byte{}}
	var firstHost string
	for i, b := range all {
		r, host, err := b.request(&bodies)
		if i == 0 {
			firstHost = host
		}
		if err == nil && host != firstHost {
			err = fmt.Errorf("host %q is not the first target's %q: "+
				"want one, since all requests go to the replicas", host, firstHost)
		}
		if err != nil {
			return nil, fmt.Errorf("in the target on line %d, %w", b.line, err)
		}
		requests = append(requests, r)
	}
	return requests, nil
}

func (b block) request(bodies *bodyFiles) (r loadgen.Request, host string, err error) {
	read := vegeta.NewHTTPTargeter
	if b.text[0] == '{' {
		read = vegeta.NewJSONTargeter
	}
	var t vegeta.Target
	if err := read(strings.NewReader(b.text), nil, nil)(&t); err != nil {
		return r, "", fmt.Errorf("%w: want METHOD URL, then any Header: value lines, then @file for a body", err)
	}
	address, _, _ := strings.Cut(t.URL, "#")
	u, err := url.ParseRequestURI(address)
	if err != nil || u.Opaque != "" || !httpguts.ValidHeaderFieldName(t.Method) {
		return r, "", errors.New("want a method and a URL, such as GET http://shop/items/42")
	}
	r = loadgen.Request{Method: t.Method, Path: requestURI(u), Header: http.Header{}, Body: t.Body}
	for name, values := range t.Header {
		for _, value := range values {
			if !validHeader(name, value) {
				return r, "", fmt.Errorf("%.40q is not a header: want a body in a file, named as @file", name)
			}
			r.Header.Add(name, value)
		}
	}
	if b.body != "" {
		r.Body, err = bodies.get(b.body)
	}
	return r, strings.ToLower(u.Hostname()), err
}

// bodyFiles reads each body once, relative to the targets file.
type bodyFiles struct {
	dir  string
	read map[string][]byte
}

func (f *bodyFiles) get(name string) ([]byte, error) {
	if body, ok := f.read[name]; ok {
		return body, nil
	}
	body, err := readFile(relativeTo(f.dir, name), maxBody)
	if err != nil {
		return nil, fmt.Errorf("@%s: %w", name, cause(err))
	}
	f.read[name] = body
	return body, nil
}
