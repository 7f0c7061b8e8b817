package loadgen_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// adding is a sender whose every job is accepted.
type adding func()

func (add adding) Send(context.Context, loadgen.Call) (loadgen.Reply, error) {
	add()
	return loadgen.Reply{}, nil
}

func (adding) Close() {}

// feed sends 100 jobs a second for ten seconds, in virtual time, to a worker that takes
// one every so often. The backlog's readings are refreshed now and then.
func feed(t *testing.T, every, refresh time.Duration, ahead int) (w loadgen.Window) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		var mu sync.Mutex
		var others sync.WaitGroup
		backlog, shown := ahead, ahead
		repeat := func(d time.Duration, do func()) {
			others.Go(func() {
				for time.Sleep(d); ctx.Err() == nil; time.Sleep(d) {
					mu.Lock()
					do()
					mu.Unlock()
				}
			})
		}
		repeat(every, func() { backlog = max(0, backlog-1) })
		repeat(refresh, func() { shown = backlog })
		put := adding(func() { mu.Lock(); defer mu.Unlock(); backlog++ })
		mix := []loadgen.Request{{Weight: 1}}
		traffic := loadgen.Traffic{Mix: mix, Arrivals: loadgen.Even, Latency: 4 * s, Timeout: 40 * s}
		g := loadgen.New(traffic, put, loadgen.Part{Seed: 1, Of: 1})
		g.Queue = &loadgen.Queue{
			Backlog: func(context.Context) (int, error) { mu.Lock(); defer mu.Unlock(); return shown, nil },
			Stale:   refresh,
		}
		plan := loadgen.Plan{Shape: loadgen.Steady(100, 10*s), Interval: s, Ahead: ahead}
		w = loadgen.Merge(g.Start(ctx, plan, always("queue")).Wait())
		stop()
		others.Wait()
		if g.Queue.Enqueued() != 1000 || w.Offered != 1000 || w.Good+w.Late+w.Failed != 1000 {
			t.Errorf("%d were enqueued, of %+v", g.Queue.Enqueued(), w)
		}
	})
	return w
}

// At half the rate of arrival, the job that comes at t waits for t, plus the time of those ahead.
func TestWaitsFollowFromTheCounts(t *testing.T) {
	for name, c := range map[string]struct {
		refresh       time.Duration
		ahead         int
		late, longest float64
		slack         float64
	}{
		"from an empty queue":                 {time.Millisecond, 0, 0.6, 10, 0.15},
		"behind jobs that were there":         {time.Millisecond, 100, 0.8, 12, 0.15},
		"a stale gauge never shortens a wait": {s, 0, 0.6, 10, 2.1},
	} {
		w := feed(t, s/50, c.refresh, c.ahead)
		late, longest := float64(w.BadShare()), w.Longest.Seconds()
		if late < c.late-0.01 || late > c.late+c.slack/10 || longest < c.longest-0.1 || longest > c.longest+c.slack {
			t.Errorf("%s: %v were late and the longest waited %v s; want %v and %v s", name, late, longest, c.late, c.longest)
		}
	}
}

func TestJobsThatNobodyTakesFail(t *testing.T) {
	if w := feed(t, time.Hour, time.Millisecond, 0); w.Failures[loadgen.NeverTaken] != 1000 || w.Backlog < 980 {
		t.Errorf("got %+v", w)
	}
}

// 24,000 jobs that may wait 120 s ask for 200 a second.
func TestAQueueSpreadsABurst(t *testing.T) {
	burst := loadgen.Burst(10, 24_000, time.Minute, 10*time.Minute)
	for at, want := range map[time.Duration]units.Rate{59 * s: 10, 62 * s: 210, 179 * s: 210, 182 * s: 10} {
		if got := loadgen.Averaged(burst, 120*s).Rate(at); math.Abs(float64(got-want)) > 1e-6 {
			t.Errorf("at %v it is %v, want %v", at, got, want)
		}
	}
	if got := loadgen.Mean(burst.Scaled(8, 1), 7*s, 8*s); math.Abs(float64(got)-3010) > 1e-6 {
		t.Errorf("eight times faster, its second has %v jobs", got)
	}
}

func TestABurstHasExactlyItsJobs(t *testing.T) {
	burst := loadgen.Burst(0, 210, time.Minute, 3*time.Minute)
	for speed, want := range map[float64]int{1: 210, 7: 30} {
		times := slices.Collect(loadgen.Poisson.Schedule(burst.Scaled(speed, 1), rand.New(rand.NewPCG(1, 2))))
		if len(times) != want || !slices.IsSorted(times) {
			t.Errorf("at speed %v they came at %v", speed, times)
		}
	}
}
