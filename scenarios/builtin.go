package scenarios

import (
	"fmt"
	"reflect"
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

// The stated limits on the built-in controller.
const (
	maxTolerance               = 0.5
	maxPeriod    units.Seconds = 3600
	maxStep                    = 10_000 // replicas or percent
)

func (d *decoder) builtin(f builtinFile, c controller.Config) controller.Config {
	if platform := c.Settings().Platform; platform != model.Builtin {
		d.noneOf("autoscaler", keysOf(reflect.TypeFor[builtinFile]()), fmt.Sprintf(
			"only the built-in controller has this key: for %s, see autoscaler.file and autoscaler.assume", platform))
		return c
	}
	c = builtin.Default(d.span("autoscaler.period", f.Period, builtin.DefaultPeriod))
	p := c.Settings().Pacing // a pointer into c
	p.Window = units.InSeconds(d.span("autoscaler.window", f.Window, p.Window.Duration()))
	p.Tolerance = valueOr(f.Tolerance, p.Tolerance)
	p.Sustain = secondsOr(f.Sustain, p.Sustain)
	p.ScaleOutCooldown = secondsOr(f.ScaleOutCooldown, p.ScaleOutCooldown)
	p.ScaleInCooldown = secondsOr(f.ScaleInCooldown, p.ScaleInCooldown)
	if p.Tolerance > maxTolerance {
		d.bad("autoscaler.tolerance", "want 0%% to 50%%")
	}
	if p.Period > maxPeriod {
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
		all = append(all, d.stepRule(index("autoscaler.steps", i), f, fleet))
	}
	return all
}

func (d *decoder) stepRule(path string, f ruleFile, fleet *targets.Spec) model.StepRule {
	adds := f.Above != "" && f.Add != "" && f.Below == "" && f.Remove == ""
	removes := f.Below != "" && f.Remove != "" && f.Above == "" && f.Add == ""
	if !adds && !removes {
		d.bad(path, "want above with add, or below with remove")
	}
	d.watch(path+".signal", f.Signal, fleet)

	thresholdPath, changePath := path+".above", path+".add"
	sign := 1
	if f.Below != "" {
		thresholdPath, changePath = path+".below", path+".remove"
		sign = -1
	}
	amount, percent := strings.CutSuffix(f.Add+f.Remove, "%")
	n, err := strconv.Atoi(amount)
	if (err != nil || n < 1 || n > maxStep) && d.has(changePath) {
		d.bad(changePath, "want a number of replicas or a percentage, such as 2 or 50%%")
	}
	threshold := d.reading(thresholdPath, f.Signal, f.Above+f.Below)
	return model.StepRule{Signal: f.Signal, Threshold: threshold, Change: sign * n, Percent: percent}
}
