package history

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/setpoint/setpoint/loadgen/trace"
)

// unit is one that a column may be in.
type unit struct {
	// named matches the column's name, followed by what its values are written with.
	named *regexp.Regexp
	// convert gives a value as a Row has it. The row has its rate, replicas and request by then.
	convert func(v float64, row Row) float64
}

func times(factor float64) func(float64, Row) float64 {
	return func(v float64, _ Row) float64 { return factor * v }
}

// inCores converts the CPU of a replica, or of them all.
func inCores(cores float64, ofAll bool) func(float64, Row) float64 {
	return func(v float64, row Row) float64 {
		if ofAll {
			v /= max(1, row.Serving())
		}
		return 100 * v * cores / float64(row.Request)
	}
}

const (
	percentWords = `percent|pct`
	milliWords   = `millicores|m`
	eachWords    = `(per ` + replicaWords + `|mean|avg|average)`
	allWords     = `(total|sum)`
)

// both matches a name that has two things in either order.
func both(a, b string) *regexp.Regexp {
	return wordsIn(fmt.Sprintf(`(%[1]s)\b.*\b(%[2]s)|(%[2]s)\b.*\b(%[1]s)`, a, b))
}

// unitsOf has those of each figure that needs one.
var unitsOf = map[Column][]unit{
	CPU: {
		{wordsIn(percentWords), times(1)},
		{wordsIn(`share|ratio|fraction`), times(100)},
		{both(milliWords, eachWords), inCores(1e-3, false)},
		{both(milliWords, allWords), inCores(1e-3, true)},
		{both(`cores`, eachWords), inCores(1, false)},
		{both(`cores`, allWords), inCores(1, true)},
	},
	Latency: {
		{wordsIn(`ms|millis\w*`), times(1e-3)},
		{wordsIn(`s|secs?|seconds`), times(1)},
	},
	Errors: {
		{wordsIn(percentWords), times(0.01)},
		{wordsIn(`per (s|sec|second)|rps`), func(v float64, row Row) float64 { return v / float64(row.Rate) }},
		{wordsIn(`share|ratio|fraction`), times(1)},
	},
	Request: {
		{wordsIn(milliWords), times(1e-3)},
		{wordsIn(`cores`), times(1)},
	},
}

var otherHeadings = map[Column]string{
	CPU:     "cpu_cores_per_replica or cpu_cores_total",
	Latency: "latency_ms",
	Errors:  "error_percent or errors_per_second",
	Request: "cpu_request_millicores",
}

var utilization = wordsIn(`utili[sz]ation|util`)

// converter is for the unit that a column's name or values show.
func converter(figure Column, c trace.Column) (func(float64, Row) float64, error) {
	known := unitsOf[figure]
	if known == nil {
		return times(1), nil
	}
	// What the values are written with overrules the name, as when a spreadsheet shows a share in percent.
	for _, words := range []string{wordsOf(c.Suffix), wordsOf(c.Name + " " + c.Suffix)} {
		if i := slices.IndexFunc(known, func(u unit) bool { return u.named.MatchString(words) }); i >= 0 {
			return known[i].convert, nil
		}
	}
	const noShare = 10 // assumed: no replica uses ten times its request
	overShare := func(v trace.Value) bool { return v.Number > noShare }
	if figure == CPU && utilization.MatchString(wordsOf(c.Name)) && slices.ContainsFunc(c.Values, overShare) {
		return times(1), nil
	}
	return nil, fmt.Errorf("nothing says what unit %.80q is in: call it %s, %s, or remove it",
		c.Name, headings[figure], otherHeadings[figure])
}
