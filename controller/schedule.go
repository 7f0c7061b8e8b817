package controller

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for machines without zones

	"github.com/robfig/cron/v3"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Cron is a set of moments.
type Cron struct {
	// Text has five fields. Zone is UTC if it is empty.
	Text, Zone string
	schedule   cron.Schedule
}

// ParseCron reads five fields. A sixth, the year, must be any.
func ParseCron(text, zone string) (Cron, error) {
	fields := strings.Fields(text)
	if len(fields) == 6 && fields[5] == "*" {
		fields = fields[:5]
	}
	if len(fields) != 5 {
		return Cron{}, errors.New("want a cron expression of five fields that repeats every year")
	}
	c := Cron{Text: strings.Join(fields, " "), Zone: zone}
	if last := fields[4]; last == "7" || strings.HasSuffix(last, ",7") { // Sunday's other number
		fields[4] = strings.TrimSuffix(last, "7") + "0"
	} else if from, ok := strings.CutSuffix(last, "-7"); ok {
		fields[4] = from + "-6,0"
	}
	place, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return Cron{}, errors.New("want a time zone such as Europe/Berlin")
	}
	if c.schedule, err = cron.ParseStandard("CRON_TZ=" + place.String() + " " + strings.Join(fields, " ")); err != nil {
		return Cron{}, fmt.Errorf("want a cron expression: %w", err)
	}
	return c, nil
}

// Alarm follows a cron through a run.
type Alarm struct {
	cron       Cron
	last, next time.Time
}

// From starts an alarm that knows when it last rang before a date.
func (c Cron) From(date time.Time) Alarm {
	a := Alarm{cron: c}
	for back := time.Hour; back < 800*24*time.Hour && a.last.IsZero(); back *= 4 {
		a.next = c.schedule.Next(date.Add(-back))
		a.Last(date)
	}
	return a
}

// Last is when it last rang, and zero if never. Dates must not go back.
func (a *Alarm) Last(date time.Time) time.Time {
	for !a.next.IsZero() && !a.next.After(date) {
		a.last, a.next = a.next, a.cron.schedule.Next(a.next)
	}
	return a.last
}

// Floor is a least number of replicas from each start, for a time or else until an end.
type Floor struct {
	Start, End Cron
	For        time.Duration
	Min        int
}

func (c Cron) String() string { return fmt.Sprintf("%q %s", c.Text, cmp.Or(c.Zone, "UTC")) }

// Describe puts floors into words.
func Describe(floors []Floor) (all []string) {
	for _, f := range floors {
		end := "for " + units.InSeconds(f.For).String()
		if f.For == 0 {
			end = fmt.Sprintf("until %q", f.End.Text)
		}
		all = append(all, fmt.Sprintf("at least %d from %s %s", f.Min, f.Start, end))
	}
	return all
}

// AllFloors is a config's own floors, and those of its settings.
func AllFloors(own []Floor, added []model.Schedule) []Floor {
	all := slices.Clone(own)
	for _, s := range added {
		all = append(all, floorOf(s))
	}
	return all
}

// floorOf gives a schedule both its end and its length.
func floorOf(s model.Schedule) Floor {
	at := func(t model.TimeOfDay, later time.Weekday) Cron {
		days := "*"
		if len(s.Days) > 0 {
			var names []string
			for _, d := range s.Days {
				names = append(names, strings.ToUpper(((d + later) % 7).String()[:3]))
			}
			days = strings.Join(names, ",")
		}
		c, _ := ParseCron(fmt.Sprintf("%d %d * * %s", t%60, t/60, days), s.Zone) // a schedule is checked when it is made
		return c
	}
	f := Floor{Start: at(s.From, 0), End: at(s.To, 0), For: time.Duration(s.To-s.From) * time.Minute, Min: s.Min}
	if f.For <= 0 {
		f.End, f.For = at(s.To, 1), f.For+24*time.Hour
	}
	return f
}

// Floors follows floors through a run.
type Floors struct {
	calendar     Calendar
	floors       []Floor
	starts, ends []Alarm
}

// Floors starts to follow all of a config's floors.
func (c Calendar) Floors(own []Floor, added []model.Schedule) Floors {
	f := Floors{calendar: c, floors: AllFloors(own, added)}
	for _, floor := range f.floors {
		var end Alarm
		if floor.For == 0 {
			end = floor.End.From(c.Epoch)
		}
		f.starts, f.ends = append(f.starts, floor.Start.From(c.Epoch)), append(f.ends, end)
	}
	return f
}

// At is the highest floor in force, or zero.
func (f *Floors) At(now time.Duration) (least int) {
	for i, floor := range f.floors {
		date := f.calendar.Date(now)
		if began := f.starts[i].Last(date); floor.For > 0 && date.Before(began.Add(floor.For)) || floor.For == 0 && began.After(f.ends[i].Last(date)) {
			least = max(least, floor.Min)
		}
	}
	return least
}
