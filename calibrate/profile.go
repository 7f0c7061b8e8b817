package calibrate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/live/kinds"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/reports/text"
	"github.com/setpoint/setpoint/scenarios"
	"github.com/setpoint/setpoint/targets"
)

// A result starts from a profile that is already known, where that is of the same service.

func newResult(s *scenarios.Scenario, seed uint64) *result.Result {
	now := time.Now().UTC().Truncate(time.Second)
	r := &result.Result{Version: result.Version, Name: s.Name, Created: now, Seed: seed, SLO: s.SLO}
	r.Price = s.Plan.Price
	r.Profile.Placement = s.Placement
	if !s.HasService {
		return r
	}
	service := s.Fleet.Service
	r.Service = result.Service{
		Fingerprint: s.Fingerprint(),
		Program:     s.ProgramDigest(),
		CPULimit:    service.CPULimit,
		MemoryLimit: service.Memory,
		Requests:    requestNames(s.Traffic.Mix),
		Flows:       slices.ContainsFunc(s.Traffic.Mix, func(r loadgen.Request) bool { return len(r.Then) > 0 }),
	}
	r.Service.Runtime, r.Machine = kinds.Environment(*s.Fleet).Describe()
	r.Profile.CPURequest = service.CPURequest
	return r
}

func requestNames(mix []loadgen.Request) (names []string) {
	const shown = 20
	for _, request := range mix {
		for _, step := range request.Steps() {
			if !slices.Contains(names, step.Name) {
				names = append(names, step.Name)
			}
		}
	}
	if more := len(names) - shown; more > 0 {
		return append(names[:shown], text.AndMore(more))
	}
	return names
}

// fromProfile is begin for work that starts nothing.
func fromProfile(ctx context.Context, s *scenarios.Scenario, o Options, do step) (*result.Result, error) {
	known, err := knownProfile(s, o)
	if err != nil {
		return nil, err
	}
	return begin(ctx, s, o, known, func(ctx context.Context, c *calibration) error {
		if err := c.readHistory(ctx); err != nil {
			return err
		}
		if err := c.learn(ctx); err != nil {
			return err
		}
		return do(ctx, c)
	})
}

// knownProfile is the scenario's, or else the one in the output folder. It is nil where the
// history must give one.
func knownProfile(s *scenarios.Scenario, o Options) (*result.Result, error) {
	known := cmp.Or(s.Known, sameService(s, o.Earlier))
	switch {
	case known != nil && known.Profile.Capacity != nil:
		return known, nil
	case s.History != nil:
		return nil, nil
	}
	return nil, errNoProfile
}

// HasProfileOf reports whether a result has the capacity of a scenario's service, on this machine.
func HasProfileOf(s *scenarios.Scenario, r *result.Result) bool {
	return sameService(s, r) != nil && r.Profile.Capacity != nil
}

// sameService is the earlier result if it is one of this service on this machine.
func sameService(s *scenarios.Scenario, earlier *result.Result) *result.Result {
	if earlier == nil || !s.HasFingerprint(earlier.Service.Fingerprint) || !runsOn(s, earlier.Machine) {
		return nil
	}
	return earlier
}

// sameProgram is sameService for a stage that can measure a changed program again.
func sameProgram(s *scenarios.Scenario, earlier *result.Result) *result.Result {
	if sameService(s, earlier) == nil || programChanged(earlier, s.ProgramDigest()) {
		return nil
	}
	return earlier
}

func programChanged(measured *result.Result, digest string) bool {
	return digest != "" && measured.Service.Program != "" && measured.Service.Program != digest
}

// runsOn reports whether rates measured on a machine carry to a scenario's replicas.
func runsOn(s *scenarios.Scenario, m *result.Machine) bool {
	var fleet targets.Spec
	if s.HasService {
		fleet = *s.Fleet
	}
	_, here := kinds.Environment(fleet).Describe()
	return m != nil && result.SameMachine(*here, *m)
}

// finished leaves out of a partial result's profile the parts that were cut short.
func finished(r *result.Result) model.Profile {
	p := r.UnscaledProfile()
	if !r.Partial {
		return p
	}
	if p.Scaling != nil && p.Scaling.End == "" {
		p.Scaling, p.Pair = nil, nil
	}
	const leastStarts = 2 // derived: a range needs two
	if p.Warmup != nil && p.Warmup.Source == model.Measured && len(p.Warmup.Starts) < leastStarts {
		p.Warmup = nil
	}
	return p
}

// adopt takes over a profile, and says where it does not belong to this service or machine.
func (c *calibration) adopt(known *result.Result) {
	r := c.result
	r.Profile = finished(known).WithRequest(c.spec.CPURequest)
	r.Profile.Placement = c.spec.Placement
	if !known.Partial {
		r.Recommendation = known.Recommendation
		r.Runs = slices.Clone(known.Runs)
	}
	if known.Machine == nil {
		return // typed in
	}
	c.say(text.UsingProfile(known.Created))
	if r.Service.Fingerprint == "" {
		r.Service = known.Service
	} else if !c.scenario.HasFingerprint(known.Service.Fingerprint) {
		c.note(text.ProfileOfAnotherService)
		r.Service.Fingerprint = known.Service.Fingerprint
	}
	if programChanged(known, r.Service.Program) {
		c.note(text.ProfileOfAnotherProgram)
	}
	r.Service.Program = known.Service.Program
	if c.spec.HasService && !runsOn(c.scenario, known.Machine) {
		c.note(text.ProfileOfAnotherMachine)
	}
	r.Machine = known.Machine
}

// keepOwn drops the settings and the runs that came with a profile, unless they are the output folder's own.
func (c *calibration) keepOwn() {
	known := c.scenario.Known
	if known != nil && (c.Earlier == nil || !c.Earlier.Created.Equal(known.Created)) {
		c.result.Recommendation, c.result.Runs = nil, nil
	}
}

// judgeCurrent clears the way for new runs of the scenario's own autoscaler.
func (c *calibration) judgeCurrent() {
	c.keepOwn()
	c.result.Judged = result.Current
	c.result.Runs = slices.DeleteFunc(c.result.Runs, func(r result.Run) bool { return r.Config == result.Current })
}

// rescale carries the profile to the replica's own limit, and to production.
func (c *calibration) rescale(observed *model.Observation) error {
	if c.result.Profile.Capacity == nil {
		return nil
	}
	rescaling, err := c.result.Profile.Rescale(observed, c.result.Service.CPULimit)
	if err != nil {
		return model.NewInputError("production cannot rescale the profile: %w", err)
	}
	c.carry(rescaling)
	return nil
}

// carry applies a rescaling, if there is one.
func (c *calibration) carry(rescaling *model.Rescaling) {
	measured := c.result.Profile
	if rescaling == nil {
		return
	}
	if measured.Reduced != nil {
		c.note(text.MeasuredWithLessCPU(*measured.Reduced))
	}
	if rescaling.Rate > 0 {
		c.note(text.RescaledToProduction(*rescaling))
	}
	c.result.Production = &result.Production{Rescaling: *rescaling, Measured: measured}
	c.result.Profile = rescaling.Apply(measured)
}
