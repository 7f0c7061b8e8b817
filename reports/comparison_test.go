package reports

import (
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// comparing has a capacity that went from 100/s to a new one, and a figure that stayed the same.
func comparing(capacity float64, o result.Outcome) *result.Comparison {
	return &result.Comparison{
		Base:      "main",
		New:       "branch",
		Tolerance: 0.1,
		Pairs:     3,
		Figures: []result.Compared{
			{
				Figure:  result.Capacity,
				Source:  model.Measured,
				Base:    new(100.0),
				New:     new(capacity),
				Low:     new(capacity - 5),
				High:    new(capacity + 5),
				Outcome: o,
			},
			{Figure: result.Reversals, Load: "day", Base: new(2.0), New: new(3.0), Outcome: result.Same},
		},
	}
}

// drawnComparison is a comparison as its readers get it.
type drawnComparison struct{ summary, markdown, junit string }

func drawComparison(t *testing.T, c *result.Comparison) drawnComparison {
	t.Helper()
	c.Conclude()
	dir := t.TempDir()
	files, err := ComparisonFiles(c)
	save(t, dir, files, err)
	junit := fileText(t, dir, "junit.xml")
	if _, err := xmlText(junit); err != nil {
		t.Fatal(err)
	}
	contains(t, "the JSON", fileText(t, dir, "comparison.json"), `"outcome": "`+string(c.Outcome)+`"`)
	return drawnComparison{summary: Comparison(c), markdown: fileText(t, dir, "comparison.md"), junit: junit}
}

func TestAComparisonLeadsWithItsOutcome(t *testing.T) {
	for outcome, c := range map[result.Outcome]struct {
		capacity             float64
		headline, row, junit string
	}{
		result.Same: {
			capacity: 100,
			headline: "No regression: nothing got worse by over 10%",
			row:      "| same | 100/s | 100/s | 0% | -5.0% to +5.0% |",
			junit:    `tests="2" failures="0" errors="0"`,
		},
		result.Better: {
			capacity: 130,
			headline: "Better: this change makes the service scale better",
			row:      "| better | 100/s | 130/s | +30.0% | +25.0% to +35.0% |",
			junit:    `tests="2" failures="0" errors="0"`,
		},
		result.Worse: {
			capacity: 75,
			headline: "Worse: this change makes the service scale less well",
			row:      "| **worse** | 100/s | 75/s | -25.0% | -30.0% to -20.0% |",
			junit:    `<failure message="worse: from 100/s to 75/s (measured)">`,
		},
		result.Unsettled: {
			capacity: 90,
			headline: "Inconclusive: it is unclear whether this change makes scaling worse",
			row:      "| **inconclusive** | 100/s | 90/s | -10.0% | -15.0% to -5.0% |",
			junit:    `tests="2" failures="0" errors="1"`,
		},
	} {
		t.Run(string(outcome), func(t *testing.T) {
			d := drawComparison(t, comparing(c.capacity, outcome))
			reads(t, "the summary", d.summary,
				c.headline+" What to change", "Base is main, and New is branch", "live on one machine, over 3 rounds.",
				"day: reversals same 2 3")
			contains(t, "the Markdown", d.markdown, "### Scaling · "+c.headline+"\n", c.row)
			contains(t, "the JUnit file", d.junit, c.junit)
		})
	}
}

func TestAFailedGateSaysWhatGotWorseAndWhatThatCosts(t *testing.T) {
	d := drawComparison(t, comparing(75, result.Worse))
	for _, drawn := range []string{d.summary, d.markdown} {
		reads(t, "the gate", drawn, "Do not merge it as it is", "The capacity went from 100/s to 75/s.",
			"A replica serves 25% less, so the replicas for the same traffic would cost about 33% more.")
	}
}

func TestAComparisonExplainsDoubtAndExpectations(t *testing.T) {
	c := comparing(100, result.Unsettled)
	c.Figures[0].Base = nil
	c.Figures[0].Why = "the base has no samples"
	c.Expectations = []result.Expectation{
		{Figure: result.Reaction, Limit: 30, Verdict: result.Failed, Why: "the most is 58 s"},
	}
	d := drawComparison(t, c)
	reads(t, "the summary", d.summary,
		"Worse: this change",
		"capacity inconclusive – 100/s measured",
		"Your scenario expects reaction time at most 30 s, and that is not met: the most is 58 s.",
		"Inconclusive on capacity: the base has no samples.")
	contains(t, "the JUnit file", d.junit, `tests="3" failures="1" errors="1"`, "(measured); the base has no samples")
}

func TestWhatCannotBeComparedIsNeverGreen(t *testing.T) {
	d := drawComparison(t, &result.Comparison{Unlike: "their SLOs differ"})
	reads(t, "the summary", d.summary, "Inconclusive: these cannot be compared, because their SLOs differ")
	omits(t, "the Markdown", d.markdown, "|")
	contains(t, "the JUnit file", d.junit, `tests="1" failures="0" errors="1"`)
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	c := comparing(100, result.Same)
	c.Notes = []string{"a|b *c*\n@team :x_y:"}
	contains(t, "the Markdown", drawComparison(t, c).markdown, `- a\|b \*c\* \@&#8203;team :&#8203;x\_y:`)
}
