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
)

// export adds to the recommendation its config, and the user's own with it in.
func (j *job) export(c controller.Config) {
	rec, file := j.result.Recommendation, j.scenario.Autoscaler.File
	if j.scenario.Autoscaler.Base.Settings().Predictive && !rec.Predictive {
		j.note("Prediction is left out, because %s cannot predict on %s.", rec.Platform, rec.Signal)
	}
	if rec.Files = c.Export(j.workload()); file == nil {
		return
	}
	patched, err := file.Patch(c)
	var diff string
	if err == nil {
		diff, err = platforms.Diff(file.Folder, patched)
	}
	if err != nil {
		j.note("Your own config could not be rewritten (%v), so config/ has only a new one.", err)
		return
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
	if file.Unbounded {
		j.note("The diff leaves out min and max, which are in some other file.")
	}
}

// elsewhere tunes workers for the platforms that scale them, where the scenario has chosen none.
func (j *job) elsewhere(ctx context.Context) error {
	rec := j.result.Recommendation
	if !j.scenario.SLO.Queue || rec.Platform != model.Builtin || !rec.Feasible {
		return nil
	}
	for _, platform := range []model.Platform{model.KEDA, model.EC2} {
		j.say("tuning for %s too", platform)
		s := *j.scenario
		s.Autoscaler = spec.Autoscaler{Base: platforms.Default(platform), Supply: s.Autoscaler.Supply}
		task := tune.Task{Spec: s.Spec, Profile: j.result.Profile, Loads: loadsOf(&s, j.result.Profile), Seed: j.Seed, Say: func(string, ...any) {}}
		found, err := tune.Cheapest(ctx, task)
		if err != nil {
			return err
		}
		other := result.Elsewhere{Settings: found.Config.Settings()}
		if files := found.Config.Export(j.workload()); len(found.Obstacles) > 0 {
			other.Obstacle = found.Obstacles[0].Message
		} else {
			other.File, rec.Files = files[0].Name, append(rec.Files, files...)
		}
		rec.Elsewhere = append(rec.Elsewhere, other)
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)

func (j *job) workload() (w controller.Workload) {
	s, p := j.scenario, j.result.Profile
	if s.Autoscaler.File != nil {
		w = s.Autoscaler.File.Workload
	}
	name := unsafeInName.ReplaceAllString(strings.ToLower(s.Name), "-")
	w.Name = cmp.Or(w.Name, strings.Trim(name[:min(len(name), 40)], "-"), "service")
	w.CPURequest, w.Provisioning = cmp.Or(w.CPURequest, p.CPURequest), s.Autoscaler.Supply.Provisioning
	if s.Fleet != nil {
		service := s.Fleet.Service
		w.Image, w.ReadyPath = cmp.Or(w.Image, s.Secrets.Hide(service.Image)), cmp.Or(w.ReadyPath, s.Secrets.Hide(service.Ready))
		w.Port = cmp.Or(w.Port, service.Port)
	}
	if j.runner != nil {
		w.Port = cmp.Or(w.Port, j.runner.Port())
	}
	w.Port = cmp.Or(w.Port, 8080)
	w.Warming, w.Drain = p.Warming().Duration(), s.Traffic.Timeout
	w.Boot = max(time.Second, p.Startup()-w.Warming)
	if s.SLO.Queue {
		w.Queue, w.Drain = &model.Counter{Kind: model.Metric, Name: "queue_backlog"}, 0
	}
	if s.Queue != nil {
		w.Queue = new(s.Queue.Backlog)
		w.Queue.Name, w.Queue.Group = s.Secrets.Hide(w.Queue.Name), s.Secrets.Hide(w.Queue.Group)
	}
	if p.Drain != nil {
		w.Drain = p.Drain.Wait().Duration()
	}
	return w
}

// noteAutoscaler records what the model of the user's platform assumes and leaves out.
func (j *job) noteAutoscaler() {
	a := j.scenario.Autoscaler
	j.result.Assumptions = assumptions(a.Base)
	for _, note := range slices.Concat(j.scenario.Notes, a.Notes) {
		j.note("%s", note)
	}
	if cmp.Or(a.Current, a.Base).Settings().Predictive {
		j.note("%s A diurnal load is taken to have repeated on the days before.", controller.SeasonalNote)
	}
}
