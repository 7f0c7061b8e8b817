// Package diagnose decides which findings the evidence in a result supports. Package text has their words.
package diagnose

import (
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
)

type findings []result.Finding

func (f *findings) add(code result.Code, message string) {
	*f = append(*f, result.Finding{Code: code, Message: message})
}

// addIfNew leaves out a finding whose code is there already.
func (f *findings) addIfNew(code result.Code, message string) {
	if !f.has(code) {
		f.add(code, message)
	}
}

// about marks what is added as being of one config.
func (f *findings) about(config result.Config, add func()) {
	before := len(*f)
	add()
	for i := before; i < len(*f); i++ {
		(*f)[i].Config = config
	}
}

func (f findings) has(code result.Code) bool {
	return slices.ContainsFunc(f, func(x result.Finding) bool { return x.Code == code })
}

// Findings lists what stands in the recommendation's way first, then what the
// runs and the profile show.
func Findings(r *result.Result) []result.Finding {
	var f findings
	if r.Recommendation != nil {
		f = slices.Concat(r.Recommendation.Obstacles, r.Recommendation.Remarks)
	}
	if kept := r.Connections; kept != nil && !kept.Holds {
		f = slices.Insert(f, 0, result.Finding{Code: result.ConnectionsKept, Message: text.KeptConnectionsFinding(*kept)})
	}
	f.about(result.Current, func() { f.inHistory(r.History) })
	var current *model.Settings
	var most int
	for _, run := range r.Runs {
		most = max(most, run.MostDesired)
		if run.Config == result.Current {
			current = &run.Settings
		}
	}
	f.about(result.Current, func() {
		f = append(f, Config(r.ConfigProblems, most)...)
		f.grace(r.Profile, r.SLO.Work(), current)
	})
	for _, run := range r.Runs {
		f.about(run.Config, func() {
			f.memory(run, r.Profile)
			if run.InvalidReason != "" {
				f.add(result.HarnessSaturated, text.InvalidRunFinding(run))
			} else if r.SpeaksForLoad(run) {
				f.inRun(run, r.Profile, r.SLO)
			}
		})
		if run.Mode == result.Live || r.SpeaksForLoad(run) {
			f.losses(run)
		}
	}
	f.inProfile(r.Profile, r.SLO.Work(), current)
	if r.Recommendation != nil && !r.Recommendation.Feasible {
		// The search has tried lower targets, and an obstacle says why they did not help.
		f = slices.DeleteFunc(f, func(x result.Finding) bool {
			return x.Code == result.TargetTooHigh && x.Config == result.Recommended
		})
	}
	return f
}

// Signals puts each measured signal to its tests.
func Signals(p model.Profile) (all []result.SignalChecks) {
	if p.Capacity == nil || p.AtCapacity == nil {
		return nil
	}
	for _, s := range p.Signals() {
		all = append(all, result.SignalChecks{Signal: s, Checks: p.Checks(s)})
	}
	return all
}
