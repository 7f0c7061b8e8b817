package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
	"github.com/setpoint/setpoint/loadgen/trace"
)

// Options settle what a table leaves open.
type Options struct {
	// Options are for its times and its rate.
	trace.Options
	SLO model.SLO
	// Request is a replica's CPU request, for a table that has CPU in cores and no request.
	Request units.Cores
}

// The stated limits on a history.
const (
	leastRows = 10
	Shortest  = 5 * time.Minute
	Longest   = 92 * 24 * time.Hour
)

type reader struct {
	Options
	*History
	trace *trace.Trace
}

// Parse reads a table, with all the tolerance of a trace.
func Parse(in io.Reader, o Options) (*History, error) {
	beside := func(name string) bool { return o.Column != "" || columnOf(name) != Rate }
	t, err := trace.ParseBeside(in, o.Options, beside)
	if err != nil {
		return nil, err
	}
	r := reader{Options: o, trace: t, History: &History{
		Start: t.Start, Undated: t.Undated, Traffic: loadgen.Recorded{Step: t.Step, Rates: t.Rates},
		Provenance: Provenance{Notes: t.Notes},
	}}
	if r.Traffic.Duration() > Longest+t.Step {
		return nil, errors.New("it is longer than the limit of 92 days: export a shorter time")
	}
	if err := r.readRows(); err != nil {
		return nil, err
	}
	// CPU in cores needs the replicas and the request.
	for _, figure := range []Column{Ready, Request, Target, Min, Max, CPU, Latency, Errors} {
		if err := r.read(figure); err != nil {
			return nil, err
		}
	}
	r.noteLeftOut()
	return r.History, nil
}

func (r *reader) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// readRows makes one for each time that has both replicas and a rate.
func (r *reader) readRows() error {
	column, found, err := r.choose(Replicas)
	if err != nil {
		return err
	}
	if !found {
		return errors.New("it has no column of replicas: want a table of a time, requests_per_second and replicas")
	}
	for _, v := range column.Values {
		t := v.At.Sub(r.Start)
		step := int(math.Round(float64(t) / float64(r.Traffic.Step)))
		if t < 0 || step >= len(r.Traffic.Rates) || r.trace.Bridged[step] {
			continue
		}
		if v.Number > spec.MostReplicas {
			return fmt.Errorf("%.80q has %s, past the limit of 10,000 replicas", column.Name, units.Number(v.Number))
		}
		r.Rows = append(r.Rows, Row{
			T: t, Rate: r.Traffic.Rates[step], Replicas: int(math.Round(v.Number)),
			Ready: Unknown, CPU: Unknown, Latency: units.Seconds(Unknown), Errors: units.Share(Unknown),
		})
	}
	switch {
	case len(r.Rows) < leastRows:
		return fmt.Errorf("it has %s with both a rate and replicas: want at least %d",
			units.Count(len(r.Rows), "row"), leastRows)
	case !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Replicas > 0 }):
		return fmt.Errorf("%.80q is zero throughout: check the query", column.Name)
	}
	return nil
}

// read adds a figure to the rows, if the table has it.
func (r *reader) read(figure Column) error {
	column, found, err := r.choose(figure)
	if !found || len(column.Values) == 0 {
		return err
	}
	convert, err := converter(figure, column)
	if err != nil {
		return err
	}
	// A setting holds until the next, and the first is taken to have held before.
	isSetting := slices.Contains([]Column{Request, Target, Min, Max}, figure)
	values := column.Values
	for i := range r.Rows {
		row := &r.Rows[i]
		at := r.Start.Add(row.T)
		for len(values) > 1 && !values[1].At.After(at) {
			values = values[1:]
		}
		if !isSetting && !values[0].At.Equal(at) {
			continue
		}
		withRequest := *row
		withRequest.Request = cmp.Or(row.Request, r.Request)
		if err := row.set(figure, convert(values[0].Number, withRequest)); err != nil {
			return fmt.Errorf("%.80q at %s %w", column.Name, at.UTC().Format(time.DateTime), err)
		}
	}
	return nil
}

func (row *Row) set(figure Column, v float64) error {
	const mostPercent = 100_000 // a stated limit
	switch {
	case figure == CPU && math.IsInf(v, 0):
		return errors.New("is in cores, and the request is unknown: add cpu_request_cores, or give the Deployment")
	case figure == Errors && v > 1 && row.Rate > 0:
		return errors.New("is more than all of the requests: check its unit")
	case v > mostPercent && figure != Errors, (figure == Min || figure == Max) && v > spec.MostReplicas:
		return errors.New("is too large: check its unit")
	}
	switch figure {
	case Ready:
		row.Ready = v
	case CPU:
		row.CPU = v
	case Latency:
		row.Latency = units.Seconds(v)
	case Errors:
		row.Errors = units.Share(min(v, 1))
	case Request:
		row.Request = units.Cores(v)
	case Target:
		row.Target = v
	case Min:
		row.Min = int(math.Round(v))
	case Max:
		row.Max = int(math.Round(v))
	}
	return nil
}

func (r *reader) noteLeftOut() {
	for _, c := range r.trace.Columns {
		if figure := columnOf(c.Name); figure == "" || figure == Rate {
			r.note("The column %.80q is not used.", c.Name)
		}
	}
}
