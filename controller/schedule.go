package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// Floor is a least number of replicas from each start, for a time or else until an end.
type Floor struct {
	Start, End Cron
	For        time.Duration
	Min        int
}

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
	f := Floor{
		Start: cronOf(s, s.From, 0),
		End:   cronOf(s, s.To, 0),
		For:   time.Duration(s.To-s.From) * time.Minute,
		Min:   s.Min,
	}
	if f.For <= 0 { // it ends on the next day
		f.End = cronOf(s, s.To, 1)
		f.For += day
	}
	return f
}

// cronOf is a time of day, so many days after each day of a schedule.
func cronOf(s model.Schedule, at model.TimeOfDay, daysLater time.Weekday) Cron {
	var names []string
	for _, d := range s.Days {
		weekday := (d + daysLater) % daysInWeek
		names = append(names, strings.ToUpper(weekday.String()[:3]))
	}
	days := cmp.Or(strings.Join(names, ","), "*")
	c, _ := ParseCron(fmt.Sprintf("%d %d * * %s", at%60, at/60, days), s.Zone) // a schedule is checked when it is made
	return c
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
		f.starts = append(f.starts, floor.Start.From(c.Epoch))
		f.ends = append(f.ends, end)
	}
	return f
}

// At is the highest floor in force, or zero.
func (f *Floors) At(now time.Duration) (least int) {
	for i := range f.floors {
		if f.inForce(i, f.calendar.Date(now)) {
			least = max(least, f.floors[i].Min)
		}
	}
	return least
}

func (f *Floors) inForce(i int, date time.Time) bool {
	began := f.starts[i].Last(date)
	if length := f.floors[i].For; length > 0 {
		return date.Before(began.Add(length))
	}
	return began.After(f.ends[i].Last(date))
}
