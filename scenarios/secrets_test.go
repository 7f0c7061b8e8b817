package scenarios_test

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/scenarios"
)

func withVariable(t *testing.T, service, value string) *scenarios.Scenario {
	t.Helper()
	text := "slo: {latency: 1s}\nservice: " + service
	s, err := scenarios.Parse("s.yaml", []byte(text), func(string) (string, bool) { return value, true })
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestASecretIsHiddenHoweverItIsEscaped(t *testing.T) {
	for value, echoes := range map[string][]string{
		"tiger/lily+8==":                  {`tiger\/lily+8==`, `tiger%2Flily%2B8%3D%3D`, `tiger\u002flily\u002B8==`},
		`tiger"lily<ø`:                    {`tiger\"lily<\u00f8`, `tiger\\\"lily\u003cø`, `tiger&quot;lily&lt;ø`},
		"host=db password=tigerlily a=b":  {"tigerlily"},
		"postgres://app:tigerlily@db/app": {"tigerlily"},
	} {
		s := withVariable(t, `{image: shop, env: {KEY: "${KEY}"}}`, value)
		for _, echo := range echoes {
			if got := s.Secrets.Hide("said " + echo); strings.Contains(got, "lily") {
				t.Errorf("%s is shown as %s", value, got)
			}
		}
	}
}

func TestWhatMakesAnotherService(t *testing.T) {
	const cluster = "kubernetes: {context: a, namespace: b, generators: {image: gen}}"
	for _, c := range []struct {
		service, one, other string
		differs             bool
	}{
		{`{image: shop, env: {API_TOKEN: "${V}"}}`, "abcdefgh", "ijklmnop", false},
		{`{image: shop, env: {DB: "${V}"}}`, "postgres://a:abcdefgh@db/x", "postgres://a:ijklmnop@db/x", false},
		{`{image: shop, env: {WORKERS: "${V}"}}`, "2", "8", true},
		{`{image: "${V}"}`, "shop:1", "shop:2", true},
		{`{image: shop, cpu: {request: "${V}"}}`, "500m", "2", false},
		{`{image: shop, cpu: {request: "${V}"}, ` + cluster + `}`, "500m", "2", true},
	} {
		a, b := withVariable(t, c.service, c.one), withVariable(t, c.service, c.other)
		if differs := a.Fingerprint() != b.Fingerprint(); differs != c.differs {
			t.Errorf("%s: from %s to %s, differs is %v", c.service, c.one, c.other, differs)
		}
	}
}
