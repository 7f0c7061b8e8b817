// Package starter writes a first scenario from what a team has already: an image,
// a Dockerfile, a compose file, a Deployment, a chart or an overlay, and an access log or some recorded requests.
// It never
// looks at the environment, so no secret can get from there into the file.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/controller/render"
)

// Options say what to start from.
type Options struct {
	// From is an image, a file or a folder. Empty is the current folder, or
	// failing that the built-in sample.
	From string
	// Service picks one of several.
	Service string
	// Port picks one of the service's.
	Port int
	// Values are a Helm chart's files of them.
	Values []string
	// Log is an access log, which gives the requests and the load. Upstream picks one service's from it.
	Log, Upstream string
	// Requests is a HAR file or a file of curl commands, whose requests replace any from the log.
	Requests string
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
	d := &draft{to: to, platform: "builtin", required: map[string]bool{}, port: o.Port}
	if o.Log == "" && isLog(o.From) {
		o.From, o.Log = "", o.From
	}
	if o.Requests == "" && isRecording(o.From) {
		o.From, o.Requests = "", o.From
	}
	if err := d.read(ctx, o); err != nil {
		return nil, err
	}
	if err := d.takeLog(o); err != nil {
		return nil, err
	}
	if err := d.takeRequests(o); err != nil {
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
	from := render.FolderOf(cmp.Or(o.From, "."))
	info, err := os.Stat(from)
	d.service.Port = o.Port
	switch {
	case err != nil && fileLike.MatchString(from):
		return err
	case err != nil:
		return cmp.Or(d.image(from), o.refuseService())
	case info.IsDir():
		return d.fromFolder(ctx, from, o)
	case len(o.Values) > 0:
		return errors.New("--values is for a Helm chart: give the folder that has Chart.yaml")
	}
	return d.fromFile(ctx, from, o)
}

func (d *draft) fromFolder(ctx context.Context, folder string, o Options) error {
	files := os.DirFS(folder)
	toRender := render.IsChart(files) || render.IsOverlay(files) || len(o.Values) > 0
	for _, name := range inFolder {
		if file := filepath.Join(folder, name); exists(file) && !toRender {
			return d.fromFile(ctx, file, o)
		}
	}
	if o.From == "" && !toRender {
		d.sample(o.Self)
		return o.refuseService()
	}
	o.From = folder
	err := d.fromRendered(o)
	if errors.Is(err, render.ErrNoManifests) {
		return fmt.Errorf("the folder %s has no compose file or Dockerfile, and no chart, overlay or manifest: "+
			"name one, or an image with its tag", folder)
	}
	return err
}

func (d *draft) fromRendered(o Options) error {
	dir, err := platforms.Resolve(o.From)
	if err != nil {
		return err
	}
	values, err := platforms.NamedFrom(dir, o.Values)
	if err != nil {
		return err
	}
	r, err := render.Folder(controller.Folder{Dir: dir}, values)
	if err != nil {
		return err
	}
	if len(r.Unused) > 0 {
		d.note("The chart is rendered with its defaults. If you deploy it with %s, give that with --values.",
			strings.Join(r.Unused, " or "))
	}
	return d.deployment(r.File, o)
}

func (d *draft) fromFile(ctx context.Context, from string, o Options) error {
	abs, err := filepath.Abs(from)
	if err != nil {
		return err
	}
	if dockerfile.MatchString(filepath.Base(from)) {
		d.name = filepath.Base(filepath.Dir(abs))
		d.subject = "the image that " + filepath.Base(abs) + " builds"
		d.service.Build = &build{Context: d.relative(abs)}
		return o.refuseService()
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
		whole := render.CheckWhole(controller.Folder{Dir: filepath.Dir(abs)}, filepath.Base(abs))
		return cmp.Or(whole, d.deployment(f, o))
	case slices.ContainsFunc(f.Objects, func(n manifest.Node) bool { return n.Get("services").Exists() }):
		return d.compose(ctx, from, o)
	}
	return fmt.Errorf("%s has neither services nor a kind: "+
		"want a compose file, a Deployment, or an image with its tag", from)
}

// refuseService is for a source that has only one service.
func (o Options) refuseService() error {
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
	d.name = path.Base(reference.Path(ref))
	d.subject = "the image " + name
	d.service.Image = literal(name)
	return nil
}

func (d *draft) sample(self string) {
	const sampleCPU = "130m" // assumed: small, so that several replicas fit on a laptop
	d.isSample = true
	d.name = "sample shop"
	d.subject = "the built-in sample"
	d.service = program{
		Command: []text{literal(self), "sample", "serve", "--cpu", sampleCPU},
		Ready:   "/healthz",
		CPU:     cpu{Limit: sampleCPU},
	}
	d.setup = []text{literal(self), "sample", "migrate"}
	d.requests = []string{`- {path: "/items/{{id}}", ranges: {id: 0..99}}`}
	d.note("This folder has no compose file or Dockerfile, so the service is Setpoint's sample. " +
		"Replace service, setup and requests with yours.")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readFile(path string) ([]byte, error) {
	return controller.ReadText(controller.Folder{}, path)
}
