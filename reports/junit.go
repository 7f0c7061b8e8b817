package reports

import (
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/calibrate/result"
)

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Suite   junitSuite
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Output  string        `xml:"system-out"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// add makes doubt an error and not a skip, which dashboards show as green.
func (s *junitSuite) add(name string, o result.Outcome, text string) {
	test := junitCase{Class: "scaling", Name: name, Output: text}
	switch o {
	case result.Worse:
		test.Failure = &junitMessage{Message: text}
		s.Failures++
	case result.Unsettled:
		test.Error = &junitMessage{Message: text}
		s.Errors++
	}
	s.Cases = append(s.Cases, test)
	s.Tests++
}

func comparisonJUnit(c *result.Comparison) ([]byte, error) {
	suite := junitSuite{Name: "setpoint"}
	if len(c.Figures) == 0 {
		suite.add("comparable", result.Unsettled, comparisonHeadline(c))
	}
	for _, f := range c.Figures {
		before, after := sideText(f.Figure, f.Base), sideText(f.Figure, f.New)
		text := fmt.Sprintf("%s: from %s to %s (%s)", f.Outcome, before, after, f.Source)
		if f.Why != "" {
			text += "; " + f.Why
		}
		suite.add(f.Name(), f.Outcome, text)
	}
	for _, e := range c.Expectations {
		suite.add("expected "+e.Name(), e.Verdict.Outcome(), expectationText(e))
	}
	data, err := xml.MarshalIndent(junitFile{Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}
