package loadgen_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/setpoint/setpoint/loadgen"
)

// issuer hands out tokens that last 20 s, in virtual time. A login takes it a second.
type issuer struct {
	// answer is a login's, around its token. refusal is the reply to a token that is too old.
	answer  string
	refusal loadgen.Reply

	mu               sync.Mutex
	issued           map[string]time.Time
	logins, refusals int
}

const tokenLifetime = 20 * s

func (i *issuer) Close() {}

func (i *issuer) Send(_ context.Context, call loadgen.Call) (loadgen.Reply, error) {
	isLogin := call.Request.Path == "/login"
	if isLogin {
		time.Sleep(s / 10)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if isLogin {
		i.logins++
		claims := fmt.Sprintf(`{"n": %d}`, i.logins)
		if i.answer == "jwt" {
			claims = fmt.Sprintf(`{"n": %d, "iat": 5000, "exp": 5020}`, i.logins)
		}
		token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".sig"
		i.issued[token] = time.Now()
		body := fmt.Sprintf(`{"token": %q%s}`, token, strings.TrimPrefix(i.answer, "jwt"))
		return loadgen.Reply{Status: http.StatusOK, Body: []byte(body)}, nil
	}
	if time.Since(i.issued[call.Request.Header.Get("Token")]) > tokenLifetime {
		i.refusals++
		return i.refusal, nil
	}
	return loadgen.Reply{Status: http.StatusOK}, nil
}

func TestSessionsAreRenewedAndNoRequestFails(t *testing.T) {
	const users, length = 20, 10 * time.Minute
	unauthorized := loadgen.Reply{Status: http.StatusUnauthorized}
	for name, c := range map[string]struct {
		login, answer string
		refusal       loadgen.Reply
		// mostRefusals allows a lifetime that nobody states to be learnt in a few rounds.
		mostRefusals int
	}{
		"typed in":   {login: "lifetime: 20s", refusal: unauthorized},
		"expires_in": {answer: `, "expires_in": 20`, refusal: unauthorized},
		"a JWT":      {answer: "jwt", refusal: unauthorized},
		"not stated": {refusal: unauthorized, mostRefusals: 3 * users},
		"overstated": {answer: `, "expires_in": 20000`, refusal: unauthorized, mostRefusals: 3 * users},
		"to the form": {
			refusal: loadgen.Reply{Status: 301, Header: http.Header{"Location": {"/login?to=x"}}}, mostRefusals: 3 * users,
		},
		"as a 200": {
			login: "refused: {json: {error: expired}}", mostRefusals: 3 * users,
			refusal: loadgen.Reply{Status: http.StatusOK, Body: []byte(`{"error": "expired"}`)},
		},
	} {
		traffic := trafficOf(t, t.TempDir(), fmt.Sprintf(`requests: {path: /, headers: {Token: "{{token}}"}}
login: {users: %d, steps: {method: POST, path: /login, capture: {token: {json: token}}}, %s}`, users, c.login))
		synctest.Test(t, func(t *testing.T) {
			service := &issuer{answer: c.answer, refusal: c.refusal, issued: map[string]time.Time{}}
			g := loadgen.New(traffic, service, loadgen.Part{Seed: 1})
			if err := g.LogIn(t.Context(), "a"); err != nil || service.logins != users {
				t.Fatalf("%s: %d logged in, %v", name, service.logins, err)
			}
			plan := loadgen.Plan{Shape: loadgen.Steady(40, length), Interval: time.Minute}
			all := loadgen.Merge(g.Start(t.Context(), plan, always("a")).Wait())
			time.Sleep(s)
			fewest := users * int(length/tokenLifetime)
			if all.Bad() > 0 || service.refusals > c.mostRefusals || all.Logins < fewest-users || all.Logins > fewest*3/2 {
				t.Errorf("%s: %d bad, %d refused, and %d logins where %d would do",
					name, all.Bad(), service.refusals, all.Logins, fewest)
			}
		})
	}
}

// It is as a site with forms has it: a token in the page, a cookie, and redirects.
func TestEachUserKeepsTheirOwnCookies(t *testing.T) {
	var mu sync.Mutex
	seen := map[string]int{}
	addr := serve(t, func(w http.ResponseWriter, r *http.Request) {
		who, err := r.Cookie("who")
		switch {
		case r.Method == http.MethodPost && r.FormValue("csrf") == "a+b" &&
			r.FormValue("password") == "p&"+r.FormValue("user"):
			http.SetCookie(w, &http.Cookie{Name: "who", Value: r.FormValue("user")})
			http.Redirect(w, r, "/", http.StatusFound)
		case r.URL.Path == "/login":
			_, _ = io.WriteString(w, `<html><input name="csrf" value="a&#43;b">`)
		case err != nil || r.URL.Path != "/users/"+who.Value:
			http.Redirect(w, r, "/login", http.StatusFound)
		default:
			mu.Lock()
			defer mu.Unlock()
			seen[who.Value]++
		}
	})
	const scenario = `requests: "/users/{{name}}"
login:
  users: 3
  steps:
    - {path: /login, capture: {csrf: {regex: 'name="csrf" value="([^"]+)'}}}
    - method: POST
      path: /login
      headers: {Content-Type: application/x-www-form-urlencoded}
      body: "csrf={{csrf}}&user={{name}}&password={{password}}"
      csv: users.csv
      expect: 302
`
	with := func(users string) *loadgen.Generator {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "users.csv"), []byte("name,password\n"+users), 0o644); err != nil {
			t.Fatal(err)
		}
		return seeded(t, trafficOf(t, dir, scenario), 1)
	}
	g := with("a,p&a\nb,p&b\nc,p&c\nd,p&d")
	if err := g.LogIn(t.Context(), addr); err != nil {
		t.Fatal(err)
	}
	if all := attack(t, g, 0, always(addr)); all.Good != 200 || len(seen) != 3 || all.Logins != 0 {
		t.Errorf("three users were seen as %v, with %+v", seen, all)
	}
	said := fmt.Sprint(with("a,p&a\nb,hunter2").LogIn(t.Context(), addr))
	if !strings.Contains(said, "step 2 of the login of user 2") || strings.Contains(said, "hunter2") {
		t.Errorf("a wrong password gave:\n%s", said)
	}
}
