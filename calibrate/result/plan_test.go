package result_test

import (
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

func TestAPlansVerdictIsItsWorstOutlook(t *testing.T) {
	for _, c := range []struct {
		month, event result.Outlook
		want         result.Verdict
	}{
		{month: result.Served, event: result.Served, want: result.Passed},
		{month: result.Served, event: result.NoHeadroom, want: result.Passed},
		{month: result.NoHeadroom, event: result.Served, want: result.Inconclusive},
		{month: result.NoHeadroom, event: result.Unserved, want: result.Failed},
		{month: result.Unserved, event: result.Served, want: result.Failed},
	} {
		p := result.Plan{
			Months: []result.Month{{Outlook: result.Served}, {Month: 1, Outlook: c.month}},
			Events: []result.Event{{Outlook: c.event}},
		}
		r := result.Result{Plan: &p, Profile: model.Profile{Ceiling: &model.Ceiling{RPS: 1000}}}
		if got := r.PlanVerdict(); got != c.want {
			t.Errorf("a month that is %s and an event that is %s: got %s, want %s", c.month, c.event, got, c.want)
		}
	}
}

func TestAPlanThatRestsOnAnUnknownHasNotPassed(t *testing.T) {
	served := []result.Month{{Outlook: result.Served}}
	for unknown, r := range map[string]result.Result{
		"the ceiling": {Plan: &result.Plan{Months: served}},
		"the traffic": {Plan: &result.Plan{Months: served, Stale: "old"}, Profile: model.Profile{Ceiling: &model.Ceiling{}}},
	} {
		if got := r.PlanVerdict(); got != result.Inconclusive {
			t.Errorf("without %s, it has %s", unknown, got)
		}
	}
}
