package main

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed/fakefleet"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

func TestEachExitCode(t *testing.T) {
	const (
		service = `service: {image: shop, cpu: 500m}
slo: {latency: 100ms}
loads: [{diurnal: {trough: 300/s, peak: 900/s, period: 20m}}]
`
		typedIn = service + "profile: " + fakefleet.Profile
		work    = 20 * time.Millisecond
	)
	answering := func(reply loadgen.Reply) *fakefleet.Fleet {
		f := fakefleet.New(work)
		f.CheckErr = &loadgen.AnswerError{InputError: reply.InputError}
		return f
	}
	noisy := fakefleet.Attempt{Speed: 0.5, Disturbance: live.Disturbance{Reason: &model.Reason{Code: model.CPUStolen}}}
	for name, c := range map[string]struct {
		scenario string
		fleet    *fakefleet.Fleet
		want     exitCode
	}{
		"confirmed":               {typedIn, fakefleet.New(work, fakefleet.Attempt{Speed: 1}), fine},
		"the settings fail":       {typedIn, fakefleet.New(work, fakefleet.Attempt{Speed: 0.5}), failed},
		"the SLO is out of reach": {service, fakefleet.New(10 * work), failed},
		"a wrong request":         {service, answering(loadgen.Reply{Status: 404, InputError: true}), badInput},
		"a broken service":        {service, answering(loadgen.Reply{Status: 500}), inconclusive},
		"a noisy machine":         {typedIn, fakefleet.New(work, noisy), inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := scenarios.Parse("s.yaml", []byte(c.scenario), nil)
			if err != nil {
				t.Fatal(err)
			}
			if got := calibratedOn(t, s, c.fleet); got != c.want {
				t.Errorf("the exit code is %d, want %d", got, c.want)
			}
		})
	}
}

func calibratedOn(t *testing.T, s *scenarios.Scenario, fleet *fakefleet.Fleet) exitCode {
	t.Helper()
	var flags stageFlags
	cmd := new(cobra.Command)
	flags.register(cmd, measure.Quick)
	if err := cmd.ParseFlags([]string{"--seed=1", "-o", t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	cmd.SetContext(t.Context())
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	stage := func(ctx context.Context, s *scenarios.Scenario, o calibrate.Options) (*result.Result, error) {
		o.Start = fleet.Start
		return calibrate.Calibrate(ctx, s, o)
	}
	err := flags.perform(cmd, s, stage)
	exit, coded := errors.AsType[exitError](err)
	if err != nil && !coded {
		t.Fatal(err)
	}
	return exit.code
}
