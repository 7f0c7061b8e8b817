package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// instance is a container.
type instance struct {
	client         client.APIClient
	container      testcontainers.Container
	id, addr, peer string

	exited chan struct{}
	exit   error

	// limit may be more than the engine's cores, which are the most that it takes as a quota.
	limit, cores units.Cores
	paused       bool

	stats *json.Decoder
	// skew turns the engine's clock into ours. They differ under Docker Desktop.
	skew time.Duration
}

func watch(e *Engine, c testcontainers.Container) *instance {
	in := &instance{client: e.client, cores: e.cores, container: c, id: c.GetContainerID(), exited: make(chan struct{})}
	go func() {
		defer close(in.exited)
		in.exit = in.wait()
	}()
	return in
}

// wait returns when the container has ended, with nil only for status 0.
func (in *instance) wait() error {
	ctx := context.Background() // the wait ends with the container
	options := client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning}
	wait := in.client.ContainerWait(ctx, in.id, options)
	select {
	case err := <-wait.Error:
		return fmt.Errorf("%w: %w", targets.ErrBackendLost, err)
	case result := <-wait.Result:
		if state, err := in.container.State(ctx); err == nil && state.OOMKilled {
			return errors.New("killed for exceeding its memory limit")
		}
		if result.StatusCode != 0 {
			return fmt.Errorf("exit status %d", result.StatusCode)
		}
		return nil
	}
}

func (in *instance) Peer() string            { return in.peer }
func (in *instance) Addr() string            { return in.addr }
func (in *instance) Exited() <-chan struct{} { return in.exited }
func (in *instance) Exit() error             { return in.exit }

// Sample reads a stream, because a single request would wait for the engine's
// next collection anyway. The stream ends with the context of the first call.
func (in *instance) Sample(ctx context.Context) (targets.Sample, error) {
	first := in.stats == nil
	if first {
		stream, err := in.client.ContainerStats(ctx, in.id, client.ContainerStatsOptions{Stream: true})
		if err != nil {
			return targets.Sample{}, err
		}
		in.stats = json.NewDecoder(stream.Body)
	}
	var s container.StatsResponse
	if err := in.stats.Decode(&s); err != nil {
		return targets.Sample{}, err
	}
	if s.Read.IsZero() {
		return targets.Sample{}, errors.New("the container has stopped")
	}
	if first {
		in.skew = time.Since(s.Read)
	}
	// The working set, as Kubernetes counts it, under either version of cgroups.
	inactive := max(s.MemoryStats.Stats["total_inactive_file"], s.MemoryStats.Stats["inactive_file"])
	return targets.Sample{
		At:     s.Read.Add(in.skew),
		CPU:    time.Duration(s.CPUStats.CPUUsage.TotalUsage),
		Memory: units.Bytes(s.MemoryStats.Usage) - units.Bytes(inactive),

		Throttled: s.CPUStats.ThrottlingData.ThrottledPeriods,
	}, nil
}

func (in *instance) LimitCPU(ctx context.Context, limit units.Cores) error {
	in.limit = limit
	return in.quota(ctx, limit)
}

func (in *instance) Throttle(ctx context.Context, share units.Share) error {
	const least = 0.01 // cores: the smallest quota that Docker takes
	if share == 0 {
		in.paused = true
		_, err := in.client.ContainerPause(ctx, in.id, client.ContainerPauseOptions{})
		return err
	}
	if in.paused {
		in.paused = false
		if _, err := in.client.ContainerUnpause(ctx, in.id, client.ContainerUnpauseOptions{}); err != nil {
			return err
		}
	}
	whole := cmp.Or(in.limit, in.cores)
	return in.quota(ctx, max(least, units.Cores(share)*whole))
}

func (in *instance) quota(ctx context.Context, limit units.Cores) error {
	resources := &container.Resources{NanoCPUs: nanoCPUs(min(limit, in.cores))}
	_, err := in.client.ContainerUpdate(ctx, in.id, client.ContainerUpdateOptions{Resources: resources})
	return err
}

func (in *instance) Logs() string {
	ctx, cancel := context.WithTimeout(context.Background(), logsTimeout)
	defer cancel()
	options := client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: strconv.Itoa(targets.LogLines)}
	logs, err := in.client.ContainerLogs(ctx, in.id, options)
	if err != nil {
		return "(its logs could not be read)"
	}
	defer func() { _ = logs.Close() }()
	var tail targets.Tail
	_, _ = stdcopy.StdCopy(&tail, &tail, logs) // whatever arrived is worth showing
	return tail.String()
}

func (in *instance) Stop(grace time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), grace+removeTimeout)
	defer cancel()
	return in.container.Terminate(ctx, testcontainers.StopTimeout(grace))
}
