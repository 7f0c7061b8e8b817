package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// What the terminal and the page both say is worded once, here.

// Plain makes foreign text safe for a terminal, by dropping control characters
// other than line ends and tabs.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

// fact is a named figure, and what a reader needs beside it.
type fact struct {
	Name, Value, Detail string
	Source              model.Source
}

// answer is the first thing said.
type answer struct {
	Headline, Detail string
	// Verdict is empty when nothing was tried.
	Verdict result.Verdict
}

func answerOf(r *result.Result) answer {
	rec := r.Recommendation
	config := cmp.Or(r.Judged, result.Recommended)
	a := answer{Detail: trialText(r, config)}
	if a.Detail != "" {
		a.Verdict = r.Verdict(config)
	}
	switch {
	case r.Partial:
		return answer{"Partial result: the run did not finish", r.Stopped, result.Inconclusive}
	case config == result.Current && len(r.Runs) > 0:
		a.Headline = "Your settings: " + settingsText(r.Runs[len(r.Runs)-1].Settings)
	case rec != nil && !rec.Feasible:
		a.Headline, a.Verdict = "No setting serves every load", result.Failed
		a.Detail = strings.TrimSpace("The findings say why. The least bad: " + settingsText(rec.Settings) + ". " + a.Detail)
	case rec != nil && a.Verdict == result.Failed:
		a.Headline = "These settings failed when tried: " + settingsText(rec.Settings)
	case rec != nil && a.Verdict == result.Inconclusive:
		a.Headline = "Recommended, but unconfirmed: " + settingsText(rec.Settings)
	case rec != nil:
		a.Headline = "Recommended: " + settingsText(rec.Settings)
		a.Detail = cmp.Or(a.Detail, "Worked out from the profile, and not tried live.")
	case r.Profile.Capacity != nil:
		c := r.Profile.Capacity
		a.Headline = fmt.Sprintf("Capacity: %s a replica; plan on %s", c.RPS, c.Low)
	default:
		a.Headline = fmt.Sprintf("Saturation: %s a replica", r.Profile.Saturation)
	}
	for _, e := range r.Expectations {
		a.Detail, a.Verdict = strings.TrimSpace(a.Detail+" "+expectationText(e)), r.Overall()
	}
	return a
}

func targetsText(s model.Settings) string {
	var parts []string
	for _, t := range s.Targets() {
		parts = append(parts, fmt.Sprintf("%s target %s", t.Signal, t.Signal.Format(t.Value)))
	}
	return cmp.Or(strings.Join(parts, ", "), "steps on "+string(cmp.Or(s.Signal, "a schedule")))
}

func settingsText(s model.Settings) string {
	text := fmt.Sprintf("%s, min %d, max %d", targetsText(s), s.Min, s.Max)
	if s.Max == 0 {
		text = fmt.Sprintf("%s, min %d, no max", targetsText(s), s.Min)
	}
	if s.Warmup > 0 {
		text += ", warm-up " + s.Warmup.String()
	}
	if s.Platform != model.Builtin {
		text += " (" + string(s.Platform) + ")"
	}
	return text
}

func settingFacts(rec *result.Recommendation) []fact {
	scaleIn := fact{Name: "Scale-in", Value: "after " + rec.ScaleInWindow.String(), Detail: rec.SetBy.ScaleIn}
	if rec.ScaleInWindow == 0 && rec.Platform == model.EC2 {
		scaleIn.Value = "fixed"
	}
	facts := []fact{
		{Name: "Target", Value: rec.Signal.Format(rec.Target), Detail: fmt.Sprintf("%s a replica: %s", rec.Signal, rec.SetBy.Target)},
		{Name: "Min", Value: strconv.Itoa(rec.Min), Detail: rec.SetBy.Min},
		{Name: "Max", Value: strconv.Itoa(rec.Max), Detail: rec.SetBy.Max},
		{Name: "Warm-up", Value: rec.Warmup.String(), Detail: rec.SetBy.Warmup},
		scaleIn,
	}
	for _, other := range rec.SetBy.Others {
		facts = append(facts, fact{Name: other.Name, Value: other.Value, Detail: other.Working})
	}
	if b := rec.Burst; b != nil {
		facts = append(facts, fact{"Burst", b.Drain.String(), fmt.Sprintf("to take the last of %s that come at once, on top of %s", units.Count(b.Jobs, "job"), b.On), model.Simulated})
	}
	for _, e := range rec.Elsewhere {
		f := fact{"On " + string(e.Platform), e.Signal.Format(e.Target), fmt.Sprintf("min %d, max %d; not tried live; config/%s", e.Min, e.Max, e.File), model.Simulated}
		if e.Obstacle != "" {
			f.Value, f.Detail = "none passes", e.Obstacle
		}
		facts = append(facts, f)
	}
	return facts
}

