package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	c, err := testcontainers.GenericContainer(ctx, testcontainers.GenericContainerRequest{ContainerRequest: b.request(p), Started: true})
	if err != nil {
		return nil, errors.Join(err, testcontainers.TerminateContainer(c, testcontainers.StopTimeout(0)))
	}
	in := watch(b.Engine, c)
	if in.peer = net.JoinHostPort(p.Name, strconv.Itoa(p.Port)); p.Port == 0 {
		return in, nil
	}
	details, err := c.Inspect(ctx)
	if err != nil {
		return nil, errors.Join(err, in.Stop(0))
	}
	// A container that has ended already has neither address, and is seen to have exited.
	settings := details.NetworkSettings
	if endpoint := settings.Networks[b.network.Name]; b.direct && endpoint != nil && endpoint.IPAddress.IsValid() {
		in.addr = net.JoinHostPort(endpoint.IPAddress.String(), strconv.Itoa(p.Port))
	} else if published := settings.Ports[tcp(p.Port)]; len(published) > 0 {
		in.addr = net.JoinHostPort(loopback.String(), published[0].HostPort)
	}
	return in, nil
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
	r := testcontainers.ContainerRequest{
		Image: p.Image, Entrypoint: p.Command, Cmd: p.Args, Env: p.Env,
		Labels:         maps.Clone(b.labels),
		Networks:       []string{b.network.Name},
		NetworkAliases: map[string][]string{b.network.Name: {p.Name}},
		ExposedPorts:   []string{port.String()},
		HostConfigModifier: func(h *container.HostConfig) {
			h.PortBindings = mobynet.PortMap{port: {{HostIP: loopback}}}
			if !p.LimitLater {
				h.NanoCPUs = nanoCPUs(p.CPULimit)
			}
			h.Memory, h.MemorySwap = int64(p.Memory), int64(p.Memory)
			for _, v := range p.Volumes {
				h.Mounts = append(h.Mounts, mount.Mount{Type: mount.TypeBind, Source: v.Source, Target: v.Target, ReadOnly: v.ReadOnly})
			}
			// A service that logs every request must not fill the disk.
			h.LogConfig = container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "10m", "max-file": "2"}}
		},
	}
	if pg := p.Postgres; pg != nil {
		for i, file := range pg.Init {
			r.Files = append(r.Files, testcontainers.ContainerFile{
				HostFilePath:      file,
				ContainerFilePath: fmt.Sprintf("/docker-entrypoint-initdb.d/%03d.sql", i),
				FileMode:          0o644,
			})
		}
	}
	return r
}

func nanoCPUs(c units.Cores) int64 { return int64(math.Round(float64(c) * 1e9)) }
