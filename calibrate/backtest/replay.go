// Package backtest learns a profile from production's history, and sets the twin beside what the real
// autoscaler did. It starts nothing.
package backtest

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/calibrate/twin"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/lists"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// Task is a history, and the autoscaler that it was recorded under.
type Task struct {
	Spec    spec.Spec
	History *history.History
	// CPULimit is a replica's, if that is known.
	CPULimit units.Cores
	Seed     uint64
}

// config is the user's, which may be nil.
func (t Task) config() controller.Config { return t.Spec.Autoscaler.Current }

// requestFactor turns a percentage of the request of some time into one of today's.
func (t Task) requestFactor(s model.RecordedSettings) float64 {
	if s.Request == 0 || t.Spec.CPURequest == 0 {
		return 1
	}
	return float64(s.Request / t.Spec.CPURequest)
}

// cpu is a row's, in percent of today's request.
func (t Task) cpu(row history.Row) float64 { return row.CPU * t.requestFactor(row.RecordedSettings) }

// settingsUnder are the user's, with whatever was recorded in their place.
func (t Task) settingsUnder(recorded model.RecordedSettings) model.Settings {
	s := t.config().Settings()
	s.Min = cmp.Or(recorded.Min, s.Min)
	s.Max = cmp.Or(recorded.Max, s.Max)
	targets := s.Targets()
	for i, target := range targets {
		inCores := recorded.Target == 0 && t.Spec.Autoscaler.CPUInCores()
		if target.Signal == model.CPU && !inCores {
			targets[i].Value = cmp.Or(recorded.Target, target.Value) * t.requestFactor(recorded)
		}
	}
	s.SetTargets(targets)
	return s
}

// stretch is rows that are played in one run: they have one set of settings, and no long gap.
type stretch struct {
	rows   []history.Row
	config controller.Config
}

// longGap is assumed: a fleet is still as it was after a shorter one, which is bridged.
const longGap = 5 * time.Minute

// stretches leaves out the rows in which scaling was off, as it is for a fleet that was set to none.
func (t Task) stretches(rows []history.Row) (all []stretch) {
	apart := func(a, b history.Row) bool {
		return a.RecordedSettings != b.RecordedSettings || b.T-a.T > max(longGap, 2*t.History.Traffic.Step)
	}
	canWake := t.config().Settings().Min == 0
	off := func(row history.Row) bool { return row.Replicas == 0 && !canWake }
	for _, run := range lists.Runs(rows, func(a, b history.Row) bool { return !apart(a, b) && off(a) == off(b) }) {
		if !off(run[0]) {
			all = append(all, stretch{rows: run, config: t.config().With(t.settingsUnder(run[0].RecordedSettings))})
		}
	}
	return all
}

func rowsOf(all []stretch) (rows []history.Row) {
	for _, s := range all {
		rows = append(rows, s.rows...)
	}
	return rows
}

// replay is the replicas that the twin wants at each row. Of the real fleet it takes only the first count of
// each stretch.
func (t Task) replay(ctx context.Context, sim *twin.Twin, all []stretch, seed uint64) (counts []int) {
	step := t.History.Traffic.Step
	for _, s := range all {
		first := int(s.rows[0].T / step)
		last := min(int(s.rows[len(s.rows)-1].T/step)+1, len(t.History.Traffic.Rates))
		first = min(first, last-1)
		load := t.History.Load().Part(first, last)
		trial := sim.Trial(load, load.Begin(), s.config, seed)
		trial.Replicas = s.rows[0].Replicas
		trial.Keep = func(from, to int) bool { return from != to }
		record, _ := sim.Play(ctx, trial) // it fails only when ctx ends, which the callers report
		count, decisions := trial.Replicas, record.Decisions
		for _, row := range s.rows {
			for len(decisions) > 0 && decisions[0].T.Duration() <= row.T-time.Duration(first)*step {
				count, decisions = decisions[0].To, decisions[1:]
			}
			counts = append(counts, count)
		}
	}
	return counts
}

// byFormula is the baseline that the twin must beat: the highest count that the targets call for within the
// scale-in window, with every signal in proportion to the load as it is at capacity.
func (t Task) byFormula(p model.Profile, all []stretch) (counts []int) {
	for _, s := range all {
		settings := s.config.Settings()
		each := units.Rate(math.Inf(1))
		for _, target := range settings.Targets() {
			if reading, _ := p.SignalAt(target.Signal, p.Capacity.RPS); reading > 0 && target.Signal != model.Memory {
				each = min(each, p.Capacity.RPS*units.Rate(target.Value/reading))
			}
		}
		highest := controller.Peak{Span: settings.ScaleInWindow.Duration() + 1}
		for _, row := range s.rows {
			wanted := highest.Add(row.T, units.Ceil(float64(row.Rate/each)))
			counts = append(counts, min(max(wanted, settings.Min), cmp.Or(settings.Max, spec.MostReplicas)))
		}
	}
	return counts
}

func realCounts(rows []history.Row) (counts []int) {
	for _, row := range rows {
		counts = append(counts, row.Replicas)
	}
	return counts
}

func resizes(rows []history.Row) int { return max(0, len(slices.Compact(realCounts(rows)))-1) }

func mean(counts []int) float64 {
	var sum int
	for _, n := range counts {
		sum += n
	}
	return float64(sum) / float64(len(counts))
}

// distance is the mean difference between two fleets, in replicas.
func distance(a, b []int) float64 {
	var sum int
	for i := range a {
		sum += max(a[i]-b[i], b[i]-a[i])
	}
	return float64(sum) / float64(len(a))
}

func median[T cmp.Ordered](values []T) T { return quantile(values, 0.5) }

func quantile[T cmp.Ordered](values []T, q float64) T {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func each[T any](rows []history.Row, figure func(history.Row) T) []T {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = figure(row)
	}
	return values
}

func where(rows []history.Row, wanted func(history.Row) bool) []history.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row history.Row) bool { return !wanted(row) })
}
