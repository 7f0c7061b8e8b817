package accesslog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The usual keys for each part of a request, the surest first. A dot may be in the key, or lead into an object.
var (
	timeKeys = strings.Fields(`time_iso8601 time_local StartUTC start_time requestTime request_timestamp
		EdgeStartTimestamp @timestamp timestamp time ts msec datetime date t`)
	targetKeys = strings.Fields(`request_uri request.uri request.url request.path httpRequest.requestUrl req.url req.path
		url.original url.path http.url http.path http.target RequestPath ClientRequestURI request_path uri path url request`)
	methodKeys = strings.Fields(`method request_method request.method httpRequest.requestMethod req.method
		http.request.method http.method http_method httpMethod RequestMethod ClientRequestMethod verb`)
	statusKeys = strings.Fields(`status status_code statusCode response_code httpRequest.status res.statusCode
		response.status http.response.status_code http.status_code DownstreamStatus EdgeResponseStatus`)
	upstreamKeys = strings.Fields(`proxy_upstream_name ServiceName upstream_cluster backend_name`)
	// countKeys are in a line that sums up many requests.
	countKeys = strings.Fields(`count requests hits total value rps`)
	// wrapperKeys hold a whole line, as Docker and log shippers store it.
	wrapperKeys = strings.Fields(`log message msg textPayload`)
)

// jsonFormats are those that some lines may be in.
func jsonFormats(lines []string) (all []Format) {
	const enough = 200 // assumed
	var objects []string
	for _, line := range lines {
		if object := objectIn(line); len(objects) < enough && gjson.Valid(object) {
			objects = append(objects, object)
		}
	}
	f := jsonLine{
		time: keyIn(objects, timeKeys), target: keyIn(objects, targetKeys), method: keyIn(objects, methodKeys),
		status: keyIn(objects, statusKeys), upstream: keyIn(objects, upstreamKeys),
	}
	f.marks = f.marksOfRequest(objects)
	counted := f.method == "" && keyIn(objects, countKeys) != ""
	if f.time != "" && f.marks[0] != "" && !counted {
		all = append(all, f)
	}
	w := wrapped{key: keyIn(objects, wrapperKeys)}
	if w.key == "" {
		return all
	}
	for i, object := range objects {
		objects[i] = w.inner(object)
	}
	for _, w.format = range append(jsonFormats(objects), text{}) {
		all = append(all, w)
	}
	return all
}

// objectIn drops what kubectl or a runtime puts before a line.
func objectIn(line string) string { return line[max(0, strings.IndexByte(line, '{')):] }

// keyIn is the path of the first key that has a single value in any of the objects.
func keyIn(objects, keys []string) string {
	for _, key := range keys {
		flat := gjson.Escape(key)
		for _, path := range []string{flat, strings.ReplaceAll(flat, `\.`, ".")} {
			has := func(object string) bool {
				kind := gjson.Get(object, path).Type
				return kind == gjson.String || kind == gjson.Number
			}
			if slices.ContainsFunc(objects, has) {
				return path
			}
		}
	}
	return ""
}

// jsonLine has the path of each part, or none.
type jsonLine struct {
	time, target, method, status, upstream string
	// marks are those that a line must have to be a request.
	marks []string
}

// marksOfRequest are such that one is counted once, though a service may log its start, its end and much between.
func (f jsonLine) marksOfRequest(objects []string) []string {
	hasBoth := func(object string) bool { return get(object, f.target) != "" && get(object, f.status) != "" }
	if slices.ContainsFunc(objects, hasBoth) {
		return []string{f.target, f.status}
	}
	return []string{cmp.Or(f.target, f.method, f.status)}
}

func get(line, path string) string {
	if path == "" {
		return ""
	}
	return gjson.Get(objectIn(line), path).String()
}

func (f jsonLine) Time(line string) string {
	if slices.ContainsFunc(f.marks, func(path string) bool { return get(line, path) == "" }) {
		return ""
	}
	return get(line, f.time)
}

func (f jsonLine) Upstream(line string) string { return get(line, f.upstream) }

func (f jsonLine) Request(line string) Request {
	r := Request{Method: get(line, f.method), Target: get(line, f.target)}
	r.Status = int(gjson.Parse(get(line, f.status)).Int())
	if words := strings.Fields(r.Target); len(words) > 1 && !strings.Contains(words[0], "/") {
		r.Method, r.Target = words[0], words[1]
	}
	return r
}

// wrapped is a line of another format, as a string in an object.
type wrapped struct {
	key    string
	format Format
}

func (w wrapped) inner(line string) string    { return get(line, w.key) }
func (w wrapped) Time(line string) string     { return w.format.Time(w.inner(line)) }
func (w wrapped) Upstream(line string) string { return w.format.Upstream(w.inner(line)) }
func (w wrapped) Request(line string) Request { return w.format.Request(w.inner(line)) }
