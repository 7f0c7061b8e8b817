package compare_test

import (
	"slices"
	"testing"

	"github.com/setpoint/setpoint/calibrate/compare"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// measuredProfile has a capacity of 100/s, takes 5 ms of CPU a request, and is useful after 10 s.
func measuredProfile(edits ...edit) model.Profile {
	p := model.Profile{Saturation: 200}
	for _, e := range slices.Concat([]edit{capacity(100, 0.02), cpu(5, 5, 5), starts(9.9, 10, 10.1)}, edits) {
		e(&p)
	}
	return p
}

type edit func(*model.Profile)

// capacity has an interval that reaches a share of it to each side.
func capacity(rate, share units.Rate) edit {
	return func(p *model.Profile) {
		p.Capacity = &model.Capacity{Source: model.Measured, RPS: rate, Low: rate * (1 - share), High: rate * (1 + share)}
	}
}

// cpu has a trial at 100/s for each reading of a request's, and two that must not count.
func cpu(milliseconds ...units.Cores) edit {
	return func(p *model.Profile) {
		p.Curve = []model.Point{{Rate: 10, CPU: 1}, {Rate: 1000, CPU: 1}}
		for _, ms := range milliseconds {
			p.Curve = append(p.Curve, model.Point{Rate: 100, CPU: ms / 10})
		}
	}
}

func starts(useful ...units.Seconds) edit {
	return func(p *model.Profile) {
		p.Warmup = &model.Warmup{Useful: useful[len(useful)/2]}
		for _, u := range useful {
			p.Warmup.Starts = append(p.Warmup.Starts, model.ColdStart{Useful: u})
		}
	}
}

func ceiling(rate units.Rate) edit {
	return func(p *model.Profile) { p.Ceiling = &model.Ceiling{Source: model.Measured, RPS: rate} }
}

// bestFleet is that of a search that found no ceiling.
func bestFleet(rate units.Rate) edit {
	return func(p *model.Profile) {
		p.Scaling = &model.Scaling{Fleets: []model.Fleet{{Replicas: 1, Saturation: 200}, {Replicas: 8, Saturation: rate}}}
	}
}

func noWarmup(p *model.Profile) { p.Warmup = nil }

func TestProfilesThatWereMeasuredApart(t *testing.T) {
	const rough = "one measurement of each side is too rough"
	unchanged := func(*model.Profile) {}
	for name, c := range map[string]struct {
		base, other edit
		figure      result.Figure
		want
	}{
		"a little less capacity":    {unchanged, capacity(98, 0.02), result.Capacity, same},
		"much less capacity":        {unchanged, capacity(80, 0.02), result.Capacity, worse},
		"much more capacity":        {unchanged, capacity(125, 0.02), result.Capacity, better},
		"a wide interval":           {unchanged, capacity(80, 0.3), result.Capacity, unsettled(rough)},
		"a machine that wandered":   {cpu(4, 5, 6), capacity(80, 0.02), result.Capacity, unsettled(rough)},
		"too little CPU to show it": {cpu(0.1, 0.2, 0.3), capacity(80, 0.02), result.Capacity, worse},

		"more CPU":               {unchanged, cpu(6.5, 6.5, 6.5), result.CPUPerRequest, worse},
		"more of hardly any CPU": {cpu(0.02), cpu(0.04), result.CPUPerRequest, same},
		"no CPU read":            {unchanged, cpu(), result.CPUPerRequest, unsettled("on the new side")},

		"a slower start":          {unchanged, starts(14.9, 15, 15.1), result.Startup, worse},
		"a slower start, by 0.3s": {starts(0.2), starts(0.5), result.Startup, same},
		"starts that vary":        {unchanged, starts(5, 15, 25), result.Startup, unsettled(rough)},
		"no starts":               {noWarmup, unchanged, result.Startup, unsettled("on the base")},

		"a lower ceiling":           {ceiling(1000), ceiling(700), result.Ceiling, worse},
		"a new ceiling":             {bestFleet(1000), ceiling(700), result.Ceiling, worse},
		"a ceiling that has gone":   {ceiling(700), bestFleet(1000), result.Ceiling, better},
		"smaller fleets on the new": {ceiling(1000), bestFleet(700), result.Ceiling, unsettled("only one side")},
		"smaller ones on the base":  {bestFleet(700), ceiling(1000), result.Ceiling, unsettled("only one side")},
		"no fleets":                 {ceiling(1000), unchanged, result.Ceiling, unsettled("on the new side")},
	} {
		t.Run(name, func(t *testing.T) {
			found := compare.Profiles(measuredProfile(c.base), measuredProfile(c.other))
			c.check(t, c.figure, tenPercent.Judge(found))
		})
	}
}

func TestARoughProfileIsTheSameAsItself(t *testing.T) {
	p := measuredProfile(capacity(100, 0.3), cpu(4, 5, 6), starts(5, 15, 25), ceiling(1000))
	rows := tenPercent.Judge(compare.Profiles(p, p))
	for _, f := range []result.Figure{result.Capacity, result.CPUPerRequest, result.Startup, result.Ceiling} {
		same.check(t, f, rows)
	}
}

func TestTypedInProfilesAreExact(t *testing.T) {
	typed := func(rate units.Rate) model.Profile {
		return model.Profile{
			Capacity: &model.Capacity{Source: model.Assumed, RPS: rate, Low: rate, High: rate},
			Warmup:   &model.Warmup{Source: model.Assumed, Useful: 10},
			Ceiling:  &model.Ceiling{Source: model.Assumed, RPS: 10 * rate},
		}
	}
	for rate, want := range map[units.Rate]want{90: same, 89.9: worse} {
		rows := tenPercent.Judge(compare.Profiles(typed(100), typed(rate)))
		want.check(t, result.Capacity, rows)
		want.check(t, result.Ceiling, rows)
		same.check(t, result.Startup, rows)
		if len(rows) != 3 || rows[0].Source != model.Assumed {
			t.Errorf("%+v, want only those three, and assumed", rows)
		}
	}
}
