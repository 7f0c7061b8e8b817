package reports

import (
	"bytes"
	"embed"
	"html/template"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/reports/plots"
	"github.com/setpoint/setpoint/reports/text"
)

//go:embed page.html plan.html parts.html page.css
var pageFiles embed.FS

var pageTemplate = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"alternatives": alternativesSection,
	"arithmetic":   arithmeticSection,
	"backtest":     backtestSection,
	"besideTable":  besideTable,
	"byLoad":       byLoad,
	"change":       changeSection,
	"changesTable": changesTable,
	"diff":         diffLines,
	"errorsTable":  errorsTable,
	"history":      historySection,
	"idleLevers":   idleLevers,
	"law":          lawText,
	"levers":       leversSection,
	"liveText":     liveText,
	"loadName":     loadName,
	"method":       methodSection,
	"mixTable":     mixTable,
	"modeName":     modeName,
	"opening":      openingOf,
	"planOf":       planOf,
	"prices":       pricesSection,
	"prose":        prose,
	"reasons":      reasonsSection,
	"rehearsal":    text.Rehearsal,
	"runFacts":     runFacts,
	"runName":      runName,
	"runs":         runsSection,
	"service":      serviceSection,
	"settings":     text.Settings,
	"tone":         tone,
	"warnings":     warningsSection,
}).ParseFS(pageFiles, "page.html", PlanPage, "parts.html", "page.css"))

// pageData is what the template is given.
type pageData struct {
	*result.Result
	figures figures
}

// inline is a figure drawn for a desk and for a phone, where the first would be
// too small to read.
type inline struct {
	Title        string
	Wide, Narrow template.HTML
}

// Figure is nil when the result has none of that name.
func (d pageData) Figure(name string) *inline {
	f, ok := d.figures[name]
	if !ok {
		return nil
	}
	// The canvas has escaped all its text.
	return &inline{
		Title:  f.Title,
		Wide:   template.HTML(f.Inline(plots.Wide)),
		Narrow: template.HTML(f.Inline(plots.Narrow)),
	}
}

// Picture names the figure that follows the opening, and is empty if there is none.
func (d pageData) Picture() string {
	for _, name := range []string{"change", "backtest", "capacity"} {
		if _, drawn := d.figures[name]; drawn {
			return name
		}
	}
	return ""
}

// Caption is that of the figure of the change.
func (d pageData) Caption() string {
	p, _ := plots.PairOf(d.Result)
	return p.Caption()
}

// tone is the class of a cell that holds a verdict, and is empty for any other.
func tone(cell string) result.Verdict {
	switch strings.TrimSuffix(cell, ", extrapolated") {
	case string(result.Passed), result.Served.Name(), "as predicted":
		return result.Passed
	case string(result.Failed), result.Unserved.Name(), "missed":
		return result.Failed
	case string(result.Inconclusive), result.NoHeadroom.Name():
		return result.Inconclusive
	}
	return ""
}

// phrase is a part of a sentence, which may be a command.
type phrase struct {
	Text   string
	IsCode bool
}

// prose splits a sentence at its backticks.
func prose(sentence string) (all []phrase) {
	for i, part := range strings.Split(sentence, "`") {
		all = append(all, phrase{Text: part, IsCode: i%2 == 1})
	}
	return all
}

// render fills in the template of one page.
func (d pageData) render(name string) ([]byte, error) {
	var out bytes.Buffer
	err := pageTemplate.ExecuteTemplate(&out, name, d)
	return out.Bytes(), err
}

// diffLine is one line of a diff, and its class on the page.
type diffLine struct{ Class, Text string }

func diffLines(diff string) (all []diffLine) {
	for text := range strings.Lines(diff) {
		line := diffLine{Text: text}
		switch text[0] {
		case '+':
			line.Class = "passed"
		case '-':
			line.Class = "failed"
		}
		all = append(all, line)
	}
	return all
}