func profileFacts(p model.Profile, slo model.SLO) (facts []fact) {
	source := model.Measured
	if c := p.Capacity; c != nil {
		f := fact{Name: "Capacity", Value: c.RPS.String(), Detail: "a replica", Source: c.Source}
		if source = c.Source; c.Low < c.High {
			f.Detail += fmt.Sprintf("; 90%% interval %s to %s", c.Low, c.High)
		}
		facts = append(facts, f)
	}
	if at := p.AtCapacity; at != nil {
		facts = append(facts, fact{"At " + at.Rate.String(), "CPU " + cpuText(*at), usageText(*at), source})
	}
	if p.Saturation > 0 {
		facts = append(facts, fact{"Saturation", p.Saturation.String(), "the most that a replica completes at any " + slo.Work().Delay, source})
	}
	if w := p.Warmup; w != nil {
		f := fact{"Start-up", w.Useful.String(), fmt.Sprintf("to useful; ready after %s", w.Ready), w.Source}
		if w.Scheduled > 0 {
			f.Detail += fmt.Sprintf(", scheduled after %s and started after %s", w.Scheduled, w.Started)
		}
		if w.Pull > 0 {
			f.Detail += fmt.Sprintf(", with %s to pull its image", w.Pull)
		} else if w.Scheduled > 0 {
			f.Detail += ", with its image already on the node"
		}
		if len(w.Starts) > 0 {
			f.Detail += fmt.Sprintf("; %s to %s over %s", w.UsefulLow, w.UsefulHigh, units.Count(len(w.Starts), "start"))
		}
		if w.BootCPU > 0 {
			f.Detail += fmt.Sprintf("; %s of CPU to boot", w.BootCPU)
		}
		facts = append(facts, f)
	}
	if requests, took := p.Warmup.Warm(); requests > 0 {
		detail := fmt.Sprintf("until a new replica is at full speed, which takes %s if it is kept busy", took)
		facts = append(facts, fact{"Warm-up", units.Count(requests, "request"), detail, source})
	}
	if o := p.Overload; o != nil && o.Speed > 0 {
		detail := fmt.Sprintf("of its saturation is all that it gets through with a long queue; it recovered in %s", o.Recovery)
		facts = append(facts, fact{"In overload", o.Speed.String(), detail, source})
	}
	if c := p.Ceiling; c != nil {
		facts = append(facts, fact{"Ceiling", c.RPS.String(), fmt.Sprintf("at %s: %s", units.Count(c.Replicas, "replica"), c.Explain()), c.Source})
	} else if s := p.Scaling; s != nil {
		why := map[model.ScalingEnd]string{model.EndHost: "; this machine can run no more", model.EndLimit: "; no larger fleet was tried"}[s.End]
		facts = append(facts, fact{"Ceiling", "at least " + s.Largest().Saturation.String(), "not reached with " + units.Count(s.Largest().Replicas, "replica") + why, s.Source})
	}
	if d := p.Drain; d != nil {
		end := fmt.Sprintf("ends %s after SIGTERM", d.Exit)
		if d.Killed {
			end = fmt.Sprintf("ignores SIGTERM, and is killed after %s", d.Exit)
		}
		if d.Repeated > 0 {
			end += fmt.Sprintf("; %d done twice", d.Repeated)
		}
		facts = append(facts, fact{"Scale-in", fmt.Sprintf("loses %d of %d", d.Lost, d.InFlight), fmt.Sprintf("in flight; needs %s to drain; %s", d.Wait(), end), model.Measured})
	}
	return facts
}

