package aws

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/controller"
)

// ECS writes a schedule as cron(...), with a year, and with days that count from Sunday as 1.

var weekdayNumber = regexp.MustCompile(`(^|[-,])[1-7]`)

func fromECSCron(schedule string) string {
	fields := strings.Fields(strings.TrimSuffix(strings.TrimPrefix(schedule, "cron("), ")"))
	if len(fields) == controller.CronYear+1 {
		weekdays := fields[controller.CronWeekday]
		fields[controller.CronWeekday] = weekdayNumber.ReplaceAllStringFunc(weekdays, func(match string) string {
			last := len(match) - 1
			return match[:last] + strconv.Itoa(int(match[last]-'1'))
		})
	}
	return strings.Join(fields, " ")
}

var weekdayNames = strings.NewReplacer(
	"0", "SUN", "1", "MON", "2", "TUE", "3", "WED", "4", "THU", "5", "FRI", "6", "SAT")

func toECSCron(text string) string {
	fields := strings.Fields(text)
	weekdays := weekdayNames.Replace(fields[controller.CronWeekday])
	// One of the two kinds of day must be a question mark.
	if strings.Trim(weekdays, "*?") == "" {
		fields[controller.CronWeekday] = "?"
	} else {
		fields[controller.CronWeekday] = weekdays
		fields[controller.CronDayOfMonth] = "?"
	}
	return "cron(" + strings.Join(fields, " ") + " *)"
}
