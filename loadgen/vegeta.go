package loadgen

import (
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

// Vegeta paces every protocol, and runs the workers. It knows only HTTP, so
// its targets here name a slot, and its transport has the attack send what is in that slot.

const slotScheme = "slot:"

func slotOf(name string) int {
	slot, _ := strconv.Atoi(strings.TrimPrefix(name, slotScheme)) // it was written by target
	return slot
}

// engine is an attack as Vegeta sees it.
type engine struct{ *Attack }

// run returns when the last request has ended.
func (e engine) run() {
	client := vegeta.Client(&http.Client{Transport: e})
	attacker := vegeta.NewAttacker(client, vegeta.MaxWorkers(uint64(len(e.slots))), vegeta.MaxBody(0))
	for range attacker.Attack(e.target, e, 0, "") { //nolint:revive // each request has been booked already
	}
}

func (e engine) target(t *vegeta.Target) error {
	*t = vegeta.Target{Method: http.MethodGet, URL: slotScheme + strconv.Itoa(<-e.due)}
	return nil
}

// RoundTrip implements http.RoundTripper. The real replies have been booked by the time that it returns.
func (e engine) RoundTrip(r *http.Request) (*http.Response, error) {
	for slot, more := slotOf(r.URL.Opaque), true; more; {
		behind := e.slots[slot].overdue
		e.fly(&e.slots[slot])
		e.free <- slot
		select {
		case e.landed <- struct{}{}:
		default:
		}
		// A way round through Vegeta costs a sixth of a request, which a pacer that is behind cannot spare.
		if !behind {
			break
		}
		slot, more = <-e.handed
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// Rate implements vegeta.Pacer, though Vegeta never asks.
func (engine) Rate(time.Duration) float64 { return 0 }

// Pace implements vegeta.Pacer. It does its own waiting, since Vegeta's sleep cannot be interrupted,
// and settles the arrivals that are not to be sent, since Vegeta sends one request for every answer.
func (e engine) Pace(time.Duration, uint64) (wait time.Duration, stop bool) {
	for {
		at, more := e.next()
		if !more {
			e.until(e.recorder.end)
		}
		if !more || !e.until(at) {
			close(e.handed)
			return 0, true
		}
		slot, launched := e.launch(at)
		if !launched {
			continue
		}
		e.letAnswersIn()
		select {
		case e.handed <- slot:
		default:
			e.due <- slot
			return 0, false
		}
	}
}

// letAnswersIn pauses during a long run of requests that are overdue. Go
// polls the network only when nothing can run, so without it each would need a
// new goroutine and connection, and the generator would never catch up.
func (a *Attack) letAnswersIn() {
	const batch = 64 // assumed
	a.overdue++
	if a.overdue%batch != 0 {
		return
	}
	runtime.Gosched()
	select {
	case <-a.landed:
	case <-time.After(time.Millisecond):
	}
}

// until waits for a moment of the attack, and reports false if it is stopped first.
func (a *Attack) until(t time.Duration) bool {
	if wait := t - time.Since(a.Began); wait > 0 {
		a.overdue = 0
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-a.pacing.Done():
			return false
		}
	}
	return a.pacing.Err() == nil
}
