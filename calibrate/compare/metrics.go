package compare

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/text"
)

// metric is a figure of a run, and how far it may move.
type metric struct {
	figure result.Figure
	// slack is a change too small to matter, and share the same as a part of the base.
	slack, share float64
}

// All of these are assumed.
const (
	// passesSlack is for a load that always passes, or never.
	passesSlack = 0.05
	// reactionSlack is in periods of the controller.
	reactionSlack = 0.5
	// One needless rise is two reversals, and their number turns on where the steps happen to fall.
	reversalsADay, reversalsShare = 2, 0.5
)

func metricsOf(l spec.Load, c controller.Config) []metric {
	days := max(1, l.Shape.Duration().Hours()/24)
	return []metric{
		{figure: result.Passes, slack: passesSlack},
		{figure: result.Reaction, slack: max(startupSlack, reactionSlack*c.Traits().Period.Seconds())},
		{figure: result.Reversals, slack: reversalsADay * days, share: reversalsShare},
		{figure: result.ReplicaHours},
	}
}

// difference is the mean over the seeds on which both sides have a figure.
type difference struct {
	base, change, error, freedom float64
}

// between is known if at least half of the seeds have the figure.
func (m metric) between(base, other []result.Run) (d difference, known bool) {
	var bases, changes []float64
	for i := range base {
		a, hasA := m.figure.Of(base[i])
		b, hasB := m.figure.Of(other[i])
		if hasA && hasB {
			bases = append(bases, a)
			changes = append(changes, b-a)
		}
	}
	if 2*len(changes) < len(base) {
		return d, false
	}
	mean, spread := stat.MeanStdDev(changes, nil)
	return difference{
		base:    stat.Mean(bases, nil),
		change:  mean,
		error:   stat.StdErr(spread, float64(len(changes))),
		freedom: float64(len(changes) - 1),
	}, true
}

// differences has one for each of the others. The first stands in for any that is unknown,
// and there are none if the first is.
func (m metric) differences(base []result.Run, others [][]result.Run) (all []difference) {
	for i, runs := range others {
		d, known := m.between(base, runs)
		if !known && i == 0 {
			return nil
		}
		if !known {
			d = all[0]
		}
		all = append(all, d)
	}
	return all
}

// allowed is how far the figure may move from a base.
func (m metric) allowed(base float64, tolerance units.Share) float64 {
	if m.figure == result.Passes {
		// A load that passes on only some seeds is on the edge, where any small change moves that share a lot.
		return m.slack + base*(1-base)
	}
	return max(m.slack, max(m.share, float64(tolerance))*base)
}

// harm is how far the figure moved the wrong way.
func (m metric) harm(d difference) float64 {
	if m.figure.MoreIsBetter() {
		return -d.change
	}
	return d.change
}

// bounds are the least and the most harm over some differences, at a confidence.
func (m metric) bounds(differences []difference, confidence float64) (least, most float64) {
	var all []float64
	for _, d := range differences {
		margin := d.error * studentT(d.freedom, confidence)
		all = append(all, m.harm(d)-margin, m.harm(d)+margin)
	}
	return slices.Min(all), slices.Max(all)
}

// judgeMetric takes the base's runs, and those of the other variants in their order. It is one among
// a number of figures. One that the runs lack is not shown, unless it is whether they passed.
func (t Terms) judgeMetric(
	m metric, base []result.Run, others [][]result.Run, figures int,
) (row result.Compared, shown bool) {
	row = result.Compared{Figure: m.figure, Source: model.Simulated, Outcome: result.Unsettled}
	all := m.differences(base, others)
	if len(all) == 0 {
		row.Why = text.ChangeOfTinyLoad()
		return row, m.figure == result.Passes
	}
	d := all[0]
	row.Base = rounded(d.base)
	row.New = rounded(d.base + d.change)

	allowed := m.allowed(d.base, t.Tolerance)
	least, most := m.bounds(all, 1-falseAlarms/float64(figures))
	// To be the same, it need only hold as it was found and a little worse.
	_, likelyMost := m.bounds(all[:min(2, len(all))], sure)
	switch {
	case m.harm(d) > allowed && least > 0:
		row.Outcome = result.Worse
	case -m.harm(d) > allowed && most < 0:
		row.Outcome = result.Better
	case likelyMost <= allowed:
		row.Outcome = result.Same
	case len(all) > 1:
		row.Why = text.ChangeWithinNoise()
	default:
		row.Why = text.ChangeVariesBySeed()
	}
	return row, true
}
