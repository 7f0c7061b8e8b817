package controller

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for machines without zones

	"github.com/robfig/cron/v3"
)

// Cron is a set of moments.
type Cron struct {
	// Text has five fields. Zone is UTC if it is empty.
	Text, Zone string
	schedule   cron.Schedule
}

// The places of fields in a cron expression.
const (
	CronDayOfMonth = 2
	CronWeekday    = 4
	CronYear       = 5
)

// ParseCron reads five fields. A sixth, the year, must be any.
func ParseCron(text, zone string) (Cron, error) {
	fields := strings.Fields(text)
	if len(fields) == CronYear+1 && fields[CronYear] == "*" {
		fields = fields[:CronYear]
	}
	if len(fields) != CronWeekday+1 {
		return Cron{}, errors.New("want a cron expression of five fields that repeats every year")
	}
	place, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return Cron{}, errors.New("want a time zone such as Europe/Berlin")
	}
	c := Cron{Text: strings.Join(fields, " "), Zone: zone}
	fields[CronWeekday] = sundayAsZero(fields[CronWeekday])
	c.schedule, err = cron.ParseStandard("CRON_TZ=" + place.String() + " " + strings.Join(fields, " "))
	if err != nil {
		return Cron{}, fmt.Errorf("want a cron expression: %w", err)
	}
	return c, nil
}

// sundayAsZero replaces 7, Sunday's other number, which the parser does not take.
func sundayAsZero(weekdays string) string {
	if weekdays == "7" || strings.HasSuffix(weekdays, ",7") {
		return strings.TrimSuffix(weekdays, "7") + "0"
	}
	if from, ok := strings.CutSuffix(weekdays, "-7"); ok {
		return from + "-6,0"
	}
	return weekdays
}

func (c Cron) String() string { return fmt.Sprintf("%q %s", c.Text, cmp.Or(c.Zone, "UTC")) }

// Alarm follows a cron through a run.
type Alarm struct {
	cron       Cron
	last, next time.Time
}

// A cron gives only later times, so its last one is sought from ever further back. How much further
// each time is assumed, and the furthest is a limit.
const (
	lookBackFactor  = 4
	longestLookBack = 800 * day
)

// From starts an alarm that knows when it last rang before a date.
func (c Cron) From(date time.Time) Alarm {
	a := Alarm{cron: c}
	for back := time.Hour; back < longestLookBack && a.last.IsZero(); back *= lookBackFactor {
		a.next = c.schedule.Next(date.Add(-back))
		a.Last(date)
	}
	return a
}

// Last is when it last rang, and zero if never. Dates must not go back.
func (a *Alarm) Last(date time.Time) time.Time {
	for !a.next.IsZero() && !a.next.After(date) {
		a.last = a.next
		a.next = a.cron.schedule.Next(a.next)
	}
	return a.last
}
