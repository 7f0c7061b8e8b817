package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/diagnose"
	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/verdict"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// Progress hears how a job is going.
type Progress interface {
	// Expect gives a new estimate of the time left.
	Expect(left time.Duration)
	Stage(name string)
	Say(text string)
}

type silent struct{}

func (silent) Expect(time.Duration) {}
func (silent) Stage(string)         {}
func (silent) Say(string)           {}

// job is one command's work on one scenario.
type job struct {
	Options
	scenario *scenarios.Scenario
	result   *result.Result

	// paired is set if its replicas take turns with another job's, whose terms they must share.
	paired bool

	runner *live.Runner // nil until a stage needs it
	abort  context.CancelCauseFunc
}

// begin does work on a new result, which takes over what known has, and cleans
// up after it.
func begin(ctx context.Context, s *scenarios.Scenario, o Options, known *result.Result, work func(context.Context, *job) error) (*result.Result, error) {
	o.Effort = cmp.Or(o.Effort, measure.Normal)
	o.Progress = cmp.Or[Progress](o.Progress, silent{})
	o.Metrics = cmp.Or(o.Metrics, live.NewMetrics())
	j := &job{Options: o, scenario: s, result: newResult(s, o.Seed)}
	if known != nil {
		j.adopt(known)
	}
	ctx, j.abort = context.WithCancelCause(ctx)
	defer j.abort(nil)

	err := j.guarded(ctx, work)
	r := j.result
	for i := range r.Runs {
		text.Explain(&r.Runs[i])
	}
	r.Findings, r.Signals = diagnose.Findings(r), diagnose.Signals(r.Profile)
	if err == nil {
		j.conclude()
		return r, nil
	}
	if harness, ok := errors.AsType[*measure.HarnessError](err); ok {
		r.Findings = append(r.Findings, result.Finding{Code: result.HarnessSaturated, Message: harness.Error()})
	}
	err = hidden{err, s.Secrets.Hide(err.Error())}
	r.Partial, r.Stopped = true, err.Error()
	return r, err
}

// conclude keeps what it takes to simulate the result again, and holds it to what is expected.
func (j *job) conclude() {
	s, r := j.scenario, j.result
	if r.Expectations = text.Expectations(verdict.Expectations(s.Expect, r)); r.Profile.Capacity == nil {
		return
	}
	var current controller.Config
	if s.Autoscaler.Current != nil {
		current, r.Assumptions = j.current().Config, assumptions(s.Autoscaler.Base)
	}
	r.Conditions = s.Conditions(j.loads(), current)
}

// guarded closes the runner however the work ends.
func (j *job) guarded(ctx context.Context, work func(context.Context, *job) error) error {
	defer func() {
		if j.runner == nil {
			return
		}
		j.noteCrashes()
		j.stage("Cleaning up")
		if err := j.runner.Close(); err != nil {
			j.note("Not everything could be removed, so run `setpoint clean`: %v", err)
		}
	}()
	err := work(ctx, j)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx) // anything else followed from it
	}
	return err
}

// hidden is an error whose text has no values from the environment.
type hidden struct {
	cause error
	text  string
}

func (h hidden) Error() string { return h.text }
func (h hidden) Unwrap() error { return h.cause }

func newResult(s *scenarios.Scenario, seed uint64) *result.Result {
	r := &result.Result{Version: result.Version, Name: s.Name, Created: time.Now().UTC().Truncate(time.Second), Seed: seed, SLO: s.SLO}
	if s.Fleet == nil {
		return r
	}
	service := s.Fleet.Service
	r.Service = result.Service{Fingerprint: s.Fingerprint(), Runtime: result.Processes, CPULimit: service.CPULimit, MemoryLimit: service.Memory}
	if s.Fleet.Cluster != nil {
		r.Service.Runtime = result.Kubernetes
	} else if service.InContainer() {
		r.Service.Runtime = result.Docker
	}
	const shown = 20
	for _, request := range s.Traffic.Mix {
		if !slices.Contains(r.Service.Requests, request.Name) {
			r.Service.Requests = append(r.Service.Requests, request.Name)
		}
	}
	if more := len(r.Service.Requests) - shown; more > 0 {
		r.Service.Requests = append(r.Service.Requests[:shown], fmt.Sprintf("and %d more", more))
	}
	r.Machine, r.Profile.CPURequest = machineOf(s), service.CPURequest
	return r
}

