package docker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/build"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/setpoint/setpoint/targets"
)

// recipe is all that a build is given. Its Dockerfile is a whole path.
type recipe struct {
	context string
	targets.BuildOptions
}

func recipeOf(p targets.Program) recipe {
	r := recipe{context: p.Build}
	if p.BuildOptions != nil {
		r.BuildOptions = *p.BuildOptions
	}
	if info, err := os.Stat(p.Build); err == nil && !info.IsDir() {
		r.context, r.Dockerfile = filepath.Dir(p.Build), p.Build
	}
	if r.Dockerfile == "" {
		r.Dockerfile = filepath.Join(r.context, "Dockerfile")
	}
	return r
}

// build uses BuildKit: through buildx, as `docker build` does, or where that is missing through the engine.
func (b *Backend) build(ctx context.Context, r recipe) (tag string, err error) {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	tag = "setpoint-build:" + strings.ToLower(rand.Text())
	if exec.CommandContext(ctx, "docker", "buildx", "version").Run() == nil {
		return tag, b.buildx(ctx, r, tag)
	}
	if err := b.buildInEngine(ctx, r, tag); err != nil {
		return "", fmt.Errorf("%w\ninstall Docker's buildx plugin to see a build's output", err)
	}
	return tag, nil
}

func (b *Backend) buildx(ctx context.Context, r recipe, tag string) error {
	args := []string{"buildx", "build", "--load", "--progress=plain", "--tag=" + tag, "--file=" + r.Dockerfile}
	if r.Target != "" {
		args = append(args, "--target="+r.Target)
	}
	for flag, values := range map[string]map[string]string{"--label=": b.labels, "--build-arg=": r.Args} {
		for name, value := range values {
			args = append(args, flag+name+"="+value)
		}
	}
	var output targets.Tail
	cmd := exec.CommandContext(ctx, "docker", append(args, r.context)...)
	cmd.Env = append(os.Environ(), client.EnvOverrideHost+"="+b.client.DaemonHost())
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it stops the plugin
	cmd.WaitDelay = logsTimeout
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the build failed: %w\n%s", err, &output)
	}
	return nil
}

var baseImage = regexp.MustCompile(`(?im)^(?:#\s*syntax\s*=\s*|\s*FROM\s+(?:--\S+\s+)*)(\S+)(?:\s+AS\s+(\S+))?`)

// pullBases gets what a Dockerfile starts from, since the engine's BuildKit has no login of its own.
func (b *Backend) pullBases(ctx context.Context, r recipe) (missing error) {
	text, _ := os.ReadFile(r.Dockerfile) // the build reports one that cannot be read
	stages := []string{"scratch"}
	for _, found := range baseImage.FindAllStringSubmatch(string(text), -1) {
		image := os.Expand(found[1], func(name string) string { return r.Args[name] })
		if !slices.Contains(stages, image) && !b.has(ctx, image) {
			missing = errors.Join(missing, b.pull(ctx, image))
		}
		stages = append(stages, found[2], image)
	}
	return missing
}

func (b *Backend) buildInEngine(ctx context.Context, r recipe, tag string) error {
	missing := b.pullBases(ctx, r) // the build may not need them all
	dockerfile, _ := filepath.Rel(r.context, r.Dockerfile)
	from := testcontainers.FromDockerfile{Context: r.context, Dockerfile: dockerfile}
	archive, err := (&testcontainers.ContainerRequest{FromDockerfile: from}).GetContext()
	if err != nil {
		return err
	}
	options := client.ImageBuildOptions{
		Version: build.BuilderBuildKit, Tags: []string{tag}, Labels: maps.Clone(b.labels), ForceRemove: true,
		Dockerfile: dockerfile, Target: r.Target, BuildArgs: map[string]*string{},
	}
	for name, value := range r.Args {
		options.BuildArgs[name] = &value
	}
	progress, err := b.client.ImageBuild(ctx, archive, options)
	if err != nil {
		return err
	}
	defer func() { _ = progress.Body.Close() }()
	for stream := json.NewDecoder(progress.Body); ; {
		var message struct{ Error string }
		switch err := stream.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != "":
			return errors.Join(errors.New("the build failed: "+message.Error), missing)
		}
	}
}
