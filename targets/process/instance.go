package process

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

const (
	// pipeWait is a limit on the wait for an ended process's output, since a child may outlive it and hold the pipe.
	pipeWait = 200 * time.Millisecond
	// sampleInterval is assumed. All instances wake on the same multiples of it and share one reading of the table.
	sampleInterval = 500 * time.Millisecond
)

// instance is a process and its children, in a group of their own so that
// Ctrl-C reaches only the harness.
type instance struct {
	pid    int
	addr   string
	signal syscall.Signal
	table  *table
	logs   targets.Tail
	exited chan struct{}
	exit   error
	// release ends its throttling, if it has any.
	release func()
}

func (b *Backend) start(cmd *exec.Cmd, port int, stop syscall.Signal) (targets.Instance, error) {
	in := &instance{
		addr:    loopback(port),
		signal:  stop,
		table:   &b.table,
		exited:  make(chan struct{}),
		release: func() {},
	}
	cmd.Stdout, cmd.Stderr = &in.logs, &in.logs
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.WaitDelay = pipeWait
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	in.pid = cmd.Process.Pid
	guard, input, err := startGuard(in.pid)
	if err != nil {
		_ = syscall.Kill(-in.pid, syscall.SIGKILL)
		_ = cmd.Wait()
		return nil, err
	}
	go func() {
		defer close(in.exited)
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			in.exit = err
		}
		_ = input.Close()
		_ = guard.Wait() // it fails when the group is empty already
	}()
	return in, nil
}

// startGuard starts a shell that kills a process group when its input closes.
// The kernel closes it even if the harness is killed, so no replica outlives a run.
func startGuard(group int) (*exec.Cmd, io.Closer, error) {
	guard := exec.Command("/bin/sh", "-c", `read line; kill -s KILL -- "-$1"`, "setpoint-guard", strconv.Itoa(group))
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := guard.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return guard, input, guard.Start()
}

func (in *instance) Peer() string            { return in.addr }
func (in *instance) Addr() string            { return in.addr }
func (in *instance) Exited() <-chan struct{} { return in.exited }
func (in *instance) Exit() error             { return in.exit }
func (in *instance) Logs() string            { return in.logs.String() }

func (*instance) LimitCPU(context.Context, units.Cores) error { return errors.ErrUnsupported }

func (in *instance) Sample(ctx context.Context) (targets.Sample, error) {
	next := time.Now().Truncate(sampleInterval).Add(sampleInterval)
	select {
	case <-ctx.Done():
		return targets.Sample{}, ctx.Err()
	case <-time.After(time.Until(next)):
		return in.table.tree(in.pid, next)
	}
}

func (in *instance) Stop(grace time.Duration) error {
	for _, signal := range []syscall.Signal{in.signal, syscall.SIGKILL} {
		select {
		case <-in.exited:
			return nil
		default:
			_ = syscall.Kill(-in.pid, signal) // fails only if it has just ended
		}
		select {
		case <-in.exited:
		case <-time.After(grace):
		}
	}
	<-in.exited
	return nil
}
