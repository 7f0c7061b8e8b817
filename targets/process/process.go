// Package process runs programs as local processes. It can enforce neither CPU
// nor memory limits.
package process

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// Backend implements targets.Backend.
type Backend struct {
	table table

	mu    sync.Mutex
	ports map[int]bool
	dirs  []string
}

// New returns a back end that has started nothing.
func New() *Backend { return &Backend{ports: map[int]bool{}} }

// Cores implements targets.Backend. GOMAXPROCS allows for a quota on the harness.
func (*Backend) Cores() units.Cores { return units.Cores(runtime.GOMAXPROCS(0)) }

// Prepare implements targets.Backend.
func (*Backend) Prepare(_ context.Context, p targets.Program) (targets.Program, error) {
	var err error
	if p.Postgres != nil {
		_, err = postgresBin()
	} else {
		_, err = Find(p.Command[0], p.Dir)
	}
	return p, err
}

// Find locates an executable: on PATH for a bare name, and otherwise from dir.
func Find(name, dir string) (string, error) {
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = dir + "/" + name
	}
	return exec.LookPath(name)
}

// Launch implements targets.Backend.
func (b *Backend) Launch(ctx context.Context, p targets.Program) (targets.Instance, error) {
	port, err := b.freePort()
	if err != nil {
		return nil, err
	}
	if p.Postgres != nil {
		return b.launchPostgres(ctx, *p.Postgres, port)
	}
	p = p.WithPort(port)
	path, err := Find(p.Command[0], p.Dir)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, slices.Concat(p.Command[1:], p.Args)...)
	cmd.Dir = p.Dir
	cmd.Env = cmd.Environ()
	for k, v := range p.Env {
		cmd.Env = append(cmd.Env, k+"="+v)
	}
	return b.start(cmd, port, syscall.SIGTERM)
}

// freePort never repeats itself, because a program may be slow to take its port.
func (b *Backend) freePort() (int, error) {
	const attempts = 100 // a limit
	b.mu.Lock()
	defer b.mu.Unlock()
	for range attempts {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, err
		}
		port := l.Addr().(*net.TCPAddr).Port
		if err := l.Close(); err != nil {
			return 0, err
		}
		if !b.ports[port] {
			b.ports[port] = true
			return port, nil
		}
	}
	return 0, errors.New("no free port")
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// Close implements targets.Backend.
func (b *Backend) Close() error {
	var errs []error
	for _, dir := range b.dirs {
		errs = append(errs, os.RemoveAll(dir))
	}
	return errors.Join(errs...)
}
