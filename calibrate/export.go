package calibrate

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/tune"
	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
	"github.com/setpoint/setpoint/reports/text"
)

// export adds to the recommendation its config, and the user's own with it in.
func (c *calibration) export(config controller.Config) {
	rec := c.result.Recommendation
	if c.spec.Autoscaler.Base.Settings().Predictive && !rec.Predictive {
		c.note(text.CannotPredict(rec.Platform, rec.Signal))
	}
	rec.Files = config.Export(c.workload())
	file := c.spec.Autoscaler.File
	if file == nil {
		return
	}
	if err := addDiff(rec, file, config); err != nil {
		c.note(text.NotRewritten(err))
	} else if file.Unbounded {
		c.note(text.DiffLacksBounds)
	}
}

func addDiff(rec *result.Recommendation, file *spec.ConfigFile, config controller.Config) error {
	patched, err := file.Patch(config)
	if err != nil {
		return err
	}
	diff, err := platforms.Diff(file.Folder, patched)
	if err != nil {
		return err
	}
	// The lines around a change may hold secrets, and a report gets forwarded.
	for line := range strings.Lines(diff) {
		if line[0] != ' ' {
			rec.Diff += line
		}
	}
	rec.Tuned = []model.File{{Name: "tuned.diff", Content: diff}}
	for _, f := range patched {
		rec.Tuned = append(rec.Tuned, model.File{Name: path.Join("tuned", f.Name), Content: f.Content})
	}
	return nil
}

// tuneElsewhere tunes workers for the platforms that scale them, where the scenario has chosen none.
func (c *calibration) tuneElsewhere(ctx context.Context) error {
	rec := c.result.Recommendation
	if !c.spec.SLO.Queue || rec.Platform != model.Builtin || !rec.Feasible {
		return nil
	}
	for _, platform := range []model.Platform{model.KEDA, model.EC2} {
		c.say(text.TuningFor(platform))
		s := c.spec
		s.Autoscaler = spec.Autoscaler{Base: platforms.Default(platform), Supply: s.Autoscaler.Supply}
		task := c.task(loadsOf(s, c.result.Profile))
		task.Spec = s
		task.Say = func(string, ...any) {}
		found, err := tune.Cheapest(ctx, task)
		if err != nil {
			return err
		}
		other := result.Elsewhere{Settings: found.Config.Settings()}
		if len(found.Obstacles) > 0 {
			other.Obstacle = found.Obstacles[0].Message
		} else {
			files := found.Config.Export(c.workload())
			other.File = files[0].Name
			rec.Files = append(rec.Files, files...)
		}
		rec.Elsewhere = append(rec.Elsewhere, other)
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)

// workload is what the user's file says of the service, and for the rest what the scenario and the profile do.
func (c *calibration) workload() (w controller.Workload) {
	const longestName, usualPort = 40, 8080
	s, p, hide := c.spec, c.result.Profile, c.scenario.Secrets.Hide
	if s.Autoscaler.File != nil {
		w = s.Autoscaler.File.Workload
	}
	name := unsafeInName.ReplaceAllString(strings.ToLower(s.Name), "-")
	w.Name = cmp.Or(w.Name, strings.Trim(name[:min(len(name), longestName)], "-"), "service")
	w.CPURequest = cmp.Or(w.CPURequest, p.CPURequest)
	w.Provisioning = s.Autoscaler.Supply.Provisioning
	w.Image = cmp.Or(w.Image, hide(c.service.Image))
	w.ReadyPath = cmp.Or(w.ReadyPath, hide(c.service.Ready))
	w.Port = cmp.Or(w.Port, c.service.Port)
	if c.fleet != nil {
		w.Port = cmp.Or(w.Port, c.fleet.Facts().Port)
	}
	w.Port = cmp.Or(w.Port, usualPort)
	w.Warming = p.Warming().Duration()
	w.Boot = max(time.Second, p.Startup()-w.Warming)
	w.Drain = s.Traffic.Timeout
	if s.SLO.Queue {
		w.Queue = c.backlogCounter()
		w.Drain = 0
	}
	if p.Drain != nil {
		w.Drain = p.Drain.Wait().Duration()
	}
	return w
}

// backlogCounter is a placeholder where the scenario names no queue.
func (c *calibration) backlogCounter() *model.Counter {
	if c.spec.Queue == nil {
		return &model.Counter{Kind: model.Metric, Name: "queue_backlog"}
	}
	counter := c.spec.Queue.Backlog
	counter.Name = c.scenario.Secrets.Hide(counter.Name)
	counter.Group = c.scenario.Secrets.Hide(counter.Group)
	return &counter
}

// noteAutoscaler records what the model of the user's platform assumes and leaves out.
func (c *calibration) noteAutoscaler() {
	a := c.spec.Autoscaler
	c.result.Assumptions = assumptions(a.Base)
	c.noteScenario()
	if cmp.Or(a.Current, a.Base).Settings().Predictive {
		c.note(controller.SeasonalNote + " " + text.DiurnalRepeats)
	}
}

func (c *calibration) noteScenario() {
	for _, note := range slices.Concat(c.scenario.Notes, c.spec.Autoscaler.Notes) {
		c.note(note)
	}
}
