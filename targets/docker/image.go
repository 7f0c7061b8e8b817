package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuguy83/dockercfg"
	"github.com/distribution/reference"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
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
	for _, image := range stock[kind] {
		if e.has(ctx, image) {
			return image, nil
		}
	}
	official, err := e.obtain(ctx, stock[kind][0])
	if err != nil {
		return "", fmt.Errorf("%w\nwith no registry, `make images` builds one from Debian's packages", err)
	}
	return official, nil
}

func (e *Engine) has(ctx context.Context, image string) bool {
	_, err := e.client.ImageInspect(ctx, image)
	return err == nil
}

// obtain gives the name under which an image is on this machine, once it has pulled one that is not.
func (e *Engine) obtain(ctx context.Context, image string) (string, error) {
	if e.has(ctx, image) {
		return image, nil
	}
	image = mirrored(image, hubPrefix())
	if e.has(ctx, image) {
		return image, nil
	}
	return image, e.pull(ctx, image)
}

// hubPrefix is the mirror that Testcontainers is set to use for images that name no registry.
func hubPrefix() string { return testcontainers.ReadConfig().Config.HubImageNamePrefix }

func mirrored(image, prefix string) string {
	first, _, hasFolder := strings.Cut(image, "/")
	if hasFolder && (strings.ContainsAny(first, ".:") || first == "localhost") {
		return image
	}
	return path.Join(prefix, image)
}

// unmirrored spells an image's id so that it comes out as it is when Testcontainers joins the prefix to it,
// which it does to ids too, and cannot be told not to.
func unmirrored(id, prefix string) string {
	if prefix == "" {
		return id
	}
	return strings.Repeat("../", strings.Count(path.Clean(prefix), "/")+1) + id
}

// pull tries once, where Testcontainers would retry for a quarter of an hour.
func (e *Engine) pull(ctx context.Context, image string) error {
	login, loginErr := loginFor(image)
	progress, err := e.client.ImagePull(ctx, image, client.ImagePullOptions{RegistryAuth: login})
	if err == nil {
		err = progress.Wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("image %s is not on this machine and could not be pulled: %w", image, errors.Join(err, loginErr))
	}
	return nil
}

// loginFor asks only for the image's own registry, where Testcontainers asks every credential helper.
func loginFor(image string) (string, error) {
	name, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "", nil // the engine says what is wrong with it
	}
	login := registry.AuthConfig{ServerAddress: dockercfg.ResolveRegistryHost(reference.Domain(name))}
	login.Username, login.Password, err = dockercfg.GetRegistryCredentials(login.ServerAddress)
	if err != nil {
		return "", fmt.Errorf("the login for its registry could not be read: %w", err)
	}
	if login.Username == "" {
		login.IdentityToken, login.Password = login.Password, ""
	}
	return authconfig.Encode(login)
}

// Prepare implements targets.Backend.
func (b *Backend) Prepare(ctx context.Context, p targets.Program) (_ targets.Program, err error) {
	switch {
	case p.Build != "":
		p.Image, err = b.build(ctx, recipeOf(p))
		p.Build = ""
	case stock[p.Image] != nil:
		p.Image, err = b.StockImage(ctx, p.Image)
	default:
		p.Image, err = b.obtain(ctx, p.Image)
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
