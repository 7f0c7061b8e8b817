package trace

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for machines without zones

	"github.com/setpoint/setpoint/internal/units"
)

// Options settle what a file leaves open. Any may be left out.
type Options struct {
	Unit Unit
	// Column names a column or series, or a label that some series share.
	Column string
	// Sum adds up the series that Column matches, or all of them.
	Sum bool
	// Time names the column of times.
	Time    string
	Dates   DateOrder
	Decimal Decimal
	// Zone is that of times that have none.
	Zone *time.Location
	// Step is the time that each value covers, or that requests are counted over.
	Step  time.Duration
	Fill  Fill
	Scale Scale
}

// Unit is what a value means.
type Unit string

// Count is the requests in a row's step, and Counter a running total. With Request
// there are no values: each row is a request.
const (
	Count     Unit = "count"
	PerSecond Unit = "/s"
	PerMinute Unit = "/min"
	PerHour   Unit = "/h"
	Counter   Unit = "counter"
	Request   Unit = "request"
)

// DateOrder is how to read 05/03/2024.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// Decimal is the mark before a fraction. The other mark groups thousands.
type Decimal string

// The marks.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// Fill is what stands for a missing value.
type Fill string

// Bridge is a straight line. Zero is for sources that leave out idle steps.
const (
	Bridge Fill = "bridge"
	Zero   Fill = "zero"
)

// Scale multiplies every rate.
type Scale float64

// The errors of these parsers leave out the text, which may have come from the environment.

// ParseUnit reads a unit, and the usual other spellings of a rate's.
func ParseUnit(text string) (Unit, error) {
	if unit := rateUnit(strings.TrimSpace(text)); unit != "" {
		return unit, nil
	}
	return oneOf(text, Count, PerSecond, PerMinute, PerHour, Counter, Request)
}

// ParseDateOrder reads day-first or month-first.
func ParseDateOrder(text string) (DateOrder, error) { return oneOf(text, DayFirst, MonthFirst) }

// ParseDecimal reads point or comma.
func ParseDecimal(text string) (Decimal, error) { return oneOf(text, Point, Comma) }

// ParseFill reads bridge or zero.
func ParseFill(text string) (Fill, error) { return oneOf(text, Bridge, Zero) }

// ParseZone reads Europe/Berlin. The machine's own zone would make results differ between machines.
func ParseZone(text string) (*time.Location, error) {
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" || text == "Local" {
		return nil, errors.New("want a time zone such as Europe/Berlin or UTC")
	}
	return zone, nil
}

// ParseStep reads 10s or 5m.
func ParseStep(text string) (time.Duration, error) {
	step, err := units.ParseDuration(text)
	if err != nil || step < time.Second {
		return 0, errors.New("want a duration of at least 1s with its unit, such as 10s or 5m")
	}
	return step, nil
}

// ParseScale reads 2.5 or 2.5x.
func ParseScale(text string) (Scale, error) {
	v, ok := units.ParseMultiple(text)
	if !ok {
		v, ok = units.ParseMultiple(text + "x")
	}
	if !ok || v <= 0 {
		return 0, errors.New("want a number above 0, such as 2.5 or 2.5x")
	}
	return Scale(v), nil
}

func oneOf[T ~string](text string, allowed ...T) (T, error) {
	var words []string
	for _, v := range allowed {
		if strings.EqualFold(strings.TrimSpace(text), string(v)) {
			return v, nil
		}
		words = append(words, string(v))
	}
	return "", fmt.Errorf("want %s", strings.Join(words, " or "))
}

// setting spells one as both a scenario and `setpoint inspect` take it.
func setting(key string, value any) string {
	switch v := value.(type) {
	case bool:
		return fmt.Sprintf("`%s: true` (--%[1]s)", key)
	case time.Duration:
		value = units.Exact(v.Seconds()) + "s"
	}
	return fmt.Sprintf("`%s: %v` (--%[1]s %[2]v)", key, value)
}
