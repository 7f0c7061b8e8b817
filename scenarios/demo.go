package scenarios

import (
	"embed"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/setpoint/setpoint/calibrate/result"
)

//go:embed gallery
var gallery embed.FS

// Demo is a built-in scenario of the sample.
type Demo struct {
	Name string
	// Postgres is set for one that SQLite cannot stand in for.
	Postgres bool
}

// Demos lists them: two whole calibrations, and then the ways in which autoscaling hurts.
func Demos() []Demo {
	return []Demo{
		{Name: "shop"},
		{Name: "queue"},
		{Name: "cpu-not-a-signal"},
		{Name: "oscillation"},
		{Name: "downstream-bottleneck", Postgres: true},
		{Name: "launch-storm", Postgres: true},
		{Name: "max-reached"},
		{Name: "scale-in-drops-work"},
		{Name: "spike-outruns-scaling"},
		{Name: "retry-storm", Postgres: true},
	}
}

// RecordedShop is a profile of the sample that was measured in Docker, tuned for a day and a launch.
func RecordedShop() (*result.Result, error) {
	data, _ := gallery.ReadFile("gallery/recorded/result.json") // it is embedded
	r := new(result.Result)
	return r, json.Unmarshal(data, r)
}

// Text is the demo's file.
func (d Demo) Text() []byte {
	text, _ := gallery.ReadFile("gallery/" + d.Name + ".yaml") // empty for a cure that there is not
	return text
}

// About is the first line of its comment.
func (d Demo) About() string {
	line, _, _ := strings.Cut(string(d.Text()), "\n")
	return strings.TrimPrefix(line, "# ")
}

// Cure is the same scenario with its fault put right, if it has one.
func (d Demo) Cure() (Demo, bool) {
	d.Name += ".cure"
	return d, len(d.Text()) > 0
}

// InDocker is the scenario for a folder that builds into the sample's image.
func (d Demo) InDocker(dir string) (*Scenario, error) {
	return d.parse(dir, "/setpoint", func(f *file) {
		f.Service.Build.Context = "."
		if f.Queue == nil {
			f.Service.Command = append(f.Service.Command, "--listen", ":${PORT}")
		}
	})
}

// AsProcesses is the scenario for a scratch folder and the path of this program. Each
// replica keeps to its CPU by itself, and all share one SQLite file.
func (d Demo) AsProcesses(dir, setpoint string) (*Scenario, error) {
	if d.Postgres {
		return nil, errors.New("this demo needs Docker, to put a limit on PostgreSQL")
	}
	return d.parse(dir, setpoint, func(f *file) {
		const maxReplicas = 6 // assumed: with no database to run out, more would only fill the machine
		f.Service.Command = append(f.Service.Command, "--cpu", f.Service.CPU.Limit.String())
		if _, has := f.Dependencies["db"]; has {
			delete(f.Dependencies, "db")
			f.Service.Env["DATABASE"] = "shop.db"
			f.Service.Memory = 0
			f.Limits.MaxReplicas = maxReplicas
		}
	})
}

func (d Demo) parse(dir, setpoint string, change func(*file)) (*Scenario, error) {
	return parseWith(filepath.Join(dir, d.Name+".yaml"), d.Text(), nil, func(f *file) {
		f.Service.Command[0] = setpoint
		if len(f.Setup) > 0 {
			f.Setup[0] = setpoint
		}
		change(f)
	})
}
