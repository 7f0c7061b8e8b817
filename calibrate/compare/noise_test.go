package compare_test

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var record = flag.Bool("record", false, "record this machine's noise in "+noiseFile)

const (
	noiseFile = "testdata/noise.json"
	noiseStep = 500 * time.Millisecond
)

// noise has a series for each of two programs that ran at once on a real machine.
type noise [2]struct{ Wall, CPU series }

// series is how long a fixed piece of work took at each step, in percent of the median of its CPU time.
type series []int

func recordedNoise(t *testing.T) (byRunner map[string]noise) {
	data, err := os.ReadFile(noiseFile)
	if err == nil {
		err = json.Unmarshal(data, &byRunner)
	}
	if err != nil {
		t.Fatal(err)
	}
	return byRunner
}

// at is the mean factor over a stretch of time. The recording repeats.
func (s series) at(from, length time.Duration) float64 {
	steps := max(1, int(length/noiseStep))
	var speed float64
	for i := range steps {
		speed += 100 / float64(s[(int(from/noiseStep)+i)%len(s)])
	}
	return float64(steps) / speed
}

func threadTime() time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &spent) // it fails only for an unknown clock
	return time.Duration(spent.Nano())
}

// workPerStep sorts numbers for 40 ms in every 100, and gives the times of one sort in each step.
func workPerStep(steps int) (wall, cpu []float64) {
	const period, duty = 100 * time.Millisecond, 40 * time.Millisecond
	runtime.LockOSThread()
	shuffled := rand.New(rand.NewPCG(1, 1)).Perm(2000)
	scratch := slices.Clone(shuffled)
	for range steps {
		var sorts float64
		var spent time.Duration
		before := threadTime()
		for range noiseStep / period {
			began := time.Now()
			for ; time.Since(began) < duty; sorts++ {
				copy(scratch, shuffled)
				slices.Sort(scratch)
			}
			spent += time.Since(began)
			time.Sleep(period - duty)
		}
		wall, cpu = append(wall, spent.Seconds()/sorts), append(cpu, (threadTime()-before).Seconds()/sorts)
	}
	return wall, cpu
}

func recordNoise(length time.Duration) (n noise) {
	var wall, cpu [2][]float64
	var both sync.WaitGroup
	for i := range n {
		both.Go(func() { wall[i], cpu[i] = workPerStep(int(length / noiseStep)) })
	}
	both.Wait()
	median := slices.Sorted(slices.Values(cpu[0]))[len(cpu[0])/2]
	for i := range n {
		for step := range cpu[i] {
			n[i].Wall = append(n[i].Wall, int(math.Round(100*wall[i][step]/median)))
			n[i].CPU = append(n[i].CPU, int(math.Round(100*cpu[i][step]/median)))
		}
	}
	return n
}

// recordRunners records the machine alone, and beside a neighbour that takes a core for 17 s in every 23.
func recordRunners(t *testing.T) {
	const burst, pause, bursts = 17 * time.Second, 6 * time.Second, 4
	runtime.GOMAXPROCS(3) // so that it is the kernel that shares out the cores
	byRunner := map[string]noise{"alone": recordNoise(bursts * (burst + pause))}
	go func() {
		for range bursts {
			for began := time.Now(); time.Since(began) < burst; {
				runtime.KeepAlive(began)
			}
			time.Sleep(pause)
		}
	}()
	byRunner["with a neighbour"] = recordNoise(bursts * (burst + pause))
	data, _ := json.Marshal(byRunner)
	if err := os.WriteFile(noiseFile, append(data, '\n'), 0o644); err != nil {
		t.Fatal(err)
	}
}
