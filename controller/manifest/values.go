package manifest

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Text is empty for no value.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	if n.value.Kind != yaml.ScalarNode {
		n.Fail("want a single value")
	}
	return n.value.Value
}

// Data is any value as maps, lists and single values, and is nil for none.
func (n Node) Data() (v any) {
	if !n.Exists() || n.value.Decode(&v) != nil {
		return nil
	}
	return v
}

// JSON is any value on one line, and is empty for none.
func (n Node) JSON() string {
	if v := n.Data(); v != nil {
		return flow(v)
	}
	return ""
}

// FromJSON is such a value to write, and is nil for none.
func FromJSON(text string) (v any) {
	_ = yaml.Unmarshal([]byte(text), &v) // it came from JSON, and YAML keeps whole numbers whole
	return v
}

// Strings reads a mapping of single values.
func (n Node) Strings() map[string]string {
	all := map[string]string{}
	if !n.Exists() {
		return all
	}
	for key, value := range entries(n.value) {
		all[key.Value] = resolved(value).Value
	}
	return all
}

// Required as a fallback makes a missing value a problem.
const Required = math.MinInt32

// Most is a limit on the counts and the numbers of seconds that are read.
const Most = 1_000_000

// Number reads a number, quoted or not.
func (n Node) Number(fallback, least, most float64) float64 {
	if !n.Exists() && fallback != Required {
		return fallback
	}
	v, err := strconv.ParseFloat(strings.TrimSpace(n.Text()), 64)
	if err != nil || !(least <= v && v <= most) {
		n.Fail("want a number from %v to %.0f", least, most)
		return least
	}
	return v
}

// Int reads a whole number.
func (n Node) Int(fallback, least, most int) int {
	v := n.Number(float64(fallback), float64(least), float64(most))
	if v != math.Trunc(v) {
		n.Fail("want a whole number")
	}
	return int(v)
}

// Seconds reads a whole number of them.
func (n Node) Seconds(fallback time.Duration, least, most int) time.Duration {
	return time.Duration(n.Int(int(fallback/time.Second), least, most)) * time.Second
}

// Limits on a quantity, which keep its thousandths within an int64.
const (
	longestQuantity = 30 // characters
	largestQuantity = 1e15
)

// The parser would work such a number out in full.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// Milli reads a quantity such as 500m or 1k, in thousandths.
func (n Node) Milli(least int64) int64 {
	text := strings.TrimSpace(n.Text())
	if len(text) < longestQuantity && !hugeExponent.MatchString(text) {
		q, err := resource.ParseQuantity(text)
		if err == nil && q.AsApproximateFloat64() < largestQuantity && q.MilliValue() >= least {
			return q.MilliValue()
		}
	}
	n.Fail("want a positive quantity, such as 10 or 500m")
	return 1
}

// OneOf reads a choice. The first is the default.
func OneOf[T ~string](n Node, choices ...T) T {
	if text := T(n.Text()); slices.Contains(choices, text) {
		return text
	}
	if n.Exists() {
		n.Fail("want one of %s", choices)
	}
	return choices[0]
}

// Embedded reads a value that is itself JSON, with its keys begun in lower case.
func (n Node) Embedded() Node {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(n.Text()), &doc) != nil {
		n.Fail("want JSON")
	}
	if len(doc.Content) > 0 {
		embed(&doc, n.value.Line)
		n.value = doc.Content[0]
	}
	return n
}

// embed puts all of a document on one line of the file, and begins its keys in lower case.
func embed(node *yaml.Node, line int) {
	const lowerCaseBit = 0x20 // in ASCII
	node.Line = line
	for _, inner := range node.Content {
		embed(inner, line)
	}
	for key := range entries(node) {
		if key.Value != "" {
			key.Value = string(key.Value[0]|lowerCaseBit) + key.Value[1:]
		}
	}
}
