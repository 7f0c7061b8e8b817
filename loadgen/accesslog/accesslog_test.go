package accesslog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/setpoint/setpoint/loadgen/accesslog"
)

func open(t *testing.T, text string) accesslog.Text {
	t.Helper()
	log, err := accesslog.Open(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestFormats(t *testing.T) {
	const (
		common = `192.0.2.1 - - [05/May/2026:10:00:01 +0200] "PUT /a?b=c HTTP/1.1" 201 12`
		clf    = "05/May/2026:10:00:01 +0200"
		iso    = "2026-05-05T08:00:01.25Z"
	)
	for line, want := range map[string]struct{ time, upstream string }{
		common:                                {clf, ""},
		"shop.example:443 " + common:          {clf, ""},
		"web-1  | " + common + ` "-" "a [b]"`: {clf, ""},
		common + ` "-" "curl" 80 0.1 [shop-web-80] [] 192.0.2.9:80 12 0.1 201 f00`: {clf, "shop-web-80"},
		`May  5 10:00:01 lb haproxy[12]: 192.0.2.1:5 [05/May/2026:10:00:01.250] in~ web/a 0/0/1/2/3 201 12 - - ---- ` +
			`1/1/1/1/0 0/0 "PUT /a?b=c HTTP/1.1"`: {"05/May/2026:10:00:01.250", "web"},
		`h2 ` + iso + ` app/lb/1 192.0.2.1:5 192.0.2.9:80 0.0 0.1 0.0 201 200 9 12 "PUT /a?b=c HTTP/2.0" "curl" - - ` +
			`arn:aws:elasticloadbalancing:r:0:targetgroup/web/2 "-" 0 2026-05-05T08:00:00Z`: {iso, "web"},
		`[` + iso + `] "PUT /a?b=c HTTP/2" 201 - 9 12`:                                         {iso, ""},
		`{"time_local": "` + clf + `", "request": "PUT /a?b=c HTTP/1.1", "status": "201"}`:     {clf, ""},
		`{"ts": 1777968001.25, "request": {"method": "PUT", "uri": "/a?b=c"}, "status": 201}`:  {"1777968001.25", ""},
		`{"@timestamp": "` + iso + `", "http.method": "PUT", "path": "/a?b=c", "status": 201}`: {iso, ""},
		fmt.Sprintf(`{"log": %q, "time": "%s"}`, common+"\n", iso):                             {clf, ""},
	} {
		f := open(t, "starting up\n"+line).Format
		if f == nil {
			t.Errorf("not read: %s", line)
			continue
		}
		request := accesslog.Request{Method: "PUT", Target: "/a?b=c", Status: 201}
		if f.Time(line) != want.time || f.Upstream(line) != want.upstream || f.Request(line) != request {
			t.Errorf("%s\ngave %q, %q and %v", line, f.Time(line), f.Upstream(line), f.Request(line))
		}
	}
}

func TestOtherFilesAreNotLogs(t *testing.T) {
	for _, text := range []string{
		`2026-05-05 08:00:00,"GET / HTTP/1.1",1200`,
		`{"time": "2026-05-05T08:00:00Z", "requests": 1200}`,
		`{"time": "2026-05-05T08:00:00Z", "path": "/", "status": 200, "count": 1200}`,
		`2026/05/05 08:00:00 [error] 7#7: *1 upstream timed out, request: "GET / HTTP/1.1"`,
	} {
		if f := open(t, text).Format; f != nil {
			t.Errorf("%s is read as %T", text, f)
		}
	}
}

func TestARequestOnSeveralLinesIsCountedOnce(t *testing.T) {
	const start = `{"time": 1777968001250, "req": {"method": "GET", "url": "/"}`
	for _, end := range []string{start + `, "res": {"statusCode": 200}}`, `{"time": 1777968001300, "status": 200}`} {
		if mix, err := open(t, start+"}\n"+end).Mix(""); err != nil || mix.Sampled != 1 {
			t.Errorf("with %s: %+v, %v", end, mix, err)
		}
	}
}

func TestAMixHasRoutesAndNothingPersonal(t *testing.T) {
	var log strings.Builder
	add := func(method, target string, status int) {
		fmt.Fprintf(&log, "192.0.2.1 - ada [05/May/2026:10:00:01 +0000] \"%s %s HTTP/1.1\" %d 1\n", method, target, status)
	}
	for i := range 26 {
		add("GET", fmt.Sprintf("https://shop.example/api/v2/items/%d?page=%d&token=s3cr3t&zip=12345", 10+i, i%3), 200)
		add("GET", fmt.Sprintf("/wiki/%cda", 'a'+i), 200)
		add("POST", fmt.Sprintf("/carts/%d/lines/7.json", i), 201)
	}
	for _, target := range []string{
		"/users/ada", "/mail/ada@example.com", "/mail/ada.lovelace", "/call/4915112345678",
		"/r/6f1c2a9e-1111-4222-8333-123456789abc", "/users/me", "/logout", "/verify/482913",
		"/index.php?route=item/view&q=ada",
	} {
		add("GET", target, 200)
	}
	add("GET", "/wp-admin", 404)
	mix, err := open(t, log.String()).Mix("")
	if err != nil || mix.Sampled != 88 || mix.Failed != 1 {
		t.Fatalf("%+v, %v", mix, err)
	}
	var got []string
	for _, r := range mix.Routes {
		got = append(got, fmt.Sprint(r.Count, " ", r.Method, " ", r.Path, " ", r.Ranges, " ", r.Writes() || r.Hidden))
	}
	want := []string{
		"26 GET /api/v2/items/{{id}}?page={{page}} map[id:{10 35} page:{0 2}] false",
		"26 POST /carts/{{id}}/lines/{{id2}}.json map[id:{0 25} id2:{7 7}] true",
		"26 GET /wiki/{{name}} map[] true",
		"2 GET /mail/{{name}} map[] true",
		"1 GET /call/{{name}} map[] true",
		"1 GET /index.php?route=item/view map[] false",
		"1 GET /logout map[] true",
		"1 GET /r/{{name}} map[] true",
		"1 GET /users/me map[] false",
		"1 GET /users/{{name}} map[] true",
		"1 GET /verify/{{name}} map[] true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
