package tune

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/reports/text"
)

// scheduledConfig adds a schedule to any config, as a job that patches its min would.
type scheduledConfig struct {
	controller.Config
	schedule model.Schedule
}

func (c scheduledConfig) Settings() model.Settings {
	s := c.Config.Settings()
	s.Schedules = append(slices.Clip(s.Schedules), c.schedule)
	return s
}

func (c scheduledConfig) New(start controller.Start) controller.Controller {
	return &scheduledController{Controller: c.Config.New(start), floors: start.Floors(nil, []model.Schedule{c.schedule})}
}

type scheduledController struct {
	controller.Controller
	floors controller.Floors
}

func (c *scheduledController) Step(now time.Duration, o controller.Observation) (controller.Decision, bool) {
	d, decided := c.Controller.Step(now, o)
	return d.AtLeast(c.floors.At(now), text.ScheduleLeverRule), decided
}
