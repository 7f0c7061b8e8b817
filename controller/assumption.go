package controller

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Assumption is something about a platform that its makers do not publish, or that
// is set outside the config.
type Assumption struct {
	Key, What string
	Value     Value
}

// CopyAssumptions gives a config what is assumed of another of its platform.
func CopyAssumptions(to, from Config) {
	for i, a := range from.Assumptions() {
		to.Assumptions()[i].Value.copy(a.Value)
	}
}

func (t Time) copy(from Value)   { *t.Of = *from.(Time).Of }
func (s Share) copy(from Value)  { *s.Of = *from.(Share).Of }
func (f Factor) copy(from Value) { *f.Of = *from.(Factor).Of }
func (c Count) copy(from Value)  { *c.Of = *from.(Count).Of }

// Value is an assumption's.
type Value interface {
	fmt.Stringer
	Set(text string) error
	copy(from Value)
}

// Limits on what a user may assume.
const (
	longestTime   = time.Hour
	largestFactor = 1e6
	largestCount  = 60
)

// Time is a duration of up to an hour, and at least Least.
type Time struct {
	Of    *time.Duration
	Least time.Duration
}

func (t Time) String() string { return units.InSeconds(*t.Of).String() }

// Set implements Value.
func (t Time) Set(text string) (err error) {
	*t.Of, err = units.ParseDuration(text)
	if err != nil || *t.Of < t.Least || *t.Of > longestTime {
		return fmt.Errorf("want a time from %s to 1h, with its unit", t.Least)
	}
	return nil
}

// Share is a percentage under 100.
type Share struct{ Of *units.Share }

func (s Share) String() string { return s.Of.String() }

// Set implements Value.
func (s Share) Set(text string) (err error) {
	*s.Of, err = units.ParseShare(text)
	if err != nil || *s.Of >= 1 {
		return errors.New("want a percentage under 100%, with its sign")
	}
	return nil
}

// Factor is a number above 1.
type Factor struct{ Of *float64 }

func (f Factor) String() string { return units.Exact(*f.Of) }

// Set implements Value.
func (f Factor) Set(text string) (err error) {
	*f.Of, err = strconv.ParseFloat(text, 64)
	if err != nil || !(*f.Of > 1 && *f.Of <= largestFactor) {
		return errors.New("want a number above 1")
	}
	return nil
}

// Count is a small whole number.
type Count struct{ Of *int }

func (c Count) String() string { return strconv.Itoa(*c.Of) }

// Set implements Value.
func (c Count) Set(text string) (err error) {
	*c.Of, err = strconv.Atoi(text)
	if err != nil || *c.Of < 1 || *c.Of > largestCount {
		return fmt.Errorf("want a whole number from 1 to %d", largestCount)
	}
	return nil
}
