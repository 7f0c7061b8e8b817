package trace

import (
	"fmt"
	"time"
)

// Column is one that is not traffic.
type Column struct {
	// Suffix is the unit that its values are written with, if any.
	Name, Suffix string
	// Values are in order of time, and leave out the empty cells.
	Values []Value
	// Err says why it cannot be read.
	Err error
}

// Value is a number at a time.
type Value struct {
	At     time.Time
	Number float64
}

// setAside reads the columns that are wanted beside the traffic, and returns the rest.
func (r reader) setAside(all []*series) (traffic []*series, err error) {
	if r.beside == nil {
		return all, nil
	}
	// What there is to say of the rows is said of the traffic.
	unnoted := reader{Options: r.Options, Trace: &Trace{}}
	unnoted.Sum = false
	for _, s := range all {
		if sameName(r.Column, s.name) || !r.beside(s.name) {
			traffic = append(traffic, s)
			continue
		}
		s.foreign = nil
		column := Column{Name: s.name, Suffix: s.suffix}
		column.Err = unnoted.tidy(s)
		for _, p := range s.points {
			column.Values = append(column.Values, Value{At: p.time(), Number: p.value})
		}
		r.Columns = append(r.Columns, column)
	}
	if len(traffic) == 0 {
		return nil, fmt.Errorf("none of its columns, %s, is named as a request rate: "+
			"call it requests_per_second, or choose it with `column: NAME`", list(names(all)))
	}
	return traffic, nil
}
