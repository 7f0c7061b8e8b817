package targets

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"
)

// Selector picks series from a Prometheus endpoint by name and exact labels.
// Their sum is the reading: a gauge's value, or a counter's growth a second.
type Selector struct {
	text, name string
	labels     []*dto.LabelPair
}

// ParseSelector reads name or name{label="value"}.
func ParseSelector(text string) (Selector, error) {
	// With a value after it, a selector is a line of the exposition format.
	families, err := parseMetrics(strings.NewReader(text + " 0\n"))
	if err == nil && len(families) == 1 && !strings.Contains(text, "\n") {
		for name, family := range families {
			if series := family.GetMetric()[0]; series.TimestampMs == nil {
				return Selector{text: text, name: name, labels: series.GetLabel()}, nil
			}
		}
	}
	return Selector{}, errors.New(`want a metric's name with any exact labels, such as metric:jobs_waiting{queue="mail"}`)
}

func (s Selector) String() string { return s.text }

// isAbout reports whether a line could belong to the selector's metric.
func (s Selector) isAbout(line string) bool {
	family := strings.TrimSuffix(strings.TrimSuffix(s.name, "_count"), "_sum")
	return strings.Contains(line, family)
}

func (s Selector) matches(m *dto.Metric) bool {
	for _, want := range s.labels {
		same := func(l *dto.LabelPair) bool { return l.GetName() == want.GetName() && l.GetValue() == want.GetValue() }
		if !slices.ContainsFunc(m.GetLabel(), same) {
			return false
		}
	}
	return true
}

type families = map[string]*dto.MetricFamily

func parseMetrics(r io.Reader) (families, error) {
	parser := expfmt.NewTextParser(prometheus.UTF8Validation)
	return parser.TextToMetricFamilies(r)
}

// read sums the matching series. A counter restarts with its process, all its
// series at once, so their sum can stand for them.
func (s Selector) read(all families) (sum float64, counter, found bool) {
	family, part := s.family(all)
	for _, m := range family.GetMetric() {
		v, isCounter, ok := seriesValue(m, s.name, part)
		if !ok || !s.matches(m) || math.IsNaN(v) || math.IsInf(v, 0) {
			continue
		}
		sum += v
		counter = isCounter
		found = true
	}
	return sum, counter, found
}

// family finds the selector's metric. Of a histogram or a summary it also says which part is meant.
func (s Selector) family(all families) (family *dto.MetricFamily, part string) {
	if exact := all[s.name]; exact != nil {
		return exact, ""
	}
	for _, suffix := range []string{"_count", "_sum"} {
		if base, ok := strings.CutSuffix(s.name, suffix); ok {
			return all[base], suffix
		}
	}
	return nil, ""
}

func seriesValue(m *dto.Metric, name, part string) (v float64, counter, ok bool) {
	hasParts := m.Histogram != nil || m.Summary != nil
	switch {
	case part == "_count":
		return float64(m.GetHistogram().GetSampleCount() + m.GetSummary().GetSampleCount()), true, hasParts
	case part == "_sum":
		return m.GetHistogram().GetSampleSum() + m.GetSummary().GetSampleSum(), true, hasParts
	case m.Counter != nil:
		return m.GetCounter().GetValue(), true, true
	case m.Gauge != nil:
		return m.GetGauge().GetValue(), false, true
	default:
		return m.GetUntyped().GetValue(), strings.HasSuffix(name, "_total"), m.Untyped != nil
	}
}
