// Package survey backtests and tunes every HPA of a folder from its history, and ranks them.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/history/prometheus"
	"github.com/setpoint/setpoint/reports/text"
)

// Options are the same for every service.
type Options struct {
	// Manifests is a folder of them.
	Manifests string
	// Source has the server and the period. Its namespace, if set, leaves out the HPAs of any other.
	Source prometheus.Source
	// Latency is the SLO's at p95. Without it, each service's is assumed from its own.
	Latency time.Duration
	// Dir has a folder for each service. Write and Save put a file and a result into one.
	Dir      string
	Write    func(folder, name string, content []byte) error
	Save     func(folder string, r *result.Result) error
	Progress calibrate.Progress
}

// Survey is one under way.
type Survey struct {
	Options
	services []*service
	created  time.Time
}

// mostServices is a stated limit.
const mostServices = 5000

// New finds the HPAs.
func New(o Options) (*Survey, error) {
	listed, err := platforms.ListHPAs(o.Manifests)
	if err != nil {
		return nil, err
	}
	if len(listed) > mostServices {
		return nil, fmt.Errorf("%s has more than the limit of 5,000 HPAs: survey a part of it", o.Manifests)
	}
	s := &Survey{Options: o, created: time.Now().UTC().Truncate(time.Second)}
	s.Source.Until = cmp.Or(s.Source.Until, s.created.Add(-prometheus.Settling))
	taken := map[string]*service{}
	for _, l := range listed {
		found, wanted := s.open(l)
		if first := taken[found.Name]; first != nil && found.Error == "" {
			found.Error = text.SurveyedTwice(first.config.Path)
			found.Folder = ""
		}
		if wanted {
			taken[found.Name] = cmp.Or(taken[found.Name], found)
			s.services = append(s.services, found)
		}
	}
	if len(s.services) == 0 {
		return nil, errors.New("no HorizontalPodAutoscaler was found")
	}
	return s, nil
}

// Backtest reads each history, and finds its risks.
func (s *Survey) Backtest(ctx context.Context) error {
	return s.each(ctx, text.StageSurveying, s.backtest)
}

// Tune adds the advice.
func (s *Survey) Tune(ctx context.Context) error { return s.each(ctx, text.StageSurveyTuning, s.tune) }

// each goes on past a service that fails. It holds only a few of them in memory at a time.
func (s *Survey) each(ctx context.Context, stage string, do func(context.Context, *service) error) error {
	left := slices.DeleteFunc(slices.Clone(s.services), func(v *service) bool { return v.Error != "" })
	s.Progress.Stage(stage)
	const mostAtOnce = 4 // assumed: to spare the server
	var group errgroup.Group
	var done atomic.Int64
	group.SetLimit(min(mostAtOnce, runtime.GOMAXPROCS(0)))
	for _, v := range left {
		group.Go(func() error {
			if err := cmp.Or(ctx.Err(), do(ctx, v)); err != nil {
				v.Error = text.Shareable(err)
			}
			if ctx.Err() == nil {
				s.Progress.Say(text.SurveyedOne(int(done.Add(1)), len(left), v.Name, v.Error))
			}
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	return context.Cause(ctx)
}

// risks are the findings that production itself shows, the gravest first.
var risks = []result.Code{result.MissedInProduction, result.MaxReached, result.Oscillation, result.OtherSettingsRun}

// Result is as far as the survey has got.
func (s *Survey) Result() *result.Survey {
	r := &result.Survey{Version: result.Version, Created: s.created, LatencyAssumed: s.Latency == 0}
	for _, v := range s.services {
		r.Services = append(r.Services, v.Surveyed)
	}
	slices.SortStableFunc(r.Services, func(a, b result.Surveyed) int {
		return cmp.Or(
			cmp.Compare(gravity(a), gravity(b)),
			cmp.Compare(saved(b), saved(a)),
			cmp.Compare(b.Unused, a.Unused),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return r
}

// gravity is lowest for the gravest risk, and highest for a service of which nothing is known.
func gravity(s result.Surveyed) int {
	switch {
	case len(s.Risks) > 0:
		return slices.Index(risks, s.Risks[0].Code)
	case s.History != nil:
		return len(risks)
	}
	return len(risks) + 1
}

func saved(s result.Surveyed) float64 {
	if s.Saving == nil {
		return 0
	}
	return s.Saving.ReplicaHours
}
