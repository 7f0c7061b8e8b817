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

// The stated limits on a plan.
const (
	MostMonths = 60
	MostZones  = 20

	minSafety        = 0.05
	minMonthlyGrowth = -0.5
	maxMonthlyGrowth = 1
)

// A plan's defaults, all assumed.
const (
	defaultMonths        = 12
	defaultZones         = 3
	defaultSafety        = 0.65
	defaultEventDuration = 4 * time.Hour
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
		Growth: (*units.Share)(f.Growth),
		Months: int(cmp.Or(f.Months, defaultMonths)),
		Start:  time.Time(f.Start),
		Price:  f.Price,
		Zones:  int(cmp.Or(f.Zones, defaultZones)),
		Safety: units.Share(cmp.Or(f.Safety, defaultSafety)),
	}
	if p.Safety < minSafety || p.Safety > 1 {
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
			At: e.At, Month: (*int)(e.Month), For: d.span(path+".for", e.For, defaultEventDuration),
		})
	}
	return p
}

var growthText = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+))\s*%\s*(?:/|per |a )\s*([a-z]+)$`)

const monthsInAWeek = 7 * 24.0 / result.HoursInAMonth

// monthsIn has the length of each period that growth may be given for.
var monthsIn = map[string]float64{
	"week": monthsInAWeek, "wk": monthsInAWeek,
	"month": 1, "mo": 1,
	"quarter": 3,
	"year":    12, "yr": 12,
}

// ParseGrowth reads 8%/month or 100%/year, as a share each month.
func ParseGrowth(text string) (units.Share, error) {
	text = strings.TrimSpace(text)
	if text == "0" || text == "0%" {
		return 0, nil
	}
	if m := growthText.FindStringSubmatch(strings.ToLower(text)); m != nil && monthsIn[m[2]] > 0 {
		percent, _ := strconv.ParseFloat(m[1], 64)
		monthly := math.Pow(1+percent/100, 1/monthsIn[m[2]]) - 1
		if monthly >= minMonthlyGrowth && monthly <= maxMonthlyGrowth {
			return units.Share(units.Round(monthly, 12)), nil // so that 8%/month is exactly 0.08
		}
	}
	return 0, errors.New("want a percentage for a week, month, quarter or year, such as 8%/month, " +
		"that comes to -50% to 100% a month")
}

var priceText = regexp.MustCompile(`^([\p{Sc}\pL]{0,5})` + // a currency before
	`\s*(\d+\.?\d*|\.\d+)` + // the amount
	`\s*([\p{Sc}\pL]{0,5}?)` + // a currency after
	`(?:\s*(?:/|\bper |\ban? )\s*(h|hr|hour|mo|month))?$`) // the period

// ParsePrice reads 0.04, $0.04 or 0.04 EUR, for an hour unless it ends in /month.
func ParsePrice(text string) (model.Money, error) {
	if m := priceText.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		before, number, after, period := m[1], m[2], m[3], m[4]
		amount, ok := positive(number)
		if strings.HasPrefix(period, "mo") {
			amount /= result.HoursInAMonth
		}
		if ok && (before == "" || after == "") {
			return model.Money{Amount: amount, Currency: before + after}, nil
		}
	}
	return model.Money{}, errors.New("want the price of one replica for an hour, with a decimal point, " +
		"such as $0.04, 0.04 EUR or 30 EUR/month")
}

// ParseMonth reads 2027-03, or a date in it.
func ParseMonth(text string) (time.Time, error) {
	t, err := ParseDate(text)
	if err != nil {
		t, err = time.Parse("2006-01", strings.TrimSpace(text))
	}
	if err != nil {
		return t, errors.New("want a year and month, such as 2027-03")
	}
	return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC), nil
}
