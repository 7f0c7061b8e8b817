package targets

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// RemoteBackend has one instance, which stands for all the replicas behind an address. Launching it and
// stopping it do nothing to them. Its usage is their mean, as far as their metrics show it.
type RemoteBackend struct {
	spec   Spec
	client *client
	// processes is the most that have answered for the metrics.
	processes atomic.Int64
}

// NewRemoteBackend needs a spec that has a Remote.
func NewRemoteBackend(spec Spec) (*RemoteBackend, error) {
	c, err := newClient(spec.Service.Transport)
	return &RemoteBackend{spec: spec, client: c}, err
}

// Processes counts those that have answered for the metrics. More than there should be replicas
// means that the fleet is not as it was described.
func (b *RemoteBackend) Processes() int { return int(b.processes.Load()) }

// Prepare implements Backend.
func (*RemoteBackend) Prepare(_ context.Context, p Program) (Program, error) { return p, nil }

// Launch implements Backend.
func (b *RemoteBackend) Launch(context.Context, Program) (Instance, error) {
	return &remoteInstance{RemoteBackend: b, last: map[float64]Sample{}}, nil
}

// Cores implements Backend.
func (*RemoteBackend) Cores() units.Cores { return 0 }

// Close implements Backend.
func (*RemoteBackend) Close() error { return nil }

type remoteInstance struct {
	*RemoteBackend
	// last has the latest reading of each process, by when it started.
	last map[float64]Sample
	mean Sample
	// shown is set once its metrics have had a process's CPU.
	shown bool
}

func (r *remoteInstance) Addr() string                              { return r.spec.Remote.Addr }
func (r *remoteInstance) Peer() string                              { return r.Addr() }
func (*remoteInstance) LimitCPU(context.Context, units.Cores) error { return errors.ErrUnsupported }
func (*remoteInstance) Throttle(context.Context, units.Share) error { return errors.ErrUnsupported }
func (*remoteInstance) Exited() <-chan struct{}                     { return nil }
func (*remoteInstance) Exit() error                                 { return nil }
func (*remoteInstance) Logs() string                                { return "" }
func (*remoteInstance) Stop(time.Duration) error                    { return nil }

// Ready and Steps make it Managed, so that it is sent no probes.
func (*remoteInstance) Ready() error                { return nil }
func (*remoteInstance) Steps(context.Context) Steps { return Steps{} }

// Every Prometheus client library has these.
var (
	processCPU    = Selector{name: "process_cpu_seconds_total"}
	processStart  = Selector{name: "process_start_time_seconds"}
	processMemory = Selector{name: "process_resident_memory_bytes"}
)

var errNoUsage = errors.New("its metrics do not show what a replica uses")

// Sample has the rate of each process that has been read twice. A balancer gives the scrapes to any of them.
func (r *remoteInstance) Sample(ctx context.Context) (Sample, error) {
	const mostScrapes = 8 // a limit on what is added to the load, each second
	for {
		began := time.Now()
		var rates, sum float64
		read := map[float64]bool{}
		for n := 0; n < mostScrapes && len(read) < r.spec.Remote.Replicas; n++ {
			rate, known, err := r.scrapeOne(ctx, read)
			if err != nil {
				return Sample{}, err
			}
			if known {
				rates++
				sum += rate
			}
		}
		if rates > 0 && !r.mean.At.IsZero() {
			r.mean.CPU += units.Times(began.Sub(r.mean.At), sum/rates)
		}
		if rates > 0 {
			r.mean.At = began
		}
		select {
		case <-ctx.Done():
			return Sample{}, context.Cause(ctx)
		case <-time.After(time.Second - time.Since(began)):
		}
		if rates > 0 {
			return r.mean, nil
		}
	}
}

// scrapeOne gives the cores that a process has used since it was last read, unless it is among those just read.
func (r *remoteInstance) scrapeOne(ctx context.Context, read map[float64]bool) (cores float64, known bool, _ error) {
	const recent = 2500 * time.Millisecond // assumed: a longer span would be of another rate
	all, _ := r.client.scrape(ctx, r.Addr(), r.spec.MetricsPath, []Selector{processCPU, processStart, processMemory})
	cpu, _, hasCPU := processCPU.read(all)
	started, _, hasStart := processStart.read(all)
	if !hasCPU || !hasStart && r.spec.Remote.Replicas > 1 {
		if r.shown {
			return 0, false, nil
		}
		return 0, false, errNoUsage
	}
	r.shown = true
	if read[started] {
		return 0, false, nil
	}
	read[started] = true
	memory, _, _ := processMemory.read(all)
	r.mean.Memory = units.Bytes(memory)
	before := r.last[started]
	now := Sample{At: time.Now(), CPU: units.Seconds(cpu).Duration()}
	r.last[started] = now
	r.processes.Store(int64(len(r.last)))
	span := now.At.Sub(before.At)
	return float64(now.CPU-before.CPU) / float64(span), span < recent && now.CPU >= before.CPU, nil
}
