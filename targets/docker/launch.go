package docker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net"
	"net/netip"
	"strconv"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	mobynet "github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Launch implements targets.Backend.
func (b *Backend) Launch(ctx context.Context, p targets.Program) (targets.Instance, error) {
	request := testcontainers.GenericContainerRequest{ContainerRequest: b.request(p), Started: true}
	c, err := testcontainers.GenericContainer(ctx, request)
	if err != nil {
		return nil, errors.Join(err, testcontainers.TerminateContainer(c, testcontainers.StopTimeout(0)))
	}
	in := watch(b.Engine, c)
	in.peer = net.JoinHostPort(p.Name, strconv.Itoa(p.Port))
	if p.Port == 0 {
		return in, nil
	}
	details, err := c.Inspect(ctx)
	if err != nil {
		return nil, errors.Join(err, in.Stop(0))
	}
	in.addr = b.address(details.NetworkSettings, p.Port)
	return in, nil
}

// address is where the harness reaches a container's port: its own address, or else the published one.
// A container that has ended already has neither, and is seen to have exited.
func (b *Backend) address(settings *container.NetworkSettings, port int) string {
	endpoint := settings.Networks[b.network.Name]
	if b.direct && endpoint != nil && endpoint.IPAddress.IsValid() {
		return net.JoinHostPort(endpoint.IPAddress.String(), strconv.Itoa(port))
	}
	if published := settings.Ports[tcp(port)]; len(published) > 0 {
		return net.JoinHostPort(loopback.String(), published[0].HostPort)
	}
	return ""
}

func tcp(port int) mobynet.Port { return mobynet.MustParsePort(strconv.Itoa(port) + "/tcp") }

func (b *Backend) request(p targets.Program) testcontainers.ContainerRequest {
	if p.Port > 0 {
		p = p.WithPort(p.Port)
	}
	p = p.WithPostgres()
	// With no port named, Testcontainers publishes all of the image's on every
	// interface. So one always is, even if nothing listens there.
	const discard = 9
	port := tcp(cmp.Or(p.Port, discard))
	return testcontainers.ContainerRequest{
		Image:              unmirrored(p.Image, hubPrefix()),
		Entrypoint:         p.Command,
		Cmd:                p.Args,
		Env:                p.Env,
		Files:              initFiles(p.Postgres),
		Labels:             maps.Clone(b.labels),
		Networks:           []string{b.network.Name},
		NetworkAliases:     map[string][]string{b.network.Name: {p.Name}},
		ExposedPorts:       []string{port.String()},
		ConfigModifier:     func(c *container.Config) { c.WorkingDir = p.Workdir },
		HostConfigModifier: func(h *container.HostConfig) { configureHost(h, p, port) },
	}
}

// configureHost gives a container its published port, its limits and its volumes.
func configureHost(h *container.HostConfig, p targets.Program, port mobynet.Port) {
	h.PortBindings = mobynet.PortMap{port: {{HostIP: loopback}}}
	if !p.LimitLater {
		h.NanoCPUs = nanoCPUs(p.CPULimit)
	}
	h.Memory = int64(p.Memory)
	h.MemorySwap = int64(p.Memory) // memory and swap together, so there is no swap
	for _, v := range p.Volumes {
		bind := mount.Mount{Type: mount.TypeBind, Source: v.Source, Target: v.Target, ReadOnly: v.ReadOnly}
		h.Mounts = append(h.Mounts, bind)
	}
	// A service that logs every request must not fill the disk.
	logLimits := map[string]string{"max-size": "10m", "max-file": "2"}
	h.LogConfig = container.LogConfig{Type: "json-file", Config: logLimits}
}

// initFiles are those that PostgreSQL's image runs on a new database, in the order of their names.
func initFiles(pg *targets.Postgres) (files []testcontainers.ContainerFile) {
	if pg == nil {
		return nil
	}
	for i, file := range pg.Init {
		files = append(files, testcontainers.ContainerFile{
			HostFilePath:      file,
			ContainerFilePath: targets.InitDir + targets.InitName(i),
			FileMode:          0o644,
		})
	}
	return files
}

func nanoCPUs(c units.Cores) int64 { return int64(math.Round(float64(c) * 1e9)) }
