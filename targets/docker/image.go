package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/setpoint/setpoint/targets"
)

// stock has, for each image that is left to the back end, the official one and the one from `make images`.
var stock = map[string][]string{
	targets.PostgresImage: {targets.StockImages[targets.PostgresImage], "setpoint-postgres"},
	targets.RedisImage:    {targets.StockImages[targets.RedisImage], "setpoint-redis"},
}

// StockImage names such an image that is here already, or else pulls the official one.
func (e *Engine) StockImage(ctx context.Context, kind string) (string, error) {
	official := stock[kind][0]
	for _, image := range stock[kind] {
		if _, err := e.client.ImageInspect(ctx, image); err == nil {
			return image, nil
		}
	}
	if err := e.pull(ctx, official); err != nil {
		return "", fmt.Errorf("%w\nwith no registry, `make images` builds one from Debian's packages", err)
	}
	return official, nil
}

// pull tries once, where Testcontainers would retry for a quarter of an hour.
func (e *Engine) pull(ctx context.Context, image string) error {
	var options client.ImagePullOptions
	if _, login, err := testcontainers.DockerImageAuth(ctx, image); err == nil {
		options.RegistryAuth, _ = authconfig.Encode(login)
	}
	progress, err := e.client.ImagePull(ctx, image, options)
	if err == nil {
		err = progress.Wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("image %s is not on this machine and could not be pulled: %w", image, err)
	}
	return nil
}

// Prepare implements targets.Backend.
func (b *Backend) Prepare(ctx context.Context, p targets.Program) (_ targets.Program, err error) {
	switch {
	case p.Build != "":
		p.Image, err = b.build(ctx, p.Build)
		p.Build = ""
	case stock[p.Image] != nil:
		p.Image, err = b.StockImage(ctx, p.Image)
	default:
		if _, missing := b.client.ImageInspect(ctx, p.Image); missing != nil {
			err = b.pull(ctx, p.Image)
		}
	}
	if err != nil {
		return p, err
	}
	image, err := b.client.ImageInspect(ctx, p.Image)
	if err != nil {
		return p, err
	}
	// By its id, the image stays the same even if its tag moves during the run.
	p.Image = image.ID
	if !runsNatively(image.Architecture, b.architecture) {
		p.Emulated = image.Architecture
	}
	if p.Port == 0 && image.Config != nil {
		p.Port = lowestTCP(slices.Collect(maps.Keys(image.Config.ExposedPorts)))
	}
	return p, nil
}

// runsNatively takes an image's architecture as Go names it, and an engine's as the kernel does.
// One that it does not know is taken to.
func runsNatively(image, engine string) bool {
	native, known := map[string][]string{"x86_64": {"amd64", "386"}, "aarch64": {"arm64"}}[engine]
	return !known || image == "" || slices.Contains(native, image)
}

func lowestTCP(exposed []string) (lowest int) {
	for _, spec := range exposed {
		if port, err := strconv.Atoi(strings.TrimSuffix(spec, "/tcp")); err == nil {
			lowest = min(port, cmp.Or(lowest, port))
		}
	}
	return lowest
}

// build takes a folder with a Dockerfile, or the Dockerfile itself.
func (b *Backend) build(ctx context.Context, path string) (string, error) {
	var output targets.Tail
	from := testcontainers.FromDockerfile{
		Context:        path,
		Repo:           "setpoint-build",
		Tag:            strings.ToLower(rand.Text()),
		BuildLogWriter: &output,
		BuildOptionsModifier: func(o *client.ImageBuildOptions) {
			o.Labels = maps.Clone(b.labels)
			o.ForceRemove = true
		},
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		from.Context, from.Dockerfile = filepath.Split(path)
	}
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	tag, err := b.provider.BuildImage(ctx, &testcontainers.ContainerRequest{FromDockerfile: from})
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, &output)
	}
	return tag, nil
}
