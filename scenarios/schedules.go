package scenarios

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
)

type scheduleFile struct {
	From model.TimeOfDay `yaml:"from"`
	To   model.TimeOfDay `yaml:"to"`
	Days []days          `yaml:"days"`
	Zone string          `yaml:"zone"`
	Min  replicas        `yaml:"min"`
}

func (d *decoder) schedules(files []scheduleFile) (all []model.Schedule) {
	for i, f := range files {
		path := index("autoscaler.schedules", i)
		if !d.has(path+".from") || !d.has(path+".to") || f.Min == 0 || f.From == f.To {
			d.bad(path, `want from, a different to, and min, such as {from: "08:30", to: "18:00", min: 10}`)
		}
		if _, err := controller.ParseCron("* * * * *", f.Zone); err != nil {
			d.bad(path+".zone", "%v", err)
		}
		s := model.Schedule{From: f.From, To: f.To, Zone: f.Zone, Min: int(f.Min)}
		for day := range time.Weekday(7) {
			if slices.ContainsFunc(f.Days, func(d days) bool { return d[day] }) {
				s.Days = append(s.Days, day)
			}
		}
		all = append(all, s)
	}
	return all
}

func parseTimeOfDay(text string) (model.TimeOfDay, error) {
	t, err := time.Parse("15:04", strings.Replace(text, "24:00", "0:00", 1))
	if err != nil {
		return 0, errors.New(`want a time of day, such as "08:30"`)
	}
	return model.TimeOfDay(60*t.Hour() + t.Minute()), nil
}

// days is indexed by time.Weekday.
type days [7]bool

func parseDays(text string) (days, error) {
	var set days
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, firstOK := parseWeekday(from)
		last, lastOK := parseWeekday(cmp.Or(to, from))
		if !firstOK || !lastOK {
			return days{}, errors.New("want days such as mon-fri, or sat,sun")
		}
		for day := first; day != last; day = (day + 1) % 7 {
			set[day] = true
		}
		set[last] = true
	}
	return set, nil
}

// parseWeekday reads a day's name, or its first three letters.
func parseWeekday(name string) (time.Weekday, bool) {
	name = strings.TrimSpace(name)
	for day := range time.Weekday(7) {
		if strings.EqualFold(name, day.String()) || strings.EqualFold(name, day.String()[:3]) {
			return day, true
		}
	}
	return 0, false
}
