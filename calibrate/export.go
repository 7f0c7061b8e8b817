package calibrate

import (
	"cmp"
	"context"
	"errors"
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

// export adds to the recommendation its config, and the user's own with it in. It returns the config to
// play, which is the one that is read back from the user's files where they could be changed.
func (c *calibration) export(config controller.Config) controller.Config {
	rec := c.result.Recommendation
	if c.spec.Autoscaler.Base.Settings().Predictive && !rec.Predictive {
		c.note(text.CannotPredict(rec.Platform, rec.Signal))
	}
	rec.Files = config.Export(c.workload())
	file := c.spec.Autoscaler.File
	if file == nil {
		return config
	}
	tuned, played, err := rewrite(*file, config, c.workload())
	if err != nil {
		c.note(text.NotRewritten(err))
		return config
	}
	if file.Unbounded {
		c.note(text.DiffLacksBounds)
	}
	c.noteDiff(tuned)
	c.noteAddedMetrics(*file, tuned.File)
	if !tuned.Copies {
		rec.Diff = changedLines(tuned.Diff)
	}
	rec.ByHand = tuned.ByHand
	rec.Tuned = []model.File{{Name: "tuned.diff", Content: tuned.Diff}}
	for _, f := range tuned.Files {
		rec.Tuned = append(rec.Tuned, model.File{Name: path.Join("tuned", f.Name), Content: f.Content})
	}
	if len(tuned.ByHand) > 0 {
		return played
	}
	if tuned.Object != "" {
		rec.Tuned = append(rec.Tuned, model.File{Name: rec.Files[0].Name, Content: tuned.Object})
	}
	c.offerLowerMin(tuned, played)
	return played
}

func (c *calibration) noteDiff(tuned controller.Rewritten) {
	if tuned.Above != "" {
		c.note(text.DiffAbove(tuned.Above))
	}
	if tuned.Shared {
		c.note(text.DiffIsShared)
	}
	if tuned.Copies {
		c.note(text.DiffCopies)
	}
}

func (c *calibration) noteAddedMetrics(was, now controller.File) {
	settings := now.Config.Settings()
	for _, m := range now.Metrics {
		isNew := !slices.ContainsFunc(was.Metrics, func(own controller.Listed) bool { return own.Name == m.Name })
		if isNew && m.Signal != model.CPU && (settings.Platform == model.HPA || settings.Platform == model.KEDA) {
			c.note(text.AddedMetric(m.Name, settings.Platform))
		}
	}
}

// offerLowerMin adds the diff that goes on top of the recommendation's.
func (c *calibration) offerLowerMin(tuned controller.Rewritten, config controller.Config) {
	rec := c.result.Recommendation
	if rec.LowerMin == nil {
		return
	}
	lower, _, err := rewrite(tuned.File, config.With(rec.LowerMin.Settings), controller.Workload{})
	sameFolder := lower.Above == tuned.Above
	if err == nil && lower.Diff != "" && len(lower.ByHand) == 0 && !lower.Copies && sameFolder {
		rec.LowerMin.Diff = changedLines(lower.Diff)
		rec.Tuned = append(rec.Tuned, model.File{Name: "lower-min.diff", Content: lower.Diff})
	}
}

// rewrite gives the user's config with a change in it, and the config to play. That is the one which is read back,
// unless a part of the change is left to be made by hand.
func rewrite(
	file controller.File, config controller.Config, w controller.Workload,
) (controller.Rewritten, controller.Config, error) {
	r, err := file.Rewrite(config, w)
	if err != nil || len(r.ByHand) > 0 {
		return r, config, err
	}
	if !slices.Equal(r.Config.Settings().Signals(), config.Settings().Signals()) {
		return r, config, errors.New("with the change, it is not read as scaling on the recommended signals")
	}
	controller.CopyAssumptions(r.Config, config)
	if !file.Unbounded {
		return r, r.Config, nil
	}
	settings, wanted := r.Config.Settings(), config.Settings()
	settings.Min, settings.Max = wanted.Min, wanted.Max
	return r, r.Config.With(settings), nil
}

// changedLines leaves out those around a change, which may hold secrets, since a report gets forwarded.
func changedLines(diff string) (changed string) {
	for line := range strings.Lines(diff) {
		if line[0] != ' ' {
			changed += line
		}
	}
	return changed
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
		s.Limits.OwnMax = nil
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
	if _, isGRPC := model.GRPCService(c.service.Ready); !isGRPC {
		w.ReadyPath = cmp.Or(w.ReadyPath, hide(c.service.Ready))
	}
	w.Port = cmp.Or(w.Port, c.service.Port)
	if c.fleet != nil {
		w.Port = cmp.Or(w.Port, c.fleet.Facts().Port)
	}
	w.Port = cmp.Or(w.Port, usualPort)
	if unseen := p.FromHistory() && p.Warmup.Source == model.Assumed; p.Warmup != nil && !unseen {
		w.Boot = max(time.Second, p.Startup()-p.Warming().Duration())
	}
	w.Drain = cmp.Or(p.StopTime(s.SLO.Work()).Duration(), s.Traffic.Timeout)
	w.DropsWork = p.Drain != nil && p.Drain.Lost > 0
	if s.SLO.Queue {
		w.Queue = c.backlogCounter()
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
	if a.File != nil {
		c.result.ConfigProblems = a.File.Problems
	}
	if cmp.Or(a.Current, a.Base).Settings().Predictive {
		c.note(controller.SeasonalNote + " " + text.DiurnalRepeats)
	}
}

func (c *calibration) noteScenario() {
	for _, note := range slices.Concat(c.scenario.Notes, c.spec.Autoscaler.Notes) {
		c.note(note)
	}
}
