package sample

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestALimitShedsWhatIsBeyondIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := limited(3, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) }))
		for range 2 {
			var mu sync.Mutex
			var requests sync.WaitGroup
			answers := map[int]int{}
			for range 10 {
				requests.Go(func() {
					w := httptest.NewRecorder()
					handler.ServeHTTP(w, nil)
					mu.Lock()
					defer mu.Unlock()
					answers[w.Code]++
				})
			}
			requests.Wait()
			if answers[http.StatusOK] != 3 || answers[http.StatusServiceUnavailable] != 7 {
				t.Errorf("the answers are %v", answers)
			}
		}
	})
}

func TestABreakerOpensOnCallsThatHangAndClosesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := breaker{slow: 200 * time.Millisecond}
		hang := func() error {
			time.Sleep(time.Minute)
			return nil
		}
		var hung sync.WaitGroup
		for range 3 {
			hung.Go(func() { _ = b.call(hang) })
		}
		failure := errors.New("refused")
		for i, step := range []struct {
			after        time.Duration
			answer, want error
		}{
			{after: 300 * time.Millisecond, want: errOpen},
			{after: time.Second, answer: failure, want: failure},
			{after: 0, want: errOpen},
			{after: time.Second, want: nil},
			{after: 0, want: nil},
		} {
			time.Sleep(step.after)
			if got := b.call(func() error { return step.answer }); !errors.Is(got, step.want) {
				t.Errorf("call %d got %v, want %v", i, got, step.want)
			}
		}
		hung.Wait()
	})
}
