package prove_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/prove"
	"github.com/setpoint/setpoint/calibrate/result"
)

func TestJudge(t *testing.T) {
	const pass, fail, doubt = result.Passed, result.Failed, result.Inconclusive
	type run = result.Run
	var (
		met      = &result.Prediction{Verdict: pass}
		foreseen = &result.Prediction{Verdict: fail}
		missed   = &result.Prediction{Verdict: pass, Miss: "bad share was 20%", Parted: new(run{}.Duration)}
		smaller  = &result.Rehearsal{Speed: 1, Shortened: 1, Size: 0.5}
		spedUp   = &result.Rehearsal{Speed: 10, Shortened: 1, Size: 1}
		lessCPU  = &result.Rehearsal{Speed: 1, Shortened: 1, Size: 1, Production: 2}
		cutShort = &result.Moment{Unfinished: true}
		failed   = result.Attempt{Verdict: fail}
		passed   = result.Attempt{Verdict: pass}
		spoiled  = result.Attempt{Verdict: fail, InvalidReason: "the host was full"}
	)
	after := func(attempts ...result.Attempt) []result.Attempt { return attempts }
	for name, c := range map[string]struct {
		live run
		// twin is its verdict on the whole load, if it has one.
		twin, want result.Verdict
		why        string
		again      bool
	}{
		"passed, as predicted":   {live: run{Verdict: pass, Prediction: met}, want: pass},
		"your own needs no twin": {live: run{Verdict: pass, Prediction: missed, Config: result.Current}, twin: fail, want: pass},
		"too few requests":       {live: run{Verdict: doubt, Prediction: met}, want: doubt},

		"a first miss":  {live: run{Verdict: pass, Prediction: missed}, want: doubt, why: "was 20%", again: true},
		"a second miss": {live: run{Verdict: pass, Prediction: missed, Earlier: after(passed)}, want: doubt, why: "was 20%"},

		"a failure that the twin foresaw": {live: run{Verdict: fail, Prediction: foreseen, InvalidReason: "noise"}, want: fail},
		"one that it did not":             {live: run{Verdict: fail, Prediction: missed}, want: doubt, again: true},
		"and that comes again":            {live: run{Verdict: fail, Prediction: missed, Earlier: after(failed)}, want: fail},
		"or does not":                     {live: run{Verdict: pass, Prediction: met, Earlier: after(failed)}, want: doubt, again: true},
		"nor a third time":                {live: run{Verdict: pass, Prediction: met, Earlier: after(failed, passed)}, want: pass},
		"or comes the third time":         {live: run{Verdict: fail, Prediction: met, Earlier: after(failed, passed)}, want: doubt},

		"a failure on a full host":     {live: run{Verdict: fail, Prediction: met, InvalidReason: "full"}, want: doubt, why: "full", again: true},
		"a third on a full host":       {live: run{Verdict: fail, InvalidReason: "full", Earlier: after(spoiled, spoiled)}, want: doubt},
		"a spoiled one is no witness":  {live: run{Verdict: fail, Prediction: met, Earlier: after(spoiled)}, want: doubt, again: true},
		"nor does it stand in the way": {live: run{Verdict: pass, Prediction: met, Earlier: after(spoiled)}, want: pass},

		"a smaller fleet's failure, predicted": {live: run{Verdict: fail, Prediction: met, Rehearsal: smaller}, twin: pass, want: pass},
		"held only by a smaller fleet":         {live: run{Verdict: pass, Prediction: met, Rehearsal: smaller}, twin: fail, want: fail},
		"a smaller fleet and no twin":          {live: run{Verdict: pass, Rehearsal: smaller}, want: doubt, why: "--speed 1"},
		"a failure with less CPU is a failure": {live: run{Verdict: fail, Prediction: foreseen, Rehearsal: lessCPU}, twin: pass, want: fail},
		"sped up never confirms":               {live: run{Verdict: pass, Prediction: met, Rehearsal: spedUp}, twin: pass, want: doubt, why: "sped up"},
		"cut short, as predicted":              {live: run{Verdict: pass, Prediction: met, Moment: cutShort}, twin: fail, want: fail},
		"cut short, and not":                   {live: run{Verdict: pass, Prediction: missed, Moment: cutShort}, twin: pass, want: doubt, again: true},
	} {
		e := prove.Evidence{Live: c.live, Repeatable: true}
		e.Live.Config = cmp.Or(c.live.Config, result.Recommended)
		if c.twin != "" {
			e.Simulated = &run{Verdict: c.twin}
		}
		if got := prove.Judge(e); got.Verdict != c.want || got.Again != c.again || !strings.Contains(got.Why, c.why) {
			t.Errorf("%s: got %+v, want %s (%s), again %v", name, got, c.want, c.why, c.again)
		}
	}
}
