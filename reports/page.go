package reports

import (
	"bytes"
	"embed"
	"html/template"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/reports/plots"
	"github.com/setpoint/setpoint/reports/text"
)

//go:embed page.html plan.html page.css
var pageFiles embed.FS

var pageTemplate = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"alternativesTable": alternativesTable,
	"answer":            answerOf,
	"backtestDetail":    text.BacktestDetail,
	"backtestHeadline":  text.BacktestHeadline,
	"backtestLines":     backtestLines,
	"historyFacts":      historyFacts,
	"basis":             basisText,
	"besideTable":       besideTable,
	"byHand":            text.ByHand,
	"byHandLead":        func() string { return text.ByHandLead },
	"byLoad":            byLoad,
	"changes":           changes,
	"diff":              diffLines,
	"rowNotes":          rowNotes,
	"errorsTable":       errorsTable,
	"law":               lawText,
	"leverFacts":        leverFacts,
	"liveText":          liveText,
	"loadName":          loadName,
	"modeName":          modeName,
	"notes":             notes,
	"number":            units.Number,
	"planOf":            planOf,
	"rehearsal":         text.Rehearsal,
	"profileFacts":      profileFacts,
	"runFacts":          runFacts,
	"runName":           runName,
	"runsTable":         runsTable,
	"settingFacts":      settingFacts,
	"settings":          settingsText,
}).ParseFS(pageFiles, "page.html", PlanPage, "page.css"))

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
	at := func(width vg.Length) template.HTML {
		_, svg, _ := strings.Cut(string(f.SVG(width, false)), "<svg")
		return template.HTML("<svg" + svg) // the canvas has escaped all its text
	}
	return &inline{Title: f.Title, Wide: at(plots.Wide), Narrow: at(plots.Narrow)}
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
