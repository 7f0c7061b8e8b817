package compare

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/setpoint/setpoint/calibrate/measure"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports/text"
)

// All of these are assumed, and `make test-gate` shows what they achieve.
const (
	// leastRounds is the fewest pairs of new replicas from which a change is judged.
	leastRounds = 3
	// turnsARound is how many times each of a pair is saturated: once in each order, and again.
	turnsARound = 4
	// quickWarmup is the longest for which a replica is given up for a new one while speeds are in doubt.
	quickWarmup = 15 * time.Second
	// looksAsOne allows for judging the samples again and again as they grow.
	looksAsOne = 2
)

// MostRounds is a stated limit.
const MostRounds = 100

// Budget says when to stop: after so many rounds, each on new replicas, or else once
// the answer is clear or the time is spent.
type Budget struct {
	Rounds int
	Time   time.Duration
}

// contest is the measuring of two sides.
type contest struct {
	Terms
	Budget
	measurers [2]*measure.Measurer
	sides     [2]*measure.Side
	shared    measure.Shared
	say       func(string, ...any)
	began     time.Time

	pairs []pair
	// restarts counts the times that the replicas were replaced, and lastSaturation is how long that step took.
	restarts       int
	lastSaturation time.Duration
}

// Turns measures two sides so that the machine's noise falls on both: at once where they fit, and otherwise
// in short turns. Where both have a whole profile, capacity and ceiling are among the changes.
func (t Terms) Turns(
	ctx context.Context, measurers [2]*measure.Measurer, b Budget, say func(string, ...any),
) (changes []Change, err error) {
	c := &contest{Terms: t, Budget: b, measurers: measurers, say: say, began: time.Now()}
	c.sides, c.shared, err = measure.Share(ctx, measurers[0], measurers[1])
	if err != nil {
		return nil, err
	}
	say("%s", text.TurnsTakenAt(c.shared.Rate, c.shared.SideBySide))
	plan := c.untilClear
	if b.Rounds > 0 {
		plan = c.fixedRounds
	}
	if err := c.run(ctx, plan); err != nil {
		return nil, err
	}
	return c.changes(), nil
}

type steps []func(context.Context) error

// run takes the steps of each round, until one has none.
func (c *contest) run(ctx context.Context, plan func(round int) steps) error {
	for round := 1; round <= MostRounds; round++ {
		next := plan(round)
		if len(next) == 0 {
			break
		}
		for _, step := range next {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *contest) fixedRounds(round int) steps {
	if round > c.Rounds {
		return nil
	}
	return steps{c.restart, c.saturate, c.finish}
}

// untilClear spends its time on what is in doubt. One replica can be lucky, so speed is
// read on several, unless each takes long to warm up. Start-ups are then timed last.
func (c *contest) untilClear(round int) (next steps) {
	renews := max(c.sides[0].WarmsIn(), c.sides[1].WarmsIn()) <= quickWarmup
	early := round <= leastRounds
	rest := early || !c.spent() && c.doubts(result.Latency, result.Capacity, result.Ceiling)
	speed := rest || !c.spent() && c.doubts(result.Saturation, result.CPUPerRequest)
	start := c.doubts(result.Startup) && (c.restarts < leastRounds || !c.spent())

	if round > 1 && renews && (early || start) || start && !speed {
		next = append(next, c.restart)
	}
	if speed {
		next = append(next, c.saturate)
	}
	if rest {
		next = append(next, c.finish)
	}
	return next
}

// spent reports whether two more turns of each side would go past the time.
func (c *contest) spent() bool {
	return c.Rounds == 0 && time.Since(c.began)+2*c.lastSaturation > c.Time
}

// doubts reports whether more samples of some figures could change the answer. None can once one is worse.
func (c *contest) doubts(figures ...result.Figure) bool {
	doubt := c.restarts == 0 && slices.Contains(figures, result.Startup)
	for _, row := range c.Judge(c.changes()) {
		if row.Outcome == result.Worse {
			return false
		}
		doubt = doubt || row.Outcome == result.Unsettled && slices.Contains(figures, row.Figure)
	}
	return doubt
}

func (c *contest) changes() []Change {
	all := pairedChanges(c.pairs, *c.measurers[0].Profile, *c.measurers[1].Profile, c.measurers[0].SLO)
	for i := range all {
		all[i].Took = time.Since(c.began)
	}
	return all
}

func (c *contest) restart(ctx context.Context) error {
	p, err := c.take(ctx, (*measure.Side).Restart, c.shared.SideBySide, c.restarts)
	c.restarts++
	if err == nil && p.turns[0].Startup > 0 { // a service that already runs has none
		c.say("%s", text.TurnsOfStart(p.turns[0].Startup, p.turns[1].Startup))
	}
	return err
}

func (c *contest) saturate(ctx context.Context) error {
	if _, err := c.take(ctx, (*measure.Side).Warm, c.shared.SideBySide, 0); err != nil {
		return err
	}
	for turn := range turnsARound {
		if turn == turnsARound/2 && c.spent() {
			break
		}
		began := time.Now()
		p, err := c.take(ctx, (*measure.Side).Saturate, c.shared.SideBySide, turn)
		if err != nil {
			return err
		}
		c.lastSaturation = time.Since(began)
		c.say("%s", text.TurnsOfSaturation(p.turns[0].Saturation, p.turns[1].Saturation))
	}
	return nil
}

func (c *contest) finish(ctx context.Context) error {
	_, err := c.take(ctx, (*measure.Side).Finish, c.shared.SideBySide, c.restarts)
	if err == nil && c.shared.Ceiling {
		_, err = c.take(ctx, (*measure.Side).Ceiling, false, c.restarts)
	}
	return err
}

type sideStep func(*measure.Side, context.Context) (measure.Turn, error)

// take has both sides do a step: at once, or with the base first on even turns, so that drift cancels.
func (c *contest) take(ctx context.Context, do sideStep, together bool, turn int) (pair, error) {
	p := pair{replicas: c.restarts}
	var errs [2]error
	var running sync.WaitGroup
	for _, side := range []int{turn % 2, 1 - turn%2} {
		running.Go(func() { p.turns[side], errs[side] = do(c.sides[side], ctx) })
		if !together {
			running.Wait()
		}
	}
	running.Wait()
	c.pairs = append(c.pairs, p)
	return p, errors.Join(errs[:]...)
}
