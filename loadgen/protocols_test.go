package loadgen_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/api"
	"github.com/setpoint/setpoint/loadgen"
)

const (
	overHTTP = `
login: {users: 3, steps: {method: POST, path: /login, capture: {token: {json: access_token}}}}
requests:
  - {path: "/items/{{id}}", ranges: {id: 1..9}, headers: {Authorization: "Bearer {{token}}"}, %s}`
	overGRPC = `
login: {users: 3, steps: {grpc: shop.Items/LogIn, body: '{"user": "a"}', capture: {token: {json: access_token}}}}
requests:
  - {grpc: shop.Items/Get, body: '{"id": {{id}}}', ranges: {id: 1..9},
     headers: {Authorization: "Bearer {{token}}"}, %s}`
	rightItem = `check: {json: {ok: true, item_id: "{{id}}"}}`
)

// shopFiles has the certificates, and the .proto file as Windows would save it.
func shopFiles(t *testing.T) (dir string) {
	t.Helper()
	dir = api.WriteCertificates(t, t.TempDir())
	saved := "\ufeff" + strings.ReplaceAll(api.Proto, "\n", "\r\n")
	if err := os.WriteFile(filepath.Join(dir, "shop.proto"), []byte(saved), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func toShop(t *testing.T, dir, service string, p model.Protocol, extra string) *loadgen.Generator {
	t.Helper()
	requests := overHTTP
	if p == model.GRPC {
		requests = overGRPC
	}
	return seeded(t, trafficOf(t, dir, "service: {image: shop, "+service+"}"+fmt.Sprintf(requests, extra)), 1)
}

func TestEveryProtocolLogsInAndChecks(t *testing.T) {
	dir := shopFiles(t)
	const mutual = "tls: {ca: cert.pem, cert: cert.pem, key: key.pem, serverName: shop.internal}"
	for service, o := range map[string]api.Options{
		"protocol: https, tls: {ca: cert.pem}": {Certificates: dir},
		mutual:                                 {Certificates: dir, Mutual: true},
		"protocol: h2c":                        {Protocol: model.HTTP2},
		"protocol: h2, " + mutual:              {Protocol: model.HTTP2, Certificates: dir, Mutual: true},
		"protocol: grpc":                       {Protocol: model.GRPC},
		"protocol: grpc, " + mutual:            {Protocol: model.GRPC, Certificates: dir, Mutual: true},
		"protocol: grpc, proto: shop.proto":    {Protocol: model.GRPC, NoReflection: true},
	} {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			server, g := api.Start(t, o), toShop(t, dir, service, o.Protocol, rightItem)
			if err := errors.Join(g.Try(t.Context(), server.Addr), g.LogIn(t.Context(), server.Addr)); err != nil {
				t.Fatal(err)
			}
			all := attack(t, g, 0, always(server.Addr))
			if all.Good != 200 || server.Served.Load() != 202 || server.Logins.Load() != 3 {
				t.Errorf("it served %d after %d logins, and %+v", server.Served.Load(), server.Logins.Load(), all)
			}
		})
	}
}

func TestWhatCannotBeSpokenToIsExplained(t *testing.T) {
	dir := shopFiles(t)
	secure, secureGRPC := api.Options{Certificates: dir}, api.Options{Certificates: dir, Protocol: model.GRPC}
	for _, c := range []struct {
		server               api.Options
		service, extra, want string
	}{
		{secure, "protocol: https", "", "service.tls.ca"},
		{secure, "tls: {ca: cert.pem, serverName: other}", "", "service.tls.serverName"},
		{api.Options{Certificates: dir, Mutual: true}, "tls: {ca: cert.pem}", "", "service.tls.cert"},
		{secure, "protocol: h2, tls: {ca: cert.pem}", "", "https is HTTP/1.1"},
		{api.Options{}, "protocol: https", "", "It speaks in the clear"},
		{api.Options{Certificates: dir, Protocol: model.HTTP2}, "protocol: h2", "", "service.tls.ca"},
		{secureGRPC, "protocol: grpc, tls: {}", "", "service.tls.ca"},
		{api.Options{Protocol: model.GRPC, NoReflection: true}, "protocol: grpc", "", "service.proto"},
		{api.Options{Protocol: model.GRPC}, "protocol: grpc", "expect: NOT_FOUND", "< OK"},
	} {
		err := toShop(t, dir, c.service, c.server.Protocol, c.extra).Try(t.Context(), api.Start(t, c.server).Addr)
		if answer, ok := errors.AsType[*loadgen.AnswerError](err); !ok || !answer.InputError ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %q", c.service, err, c.want)
		}
	}
}

func TestGRPCMethodsAndStatuses(t *testing.T) {
	addr := api.Start(t, api.Options{Protocol: model.GRPC}).Addr
	for request, want := range map[string]string{
		"grpc: shop.Items/Get, expect: UNAUTHENTICATED": "<nil>",
		"grpc: shop.Items.Get":                          "< UNAUTHENTICATED\n< who are you?",
		"grpc: shop.Items/Got":                          "only LogIn, Get, Watch",
		"grpc: Items/Get":                               "shop.Items",
		"grpc: shop.Items/Watch":                        "want a unary method",
		`grpc: shop.Items/Get, body: '{"idd": 1}'`:      "not a shop.Query",
	} {
		if said := fmt.Sprint(written(t, "requests: {"+request+"}").Try(t.Context(), addr)); !strings.Contains(said, want) {
			t.Errorf("%s gave %s, want %q", request, said, want)
		}
	}
	all := attack(t, written(t, "requests: {grpc: shop.Items/Get}"), 0, always(addr))
	if all.Failures["status UNAUTHENTICATED"] != 200 {
		t.Errorf("the failures are %v", all.Failures)
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	var followed atomic.Int64
	other := serve(t, func(http.ResponseWriter, *http.Request) { followed.Add(1) })
	for _, protocol := range []string{"http", "h2c"} {
		addr := serveOver(t, protocol, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+other, http.StatusTemporaryRedirect)
		})
		all := attack(t, written(t, "service: {image: shop, protocol: "+protocol+"}"), 0, always(addr))
		if all.Failures["status 307"] != 200 || followed.Load() > 0 {
			t.Errorf("%s: %d were followed, and the failures are %v", protocol, followed.Load(), all.Failures)
		}
	}
}

func serveOver(t *testing.T, protocol string, h http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewUnstartedServer(h)
	if protocol == "h2c" {
		server.Config.Protocols = model.Transport{Protocol: model.HTTP2}.HTTPVersions()
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
