package tune

import (
	"context"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
)

// Test gives a config the verdict that it would have as a row beside a recommendation, and the reason for it.
func Test(ctx context.Context, t Task, c controller.Config) (result.Verdict, string, error) {
	r := rowOf(result.Own, c)
	testerOf(ctx, t, c).decide(r, everyTrial)
	return r.Verdict, r.Why, context.Cause(ctx)
}

// testerOf has no settings to try: it only puts one config to the trials of a task's loads.
func testerOf(ctx context.Context, t Task, c controller.Config) *searcher {
	pr := problem{
		Spec: &t.Spec, profile: t.Profile, loads: withEveryday(t.Loads), signal: c.Settings().Signal, traits: c.Traits(),
	}
	pr.reaction = pr.worstReaction()
	return newSearcher(ctx, &space{rule: rule{problem: pr}}, t.Seed, new(counts))
}
