package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// runFacts are what the page shows under a run's plot.
func runFacts(run result.Run, slo model.SLO) []fact {
	return slices.Concat(badFacts(run, slo), jobFacts(run), troubleFacts(run), reactionFacts(run), fleetFacts(run))
}

func badFacts(run result.Run, slo model.SLO) []fact {
	requests := "of " + units.Count(run.Requests, slo.Unit())
	for _, f := range run.Failures {
		requests += fmt.Sprintf("; %s: %d", f.Cause, f.Count)
	}
	return []fact{
		{Name: "Late or failed", Value: run.Bad.String(), Detail: requests},
		{Name: "SLO missed", Value: run.Breach.String(), Detail: "of " + run.Duration.String()},
	}
}

func jobFacts(run result.Run) []fact {
	j := run.Jobs
	if j == nil {
		return nil
	}
	backlog := "with a backlog of up to " + units.Count(j.MostBacklog, "job")
	facts := []fact{
		{Name: "Longest wait", Value: j.LongestWait.String(), Detail: backlog},
		{Name: "Swings", Value: strconv.Itoa(j.Swings), Detail: "reversals that undid over a third of the fleet"},
	}
	if run.Mode != result.Live {
		return facts
	}
	account := fact{Name: "Lost or repeated", Value: "unknown", Detail: "queue.completed would count them"}
	if a := j.Account; a != nil {
		account.Value = strconv.Itoa(a.Lost + a.Repeated)
		account.Detail = accountText(run)
	}
	return append(facts, account)
}

// troubleFacts are the retries, the dropped requests and the faults.
func troubleFacts(run result.Run) (facts []fact) {
	if run.Retry.Times > 0 {
		detail := "on top of those offered, " + run.Retry.String()
		facts = append(facts, fact{Name: "Retried", Value: units.Number(float64(run.Retried)), Detail: detail})
	}
	if run.Dropped > 0 {
		const detail = "in flight on replicas that were scaled in"
		facts = append(facts, fact{Name: "Dropped", Value: strconv.Itoa(run.Dropped), Detail: detail})
	}
	for _, f := range run.Faults {
		facts = append(facts, fact{Name: "Fault", Value: "at " + f.At.String(), Detail: f.String()})
	}
	return facts
}

func reactionFacts(run result.Run) (facts []fact) {
	if p := run.ReactionParts; p != nil {
		detail := fmt.Sprintf("%s to notice, %s to provision (assumed), %s to boot and %s to warm up",
			p.Detecting, p.Provisioning, p.Booting, p.Warming)
		facts = append(facts, fact{Name: "Reaction", Value: optional(run.Reaction), Detail: detail})
	}
	if run.Settling != nil {
		const detail = "until enough replicas were serving well"
		facts = append(facts, fact{Name: "Settling", Value: run.Settling.String(), Detail: detail})
	}
	return facts
}

// fleetFacts say how supply followed demand, what that cost, and what became of the replicas.
func fleetFacts(run result.Run) []fact {
	e := run.Elasticity
	const turns = "turns between growing and shrinking, beyond the load's own"
	onAverage := func(replicas float64) string {
		return fmt.Sprintf("of the time, by %.2f on average", replicas)
	}
	facts := []fact{
		{Name: "Reversals", Value: strconv.Itoa(run.Reversals), Detail: turns},
		{Name: "Too few replicas", Value: e.TimeUnder.String(), Detail: onAverage(e.Under)},
		{Name: "Spare replicas", Value: e.TimeOver.String(), Detail: onAverage(e.Over)},
		{
			Name: "Average replicas", Value: units.Number(run.MeanReplicas()),
			Detail: "or " + units.Number(float64(run.ReplicaSeconds)) + " replica-seconds",
		},
	}
	if run.Standby > 0 {
		const detail = "replica-seconds more, kept running"
		facts = append(facts, fact{Name: "Warm pool", Value: units.Number(float64(run.Standby)), Detail: detail})
	}
	if run.MostUnready > 0 {
		const detail = "replicas at most, which a failed readiness check kept out of the balancer"
		facts = append(facts, fact{Name: "Unready", Value: strconv.Itoa(run.MostUnready), Detail: detail})
	}
	if run.Crashes > 0 {
		const detail = "replicas that had to be replaced"
		facts = append(facts, fact{Name: "Crashes", Value: strconv.Itoa(run.Crashes), Detail: detail})
	}
	return facts
}

func mixTable(mix []model.Request, slo model.SLO) table {
	t := table{{"Kind", "Sent", "Median", slo.Rank(), "Late or failed", "Failed"}}
	for _, r := range mix {
		latency, bad := r.Latency.String(), r.Bad.String()
		if r.Limit > 0 {
			latency += " of " + r.Limit.String()
		}
		if r.Misses {
			bad += ", which misses the SLO"
		}
		t = append(t, []string{r.Name, strconv.Itoa(r.Count), r.Median.String(), latency, bad, r.Failed.String()})
	}
	return t
}

func errorsTable(p *result.Prediction) table {
	t := table{{"Figure", "Outcome", "Live", "Predicted", "Predicted range", "Error allowed"}}
	for _, e := range p.Errors {
		outcome := "as predicted"
		if e.Missed() {
			outcome = "missed"
		}
		show := e.Figure.Format
		span := show(e.Low) + " to " + show(e.High)
		t = append(t, []string{e.Figure.Name(), outcome, show(e.Live), show(e.Twin), span, "± " + show(e.Allowed)})
	}
	return t
}

// changesTable has the decisions that changed the count. result.json has the rest.
func changesTable(run result.Run) table {
	t := table{{"At", "Replicas", "Why"}}
	for _, d := range run.Decisions {
		if d.From != d.To {
			t = append(t, []string{d.T.String(), fmt.Sprintf("%d → %d", d.From, d.To), d.Reason})
		}
	}
	return t
}

// besideTable has the changes of the real controller and of its model, in the order of their times.
func besideTable(run result.Run) table {
	t := table{{"At", "The cluster", "The simulation", "Why"}}
	change := func(d result.Decision) string { return fmt.Sprintf("%d → %d", d.From, d.To) }
	cluster, modelled := run.Decisions, run.Modelled
	for len(cluster)+len(modelled) > 0 {
		clusterIsNext := len(modelled) == 0 || len(cluster) > 0 && cluster[0].T <= modelled[0].T
		if clusterIsNext {
			d := cluster[0]
			t = append(t, []string{d.T.String(), change(d), "", d.Reason})
			cluster = cluster[1:]
		} else {
			d := modelled[0]
			t = append(t, []string{d.T.String(), "", change(d), d.Reason})
			modelled = modelled[1:]
		}
	}
	return t
}
