package units_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

func check[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q = %v; want an error", text, got)
		}
	}
}

func TestParse(t *testing.T) {
	check(t, units.ParseRate,
		map[string]units.Rate{
			"100/s":     100,
			"6000/min":  100,
			"100 RPS":   100,
			" 2.5 / s ": 2.5,
			"7200/h":    2,
			"1.5k/s":    1500,
			"0/s":       0,
		},
		"100", "", "-1/s", "1,000/s", "NaN/s", "/s", "100/ms")
	check(t, units.ParseShare,
		map[string]units.Share{"1%": 0.01, "30 %": 0.3, "0": 0},
		"1", "0.3", "-1%", "0,5%")
	check(t, units.ParseCores,
		map[string]units.Cores{"500m": 0.5, "0.5": 0.5, "2": 2},
		"500", "0", "1m", "half", "500M")
	check(t, units.ParseBytes,
		map[string]units.Bytes{"256Mi": 256 << 20, "1G": 1e9, "512m": 512 << 20},
		"256", "1Xi", "")
	check(t, units.ParseDuration,
		map[string]time.Duration{
			"250ms":  250 * time.Millisecond,
			"250 ms": 250 * time.Millisecond,
			"2 min":  2 * time.Minute,
			"1h30m":  90 * time.Minute,
			"7d":     168 * time.Hour,
			"0":      0,
		},
		"250", "-1s", "2,5s", "400d", "99999999999d")
}

func TestFormat(t *testing.T) {
	for want, v := range map[string]fmt.Stringer{
		"69.3/s":   units.Rate(69.345),
		"20,000/s": units.Rate(19999.6),
		"0.5/s":    units.Rate(0.5),
		"5%":       units.Share(0.05),
		"0.01%":    units.Share(0.0001),
		"99.9%":    units.Share(0.999),
		"30%":      units.Share(0.3),
		"120m":     units.Cores(0.12),
		"1.5 CPU":  units.Cores(1.5),
		"256 MiB":  units.Bytes(256 << 20),
		"250 ms":   units.Seconds(0.25),
		"4.4 s":    units.Seconds(4.42),
		"7.5 min":  units.Seconds(450),
		"24 h":     units.Seconds(86400),
	} {
		if got := v.String(); got != want {
			t.Errorf("%#v shows as %q, want %q", v, got, want)
		}
	}
}

func TestCeilIgnoresOnlyFloatingPointError(t *testing.T) {
	a, b := 0.1, 3.0
	if got := units.Ceil(a * b / a); got != 3 {
		t.Errorf("Ceil(0.1×3÷0.1) = %d", got)
	}
	if got := units.Ceil(3.000001); got != 4 {
		t.Errorf("Ceil(3.000001) = %d", got)
	}
}

func TestJSONIsAPlainNumber(t *testing.T) {
	got, err := json.Marshal([]any{units.Rate(100. / 3), units.Seconds(86400), units.Share(1e-7)})
	if want := "[33.3333,86400,0.0000001]"; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
