package targets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"

	"github.com/setpoint/setpoint/internal/model"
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
				return Selector{text, name, series.GetLabel()}, nil
			}
		}
	}
	return Selector{}, errors.New(`want a metric's name with any exact labels, such as metric:jobs_waiting{queue="mail"}`)
}

func (s Selector) String() string { return s.text }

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
	family, part := all[s.name], ""
	for _, suffix := range []string{"_count", "_sum"} {
		if base, ok := strings.CutSuffix(s.name, suffix); ok && family == nil {
			family, part = all[base], suffix
		}
	}
	for _, m := range family.GetMetric() {
		if v, isCounter, ok := value(m, s.name, part); ok && s.matches(m) && !math.IsNaN(v) && !math.IsInf(v, 0) {
			sum, counter, found = sum+v, isCounter, true
		}
	}
	return sum, counter, found
}

func value(m *dto.Metric, name, part string) (v float64, counter, ok bool) {
	switch {
	case part == "_count":
		return float64(m.GetHistogram().GetSampleCount() + m.GetSummary().GetSampleCount()), true, m.Histogram != nil || m.Summary != nil
	case part == "_sum":
		return m.GetHistogram().GetSampleSum() + m.GetSummary().GetSampleSum(), true, m.Histogram != nil || m.Summary != nil
	case m.Counter != nil:
		return m.GetCounter().GetValue(), true, true
	case m.Gauge != nil:
		return m.GetGauge().GetValue(), false, true
	default:
		return m.GetUntyped().GetValue(), strings.HasSuffix(name, "_total"), m.Untyped != nil
	}
}

func scrape(ctx context.Context, addr, path string) (families, error) {
	const maxBody = 8 << 20
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+path, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "text/plain;version=0.0.4")
	resp, err := direct.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", resp.Status)
	}
	return parseMetrics(http.MaxBytesReader(nil, resp.Body, maxBody))
}

// scraped holds one replica's readings of one selector.
type scraped struct {
	series
	once    sync.Once
	counter bool
}

func (s *scraped) record(at time.Time, v float64, counter bool) {
	s.once.Do(func() { s.counter = counter })
	s.add(at, v)
}

func (s *scraped) read(span Span) (float64, bool) {
	mean, ok := s.mean(span)
	if ok && s.counter {
		return s.rate(span)
	}
	return mean, ok
}

// CheckMetrics scrapes a ready replica once, and says which selector found nothing.
func (f *Fleet) CheckMetrics(ctx context.Context) error {
	if len(f.spec.Selectors) == 0 {
		return nil
	}
	addr, done, ok := f.Picker(model.Random)()
	if !ok {
		return errors.New("no replica is ready to be scraped")
	}
	defer done(false)
	all, err := scrape(ctx, addr, f.spec.MetricsPath)
	if err != nil {
		return fmt.Errorf("scraping %s (service.metrics): %w", f.spec.MetricsPath, err)
	}
	for _, s := range f.spec.Selectors {
		if _, _, found := s.read(all); !found {
			return fmt.Errorf("%s has no gauge or counter that matches %s (of a histogram, name its _count or _sum)", f.spec.MetricsPath, s)
		}
	}
	return nil
}
