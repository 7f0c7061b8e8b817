package compare

import (
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
)

// The twin cannot be made to pass on a chosen number of seeds, so these runs are made by hand.
func TestALoadThatPassesOnSomeSeeds(t *testing.T) {
	const seeds = 200
	passing := func(n int) []result.Run {
		runs := make([]result.Run, seeds)
		for i := range runs {
			runs[i].Verdict = result.Failed
			if i < n {
				runs[i].Verdict = result.Passed
			}
		}
		return runs
	}
	noVerdicts := make([]result.Run, seeds)
	for name, c := range map[string]struct {
		others [][]result.Run
		want   result.Outcome
		why    string
	}{
		"98%":                    {others: [][]result.Run{passing(196)}, want: result.Same},
		"88%":                    {others: [][]result.Run{passing(176)}, want: result.Worse},
		"95.5%":                  {others: [][]result.Run{passing(191)}, want: result.Unsettled, why: "seed to seed"},
		"half":                   {others: [][]result.Run{passing(100)}, want: result.Worse},
		"an end with no verdict": {others: [][]result.Run{passing(100), noVerdicts}, want: result.Worse},
		"half, but all at its best end": {
			others: [][]result.Run{passing(100), passing(50), passing(200), passing(0)},
			want:   result.Unsettled, why: "within the noise",
		},
		"all, but none at its worst end": {
			others: [][]result.Run{passing(200), passing(200), passing(200), passing(0)},
			want:   result.Same,
		},
	} {
		passes := metric{figure: result.Passes, slack: passesSlack}
		got, shown := Terms{Tolerance: 0.1}.judgeMetric(passes, passing(seeds), c.others, 4)
		if !shown || got.Outcome != c.want || !strings.Contains(got.Why, c.why) {
			t.Errorf("%s: %s (%s), want %s (%s)", name, got.Outcome, got.Why, c.want, c.why)
		}
	}
}
