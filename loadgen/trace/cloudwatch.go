package trace

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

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

func (p *pages) statistics(doc document) error {
	s := p.series(doc.Label, doc.Label, "Sum")
	for _, d := range doc.Datapoints {
		value := d.Sum
		switch {
		case !slices.Contains([]string{"Count", "Count/Second", "None", ""}, d.Unit):
			return fmt.Errorf("%.80q is in %.20q, so it is not traffic: "+
				"export a request count, such as the Sum of RequestCount", doc.Label, d.Unit)
		case d.Unit == "Count/Second" && d.Average == "":
			return errors.New("its unit is Count/Second, of which only the Average is a rate: " +
				"export it with --statistics Average")
		case d.Unit == "Count/Second":
			value = d.Average
			s.shown = evidence{unit: PerSecond, by: "CloudWatch's unit Count/Second"}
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

var errNotSum = errors.New("its statistic is not Sum, and an Average, Maximum, Minimum or SampleCount " +
	"is not the number of requests: export it with --statistics Sum")

func (p *pages) metricData(doc document) error {
	for _, m := range doc.MetricDataResults {
		s := p.series(m.ID+" "+m.Label, cmp.Or(m.Label, m.ID), m.ID)
		s.about = []string{m.Label}
		s.setStatus(m.StatusCode)
		if len(m.Timestamps) != len(m.Values) {
			return fmt.Errorf("%.80q has %d Timestamps and %d Values: export it again",
				s.name, len(m.Timestamps), len(m.Values))
		}
		for i, when := range m.Timestamps {
			if err := p.add(s, when, m.Values[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// setStatus takes CloudWatch's StatusCode. The last page's is that of the whole.
func (s *series) setStatus(code string) {
	s.partial = code == "PartialData"
	if !s.partial && code != "Complete" && code != "" {
		s.broken = fmt.Errorf("CloudWatch answered %.40q for %.80q: export it again", code, s.name)
	}
}

// cloudWatchLabel ends the console's full label with the statistic and the period.
var cloudWatchLabel = regexp.MustCompile(`\b(Sum|Average|Maximum|Minimum|SampleCount|p\d[\d.]*) (\d{1,6})$`)

// setStatistic takes the full label in a table from CloudWatch's console.
func (s *series) setStatistic(fullLabel string) {
	m := cloudWatchLabel.FindStringSubmatch(fullLabel)
	if m == nil {
		return
	}
	statistic, seconds := m[1], m[2]
	if statistic != "Sum" {
		s.foreign = errNotSum
		return
	}
	period, _ := time.ParseDuration(seconds + "s")
	s.shown = evidence{unit: Count, period: period, by: "CloudWatch's Sum"}
}
