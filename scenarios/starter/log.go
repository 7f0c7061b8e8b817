package starter

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/accesslog"
)

type load struct {
	Name  text `yaml:"name"`
	Trace struct {
		File   text `yaml:"file"`
		Column text `yaml:"column,omitempty"`
	} `yaml:"trace,flow"`
}

// withLog opens a file for as long as it is used.
func withLog(path string, use func(accesslog.Text) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	text, err := accesslog.Open(f)
	if err == nil && text.Format == nil {
		err = errors.New("it is not an access log: want lines with a time and a quoted request, or JSON lines")
	}
	if err == nil {
		err = use(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func isLog(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && withLog(path, func(accesslog.Text) error { return nil }) == nil
}

// takeLog makes a log the scenario's load, and its routes the requests.
func (d *draft) takeLog(o Options) error {
	if o.Log == "" && o.Upstream != "" {
		return errors.New("--upstream picks from an access log, which --log names")
	}
	if o.Log == "" {
		return nil
	}
	d.load = &load{Name: "traffic"}
	d.load.Trace.File = d.relative(o.Log)
	d.load.Trace.Column = literal(o.Upstream)
	return withLog(o.Log, func(text accesslog.Text) error {
		mix, err := text.Mix(o.Upstream)
		if err == nil && d.queue == nil {
			d.takeMix(mix)
		}
		return err
	})
}

// takeMix replays the commonest routes that only read. It shows the others as comments, for the user to put in.
func (d *draft) takeMix(mix accesslog.Mix) {
	const mostPlayed, mostShown = 50, 10 // assumed
	var played, writes, hidden routes
	var rare int
	for _, r := range mix.Routes {
		switch {
		case r.Writes():
			writes.add(r)
		case r.Hidden:
			hidden.add(r)
		case len(played.lines) < mostPlayed:
			played.add(r)
		default:
			rare += r.Count
		}
	}
	d.requests = played.lines
	if len(played.lines) == 0 {
		d.note("The log has no request that can be replayed as it is.")
		d.requests = []string{"- /"}
	}
	for _, line := range slices.Concat(writes.lines[:min(mostShown, len(writes.lines))],
		hidden.lines[:min(mostShown, len(hidden.lines))]) {
		d.requests = append(d.requests, "# "+line)
	}
	share := func(n int) units.Share { return units.Share(n) / units.Share(max(1, mix.Sampled)) }
	d.note("The requests are %s of those in the log, and the load is all of them. Their ids must be in your "+
		"database, and of their queries only such parts as page are kept.", share(played.count))
	for _, left := range []struct {
		count int
		why   string
	}{
		{writes.count, "may change data, and are not replayed. To put one in, remove its # and give it a body"},
		{hidden.count, "have names or tokens in their paths, which are not copied. " +
			"To put one in, remove its # and give it a csv with a column called name"},
		{mix.Failed, "were redirected or refused, and are left out"},
		{rare, "are for rare routes, and are left out"},
	} {
		if left.count > 0 {
			d.note("%s of the log's requests %s.", share(left.count), left.why)
		}
	}
}

// routes are lines of YAML, and the requests that they stand for.
type routes struct {
	lines []string
	count int
}

func (all *routes) add(r accesslog.Route) {
	var keys, ranges []string
	if r.Method != http.MethodGet {
		keys = append(keys, "method: "+r.Method)
	}
	keys = append(keys, fmt.Sprintf("path: %q", r.Path))
	for _, name := range slices.Sorted(maps.Keys(r.Ranges)) {
		ranges = append(ranges, fmt.Sprintf("%s: %d..%d", name, r.Ranges[name].From, r.Ranges[name].To))
	}
	if len(ranges) > 0 {
		keys = append(keys, "ranges: {"+strings.Join(ranges, ", ")+"}")
	}
	all.lines = append(all.lines, fmt.Sprintf("- {%s, weight: %d}", strings.Join(keys, ", "), r.Count))
	all.count += r.Count
}