// eventsText has a line for each thing about a run that its row in the table has no room for.
func eventsText(run result.Run) (lines []string) {
	lines = liveText(run)
	if run.MostUnready > 0 {
		lines = append(lines, fmt.Sprintf("a failed readiness check took out up to %s", units.Count(run.MostUnready, "replica")))
	}
	if j := run.Jobs; j != nil {
		lines = append(lines, fmt.Sprintf("backlog up to %s, longest wait %s; %s", units.Number(float64(j.MostBacklog)), j.LongestWait, accountText(run)))
	}
	if run.Real {
		lines = append(lines, fmt.Sprintf("the cluster's HPA %s; its model, on the twin, %s", countsText(run.Decisions), countsText(run.Modelled)))
	}
	if run.Retry.Times > 0 {
		lines = append(lines, fmt.Sprintf("%s offered and %s more retried, %s", units.Number(float64(run.Requests)), units.Number(float64(run.Retried)), run.Retry))
	}
	for _, f := range run.Faults {
		lines = append(lines, fmt.Sprintf("%s at %s", f, f.At))
	}
	return lines
}

func countsText(changes []result.Decision) string {
	const shown = 6
	var parts []string
	for _, d := range changes[:min(shown, len(changes))] {
		parts = append(parts, fmt.Sprintf("%d at %s", d.To, d.T))
	}
	if len(changes) > shown {
		parts = append(parts, "and so on")
	}
	if len(parts) == 0 {
		return "asked for no change"
	}
	return "asked for " + strings.Join(parts, ", ")
}

func accountText(run result.Run) string {
	switch a := run.Jobs.Account; {
	case run.Mode == result.Simulated:
		return units.Count(run.Requests, "job")
	case a == nil:
		return "unknown if any job was lost or done twice"
	default:
		return fmt.Sprintf("%s of %s", a, units.Count(a.Enqueued, "job"))
	}
}

// lawText gives the fitted scalability law.
func lawText(l model.Law) string {
	text := fmt.Sprintf("Universal Scalability Law: %s a replica, contention %.3f, crosstalk %.4f", l.Single, l.Contention, l.Crosstalk)
	if l.Peak == 0 {
		return text + ". These fleets do not support a peak, so none is fitted."
	}
	return fmt.Sprintf("%s, peaking at about %.0f replicas.", text, l.Peak)
}

func cpuText(p model.Point) string {
	if p.CPU == 0 {
		return "unknown"
	}
	return p.CPU.String()
}

func usageText(p model.Point) string {
	var parts []string
	if v, ok := p.Signals[model.CPU]; ok {
		parts = append(parts, model.CPU.Format(v)+" of its request")
	}
	if p.Throttled > 0 {
		parts = append(parts, fmt.Sprintf("throttled in %s of periods", p.Throttled))
	}
	if p.Memory > 0 {
		parts = append(parts, p.Memory.String())
	}
	if p.Connections != nil {
		parts = append(parts, units.Count(*p.Connections, "database connection"))
	}
	return strings.Join(parts, ", ")
}

// optional shows a time that may be absent.
func optional(s *units.Seconds) string {
	if s == nil {
		return "–"
	}
	return s.String()
}

// loadName says whose settings a run had only where a result has both.
func loadName(r *result.Result, run result.Run) string {
	if slices.ContainsFunc(r.Runs, func(other result.Run) bool { return other.Config != run.Config }) {
		return fmt.Sprintf("%s (%s)", run.Name(), run.Config.Whose())
	}
	return run.Name()
}

// byLoad puts the runs of one load together, yours first, and the twin before the live one.
func byLoad(runs []result.Run) []result.Run {
	first := func(r result.Run) int {
		return slices.IndexFunc(runs, func(other result.Run) bool { return other.Load == r.Load })
	}
	return slices.SortedStableFunc(slices.Values(runs), func(a, b result.Run) int {
		return cmp.Or(cmp.Compare(first(a), first(b)), cmp.Compare(a.Config, b.Config), cmp.Compare(b.Mode, a.Mode))
	})
}

// notes are the result's own, then the recommendation's and the twin's.
func notes(r *result.Result) []string {
	all := slices.Clone(r.Notes)
	if r.Recommendation != nil {
		all = append(all, r.Recommendation.Caveats...)
	}
	if len(r.Modelled) > 0 {
		all = append(all, modelledText(r))
	}
	return all
}

func modelledText(r *result.Result) string {
	return "The twin assumes that " + strings.Join(r.Modelled, "; ") + "."
}
