package scenarios

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/internal/units"
)

// The limits on a plan.
const (
	MostMonths = 60
	MostZones  = 20
)

type (
	growth units.Share
	months int
	zones  int
	month  time.Time
)

type planFile struct {
	Growth *growth      `yaml:"growth"`
	Months months       `yaml:"months"`
	Start  month        `yaml:"start"`
	Price  *model.Money `yaml:"price"`
	Zones  zones        `yaml:"zones"`
	Safety weight       `yaml:"safety"`
	Events []eventFile  `yaml:"events"`
}

type eventFile struct {
	Name  label         `yaml:"name"`
	Peak  level         `yaml:"peak"`
	At    time.Time     `yaml:"at"`
	Month *count        `yaml:"month"`
	For   time.Duration `yaml:"for"`
}

func (d *decoder) plan(f planFile) spec.Plan {
	p := spec.Plan{
		Growth: (*units.Share)(f.Growth), Months: int(cmp.Or(f.Months, 12)), Start: time.Time(f.Start), Price: f.Price,
		Zones: int(cmp.Or(f.Zones, 3)), Safety: units.Share(cmp.Or(f.Safety, 0.65)),
	}
	if p.Safety < 0.05 || p.Safety > 1 {
		d.bad("plan.safety", "want a factor from 0.05 to 1, such as 0.65")
	}
	for i, e := range f.Events {
		path := index("plan.events", i)
		switch {
		case e.Name == "":
			d.missing(path+".name", "what to call it, such as launch")
		case e.Peak == (level{}):
			d.missing(path+".peak", "a multiple of its month's peak, such as 5x, or a rate")
		case d.has(path+".at") && e.Month != nil:
			d.bad(path+".month", "want at or month, not both")
		}
		p.Events = append(p.Events, spec.Event{
			Name: string(e.Name), Rate: e.Peak.rate, Times: e.Peak.times,
			At: e.At, Month: (*int)(e.Month), For: d.span(path+".for", e.For, 4*time.Hour),
		})
	}
	return p
}

var growthText = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+))\s*%\s*(?:/|per |a )\s*([a-z]+)$`)

// ParseGrowth reads 8%/month or 100%/year, as a share each month.
func ParseGrowth(text string) (units.Share, error) {
	const week = 7 * 24.0 / result.HoursInAMonth
	periods := map[string]float64{"week": week, "wk": week, "month": 1, "mo": 1, "quarter": 3, "year": 12, "yr": 12}
	if text = strings.TrimSpace(text); text == "0" || text == "0%" {
		return 0, nil
	}
	if m := growthText.FindStringSubmatch(strings.ToLower(text)); m != nil && periods[m[2]] > 0 {
		percent, _ := strconv.ParseFloat(m[1], 64)
		if monthly := math.Pow(1+percent/100, 1/periods[m[2]]) - 1; monthly >= -0.5 && monthly <= 1 {
			return units.Share(units.Round(monthly, 12)), nil
		}
	}
	return 0, errors.New("want a percentage for a week, month, quarter or year, such as 8%/month, that comes to -50% to 100% a month")
}

var priceText = regexp.MustCompile(`^([\p{Sc}\pL]{0,5})\s*(\d+\.?\d*|\.\d+)\s*([\p{Sc}\pL]{0,5}?)(?:\s*(?:/|\bper |\ban? )\s*(h|hr|hour|mo|month))?$`)

// ParsePrice reads 0.04, $0.04 or 0.04 EUR, for an hour unless it ends in /month.
func ParsePrice(text string) (model.Money, error) {
	if m := priceText.FindStringSubmatch(strings.TrimSpace(text)); m != nil && (m[1] == "" || m[3] == "") {
		if amount, ok := positive(m[2]); ok {
			if strings.HasPrefix(m[4], "mo") {
				amount /= result.HoursInAMonth
			}
			return model.Money{Amount: amount, Currency: m[1] + m[3]}, nil
		}
	}
	return model.Money{}, errors.New("want the price of one replica for an hour, with a decimal point, such as $0.04, 0.04 EUR or 30 EUR/month")
}

// ParseMonth reads 2027-03, or a date in it.
func ParseMonth(text string) (time.Time, error) {
	t, err := time.Parse("2006-01", strings.TrimSpace(text))
	if date, dateErr := parseDate(text); dateErr == nil {
		t, err = date, nil
	}
	if err != nil {
		return t, errors.New("want a year and month, such as 2027-03")
	}
	return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC), nil
}
