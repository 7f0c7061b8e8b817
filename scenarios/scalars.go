package scenarios

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-shellwords"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/trace"
	"github.com/setpoint/setpoint/targets"
)

type (
	// label is a name for reports. Variables in it stay as they are written.
	label string
	// argv is a command: a list, or one line that is split as a shell would.
	argv []string

	percentile  float64
	weight      float64
	replicas    int
	port        int
	status      int
	connections int
	count       int
	retries     int
	jobs        int

	traceStep time.Duration
	zone      struct{ *time.Location }
)

// parsers reads each type that is written as one value. An error says what is
// allowed, and never repeats the text.
var parsers = map[reflect.Type]func(string) (reflect.Value, error){}

func parse[T any](read func(string) (T, error)) {
	parsers[reflect.TypeFor[T]()] = func(text string) (reflect.Value, error) {
		v, err := read(text)
		return reflect.ValueOf(v), err
	}
}

// whole and choice give a type its parser and its form in the schema, so that they agree.
func whole[T ~int](least, most T) {
	parse(between(least, most))
	forms[reflect.TypeFor[T]()] = []schema{{"type": "integer", "minimum": least, "maximum": most}, matching(`^\d+$`)}
}

func choice[T ~string](allowed ...T) {
	parse(oneOf(allowed...))
	forms[reflect.TypeFor[T]()] = []schema{{"enum": allowed}}
}

func init() {
	parse(func(text string) (string, error) { return text, nil })
	parse(parseLabel)
	parse(parseArgv)
	parse(parsePercentile)
	parse(parseWeight)
	parse(parseLevel)
	parse(parseSignal)
	parse(units.ParseRate)
	parse(units.ParseShare)
	parse(units.ParseCores)
	parse(units.ParseBytes)
	parse[time.Duration](units.ParseDuration)
	parse(parseInterval)
	whole[replicas](1, spec.MostReplicas)
	whole[port](1, 65535)
	whole[status](200, 599)
	whole[connections](5, 10_000)
	whole[count](0, 10_000)
	whole[retries](1, model.MostRetries)
	whole[jobs](1, 10_000_000)
	whole[months](1, MostMonths)
	whole[zones](2, MostZones)
	parse(ParsePrice)
	parse(func(text string) (growth, error) { g, err := ParseGrowth(text); return growth(g), err })
	parse(func(text string) (month, error) { t, err := ParseMonth(text); return month(t), err })
	choice[lost]("metrics")
	parse(parseDownstream)
	choice(platforms.All()...)
	parse(parseBool)
	parse(parseMetric)
	parse(parseDays)
	parse(parseTimeOfDay)
	parse(parseDate)
	choice(loadgen.Poisson, loadgen.Even)
	choice(model.Random, model.RoundRobin, model.LeastRequests)
	choice(model.Hold, model.Recover)
	parse(trace.ParseUnit)
	parse(trace.ParseScale)
	parse(trace.ParseDateOrder)
	parse(trace.ParseDecimal)
	parse(trace.ParseFill)
	parse(parseTraceStep)
	parse(parseZone)
}

func isScalar(t reflect.Type) bool { return parsers[t] != nil }

func (d *decoder) scalar(path string, n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.ScalarNode {
		d.bad(path, "want a single value")
		return
	}
	// A command is split first, so that a variable's value stays one argument.
	text := n.Value
	if t := v.Type(); t != reflect.TypeFor[label]() && t != reflect.TypeFor[argv]() {
		var ok bool
		if text, ok = d.expand(path, text); !ok {
			return
		}
	}
	parsed, err := parsers[v.Type()](text)
	if err != nil {
		d.bad(path, "%v", err)
		return
	}
	v.Set(parsed)
	if words, ok := parsed.Interface().(argv); ok {
		for i, word := range words {
			words[i], _ = d.expand(path, word)
		}
	}
}

func parseLabel(text string) (label, error) {
	if text = strings.TrimSpace(text); text == "" || len(text) > 200 || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("want one line of up to 200 characters")
	}
	return label(text), nil
}

func parseArgv(text string) (argv, error) {
	parser := new(shellwords.Parser)
	words, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 {
		return nil, errors.New(`want a list such as [./shop, --port, "${PORT}"]; for pipes, && or redirection, [sh, -c, "..."]`)
	}
	return words, nil
}

func parsePercentile(text string) (percentile, error) {
	v, err := strconv.ParseFloat(strings.Trim(text, "pP% "), 64)
	if err != nil || !(v >= 50 && v <= 99.99) {
		return 0, errors.New("want 50 to 99.99, such as 95")
	}
	return percentile(v), nil
}

func parseBool(text string) (bool, error) {
	word, err := oneOf("true", "false", "yes", "no", "on", "off")(text)
	return slices.Contains([]string{"true", "yes", "on"}, word), err
}

func parseDate(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("want a date and time, such as 2026-03-02 04:00 in UTC, or 2026-03-02T04:00+01:00")
}

func parseZone(text string) (zone, error) {
	location, err := trace.ParseZone(text)
	return zone{location}, err
}

func parseTraceStep(text string) (traceStep, error) {
	step, err := trace.ParseStep(text)
	return traceStep(step), err
}

func parseWeight(text string) (weight, error) {
	v, ok := positive(text)
	if !ok {
		return 0, errors.New("want a number above 0")
	}
	return weight(v), nil
}

func positive(text string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return v, err == nil && v > 0 && v < math.MaxInt64
}

func parseSignal(text string) (model.Signal, error) {
	signal := model.Signal(text)
	if selector, scraped := signal.Selector(); scraped {
		selector = strings.TrimSpace(selector)
		_, err := targets.ParseSelector(selector)
		return model.Scraped(selector), err
	}
	signal, err := oneOf(model.RPS, model.CPU, model.Concurrency, model.Backlog)(text)
	if model.Signal(text) == model.Tail {
		return "", errors.New("want a signal that falls as replicas are added, such as rps: latency can only be a backstop, as autoscaler.guardrails.latency")
	}
	if err != nil {
		return "", fmt.Errorf("%w, or metric:NAME for one scraped from the replicas", err)
	}
	return signal, nil
}

func between[T ~int](least, most T) func(string) (T, error) {
	return func(text string) (T, error) {
		v, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || T(v) < least || T(v) > most {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return T(v), nil
	}
}

func oneOf[T ~string](allowed ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		v := T(strings.ToLower(strings.TrimSpace(text)))
		if !slices.Contains(allowed, v) {
			return "", fmt.Errorf("want %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", " or "))
		}
		return v, nil
	}
}
