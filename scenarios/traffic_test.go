package scenarios_test

import (
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/api"
	"github.com/setpoint/setpoint/scenarios"
)

func TestBadTraffic(t *testing.T) {
	const (
		slo   = "slo: {latency: 250ms}\n"
		login = "login: {steps: {path: /login, capture: {token: {json: token}}}}\n"
		grpc  = slo + "service: {image: shop, protocol: grpc, proto: shop.proto}\n"
	)
	url := func(service string) string { return slo + "service: {" + service + "}\n" }
	for text, want := range map[string]string{
		minimal + login + `requests: {path: /, headers: {A: "{{tokn}}"}}`:                "no values for {{tokn}}",
		minimal + `requests: {steps: ["/{{id}}", {path: /, capture: {id: {json: id}}}]}`: "steps[0] has no values for {{id}}",
		minimal + `requests: [{path: /, capture: {id: {json: id}}}, "/{{id}}"]`:          "[1] has no values for {{id}}",
		minimal + `requests: {path: /, steps: [/]}`:                                      "want it in one of the steps",
		minimal + `requests: {steps: []}`:                                                "want a list of 1 to 50",
		minimal + `requests: {path: /, capture: {a: {json: a, header: b}}}`:              "one of json, header and cookie",
		minimal + `requests: {path: /, capture: {a: {regex: "("}}}`:                      "want a regular expression",
		minimal + `requests: {path: /, check: {}}`:                                       "json, header, contains or regex",
		minimal + `requests: {path: /, expect: NOT_FOUND}`:                               "from 200 to 599",
		minimal + "timeout: 1s\nrequests: {path: /, latency: 2s}":                        "the latency of any request",
		minimal + "login: {users: 5}":                                                    "login.steps",
		minimal + "connections: {lifetime: 5m}":                                          "connections.clients is missing",
		minimal + "limits: {maxRate: 5/s}":                                               "only beside service.url",
		grpc:                                                                             "requests[0].grpc is missing",
		grpc + "requests: {grpc: shop.Items/Got}":                                        "has no method Got",
		grpc + "requests: {grpc: shop.Items/Get, expect: 404}":                           "one of gRPC's",
		url("image: shop, protocol: http, tls: {}"):                                      "since the service has TLS",
		url("image: shop, tls: {ca: shop.proto}"):                                        "ca has no certificate",
		url("url: shop.example, replicas: 1"):                                            "want http:// or https://",
		url("url: 'https://a:b@shop.example', replicas: 1"):                              "has a user or a password",
		url("url: 'https://shop.example'"):                                               "service.replicas is missing",
		url("url: 'https://shop.example', replicas: 1, image: shop"):                     "where nothing is started",
		url("url: 'http://shop.example', replicas: 1, protocol: https"):                  "want https://",
		url("url: 'https://shop.example', replicas: 1, tls: {verify: false}"):            "service.tls.ca in its place",
	} {
		if _, err := read(t, text, map[string]string{"shop.proto": api.Proto}); !says(err, want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}

func TestOnlyItsOwnAddressesAreOnThisMachine(t *testing.T) {
	for url, want := range map[string]bool{
		"http://127.0.0.1:8080": true, "http://[::1]": true, "https://LocalHost": true,
		"http://localhost.example": false, "http://127.0.0.1.example": false, "http://203.0.113.9": false,
	} {
		remote := must(t, "slo: {latency: 1s}\nservice: {replicas: 2, url: '"+url+"'}", nil).Remote()
		if remote.OnThisMachine != want || want != (remote.MaxRate == 0) {
			t.Errorf("%s is %+v", url, remote)
		}
	}
}

func TestAValueStaysForTheStepsThatFollow(t *testing.T) {
	s := must(t, minimal+`requests:
  - ranges: {id: 7..7}
    steps: [{path: /first}, {path: "/{{name}}", csv: v.csv}, {path: "/{{id}}/{{name}}/{{town}}"}]
`, map[string]string{"v.csv": "name,town\na,b\n"})
	var values []string
	steps := s.Traffic.Mix[0].Steps()
	for _, step := range steps {
		values = step.Draw(values, lastOf)
	}
	last, err := steps[2].Fill(values)
	if err != nil || last.Path != "/7/a/b" {
		t.Errorf("the last step is %v, %v", last, err)
	}
}

func TestAGRPCServiceIsAskedByItsHealthCheck(t *testing.T) {
	for ready, want := range map[string]string{
		"": model.GRPCCheck(""), "ready: shop.Items": model.GRPCCheck("shop.Items"), "ready: /healthz": "/healthz",
	} {
		s := must(t, "slo: {latency: 1s}\nrequests: {grpc: a.B/C}\nservice: {image: shop, "+ready+"}", nil)
		same(t, ready, s.Checks.Readiness.Path, want)
	}
}

func TestCredentialsInALoginMakeNoOtherService(t *testing.T) {
	const text = minimal + `login: {steps: {method: POST, path: /login, body: "password=${PASSWORD}"}}`
	fingerprint := func(text, password string) string {
		s, err := scenarios.Parse("s.yaml", []byte(text), func(string) (string, bool) { return password, true })
		if err != nil {
			t.Fatal(err)
		}
		return s.Fingerprint()
	}
	if a := fingerprint(text, "first"); a != fingerprint(text, "second") || a == fingerprint(minimal, "") {
		t.Error("the fingerprint must change with the login, and not with its password")
	}
}
