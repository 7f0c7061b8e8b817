// Package units holds the quantities that Setpoint measures, and the ways
// people write them.
package units

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// Rate is a number of requests a second.
type Rate float64

// Share is a fraction of a whole, where 1 is all of it.
type Share float64

// Cores is an amount of CPU, where 1 is one core fully used.
type Cores float64

// Bytes is an amount of memory.
type Bytes int64

// Seconds is a duration as it is stored in a result.
type Seconds float64

// Per is the rate of n events in d.
func Per(n int, d time.Duration) Rate { return Rate(float64(n) / d.Seconds()) }

// Time is how long n requests take to arrive at this rate.
func (r Rate) Time(n int) time.Duration { return Seconds(float64(n) / float64(r)).Duration() }

// Count is how many requests arrive in d at this rate.
func (r Rate) Count(d time.Duration) float64 { return float64(r) * d.Seconds() }

// Of is the share that part is of whole, and zero of nothing.
func Of(part, whole int) Share {
	if whole == 0 {
		return 0
	}
	return Share(part) / Share(whole)
}

// InSeconds converts a duration for storing.
func InSeconds(d time.Duration) Seconds { return Seconds(d.Seconds()) }

// Duration converts stored seconds back.
func (s Seconds) Duration() time.Duration {
	return time.Duration(math.Round(float64(s) * float64(time.Second)))
}

// Times scales a duration.
func Times(d time.Duration, factor float64) time.Duration {
	return time.Duration(math.Round(float64(d) * factor))
}

// floatError is assumed to be more than any error of arithmetic here, and less than any real difference.
const floatError = 1e-9

// Ceil rounds a replica count up, except for an excess that is only
// floating-point error: 0.3/0.1 needs three replicas, not four.
func Ceil(replicas float64) int { return int(math.Ceil(min(replicas, math.MaxInt32) - floatError)) }

// Number shows three significant digits, or all of a longer whole part.
func Number(v float64) string {
	if math.Abs(v) >= 100 {
		return humanize.Comma(int64(math.Round(v)))
	}
	return strconv.FormatFloat(Round(v, 3), 'f', -1, 64)
}

// Count puts a noun after its number, in the plural where needed.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func (r Rate) String() string  { return Number(float64(r)) + "/s" }
func (b Bytes) String() string { return humanize.IBytes(uint64(max(b, 0))) }

func (s Share) String() string {
	if s >= 0.1 && s < 0.99 {
		return fmt.Sprintf("%.0f%%", float64(s)*100)
	}
	return humanize.Ftoa(math.Round(float64(s)*1e4)/100) + "%"
}

func (c Cores) String() string {
	if c < 1 {
		return fmt.Sprintf("%.0fm", float64(c)*1000)
	}
	return Number(float64(c)) + " CPU"
}

func (s Seconds) String() string {
	v := float64(s)
	switch {
	case v == 0:
		return "0 s"
	case v < 1:
		return Number(v*1000) + " ms"
	case v < 120:
		return humanize.Ftoa(math.Round(v*10)/10) + " s"
	case v < 7200:
		return humanize.Ftoa(math.Round(v/6)/10) + " min"
	default:
		return humanize.Ftoa(math.Round(v/360)/10) + " h"
	}
}

// MarshalJSON keeps six digits, more than any measurement here has.
func (r Rate) MarshalJSON() ([]byte, error) { return stored(float64(r)), nil }

// MarshalJSON keeps six digits.
func (s Share) MarshalJSON() ([]byte, error) { return stored(float64(s)), nil }

// MarshalJSON keeps six digits.
func (c Cores) MarshalJSON() ([]byte, error) { return stored(float64(c)), nil }

// MarshalJSON keeps six digits.
func (s Seconds) MarshalJSON() ([]byte, error) { return stored(float64(s)), nil }

func stored(v float64) []byte { return strconv.AppendFloat(nil, Round(v, 6), 'f', -1, 64) }

// Exact shows a number in full, for a config.
func Exact(v float64) string { return strconv.FormatFloat(Round(v, 12), 'f', -1, 64) }

// RoundDown keeps some significant digits of a positive number, for a person to type.
func RoundDown(v float64, digits int) float64 {
	scale := math.Pow(10, float64(digits)-1-math.Floor(math.Log10(v)))
	return Round(math.Floor(v*scale+floatError)/scale, digits)
}

// Round keeps some significant digits.
func Round(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return rounded
}
