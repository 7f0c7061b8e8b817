package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// document is an answer from Prometheus or CloudWatch. Only one's fields are set.
type document struct {
	Error    string
	Warnings []string
	Data     struct {
		ResultType string
		Result     json.RawMessage
	}

	Label      string
	Datapoints []datapoint

	MetricDataResults []metricData
}

// scalar is a number or a string, as its text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	*s = scalar(bytes.Trim(data, `" `))
	return nil
}

// datapoint is from get-metric-statistics.
type datapoint struct {
	Timestamp, Sum, Average scalar
	Unit                    string
}

// metricData is from get-metric-data.
type metricData struct {
	ID, Label, StatusCode string
	Timestamps, Values    []scalar
}

// pages gathers series from documents in a row, as paging leaves them.
type pages struct {
	all    []*series
	byKey  map[string]*series
	clock  *clock
	points int
}

func (r reader) json(text []byte) error {
	if r.Options.Unit == Request {
		return fmt.Errorf("%s is for a table with a row for each request, and this is JSON", setting("unit", Request))
	}
	// Prometheus opens a bracket for each value, so too many show without decoding them.
	if bytes.Count(text, []byte("[")) > maxRows+2*maxSeries {
		return tooMany(maxRows, "value")
	}
	p := pages{byKey: map[string]*series{}, clock: newClock(DayFirst)}
	for stream := json.NewDecoder(bytes.NewReader(text)); ; {
		var doc document
		err := stream.Decode(&doc)
		_, otherShape := errors.AsType[*json.UnmarshalTypeError](err)
		switch {
		case errors.Is(err, io.EOF):
			return r.measure(p.all)
		case err != nil && !otherShape:
			return fmt.Errorf("its JSON is broken or cut short (%w): export it again", err)
		case doc.Error != "":
			err = fmt.Errorf("it holds an error and no data: %.200q", doc.Error)
		case doc.Data.ResultType != "" && !otherShape:
			err = p.prometheus(doc)
		case doc.Datapoints != nil && !otherShape:
			err = p.statistics(doc)
		case doc.MetricDataResults != nil && !otherShape:
			err = p.metricData(doc)
		default:
			err = errors.New("it is JSON of an unknown layout: want the answer of Prometheus query_range, or of CloudWatch get-metric-data or get-metric-statistics; or CSV")
		}
		if err != nil {
			return err
		}
		for _, warning := range doc.Warnings {
			r.note("Prometheus warned: %.200q.", warning)
		}
	}
}

func (p *pages) series(key, name string, labels ...string) *series {
	if p.byKey[key] == nil {
		p.byKey[key] = &series{name: name, labels: labels}
		p.all = append(p.all, p.byKey[key])
	}
	return p.byKey[key]
}

func (p *pages) add(s *series, when, value scalar) error {
	if p.points++; p.points > maxRows {
		return tooMany(maxRows, "value")
	}
	at, ok := p.clock.read(string(when))
	if !ok {
		return fmt.Errorf("%.40q is not a time: want one such as 2026-03-02T04:00:00Z, or Unix time", when)
	}
	v, err := strconv.ParseFloat(string(value), 64)
	if isMissing(string(value)) {
		v = math.NaN()
	} else if (err != nil || math.IsInf(v, 0)) && s.broken == nil {
		s.broken = fmt.Errorf("the value at %s is %.40q: want a number", date(at.time()), value)
	}
	s.points = append(s.points, point{stamp: at, value: v})
	return nil
}

func (p *pages) prometheus(doc document) error {
	var matrix []struct {
		Metric map[string]string
		Values [][2]scalar
	}
	if doc.Data.ResultType != "matrix" || json.Unmarshal(doc.Data.Result, &matrix) != nil {
		return fmt.Errorf("its result is a %.20q, not series over time: use query_range, with a start, an end and a step", doc.Data.ResultType)
	}
	for _, m := range matrix {
		metric := m.Metric["__name__"]
		labels, pairs := []string{metric}, []string{}
		for _, key := range slices.Sorted(maps.Keys(m.Metric)) {
			if value := m.Metric[key]; key != "__name__" {
				// Single quotes need no escaping when a message lists the name.
				pairs = append(pairs, fmt.Sprintf("%s='%s'", key, value))
				labels = append(labels, value, key+"="+value)
			}
		}
		name := metric + "{" + strings.Join(pairs, ",") + "}"
		s := p.series(name, name, labels...)
		s.about = []string{metric}
		// rate() and increase() drop the name, so a counter's name means its raw values.
		if counterName.MatchString(metric) {
			s.shown = evidence{unit: Counter, by: "the metric's name"}
		}
		for _, pair := range m.Values {
			if err := p.add(s, pair[0], pair[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pages) statistics(doc document) error {
	s := p.series(doc.Label, doc.Label, "Sum")
	for _, d := range doc.Datapoints {
		value := d.Sum
		switch {
		case !slices.Contains([]string{"Count", "Count/Second", "None", ""}, d.Unit):
			return fmt.Errorf("%.80q is in %.20q, so it is not traffic: export a request count, such as the Sum of RequestCount", doc.Label, d.Unit)
		case d.Unit == "Count/Second" && d.Average == "":
			return errors.New("its unit is Count/Second, of which only the Average is a rate: export it with --statistics Average")
		case d.Unit == "Count/Second":
			value, s.shown = d.Average, evidence{unit: PerSecond, by: "CloudWatch's unit Count/Second"}
		case d.Sum == "":
			return errNotSum
		case d.Unit == "Count":
			s.shown = evidence{unit: Count, by: "CloudWatch's Sum of a Count"}
		}
		if err := p.add(s, d.Timestamp, value); err != nil {
			return err
		}
	}
	return nil
}

var errNotSum = errors.New("its statistic is not Sum, and an Average, Maximum, Minimum or SampleCount is not the number of requests: export it with --statistics Sum")

func (p *pages) metricData(doc document) error {
	for _, m := range doc.MetricDataResults {
		s := p.series(m.ID+" "+m.Label, cmp.Or(m.Label, m.ID), m.ID)
		s.about = []string{m.Label}
		if s.status(m.StatusCode); len(m.Timestamps) != len(m.Values) {
			return fmt.Errorf("%.80q has %d Timestamps and %d Values: export it again", s.name, len(m.Timestamps), len(m.Values))
		}
		for i, when := range m.Timestamps {
			if err := p.add(s, when, m.Values[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// status takes CloudWatch's StatusCode. The last page's is that of the whole.
func (s *series) status(code string) {
	if s.partial = code == "PartialData"; !s.partial && code != "Complete" && code != "" {
		s.broken = fmt.Errorf("CloudWatch answered %.40q for %.80q: export it again", code, s.name)
	}
}
