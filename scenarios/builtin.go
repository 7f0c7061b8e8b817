package scenarios

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/builtin"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

// builtinFile holds the keys that only the built-in controller has.
type builtinFile struct {
	Period           time.Duration  `yaml:"period"`
	Window           time.Duration  `yaml:"window"`
	Tolerance        *units.Share   `yaml:"tolerance"`
	Sustain          *time.Duration `yaml:"sustain"`
	ScaleOutCooldown *time.Duration `yaml:"scaleOutCooldown"`
	ScaleInCooldown  *time.Duration `yaml:"scaleInCooldown"`
	Steps            []ruleFile     `yaml:"steps"`
	Guardrails       guardrailsFile `yaml:"guardrails"`
}

func (d *decoder) builtin(f builtinFile, c controller.Config) controller.Config {
	if platform := c.Settings().Platform; platform != model.Builtin {
		for _, key := range keysOf(reflect.TypeFor[builtinFile]()) {
			if path := child("autoscaler", key); d.has(path) {
				d.bad(path, "only the built-in controller has this key: for %s, see autoscaler.file and autoscaler.assume", platform)
			}
		}
		return c
	}
	c = builtin.Default(d.span("autoscaler.period", f.Period, builtin.DefaultPeriod))
	p := c.Settings().Pacing
	seconds := func(given *time.Duration, fallback units.Seconds) units.Seconds {
		return units.InSeconds(valueOr(given, fallback.Duration()))
	}
	p.Window = units.InSeconds(d.span("autoscaler.window", f.Window, p.Window.Duration()))
	p.Tolerance = valueOr(f.Tolerance, p.Tolerance)
	p.Sustain = seconds(f.Sustain, p.Sustain)
	p.ScaleOutCooldown, p.ScaleInCooldown = seconds(f.ScaleOutCooldown, p.ScaleOutCooldown), seconds(f.ScaleInCooldown, p.ScaleInCooldown)
	if p.Tolerance > 0.5 {
		d.bad("autoscaler.tolerance", "want 0%% to 50%%")
	}
	if p.Period > 3600 {
		d.bad("autoscaler.period", "want 1s to 1h")
	}
	return c
}

type ruleFile struct {
	Signal model.Signal `yaml:"signal"`
	Above  string       `yaml:"above"`
	Add    string       `yaml:"add"`
	Below  string       `yaml:"below"`
	Remove string       `yaml:"remove"`
}

func (d *decoder) steps(files []ruleFile, fleet *targets.Spec) (all []model.StepRule) {
	for i, f := range files {
		path, side, verb, sign := index("autoscaler.steps", i), "above", "add", 1
		if f.Below != "" {
			side, verb, sign = "below", "remove", -1
		}
		if (f.Above == "") == (f.Below == "") || (f.Above == "") != (f.Add == "") || (f.Below == "") != (f.Remove == "") {
			d.bad(path, "want above with add, or below with remove")
		}
		d.watch(path+".signal", f.Signal, fleet)
		amount, percent := strings.CutSuffix(f.Add+f.Remove, "%")
		n, err := strconv.Atoi(amount)
		if (err != nil || n < 1 || n > 10_000) && d.has(child(path, verb)) {
			d.bad(child(path, verb), "want a number of replicas or a percentage, such as 2 or 50%%")
		}
		all = append(all, model.StepRule{Signal: f.Signal, Threshold: d.reading(child(path, side), f.Signal, f.Above+f.Below), Change: sign * n, Percent: percent})
	}
	return all
}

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

func parseDays(text string) (set days, err error) {
	find := func(name string) time.Weekday {
		for day := range time.Weekday(7) {
			if name = strings.TrimSpace(name); strings.EqualFold(name, day.String()) || strings.EqualFold(name, day.String()[:3]) {
				return day
			}
		}
		err = errors.New("want days such as mon-fri, or sat,sun")
		return 0
	}
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		day, last := find(from), find(cmp.Or(to, from))
		for set[last] = true; day != last; day = (day + 1) % 7 {
			set[day] = true
		}
	}
	return set, err
}
