package starter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/scenarios"
)

var autoscalerProblem = regexp.MustCompile(`autoscaler\.file is "[^"]*": (.*)`)

// finish fills in what no source says, and has the scenario's own reader check the file.
func (d *draft) finish() (*Starter, error) {
	d.assume()
	data, err := d.checked()
	if problem := autoscalerProblem.FindStringSubmatch(fmt.Sprint(err)); problem != nil && d.autoscaler != nil {
		d.note("Its autoscaler is left out. To try it too, put this right and give %s as autoscaler.file: %s",
			d.autoscaler.File, problem[1])
		d.autoscaler = nil
		data, err = d.checked()
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was written, because the scenario for %s would not be valid:\n%w", d.subject, err)
	}
	return &Starter{Text: data, Subject: d.subject, Notes: append(d.notes, d.traceNotes...)}, nil
}

// assume fills in the CPU, and notes each thing that the user should check.
func (d *draft) assume() {
	const guessedCPU = "500m" // assumed
	s := &d.service
	switch {
	case s.URL != "":
	case s.CPU == cpu{}:
		s.CPU.Limit = guessedCPU
		d.note("cpu: %s is a guess, and capacity depends on it. Set what a replica has in production.", guessedCPU)
	case s.CPU.Limit == "":
		s.CPU.Limit = s.CPU.Request
		d.note("There is no CPU limit, so replicas are held to their request, %s, "+
			"which is all that they can count on.", s.CPU.Request)
	}
	if s.Port == 0 && d.queue == nil && (s.Image != "" || s.Build != nil) {
		d.note("The port is taken to be the lowest that the image exposes, or else 8080. " +
			"If it is not, set service.port.")
	}
	guessed := d.requests == nil && d.queue == nil
	if guessed && s.Ready != "" {
		d.note("The only request is the health check, whose capacity says nothing about your traffic. " +
			"Put real requests in before you trust a figure.")
	} else if guessed {
		d.note("The only request is GET /, which must answer 2xx. Put real requests in before you trust a figure.")
	}
	d.noteCredentials()
	delete(d.required, "PORT") // each replica is given it
	if names := slices.Sorted(maps.Keys(d.required)); len(names) > 0 {
		d.note("Export these before running, since their values are not copied: %s.", strings.Join(names, ", "))
	}
}

var credential = regexp.MustCompile(`(?i)passw|secret|token|api_?key`)

// noteCredentials is for those that a source has in the clear, as a chart's values may.
func (d *draft) noteCredentials() {
	var names []string
	for name, value := range d.service.Env {
		if credential.MatchString(string(name)) && value != "" && !strings.Contains(string(value), "${") {
			names = append(names, string(name))
		}
	}
	if slices.Sort(names); len(names) > 0 {
		d.note("These are copied as your files have them: %s. Replace any real secret with ${NAME} before you share this.",
			strings.Join(names, ", "))
	}
}

func (d *draft) checked() ([]byte, error) {
	data, err := d.yaml()
	if err != nil {
		return nil, err
	}
	s, err := scenarios.Parse(d.to, data, func(name string) (string, bool) {
		if name == urlVariable && d.required[name] {
			return "https://unknown", true
		}
		if d.required[name] {
			return "unknown", true
		}
		return "", false
	})
	if err == nil {
		d.traceNotes = s.Notes
	}
	return data, err
}

func (d *draft) yaml() ([]byte, error) {
	var w writer
	w.comment("A Setpoint scenario for " + d.subject + ".")
	for _, note := range d.notes {
		w.comment("- " + note)
	}
	w.value("", "name", text(oneLine(d.name)))
	if d.envFile != "" {
		w.value("", "envFile", d.envFile)
	}

	if d.service.URL != "" {
		w.section("Where it runs. Nothing there is started or stopped.")
	} else {
		w.section("One replica.")
	}
	w.value("", "service", d.service)
	if len(d.dependencies) > 0 {
		w.section("Started once, in this order, and reached by name.")
		w.WriteString("dependencies:\n")
	}
	for _, dep := range d.dependencies {
		w.value("  ", dep.name, dep.program)
	}
	if len(d.setup) > 0 {
		w.section("Run once, before the first replica.")
		w.encode("", struct {
			Setup []text `yaml:"setup,flow"`
		}{d.setup})
	}

	d.writeWork(&w)

	if d.autoscaler != nil {
		w.section("What runs today. It is tried beside the recommendation.")
		w.value("", "autoscaler", d.autoscaler)
	} else {
		w.section("Whose settings to write: builtin, hpa, keda, knative, aws-ec2, aws-ecs or gcp.")
		w.WriteString("autoscaler: {platform: " + d.platform + "}\n")
	}

	if d.load != nil {
		w.section("Your traffic, from which min, max and the cost come.")
		w.value("", "loads", []*load{d.load})
	} else {
		w.section("Without loads, a step, a spike and a day are sized to this machine. Yours could be:")
		w.WriteString("# loads: [{name: day, diurnal: {trough: 40/s, peak: 400/s}}]\n")
	}
	return w.Bytes(), w.err
}

// writeWork has what the service is sent, and what a good answer is.
func (d *draft) writeWork(w *writer) {
	if d.queue != nil {
		w.section("Where jobs wait, and what is put there.")
		w.value("", "queue", d.queue)
		w.section("How long a job may wait. Put yours here.")
		w.WriteString("slo: {wait: 1m}\n")
		return
	}
	w.section("The mix of traffic. Vary it, so that it does not hit one cached row.")
	if d.requests != nil {
		w.WriteString("requests:\n  " + strings.Join(d.requests, "\n  ") + "\n")
	} else {
		w.value("", "requests", []map[string]text{{"path": cmp.Or(d.service.Ready, "/")}})
		w.WriteString(`  # - {path: "/items/{{id}}", ranges: {id: 1..5000}, weight: 9}` + "\n")
	}
	w.section("What a good answer is. Capacity is the highest rate that meets it, so put yours here.")
	w.WriteString("slo: {latency: 250ms, percentile: 95}\n")
}

// writer puts comments between values. All that came from a user goes through
// comment or the YAML encoder.
type writer struct {
	bytes.Buffer
	err error
}

func (w *writer) comment(s string) {
	const width = 96
	wrapped := wordwrap.WrapString(oneLine(s), width)
	w.WriteString("# " + strings.ReplaceAll(wrapped, "\n", "\n#   ") + "\n")
}

func (w *writer) section(comment string) {
	w.WriteString("\n")
	w.comment(comment)
}

func (w *writer) value(indent, key string, v any) { w.encode(indent, map[string]any{key: v}) }

func (w *writer) encode(indent string, v any) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	w.err = errors.Join(w.err, encoder.Encode(v), encoder.Close())
	for line := range strings.Lines(out.String()) {
		w.WriteString(indent + line)
	}
}
