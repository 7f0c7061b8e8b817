// Package docker runs programs in containers, through Testcontainers, on a
// network of their own.
package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"
	"github.com/testcontainers/testcontainers-go/network"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// Labels on everything that a back end makes.
const (
	ownerLabel = "setpoint.owner"
	runLabel   = "setpoint.run"
)

// Limits on the wait for the engine.
const (
	connectTimeout = 10 * time.Second
	logsTimeout    = 5 * time.Second
	removeTimeout  = time.Minute
	buildTimeout   = time.Hour
)

// PublishedEnv names the variable that, set to 1, sends traffic through published
// ports even where containers can be reached directly.
const PublishedEnv = "SETPOINT_PUBLISHED_PORTS"

// Engine is a Docker engine that answers.
type Engine struct {
	client       client.APIClient
	cores        units.Cores
	architecture string
}

// ErrNoEngine wraps every failure to connect.
var ErrNoEngine = errors.New("no Docker engine answers")

var configure = sync.OnceFunc(func() {
	log.SetDefault(stdlog.New(io.Discard, "", 0))
	// Ryuk needs a registry and listens on every interface. Labels and Clean do its job.
	_ = os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
})

// Connect finds the engine as `docker` does, or else as Testcontainers does.
func Connect(ctx context.Context) (e *Engine, err error) {
	configure()
	defer func() {
		if cause := recover(); cause != nil { // Testcontainers panics on malformed settings
			e, err = nil, fmt.Errorf("%w: %v", ErrNoEngine, cause)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	namedBy := adoptContext(ctx)
	if err := checkDockerHost(ctx); err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrNoEngine, namedBy, err)
	}
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return nil, ErrNoEngine // its own text names only the last place it looked
	}
	info, err := provider.Client().Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoEngine, err)
	}
	return &Engine{
		client:       provider.Client(),
		cores:        units.Cores(info.Info.NCPU),
		architecture: info.Info.Architecture,
	}, nil
}

// adoptContext sets DOCKER_HOST from the current context, which Testcontainers does not read.
// It says what names the engine.
func adoptContext(ctx context.Context) (namedBy string) {
	if os.Getenv(client.EnvOverrideHost) != "" {
		return client.EnvOverrideHost
	}
	const format = "--format={{.Name}} {{.Endpoints.docker.Host}}"
	out, _ := exec.CommandContext(ctx, "docker", "context", "inspect", format).Output() // with no docker there is none
	name, host, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	if host != "" && name != "default" {
		_ = os.Setenv(client.EnvOverrideHost, host)
	}
	return "the Docker context " + name
}

// checkDockerHost keeps Testcontainers from quietly using another engine than
// the one that was named.
func checkDockerHost(ctx context.Context) error {
	host := os.Getenv(client.EnvOverrideHost)
	if host == "" {
		return nil
	}
	if !isLocal(host) {
		return errors.New("the engine must be on this machine, because ports are published on its loopback only")
	}
	c, err := client.New(client.FromEnv)
	if err == nil {
		defer func() { _ = c.Close() }()
		_, err = c.Ping(ctx, client.PingOptions{})
	}
	if err != nil {
		return errors.New("it cannot be reached") // the client's text would show the variable's value
	}
	return nil
}

func isLocal(dockerHost string) bool {
	u, err := url.Parse(dockerHost)
	if err != nil {
		return false
	}
	return u.Scheme == "unix" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// Backend implements targets.Backend.
type Backend struct {
	*Engine
	labels  map[string]string
	network *testcontainers.DockerNetwork
	// direct is whether containers' own addresses can be reached from here,
	// which saves a proxy's latency and CPU on every request.
	direct bool
}

// Open removes what killed runs left, and makes this run's network.
func (e *Engine) Open(ctx context.Context) (*Backend, error) {
	const shortID = 12 // the characters of a network's id after which Docker names its bridge

	_, _ = e.Clean(ctx) // another run may be cleaning too, and neither depends on it
	labels := map[string]string{ownerLabel: string(targets.Self()), runLabel: strings.ToLower(rand.Text())}
	made, err := network.New(context.WithoutCancel(ctx), network.WithLabels(labels))
	if err != nil {
		return nil, fmt.Errorf("creating a Docker network: %w", err)
	}
	// Trying an address instead could reach some other host that has it.
	_, err = net.InterfaceByName("br-" + made.ID[:shortID])
	direct := err == nil && os.Getenv(PublishedEnv) != "1"
	return &Backend{Engine: e, labels: labels, network: made, direct: direct}, nil
}

// Cores implements targets.Backend.
func (b *Backend) Cores() units.Cores { return b.cores }

// Close implements targets.Backend.
func (b *Backend) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	_, err := b.remove(ctx, func(labels map[string]string) bool { return labels[runLabel] == b.labels[runLabel] })
	return err
}
