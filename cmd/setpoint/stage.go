package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/live"
	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/scenarios"
)

// The stated limits on --speed.
const (
	trueTime = 1
	maxSpeed = 100_000
)

// stageFlags are those of every command that works on a scenario.
type stageFlags struct {
	output
	effort  string
	speed   float64
	seed    uint64
	metrics string
	yes     bool
	// price is nil unless the flag is given.
	price *model.Money
	// repeatable is set where nothing is measured, so that the same input gives the same result.
	repeatable bool
	// plans is set if it writes a plan.
	plans bool
}

func (f *stageFlags) registerTwin(cmd *cobra.Command) {
	f.registerSimulated(cmd)
	f.registerPrice(cmd)
}

func (f *stageFlags) registerSimulated(cmd *cobra.Command) {
	f.output.register(cmd, "setpoint-out", "the output folder")
	f.effort = measure.Normal.Name
	f.repeatable = true
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the seed of the simulation's randomness")
}

func (f *stageFlags) registerPrice(cmd *cobra.Command) {
	cmd.Flags().Func("price", "the `price` of one replica for an hour, such as '0.04 USD'", func(text string) error {
		price, err := scenarios.ParsePrice(text)
		f.price = &price
		return err
	})
}

func (f *stageFlags) register(cmd *cobra.Command, effort measure.Effort) {
	f.output.register(cmd, "setpoint-out", "the output folder")
	cmd.Flags().StringVar(&f.effort, "effort", effort.Name, "time against precision: quick, normal or thorough")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0,
		"fix the arrivals, the mix and the balancing (default: a new seed, kept in the result)")
	cmd.Flags().StringVar(&f.metrics, "metrics", "",
		"serve the harness's own /metrics on this `port` of loopback, or on host:port")
	f.registerYes(cmd)
	f.registerPrice(cmd)
}

func (f *stageFlags) registerYes(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.yes, "yes", false, "load a service.url that is not on this machine without asking")
}

// confirm asks only where a person can answer.
func (f *stageFlags) confirm(cmd *cobra.Command) func(string, units.Rate) bool {
	return func(addr string, most units.Rate) bool {
		said := fmt.Sprintf("Setpoint will send up to %s to %s, which is not on this machine.", most, addr)
		if f.yes {
			cmd.PrintErrln(said)
			return true
		}
		if !term.IsTerminal(int(os.Stdin.Fd())) {
			return false
		}
		cmd.PrintErr(said + "\nIt backs off once the service is past its SLO. Go on? [y/N] ")
		typed := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
			typed <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case answer := <-typed:
			return answer == "y" || answer == "yes"
		case <-cmd.Context().Done():
			return false
		}
	}
}

func (f *stageFlags) registerSpeed(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.speed, "speed", 0,
		"play each load whole, this many times faster; only 1 can confirm (default: its tightest moments)")
}

// stage is one of the calibrate package's.
type stage func(context.Context, *scenarios.Scenario, calibrate.Options) (*result.Result, error)

// fromFile runs a stage on the scenario that the command names.
func (f *stageFlags) fromFile(do stage) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := scenarios.Read(args[0], os.LookupEnv)
		if err != nil {
			return err
		}
		return f.perform(cmd, s, do)
	}
}

// perform runs a stage and saves what it found.
func (f *stageFlags) perform(cmd *cobra.Command, s *scenarios.Scenario, do stage) error {
	o, err := f.options(cmd)
	if err != nil {
		return err
	}
	if err := cmp.Or(f.checkKeeps(s.Autoscaler.File), f.check(f.plans)); err != nil {
		return err
	}
	if f.metrics != "" {
		stop, err := serveMetrics(f.metrics, o)
		if err != nil {
			return err
		}
		defer stop()
	}
	s.Plan.Price = cmp.Or(f.price, s.Plan.Price)
	o.Earlier = f.earlier(s, o.Progress)

	r, stageErr := f.withKeepAlive(cmd.Context(), s, o, do)
	if r == nil {
		return stageErr
	}
	foundSomething := len(r.Profile.Curve) > 0 || r.Profile.Capacity != nil || len(r.Findings) > 0
	if _, refused := errors.AsType[calibrate.InputError](stageErr); refused && f.repeatable {
		foundSomething = false // nothing was measured, so nothing is lost
	}
	if stageErr == nil || foundSomething {
		if err := f.save(cmd, r); err != nil {
			return exitError{inconclusive, errors.Join(stageErr, err)}
		}
	}
	if code := codeOf(r.Overall(), stageErr); code != fine {
		return exitError{code, stageErr}
	}
	return nil
}

// withKeepAlive is for the stages that only compute. A live one says what each of its trials found.
func (f *stageFlags) withKeepAlive(
	ctx context.Context, s *scenarios.Scenario, o calibrate.Options, do stage,
) (*result.Result, error) {
	const quiet = 10 * time.Second // assumed
	if p, own := o.Progress.(*progress); own && f.repeatable {
		var saying sync.WaitGroup
		defer saying.Wait()
		working, done := context.WithCancel(ctx)
		defer done()
		saying.Go(func() { p.keepAlive(working, quiet) })
	}
	return do(ctx, s, o)
}

func (f *stageFlags) options(cmd *cobra.Command) (calibrate.Options, error) {
	effort, err := measure.ParseEffort(f.effort)
	if err != nil {
		return calibrate.Options{}, fmt.Errorf("--effort is %q: %w", f.effort, err)
	}
	speedInRange := f.speed >= trueTime && f.speed <= maxSpeed
	if cmd.Flags().Changed("speed") && !speedInRange {
		return calibrate.Options{}, fmt.Errorf("--speed is %v: want %d (true time) to %d", f.speed, trueTime, maxSpeed)
	}
	seed := f.seed
	if !cmd.Flags().Changed("seed") && !f.repeatable {
		const seeds = 1e6 // assumed: short enough to type again
		seed = rand.Uint64N(seeds)
	}
	return calibrate.Options{
		Effort:   effort,
		Speed:    f.speed,
		Seed:     seed,
		Progress: newProgress(cmd.ErrOrStderr(), time.Now),
		Metrics:  live.NewMetrics(),
		Confirm:  f.confirm(cmd),
	}, nil
}

func codeOf(verdict result.Verdict, err error) exitCode {
	answer, refused := errors.AsType[*loadgen.AnswerError](err)
	_, unreachable := errors.AsType[*measure.UnreachableError](err)
	_, input := errors.AsType[calibrate.InputError](err)
	switch {
	case input, refused && answer.InputError:
		return badInput
	case unreachable, err == nil && verdict == result.Failed:
		return failed
	case err != nil, verdict == result.Inconclusive:
		return inconclusive
	}
	return fine
}