// adopt takes over a profile, and says where it does not belong to this service or machine.
func (j *job) adopt(known *result.Result) {
	r := j.result
	r.Profile, r.Recommendation, r.Runs = known.UnscaledProfile(), known.Recommendation, slices.Clone(known.Runs)
	r.Profile = r.Profile.WithRequest(j.scenario.CPURequest)
	if known.Machine == nil {
		return // typed in
	}
	j.say("using the profile of %s", known.Created.Format("2 Jan 2006 15:04 MST"))
	if r.Service.Fingerprint == "" {
		r.Service = known.Service
	}
	if r.Service.Fingerprint != known.Service.Fingerprint {
		j.note("The profile was measured with another service, dependencies or requests than this scenario has now.")
		r.Service.Fingerprint = known.Service.Fingerprint
	}
	if j.scenario.Fleet != nil && !runsOn(j.scenario, known.Machine) {
		j.note("The profile was measured on another machine, and rates do not carry from one CPU to another.")
	}
	r.Machine = known.Machine
}

// start brings up the fleet, the first time, and tries each request.
func (j *job) start(ctx context.Context) (err error) {
	if j.runner != nil {
		return nil
	}
	j.stage("Starting the fleet")
	options := live.Options{Seed: j.Seed, Metrics: j.Metrics, Abort: j.abort, Progress: j.Progress.Say}
	j.runner, err = live.Start(ctx, j.scenario, options)
	if err != nil {
		return err
	}
	// A copy of a Deployment has its size only now.
	if service, r := j.scenario.Fleet.Service, j.result; j.scenario.Fleet.Cluster.Copies() && r.Production == nil {
		r.Service.CPULimit, r.Service.MemoryLimit, r.Profile = service.CPULimit, service.Memory, r.Profile.WithRequest(service.CPURequest)
	}
	if r := j.result.UnscaledProfile().Reduced; r != nil && j.scenario.Fleet.Cluster == nil {
		j.runner.Reduce(r.CPU)
	}
	j.noteUnenforced()
	j.say("starting a replica and trying %s", units.Count(len(j.scenario.Traffic.Mix), j.scenario.SLO.Unit()))
	err = j.runner.Try(ctx)
	if err != nil {
		return err
	}
	return j.runner.CheckMetrics(ctx)
}

func (j *job) noteUnenforced() {
	var names []string
	for _, p := range append([]targets.Program{j.scenario.Fleet.Service}, j.scenario.Fleet.Dependencies...) {
		if p.InContainer() {
			continue
		}
		if cpu := cmp.Or(p.CPULimit, p.CPURequest); cpu > 0 {
			names = append(names, fmt.Sprintf("%s cpu %s", p.Name, cpu))
		}
		if p.Memory > 0 {
			names = append(names, fmt.Sprintf("%s memory %s", p.Name, p.Memory))
		}
	}
	if len(names) > 0 {
		j.note("Limits cannot be enforced on local processes, so these were not: %s.", strings.Join(names, ", "))
	}
}

func (j *job) noteCrashes() {
	if stuck := j.runner.Stuck(); len(stuck) > 0 {
		j.note("Pods were left Pending, which counts in their start-up time: %s.", strings.Join(stuck[:min(3, len(stuck))], "; "))
	}
	if crashes := j.runner.Crashes(); len(crashes) > 0 && len(j.result.Profile.Curve)+len(j.result.Runs) > 0 {
		first, _, _ := strings.Cut(crashes[0].Error(), "\n")
		j.note("%s ended unasked and had to be replaced; the first time, %s.", units.Count(len(crashes), "replica"), first)
	}
}

func (j *job) stage(name string) {
	j.Metrics.Stage(name)
	j.Progress.Stage(name)
}

func (j *job) say(format string, args ...any) { j.Progress.Say(fmt.Sprintf(format, args...)) }

func (j *job) note(format string, args ...any) {
	j.result.Notes = append(j.result.Notes, j.scenario.Secrets.Hide(fmt.Sprintf(format, args...)))
}
