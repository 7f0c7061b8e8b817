package starter_test

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/testbed/schemas"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/scenarios/starter"
)

var update = flag.Bool("update", false, "rewrite the wanted scenarios in testdata")

func folder(t *testing.T, files ...txtar.File) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(&txtar.Archive{Files: files}, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Each archive has the file to start from first, and the wanted scenario last.
func TestWholeScenarios(t *testing.T) {
	fits := schemas.Check(t, scenarios.Schema())
	for _, name := range []string{"compose", "compose-awkward", "compose-mysql", "compose-worker", "deployment"} {
		path := "testdata/" + name + ".txtar"
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		dir := folder(t, archive.Files...)
		from, want := &archive.Files[0], &archive.Files[len(archive.Files)-1]
		options := starter.Options{From: filepath.Join(dir, from.Name), To: filepath.Join(dir, want.Name)}
		s, err := starter.New(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		got := string(s.Text)
		if *update {
			want.Data = s.Text
			err = os.WriteFile(path, txtar.Format(archive), 0o644)
		}
		if err = errors.Join(err, fits(got)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if diff := gocmp.Diff(string(want.Data), got); diff != "" || strings.Contains(got, "s3cr3t") {
			t.Errorf("%s has a secret, or differs (-want +got):\n%s", name, diff)
		}
	}
}

// start reads back the scenario for one file, with A set.
func start(t *testing.T, source, service string) (*scenarios.Scenario, error) {
	t.Helper()
	dir := folder(t, txtar.File{Name: "from.yaml", Data: []byte(source)}, txtar.File{Name: "Dockerfile"})
	to := filepath.Join(dir, "s.yaml")
	s, err := starter.New(t.Context(), starter.Options{From: filepath.Join(dir, "from.yaml"), To: to, Service: service})
	if err != nil {
		return nil, err
	}
	return scenarios.Parse(to, s.Text, func(name string) (string, bool) {
		value, set := map[string]string{"A": "<a>"}[name]
		return value, set
	})
}

func TestAValueArrivesAsItsSourceMeantIt(t *testing.T) {
	const (
		compose    = "services: {web: {image: shop, command: [@], environment: {V: @}}}"
		deployment = "{kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: " +
			"[{image: shop, args: [@], env: [{name: B, value: '${b}'}, {name: V, value: @}]}]}}}}"
	)
	type meaning struct{ compose, kubernetes string }
	cases := map[string]meaning{
		"$A/${A}":               {"<a>/<a>", "$A/${A}"},
		"${A:?no} ${A-x}":       {"<a> <a>", "${A:?no} ${A-x}"},
		"${UNSET:-a b}":         {"a b", "${UNSET:-a b}"},
		"${A:-${UNSET}}":        {"<a>", "${A:-${UNSET}}"},
		"$${A} $$A $${ $$$${A}": {"${A} $A ${ $${A}", "${A} $A ${ $${A}"},
		"$$$A":                  {"$<a>", "$$A"},
		"$(B) $$(B) $(C)":       {"$(B) $(B) $(C)", "${b} $(B) $(C)"},
	}
	plainValues := []string{
		"", "null", "~", "1.10", "yes", "a: b # c", "*a", "- [x], {y}", `'"\`,
		" a\n\tb\n", "a\u2028b", "{{x}}", "<<", "é",
	}
	for _, plain := range plainValues {
		cases[plain] = meaning{plain, plain}
	}
	for written, c := range cases {
		quoted, err := yaml.Marshal(yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: written})
		if err != nil {
			t.Fatal(err)
		}
		for source, want := range map[string]string{compose: c.compose, deployment: c.kubernetes} {
			source = strings.ReplaceAll(source, "@", strings.TrimSpace(string(quoted)))
			if s, err := start(t, source, ""); err != nil {
				t.Errorf("%s: %v", source, err)
			} else if p := s.Fleet.Service; p.Env["V"] != want || !gocmp.Equal(p.Args, []string{want}) {
				t.Errorf("%s\ngave %q and %q, want %q", source, p.Env["V"], p.Args, want)
			}
		}
	}
}

func TestWhichServiceIsTaken(t *testing.T) {
	for _, c := range []struct{ services, asked, want string }{
		{"a: {image: 'redis:7'}, b: {image: shop}", "", "b"},
		{"a: {image: nginx, ports: ['80:80'], depends_on: [b]}, b: {image: shop}", "", "b"},
		{"a: {build: .}, b: {build: ., ports: [80]}, c: {image: tool, ports: [81]}", "", "b"},
		{"a: {image: tool, profiles: [debug]}, b: {image: shop}", "", "b"},
		{"b: {image: nginx}", "", "b"},
		{"a: {build: ., command: celery -A a worker}, b: {image: shop, command: gunicorn --worker-class x}", "", "b"},
		{"proxy: {build: ., ports: [80]}, b: {build: .}", "", "b"},
		{"a: {image: shop, command: sidekiq}", "", "see docs/how-to/queues.md, or give --port if it does serve HTTP"},
		{"a: {image: shop, ports: [4000, 4001]}", "", "say which serves plain HTTP with --port"},
		{"a: {image: one}, b: {image: two}", "b", "b"},
		{"a: {image: one}, b: {image: two}", "", "has a, b: say which to calibrate with --service"},
		{"a: {image: gateway, ports: [80]}, b: {build: .}", "", "has a, b: say which to calibrate with --service"},
	} {
		s, err := start(t, "services: {"+c.services+"}", c.asked)
		if err != nil && !strings.HasSuffix(err.Error(), " "+c.want) || err == nil && s.Name != c.want {
			t.Errorf("%s: got %+v, %v: want %s", c.services, s, err, c.want)
		}
	}
}

func TestPortAndHealthCheck(t *testing.T) {
	for keys, want := range map[string]struct {
		port  int
		ready string
	}{
		`ports: ["127.0.0.1:${WEB:-80}:3000/tcp"]`:                                            {3000, ""},
		`ports: ["53:53/udp", {target: 81, published: 80}]`:                                   {81, ""},
		`healthcheck: {test: "curl -f http://localhost/up?a=1 || exit 1"}`:                    {80, "/up?a=1"},
		`healthcheck: {test: [CMD, wget, -q, "127.0.0.1:${P:-81}/up"]}`:                       {81, "/up"},
		`expose: [81], healthcheck: {test: [CMD-SHELL, "curl 'http://localhost:$$PORT/up'"]}`: {81, "/up"},
		`ports: [9229, 81], healthcheck: {test: [CMD, curl, "http://localhost:81"]}`:          {81, "/"},
		`ports: [81], healthcheck: {test: [CMD, curl, "http://localhost:9000/up"]}`:           {81, ""},
		`ports: [9229, 4000]`:                                                        {4000, ""},
		`ports: [4000, 4001], environment: {PORT: "4001"}`:                           {4001, ""},
		`labels: [traefik.http.services.web.loadbalancer.server.port=4002]`:          {4002, ""},
		`command: gunicorn -b 0.0.0.0:4003 app`:                                      {4003, ""},
		`expose: [81], healthcheck: {test: [CMD, curl, "http://web:81/up"]}`:         {81, "/up"},
		`expose: [81], healthcheck: {test: "${CHECK:-curl localhost:81/up}"}`:        {81, "/up"},
		`expose: [81], healthcheck: {test: [CMD, curl, "http://website:81/up"]}`:     {81, ""},
		`expose: [81], healthcheck: {test: "${A_CHECK:-true now}"}`:                  {81, ""},
		`ports: [8080, 8081], healthcheck: {test: [CMD, curl, "localhost:8081/up"]}`: {8080, ""},
		`healthcheck: {test: [CMD, ping, -h, localhost]}`:                            {0, ""},
		`healthcheck: {test: [CMD, curl, "https://localhost/up"]}`:                   {0, ""},
		`healthcheck: {test: [CMD, curl, "http://localhost/up"], disable: true}`:     {0, ""},
	} {
		if s, err := start(t, "services: {web: {image: shop, "+keys+"}}", ""); err != nil {
			t.Errorf("%s: %v", keys, err)
		} else if p := s.Fleet.Service; p.Port != want.port || p.Ready != want.ready {
			t.Errorf("%s: got %d and %q, want %v", keys, p.Port, p.Ready, want)
		}
	}
}

func TestImagesAndFolders(t *testing.T) {
	dir := folder(t, txtar.File{Name: "shop/Dockerfile"}, txtar.File{Name: "empty/README"})
	for from, want := range map[string]string{
		"shop:1.4":                       "name: shop\n\n# One replica.\nservice:\n  image: shop:1.4\n  cpu: 500m\n",
		"registry.example:5000/team/api": "name: api\n",
		dir + "/shop":                    "service:\n  build: shop/Dockerfile\n",
		dir + "/empty":                   "has no compose file or Dockerfile",
		dir + "/empty/README":            "has neither services nor a kind",
		"compose.yml":                    "no such file",
		"My Shop":                        "neither a file nor the name of an image",
	} {
		s, err := starter.New(t.Context(), starter.Options{From: from, To: dir + "/s.yaml"})
		if err != nil {
			s = &starter.Starter{Text: []byte(err.Error())}
		}
		if !strings.Contains(string(s.Text), want) {
			t.Errorf("%s: got %s\nwant %s", from, s.Text, want)
		}
	}
}

func TestBadSources(t *testing.T) {
	const workload = "kind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: [%]}}}"
	for source, want := range map[string]string{
		"services: [":                   "is not YAML",
		"services: {}":                  "has no services",
		"services: {web: {imag: shop}}": "not a valid compose file",
		"services: {web: {image: shop, cpus: 0.001}}":                      "want CPU from 10m",
		"apiVersion: apps/v1\nkind: deployment":                            `kind is "deployment"`,
		"kind: Service":                                                    "has no Deployment",
		"kind: Deployment\nmetadata:\n  name: {{ .Name }}":                 "is a Helm template",
		strings.Replace(workload, "%", "", 1):                              "image is missing",
		strings.Replace(workload, "%", "{image: '${IMAGE}'}", 1):           "fill it in first",
		strings.Replace(workload, "%", "{image: a, resources: [cpu]}", 1):  "want a mapping",
		strings.Repeat(strings.Replace(workload, "%", "", 1)+"\n---\n", 2): "two workloads named web",
	} {
		if _, err := start(t, source, ""); !strings.Contains(cmp.Or(err, errors.New("")).Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", source, err, want)
		}
	}
}

func TestEachServiceKeepsItsOwnEnvFile(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/compose-mysql.txtar")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder(t, archive.Files...), "scenario.yaml")
	s, err := scenarios.Read(path, func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	web, db := s.Fleet.Service.Env, s.Fleet.Dependencies[0].Env
	if web["THREADS"] != "6" || db["THREADS"] != "2" || db["MARIADB_USER"] != "s3cr3t-user" {
		t.Errorf("web has %v, and db %v", web, db)
	}
	if shown := s.Secrets.Hide("mysql://shop:s3cr3t@db/shop 6"); shown != "${DATABASE_URL} 6" {
		t.Errorf("a message would show %q", shown)
	}
}
