package scenarios

import (
	"fmt"
	"time"

	"github.com/setpoint/setpoint/loadgen/trace"
)

type traceFile struct {
	File    string          `yaml:"file"`
	Unit    trace.Unit      `yaml:"unit"`
	Column  string          `yaml:"column"`
	Sum     bool            `yaml:"sum"`
	Scale   trace.Scale     `yaml:"scale"`
	Time    string          `yaml:"time"`
	Dates   trace.DateOrder `yaml:"dates"`
	Decimal trace.Decimal   `yaml:"decimal"`
	Zone    zone            `yaml:"zone"`
	Step    traceStep       `yaml:"step"`
	Gaps    trace.Fill      `yaml:"gaps"`
}

func (f *traceFile) short() any { return &f.File }

// trace reads a load's export. After a problem, it is empty.
func (d *decoder) trace(path string, f traceFile) trace.Trace {
	at := path + ".file"
	if f.File == "" {
		d.missing(at, "an export of your traffic, such as march.csv")
		return trace.Trace{}
	}
	if !d.has(at) {
		at = path
	}
	t, err := trace.Read(d.resolve(f.File), trace.Options{
		Unit: f.Unit, Column: f.Column, Sum: f.Sum, Scale: f.Scale, Time: f.Time,
		Dates: f.Dates, Decimal: f.Decimal, Zone: f.Zone.Location, Step: time.Duration(f.Step), Fill: f.Gaps,
	})
	if err != nil {
		d.unreadable(at, err)
		return trace.Trace{}
	}
	return *t
}

func (d *decoder) traceNotes(name label, t trace.Trace) (notes []string) {
	for _, note := range t.Notes {
		notes = append(notes, fmt.Sprintf("%s: %s", name, d.secrets.Hide(note)))
	}
	return notes
}
