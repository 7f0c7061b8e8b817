// Package starter writes a first scenario from what a team has already: an image,
// a Dockerfile, a compose file or a Deployment. It never looks at the environment,
// so no secret can get from there into the file.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/setpoint/setpoint/controller/manifest"
)

// Options say what to start from.
type Options struct {
	// From is an image, a file or a folder. Empty is the current folder, or
	// failing that the built-in sample.
	From string
	// Service picks one of several.
	Service string
	// To is where the scenario will be saved. Its paths are relative to that.
	To string
	// Self is this program, which serves the sample.
	Self string
}

// Starter is a scenario that parses.
type Starter struct {
	Text []byte
	// Subject says what it is of.
	Subject string
	// Notes say what was left out or assumed. Text has them as comments.
	Notes []string
}

// New drafts a scenario, and writes nothing.
func New(ctx context.Context, o Options) (*Starter, error) {
	to, err := filepath.Abs(o.To)
	if err != nil {
		return nil, err
	}
	d := &draft{to: to, platform: "builtin", required: map[string]bool{}}
	if err := d.read(ctx, o); err != nil {
		return nil, err
	}
	return d.finish()
}

var (
	// inFolder is what a folder is searched for, in Compose's own order.
	inFolder   = []string{"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml", "Dockerfile"}
	dockerfile = regexp.MustCompile(`(?i)(^|\.)(docker|container)file(\.|$)`)
	fileLike   = regexp.MustCompile(`(?i)^[./~]|\.(ya?ml|json)$|(^|/)dockerfile$`)
)

func (d *draft) read(ctx context.Context, o Options) error {
	from := cmp.Or(o.From, ".")
	info, err := os.Stat(from)
	if err != nil && fileLike.MatchString(from) {
		return err
	} else if err != nil {
		return cmp.Or(d.image(from), o.onlyOne())
	}
	if info.IsDir() {
		i := slices.IndexFunc(inFolder, func(name string) bool { return exists(filepath.Join(from, name)) })
		if i < 0 && o.From == "" {
			d.sample(o.Self)
			return o.onlyOne()
		} else if i < 0 {
			return fmt.Errorf("the folder %s has no compose file or Dockerfile: name a manifest in it, or an image with its tag", from)
		}
		from = filepath.Join(from, inFolder[i])
	}
	abs, err := filepath.Abs(from)
	if err != nil {
		return err
	}
	if dockerfile.MatchString(filepath.Base(from)) {
		d.name, d.subject, d.service.Build = filepath.Base(filepath.Dir(abs)), "the image that "+filepath.Base(abs)+" builds", d.relative(abs)
		return o.onlyOne()
	}
	data, err := readFile(from)
	if err != nil {
		return err
	}
	f := manifest.Parse(from, data)
	switch {
	case f.Err() != nil:
		return f.Err()
	case slices.ContainsFunc(f.Objects, func(n manifest.Node) bool { return n.Kind() != "" }):
		return d.deployment(f, abs, o.Service)
	case slices.ContainsFunc(f.Objects, func(n manifest.Node) bool { return n.Get("services").Exists() }):
		return d.compose(ctx, from, abs, data, o.Service)
	}
	return fmt.Errorf("%s has neither services nor a kind: want a compose file, a Deployment, or an image with its tag", from)
}

func (o Options) onlyOne() error {
	if o.Service != "" {
		return errors.New("--service picks from a compose file or a manifest, and this is neither")
	}
	return nil
}

func (d *draft) image(name string) error {
	ref, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return fmt.Errorf("%q is neither a file nor the name of an image, such as shop:1.4", name)
	}
	d.name, d.subject, d.service.Image = path.Base(reference.Path(ref)), "the image "+name, literal(name)
	return nil
}

func (d *draft) sample(self string) {
	d.name, d.subject = "sample shop", "the built-in sample"
	d.service = program{
		Command: []text{literal(self), "sample", "serve", "--cpu", "130m"},
		Ready:   "/healthz", CPU: cpu{Limit: "130m"},
	}
	d.setup = []text{literal(self), "sample", "migrate"}
	d.request = `{path: "/items/{{id}}", ranges: {id: 0..99}}`
	d.note("This folder has no compose file or Dockerfile, so the service is Setpoint's sample. Replace service, setup and requests with yours.")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readFile(path string) ([]byte, error) {
	const limit = 8 << 20
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of 8 MiB", path)
	}
	return data, err
}

// supporting matches the images that stand beside a service, and are seldom the one to scale.
var supporting = regexp.MustCompile(`(^|[/-])(postgres(ql)?|postgis|pgvector|timescaledb|pgbouncer|mysql|mariadb|mongo(db)?|redis|valkey|memcached|` +
	`rabbitmq|kafka|zookeeper|nats|elasticsearch|opensearch|minio|nginx|traefik|haproxy|caddy|adminer|pgadmin4|mailhog|mailpit|prometheus|grafana)([:@]|$)`)

// narrow keeps the names that pass, unless none does.
func narrow(names []string, passes func(string) bool) []string {
	if kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !passes(name) }); len(kept) > 0 {
		return kept
	}
	return names
}

// pick is the one that was asked for, or else the only likely one.
func pick(file, asked string, all, likely []string) (string, error) {
	switch {
	case slices.Contains(all, asked):
		return asked, nil
	case asked != "":
		return "", fmt.Errorf("--service is %q, and %s has %s", asked, file, strings.Join(all, ", "))
	case len(likely) != 1:
		return "", fmt.Errorf("%s has %s: say which to calibrate with --service", file, strings.Join(all, ", "))
	}
	return likely[0], nil
}
