package accesslog

import (
	"cmp"
	"errors"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Mix is what the requests of a log ask for, with nothing in it that could name a person.
type Mix struct {
	// Routes are the commonest first. Their counts are of a sample, which has Sampled requests.
	Routes  []Route
	Sampled int
	// Failed counts those that were redirected or refused. They are in no route.
	Failed int
}

// Route is the requests that differ only in their ids.
type Route struct {
	Method string
	// Path has a placeholder such as {{id}} for each part that varies.
	Path   string
	Ranges map[string]Range
	Count  int
	// Hidden is set if a part is no number, so that its values are not known.
	Hidden bool
}

// Range holds both of its ends.
type Range struct{ From, To int }

var changesSomething = regexp.MustCompile(`(?i)\b(log_?-?out|sign_?-?out|delete|remove|destroy|unsubscribe|cancel|` +
	`add[-_]to[-_]cart|wp-cron)\b`)

// Writes reports whether it may change something, by its method or by its name.
func (r Route) Writes() bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead || changesSomething.MatchString(r.Path)
}

// Mix reads the rest of a log. With an upstream, it takes only the requests for that.
func (t Text) Mix(upstream string) (Mix, error) {
	sample, err := t.sample(upstream)
	if err != nil {
		return Mix{}, err
	}
	mix := Mix{Sampled: len(sample)}
	sample = slices.DeleteFunc(sample, func(r Request) bool {
		upgraded := r.Status == http.StatusSwitchingProtocols
		return upgraded || r.Status >= http.StatusMultipleChoices && r.Status != http.StatusNotModified
	})
	mix.Failed = mix.Sampled - len(sample)
	mix.Routes = routesOf(sample)
	slices.SortFunc(mix.Routes, func(a, b Route) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method))
	})
	return mix, nil
}

var methodName = regexp.MustCompile(`^[A-Z]{3,10}$`)

// sample keeps each request with the same chance, so that memory does not grow with the log.
func (t Text) sample(upstream string) (kept []Request, err error) {
	const (
		size          = 50_000 // derived: it gives a route's share within half a point
		longestTarget = 500    // assumed
	)
	if t.Format == nil {
		return nil, errors.New("it is not an access log")
	}
	random := rand.New(rand.NewPCG(1, 1))
	seen := 0
	for line, err := range t.Lines() {
		if err != nil {
			return nil, err
		}
		if t.Format.Time(line) == "" || upstream != "" && t.Format.Upstream(line) != upstream {
			continue
		}
		seen++
		i := random.IntN(seen)
		if len(kept) < size {
			i = len(kept)
			kept = append(kept, Request{})
		}
		if i < size {
			r := t.Format.Request(line)
			r.Method = strings.ToUpper(strings.Clone(r.Method))
			r.Target = strings.Clone(r.Target[:min(len(r.Target), longestTarget)])
			kept[i] = r
		}
	}
	return slices.DeleteFunc(kept, func(r Request) bool { return !methodName.MatchString(r.Method) }), nil
}

func routesOf(sample []Request) []Route {
	targets := make([]target, len(sample))
	for i, r := range sample {
		targets[i] = parseTarget(r.Target)
	}
	hideNames(targets, 0)
	routes := map[string]Route{}
	for i, t := range targets {
		r := t.route()
		r.Method = sample[i].Method
		key := r.Method + " " + r.Path
		for name, seen := range routes[key].Ranges {
			r.Ranges[name] = Range{From: min(seen.From, r.Ranges[name].From), To: max(seen.To, r.Ranges[name].To)}
		}
		r.Count = routes[key].Count + 1
		routes[key] = r
	}
	return slices.Collect(maps.Values(routes))
}
