package compare_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/result"
)

var tenPercent = compare.Terms{Tolerance: 0.1}

func silent(string, ...any) {}

func overall(rows []result.Compared) result.Outcome {
	c := result.Comparison{Figures: rows}
	c.Conclude()
	return c.Outcome
}

// want is the outcome of a figure, and a part of its reason.
type want struct {
	outcome result.Outcome
	why     string
}

var (
	same   = want{outcome: result.Same}
	worse  = want{outcome: result.Worse}
	better = want{outcome: result.Better}
)

func unsettled(why string) want { return want{outcome: result.Unsettled, why: why} }

// check looks for a figure among some rows.
func (w want) check(t *testing.T, f result.Figure, rows []result.Compared) {
	t.Helper()
	for _, got := range rows {
		if got.Figure != f {
			continue
		}
		if got.Outcome != w.outcome || !strings.Contains(got.Why, w.why) || (got.Why == "") != (w.why == "") {
			t.Errorf("%s is %s (%s), want %s (%s)", f.Name(), got.Outcome, got.Why, w.outcome, w.why)
		}
		return
	}
	t.Errorf("%s was not compared", f.Name())
}

func figuresOf(rows []result.Compared) (all []result.Figure) {
	for _, row := range rows {
		all = append(all, row.Figure)
	}
	return all
}

// On 5 degrees of freedom, Student's t is 1.476 at 90% and 3.365 at 99%.
func TestOutcomes(t *testing.T) {
	paired := func(f result.Figure, to, err float64) compare.Change {
		return compare.Change{Figure: f, Base: 100, New: to, Error: err, Freedom: 5, Pairs: 6, Took: 3 * time.Minute}
	}
	for name, c := range map[string]struct {
		compare.Change
		want
	}{
		"just at the tolerance":   {paired(result.Saturation, 90, 0), same},
		"just beyond it":          {paired(result.Saturation, 89.9, 0), worse},
		"more time is worse":      {paired(result.Startup, 110.1, 0), worse},
		"more capacity is better": {paired(result.Saturation, 112, 0.01), better},
		"beyond chance":           {paired(result.Saturation, 88, -math.Log(0.88)/3.38), worse},
		"within chance":           {paired(result.Saturation, 88, -math.Log(0.88)/3.35), unsettled("--time 4m")},
		"doubled, on three rough pairs": {
			compare.Change{Figure: result.Startup, Base: 2, New: 4, Error: 0.12, Freedom: 2, Pairs: 3}, worse,
		},
		"a regression is ruled out": {paired(result.Startup, 100, math.Log(1.1)/1.49), same},
		"twice too rough for that":  {paired(result.Startup, 100, 2*math.Log(1.1)/1.49), unsettled("--time 12m")},
		"on the line":               {paired(result.Startup, 109.9, 0.02), unsettled("too near the tolerance")},
		"too small to matter":       {compare.Change{Figure: result.Startup, Base: 0.1, New: 0.5, Slack: 0.5}, same},
		"no samples of the new": {
			compare.Change{Figure: result.Startup, Base: 3}, unsettled("no samples of it on the new side"),
		},
		"no samples of the base": {
			compare.Change{Figure: result.Startup, New: 3}, unsettled("no samples of it on the base"),
		},
		"a ceiling that was not seen": {
			compare.Change{Figure: result.Ceiling, Base: 900, New: 500, NewAtLeast: true}, unsettled("only one side"),
		},
		"a ceiling that is new": {
			compare.Change{Figure: result.Ceiling, Base: 900, New: 500, BaseAtLeast: true}, worse,
		},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, c.Figure, tenPercent.Judge([]compare.Change{c.Change})) })
	}
}

func TestMoreFiguresNeedMoreEvidenceEach(t *testing.T) {
	change := compare.Change{Figure: result.Saturation, Base: 100, New: 88, Error: 0.033, Freedom: 5, Pairs: 6}
	alone := tenPercent.Judge([]compare.Change{change})[0]
	among := tenPercent.Judge([]compare.Change{change, {}, {}, {}})[0]
	if alone.Outcome != result.Worse || among.Outcome != result.Unsettled {
		t.Errorf("alone it is %s, and among four %s", alone.Outcome, among.Outcome)
	}
}

func TestNothingComparedIsNoPass(t *testing.T) {
	if got := overall(nil); got != result.Unsettled {
		t.Error(got)
	}
}
