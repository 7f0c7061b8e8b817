package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen/trace"
)

// Column is a figure that a history can have.
type Column string

// The columns, by the names that a scenario has for them.
const (
	Rate     Column = "rate"
	Replicas Column = "replicas"
	Ready    Column = "ready"
	CPU      Column = "cpu"
	Latency  Column = "latency"
	Errors   Column = "errors"
	Request  Column = "request"
	Target   Column = "target"
	Min      Column = "min"
	Max      Column = "max"
)

// Columns lists them in the order in which they are written.
var Columns = []Column{Rate, Replicas, Ready, CPU, Latency, Errors, Request, Target, Min, Max}

var headings = map[Column]string{
	Rate: "requests_per_second", Replicas: "replicas", Ready: "ready_replicas", CPU: "cpu_percent_of_request",
	Latency: "latency_seconds", Errors: "error_share", Request: "cpu_request_cores", Target: "cpu_target_percent",
	Min: "min_replicas", Max: "max_replicas",
}

const replicaWords = `(replicas?|pods?|instances?|tasks?)`

// namePatterns tell a column by the words of its name. The first to match counts, and one of no column is left out.
var namePatterns = []struct {
	*regexp.Regexp
	column Column
}{
	{wordsIn(`memory|mem|bytes|lag|throttl\w*|restarts?|unavailable|updated|unready|not`), ""},
	{wordsIn(`min(imum)? ` + replicaWords + `|` + replicaWords + ` min(imum)?|^min$`), Min},
	{wordsIn(`max(imum)? ` + replicaWords + `|` + replicaWords + ` max(imum)?|^max$`), Max},
	{wordsIn(`cpu target|target cpu|^target( percent| utili[sz]ation)?$`), Target},
	{wordsIn(`^cpu requests?( (milli)?cores| m)?$`), Request},
	{wordsIn(`cpu limits?`), ""},
	{wordsIn(`cpu`), CPU},
	{wordsIn(`latency|duration|response time|p\d\d+`), Latency},
	{wordsIn(`errors?|5xx|fail\w*`), Errors},
	{wordsIn(`per ` + replicaWords), ""},
	{wordsIn(`ready|available|healthy`), Ready},
	{wordsIn(replicaWords + `|desired`), Replicas},
	{wordsIn(`req|reqs|requests?|rps|rpm|qps|rate|traffic|throughput|hits|calls`), Rate},
}

func wordsIn(pattern string) *regexp.Regexp { return regexp.MustCompile(`\b(` + pattern + `)\b`) }

var (
	// capitalized starts a word within a name such as CPUUtilization.
	capitalized = regexp.MustCompile(`[A-Z][a-z]`)
	word        = regexp.MustCompile(`[a-z0-9]+`)
)

// wordsOf spells a name as lower-case words.
func wordsOf(name string) string {
	name = strings.ReplaceAll(capitalized.ReplaceAllString(name, " $0"), "%", " percent ")
	return strings.Join(word.FindAllString(strings.ToLower(name), -1), " ")
}

func columnOf(name string) Column {
	for _, p := range namePatterns {
		if p.MatchString(wordsOf(name)) {
			return p.column
		}
	}
	return ""
}

var (
	desired    = wordsIn(`desired|spec`)
	percentile = regexp.MustCompile(`\bp(\d\d) ?(\d*)\b`)
	notATail   = wordsIn(`mean|avg|average|median`)
)

// rankOf is the percentile that a column of latency is at.
func rankOf(c trace.Column, slo model.SLO) float64 {
	const median = 50
	if m := percentile.FindStringSubmatch(wordsOf(c.Name)); m != nil {
		rank, _ := strconv.ParseFloat(m[1]+"."+m[2]+"0", 64) // the pattern has only digits
		return rank
	}
	if notATail.MatchString(wordsOf(c.Name)) {
		return median
	}
	return slo.Percentile
}

// choose picks the one of a table's columns that has a figure, if any does.
func (r *reader) choose(figure Column) (chosen trace.Column, found bool, err error) {
	all := slices.DeleteFunc(slices.Clone(r.trace.Columns), func(c trace.Column) bool {
		return columnOf(c.Name) != figure
	})
	if figure == Latency {
		all = r.atSLO(all)
	}
	for _, preferred := range []func(trace.Column) bool{
		func(c trace.Column) bool { return wordsOf(c.Name) == wordsOf(headings[figure]) },
		func(c trace.Column) bool { return desired.MatchString(wordsOf(c.Name)) },
	} {
		if i := slices.IndexFunc(all, preferred); i >= 0 {
			all = all[i : i+1]
		}
	}
	switch {
	case len(all) == 0:
		return chosen, false, nil
	case len(all) > 1:
		return chosen, false, fmt.Errorf("both %.80q and %.80q could be its %s: call the right one %s",
			all[0].Name, all[1].Name, figure, headings[figure])
	case all[0].Err != nil:
		return chosen, false, fmt.Errorf("in %.80q, %w", all[0].Name, all[0].Err)
	}
	return all[0], true, nil
}

// atSLO keeps the latencies at the SLO's percentile, or else at the next above it.
func (r *reader) atSLO(all []trace.Column) []trace.Column {
	rank := func(c trace.Column) float64 { return rankOf(c, r.SLO) }
	enough := slices.DeleteFunc(slices.Clone(all), func(c trace.Column) bool { return rank(c) < r.SLO.Percentile })
	if len(enough) == 0 {
		if len(all) > 0 {
			r.note("%.80q is left out, since it cannot show whether %s met the SLO.", all[0].Name, r.SLO.Rank())
		}
		return nil
	}
	lowest := rank(slices.MinFunc(enough, func(a, b trace.Column) int { return cmp.Compare(rank(a), rank(b)) }))
	return slices.DeleteFunc(enough, func(c trace.Column) bool { return rank(c) > lowest })
}
