package units

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The errors here say what is allowed and leave out the text itself, which may
// have come from the environment.

// Limits on what is read.
const (
	maxNumber     = 1e15
	minMillicores = 10 // the smallest quota that Docker takes
	maxMillicores = 96_000
	minBytes      = 6 << 20 // the smallest memory limit that Docker takes
	maxBytes      = 1 << 42
	maxDuration   = 366 * 24 * time.Hour
)

var quantity = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)[\s\x{a0}]*(.*)$`)

// scaled reads a number that is not negative, times the unit that follows it.
func scaled(text string, scales map[string]float64) (float64, bool) {
	m := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return 0, false
	}
	v, err := strconv.ParseFloat(m[1], 64)
	scale, known := scales[strings.ReplaceAll(m[2], " ", "")]
	return v * scale, known && err == nil && v < maxNumber
}

var rateUnits = map[string]float64{
	"/s": 1, "/sec": 1, "/second": 1, "rps": 1, "req/s": 1, "k/s": 1000,
	"/m": 1. / 60, "/min": 1. / 60, "/minute": 1. / 60, "rpm": 1. / 60, "req/min": 1. / 60,
	"/h": 1. / 3600, "/hour": 1. / 3600,
}

// ParseRate reads 100/s or 6000/min. A bare number could be either.
func ParseRate(text string) (Rate, error) {
	v, ok := scaled(strings.ToLower(text), rateUnits)
	if !ok {
		return 0, errors.New("want a rate with its unit, such as 100/s or 6000/min")
	}
	return Rate(v), nil
}

// ParseMultiple reads 3x.
func ParseMultiple(text string) (float64, bool) {
	return scaled(text, map[string]float64{"x": 1, "X": 1, "×": 1})
}

// ParseShare reads 30%. A bare number other than zero could be a fraction or a
// percentage.
func ParseShare(text string) (Share, error) {
	v, ok := scaled(text, map[string]float64{"%": 1})
	if !ok && text != "0" {
		return 0, errors.New("want a percentage with its sign, such as 1% or 30%")
	}
	return Share(v / 100), nil
}

// ParseCores reads 500m or 0.5.
func ParseCores(text string) (Cores, error) {
	v, ok := scaled(text, map[string]float64{"": 1000, "m": 1})
	if !ok || v < minMillicores || v > maxMillicores {
		return 0, errors.New("want CPU from 10m to 96 cores, such as 500m or 2")
	}
	return Cores(v / 1000), nil
}

var byteUnits = map[string]float64{
	"": 1, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30,
	"k": 1e3, "M": 1e6, "G": 1e9, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9,
	"m": 1 << 20, "g": 1 << 30, // as Docker spells them
}

// ParseBytes reads 256Mi or 1G.
func ParseBytes(text string) (Bytes, error) {
	v, ok := scaled(text, byteUnits)
	if !ok || v < minBytes || v > maxBytes {
		return 0, errors.New("want memory of at least 6Mi, such as 256Mi or 1Gi")
	}
	return Bytes(v), nil
}

var durationUnits = map[string]float64{"min": 60, "sec": 1, "d": 86400}

// ParseDuration reads 250ms, 2 min, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.Join(strings.Fields(text), ""))
	if v, ok := scaled(text, durationUnits); ok && v <= maxDuration.Seconds() {
		d, err = Seconds(v).Duration(), nil
	}
	if err != nil || d < 0 || d > maxDuration {
		return 0, errors.New("want a duration of up to a year with its unit, such as 250ms, 30s, 15m or 24h")
	}
	return d, nil
}
