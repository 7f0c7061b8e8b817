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
	userID      int
	retries     int
	jobs        int

	traceStep time.Duration
	zone      struct{ *time.Location }
)

// parsers reads each type that is written as one value. An error says what is
// allowed, and never repeats the text.
var parsers = map[reflect.Type]func(string) (reflect.Value, error){}

// register gives a type its parser.
func register[T any](read func(string) (T, error)) {
	parsers[reflect.TypeFor[T]()] = func(text string) (reflect.Value, error) {
		v, err := read(text)
		return reflect.ValueOf(v), err
	}
}

// registerRange and registerChoice give a type its parser and its form in the schema, so that they agree.
func registerRange[T ~int](least, most T) {
	register(between(least, most))
	forms[reflect.TypeFor[T]()] = []schema{
		{"type": "integer", "minimum": least, "maximum": most},
		matching(`^\d+$`),
	}
}

func registerChoice[T ~string](allowed ...T) {
	register(oneOf(allowed...))
	forms[reflect.TypeFor[T]()] = []schema{{"enum": allowed}}
}

func init() {
	register(func(text string) (string, error) { return text, nil })
	register(parseLabel)
	register(parseArgv)
	register(parsePercentile)
	register(parseWeight)
	register(parseLevel)
	register(parseSignal)
	register(units.ParseRate)
	register(units.ParseShare)
	register(units.ParseCores)
	register(units.ParseBytes)
	register[time.Duration](units.ParseDuration)
	register(parseInterval)
	register(parseStatus)
	registerChoice(plainHTTP, secureHTTP, plainH2, secureH2, overGRPC)

	// These ranges are stated limits.
	registerRange[replicas](1, spec.MostReplicas)
	registerRange[port](1, 65535)
	registerRange[connections](5, 10_000)
	registerRange[userID](1, math.MaxInt32)
	registerRange[count](0, 10_000)
	registerRange[retries](1, model.MostRetries)
	registerRange[jobs](1, 10_000_000)
	registerRange[months](1, MostMonths)
	registerRange[zones](2, MostZones)

	register(ParsePrice)
	register(parsePlanGrowth)
	register(parsePlanMonth)
	registerChoice[lost]("metrics")
	register(parseDownstream)
	registerChoice(platforms.All()...)
	register(parseBool)
	register(parseMetric)
	register(parseDays)
	register(parseTimeOfDay)
	register(ParseDate)
	registerChoice(loadgen.Poisson, loadgen.Even)
	registerChoice(model.Random, model.RoundRobin, model.LeastRequests)
	registerChoice(model.Hold, model.Recover)
	register(trace.ParseUnit)
	register(trace.ParseScale)
	register(trace.ParseDateOrder)
	register(trace.ParseDecimal)
	register(trace.ParseFill)
	register(parseTraceStep)
	register(parseZone)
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
		expanded, ok := d.expand(path, text)
		if !ok {
			return
		}
		text = expanded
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
	const maxLength = 200 // a stated limit
	text = strings.TrimSpace(text)
	if text == "" || len(text) > maxLength || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("want one line of up to 200 characters")
	}
	return label(text), nil
}

func parseArgv(text string) (argv, error) {
	parser := new(shellwords.Parser)
	words, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 {
		return nil, errors.New(`want a list such as [./shop, --port, "${PORT}"]; ` +
			`for pipes, && or redirection, [sh, -c, "..."]`)
	}
	return words, nil
}

// The stated limits on a percentile.
const (
	minPercentile = 50
	maxPercentile = 99.99
)

func parsePercentile(text string) (percentile, error) {
	v, err := strconv.ParseFloat(strings.Trim(text, "pP% "), 64)
	if err != nil || !(v >= minPercentile && v <= maxPercentile) {
		return 0, errors.New("want 50 to 99.99, such as 95")
	}
	return percentile(v), nil
}

func parseBool(text string) (bool, error) {
	word, err := oneOf("true", "false", "yes", "no", "on", "off")(text)
	return slices.Contains([]string{"true", "yes", "on"}, word), err
}

// ParseDate reads a date, with any time of day.
func ParseDate(text string) (time.Time, error) {
	layouts := []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateTime, "2006-01-02 15:04", time.DateOnly}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("want a date and time, such as 2026-03-02 04:00 in UTC, or 2026-03-02T04:00+01:00")
}

func parsePlanGrowth(text string) (growth, error) {
	share, err := ParseGrowth(text)
	return growth(share), err
}

func parsePlanMonth(text string) (month, error) {
	t, err := ParseMonth(text)
	return month(t), err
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
	words := make([]string, len(allowed))
	for i, word := range allowed {
		words[i] = string(word)
	}
	return func(text string) (T, error) {
		v := T(strings.ToLower(strings.TrimSpace(text)))
		if !slices.Contains(allowed, v) {
			return "", fmt.Errorf("want %s", strings.Join(words, " or "))
		}
		return v, nil
	}
}
