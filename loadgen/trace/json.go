package trace

import (
	"bytes"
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
	stream := json.NewDecoder(bytes.NewReader(text))
	for {
		var doc document
		err := stream.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return r.measure(p.all)
		}
		_, otherShape := errors.AsType[*json.UnmarshalTypeError](err)
		if err != nil && !otherShape {
			return fmt.Errorf("its JSON is broken or cut short (%w): export it again", err)
		}
		if err := p.read(doc, otherShape); err != nil {
			return err
		}
		for _, warning := range doc.Warnings {
			r.note("Prometheus warned: %.200q.", warning)
		}
	}
}

// read takes one document. With otherShape, some of its fields were not of the type expected.
func (p *pages) read(doc document, otherShape bool) error {
	switch {
	case doc.Error != "":
		return fmt.Errorf("it holds an error and no data: %.200q", doc.Error)
	case otherShape:
	case doc.Data.ResultType != "":
		return p.prometheus(doc)
	case doc.Datapoints != nil:
		return p.statistics(doc)
	case doc.MetricDataResults != nil:
		return p.metricData(doc)
	}
	return errors.New("it is JSON of an unknown layout: want the answer of Prometheus query_range, " +
		"or of CloudWatch get-metric-data or get-metric-statistics; or CSV")
}

func (p *pages) series(key, name string, labels ...string) *series {
	if p.byKey[key] == nil {
		p.byKey[key] = &series{name: name, labels: labels}
		p.all = append(p.all, p.byKey[key])
	}
	return p.byKey[key]
}

func (p *pages) add(s *series, when, value scalar) error {
	p.points++
	if p.points > maxRows {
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
		return fmt.Errorf("its result is a %.20q, not series over time: "+
			"use query_range, with a start, an end and a step", doc.Data.ResultType)
	}
	for _, m := range matrix {
		metric := m.Metric["__name__"]
		labels := []string{metric}
		var pairs []string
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
