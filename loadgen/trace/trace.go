// Package trace reads exports of real traffic as rates in equal steps.
//
// A table or a JSON document becomes series of points. One is chosen, or several
// are summed; its step and unit are settled; its gaps are filled. What neither the
// file nor the options settle is an error that names the setting to give.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Trace is traffic as it was read.
type Trace struct {
	Start time.Time
	Step  time.Duration
	// Rates has one for each step, with the gaps filled.
	Rates []units.Rate
	// Mean leaves out the steps that were bridged.
	Mean units.Rate
	Gaps Gaps
	// Bridged marks those steps, and is nil for a log, which has none.
	Bridged []bool
	// Columns are those that were read beside it.
	Columns []Column

	// Series names what was read, and Values is how many values or requests it had.
	Series string
	Values int
	Unit   Unit
	// Evidence is what in the file shows the unit, if anything does.
	Evidence string
	// ZoneAssumed marks times that had no zone and were taken as UTC.
	ZoneAssumed bool
	// Undated marks times that were only elapsed ones, so that Start is made up.
	Undated bool
	// Notes are sentences on what to beware of.
	Notes []string
}

// Peak is the highest rate, and the start of the first step that has it.
func (t *Trace) Peak() (units.Rate, time.Time) {
	peak := slices.Max(t.Rates)
	return peak, t.at(slices.Index(t.Rates, peak))
}

// End is that of the last step.
func (t *Trace) End() time.Time { return t.at(len(t.Rates)) }

func (t *Trace) at(step int) time.Time { return t.Start.Add(time.Duration(step) * t.Step) }

func (t *Trace) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

// The stated limits on what is read.
const (
	maxBytes  units.Bytes = 128 << 20
	maxRows               = 2_000_000
	maxCells              = 20_000_000
	maxSteps              = 2_000_000
	maxSeries             = 1000
	maxSpan               = 5 * 366 * day
	maxRate   units.Rate  = 1e7
)

const day = 24 * time.Hour

// coarseStep is the longest step that shows spikes. It is assumed: an autoscaler takes about a minute to
// answer one, so a longer mean hides those that hurt.
const coarseStep = time.Minute

// reader fills in a trace, stage by stage.
type reader struct {
	Options
	*Trace
	beside func(name string) bool
}

// Read opens an export or an access log.
func Read(path string, o Options) (*Trace, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return Parse(f, o)
}

// Parse reads one, which may be gzipped.
func Parse(in io.Reader, o Options) (*Trace, error) { return ParseBeside(in, o, nil) }

// ParseBeside also reads the columns of a table that a function picks as not being traffic.
func ParseBeside(in io.Reader, o Options, beside func(name string) bool) (*Trace, error) {
	r := reader{Options: o, Trace: &Trace{}, beside: beside}
	if err := r.read(in); err != nil {
		return nil, err
	}
	scale := units.Rate(cmp.Or(o.Scale, 1))
	for i := range r.Rates {
		r.Rates[i] *= scale
	}
	r.Mean *= scale
	peak, when := r.Peak()
	switch {
	case peak == 0:
		return nil, errors.New("every value is zero, so it has no traffic: check the query and its time range")
	case !(peak <= maxRate):
		return nil, fmt.Errorf("its rate at %s is past the limit of %s: check that it counts requests, and its scale; "+
			"for a running total, set %s", date(when), maxRate, setting("unit", Counter))
	}
	if r.Trace.Step > coarseStep {
		r.note("Steps of %s are too coarse to show spikes: a shorter burst is averaged away, "+
			"so the real peak is higher and sharper. Export steps of 1 min or less, or add a spike load.",
			span(r.Trace.Step))
	}
	return r.Trace, nil
}

func date(t time.Time) string { return t.UTC().Format(time.DateTime) }

func span(d time.Duration) string {
	if d >= 3*day {
		return units.Number(float64(d)/float64(day)) + " days"
	}
	return units.InSeconds(d).String()
}

// list quotes the first few names.
func list(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, fmt.Sprintf("%.200q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

func tooMany(limit int, noun string) error {
	return fmt.Errorf("it has more than the limit of %s: "+
		"export a shorter time, fewer series, or counts for each minute", units.Count(limit, noun))
}
