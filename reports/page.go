package reports

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/plots"
)

//go:embed page.html plan.html page.css
var pageFiles embed.FS

var pageTemplate = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"answer": answerOf, "settingFacts": settingFacts, "profileFacts": profileFacts, "runFacts": runFacts,
	"notes": notes, "loadName": loadName, "runName": runName, "changes": changes, "settings": settingsText,
	"number": units.Number, "diff": diffLines, "byLoad": byLoad, "law": lawText,
	"runsTable": runsTable, "besideTable": besideTable, "errorsTable": errorsTable, "alternativesTable": alternativesTable, "leverFacts": leverFacts, "modeName": modeName, "liveText": liveText,
	"planOf": planOf, "basis": basisText,
}).ParseFS(pageFiles, "page.html", PlanPage, "page.css"))

// pageData is what the template is given.
type pageData struct {
	*result.Result
	figures figures
}

// inline is a figure drawn for a desk and for a phone, where the first would be
// too small to read.
type inline struct {
	Title        string
	Wide, Narrow template.HTML
}

// Figure is nil when the result has none of that name.
func (d pageData) Figure(name string) *inline {
	f, ok := d.figures[name]
	if !ok {
		return nil
	}
	at := func(width vg.Length) template.HTML {
		_, svg, _ := strings.Cut(string(f.SVG(width, false)), "<svg")
		return template.HTML("<svg" + svg) // the canvas has escaped all its text
	}
	return &inline{f.Title, at(plots.Wide), at(plots.Narrow)}
}

func page(r *result.Result, all figures) ([]byte, error) {
	var out bytes.Buffer
	err := pageTemplate.Execute(&out, pageData{r, all})
	return out.Bytes(), err
}

func runFacts(run result.Run, slo model.SLO) []fact {
	requests := "of " + units.Count(run.Requests, slo.Unit())
	for _, f := range run.Failures {
		requests += fmt.Sprintf("; %s: %d", f.Cause, f.Count)
	}
	facts := []fact{
		{Name: "Bad", Value: run.Bad.String(), Detail: requests},
		{Name: "In breach", Value: run.Breach.String(), Detail: "of " + run.Duration.String()},
	}
	if j := run.Jobs; j != nil {
		facts = append(facts,
			fact{Name: "Longest wait", Value: j.LongestWait.String(), Detail: "with a backlog of up to " + units.Count(j.MostBacklog, "job")},
			fact{Name: "Swings", Value: strconv.Itoa(j.Swings), Detail: "reversals that undid over a third of the fleet"})
		if run.Mode == result.Live {
			jobs := fact{Name: "Lost or repeated", Value: "unknown", Detail: "queue.completed would count them"}
			if a := j.Account; a != nil {
				jobs.Value, jobs.Detail = strconv.Itoa(a.Lost+a.Repeated), accountText(run)
			}
			facts = append(facts, jobs)
		}
	}
	if run.Retry.Times > 0 {
		facts = append(facts, fact{Name: "Retried", Value: units.Number(float64(run.Retried)), Detail: "on top of those offered, " + run.Retry.String()})
	}
	if run.Dropped > 0 {
		facts = append(facts, fact{Name: "Dropped", Value: strconv.Itoa(run.Dropped), Detail: "in flight on replicas that were scaled in"})
	}
	for _, f := range run.Faults {
		facts = append(facts, fact{Name: "Fault", Value: "at " + f.At.String(), Detail: f.String()})
	}
	if p := run.ReactionParts; p != nil {
		facts = append(facts, fact{Name: "Reaction", Value: optional(run.Reaction), Detail: fmt.Sprintf(
			"detecting %s, provisioning %s (assumed), booting %s, warming %s (from the profile)", p.Detecting, p.Provisioning, p.Booting, p.Warming)})
	}
	if run.Settling != nil {
		facts = append(facts, fact{Name: "Settling", Value: run.Settling.String(), Detail: "until useful replicas met demand"})
	}
	e := run.Elasticity
	facts = append(facts,
		fact{Name: "Reversals", Value: strconv.Itoa(run.Reversals), Detail: fmt.Sprintf("beyond those of demand; jitter %.1f a minute", 60*e.Jitter)},
		fact{Name: "Short of demand", Value: e.TimeUnder.String(), Detail: fmt.Sprintf("of the time; %.2f replicas on average", e.Under)},
		fact{Name: "Over demand", Value: e.TimeOver.String(), Detail: fmt.Sprintf("of the time; %.2f replicas on average", e.Over)},
		fact{Name: "Replica-seconds", Value: units.Number(float64(run.ReplicaSeconds))},
	)
	if run.Standby > 0 {
		facts = append(facts, fact{Name: "Warm pool", Value: units.Number(float64(run.Standby)), Detail: "replica-seconds more, kept running"})
	}
	if run.MostUnready > 0 {
		detail := "replicas at most, which a failed readiness check kept out of the balancer"
		facts = append(facts, fact{Name: "Unready", Value: strconv.Itoa(run.MostUnready), Detail: detail})
	}
	if run.Crashes > 0 {
		facts = append(facts, fact{Name: "Crashes", Value: strconv.Itoa(run.Crashes), Detail: "replicas that had to be replaced"})
	}
	return facts
}

// changes are the decisions that changed the count. result.json has the rest.
func changes(run result.Run) []result.Decision {
	return slices.DeleteFunc(slices.Clone(run.Decisions), func(d result.Decision) bool { return d.From == d.To })
}

// besideTable has the changes of the real controller and of its model, in the order of their times.
func besideTable(run result.Run) table {
	t := table{{"At", "The cluster", "The model", "Why"}}
	cluster, modelled := run.Decisions, run.Modelled
	for len(cluster)+len(modelled) > 0 {
		next, column := &modelled, 2
		if len(modelled) == 0 || len(cluster) > 0 && cluster[0].T <= modelled[0].T {
			next, column = &cluster, 1
		}
		d := (*next)[0]
		row := []string{d.T.String(), "", "", d.Reason}
		row[column] = fmt.Sprintf("%d → %d", d.From, d.To)
		t, *next = append(t, row), (*next)[1:]
	}
	return t
}

// diffLine is one line of a diff, and its class on the page.
type diffLine struct{ Class, Text string }

func diffLines(diff string) (all []diffLine) {
	for line := range strings.Lines(diff) {
		all = append(all, diffLine{map[byte]string{'+': "passed", '-': "failed"}[line[0]], line})
	}
	return all
}
