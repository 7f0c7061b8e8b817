package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	prom "github.com/prometheus/common/model"
	"gonum.org/v1/gonum/floats"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/units"
)

// rate mends the resets of each counter, and so comes before any sum.
func rate(selector string, window time.Duration) string {
	return fmt.Sprintf("rate(%s[%s])", selector, prom.Duration(window))
}

// total adds up the rates of a counter, or of each of its buckets. A target counts once, though two jobs or both
// servers of a pair may scrape it.
func total(selector string, window time.Duration) string {
	const scraper = "job, prometheus, prometheus_replica, replica"
	return fmt.Sprintf("sum by (le) (max by (le, instance) (sum by (le, instance, %s) (%s)))",
		scraper, rate(selector, window))
}

var rangeInQuery = regexp.MustCompile(`\[(\w+)\]`)

// windowIn is the time that a query looks back over, and zero if it has none.
func windowIn(query string) time.Duration {
	for _, m := range rangeInQuery.FindAllStringSubmatch(query, -1) {
		if window, err := prom.ParseDuration(m[1]); err == nil {
			return time.Duration(window)
		}
	}
	return 0
}

// readRequests has their rate, their errors and their latency.
func (r *reader) readRequests(ctx context.Context) error {
	if r.Queries[history.Rate] != "" {
		// The usual series may count other requests, so their errors and latency would not go with this rate.
		for _, figure := range []history.Column{history.Rate, history.Errors, history.Latency} {
			if err := r.read(ctx, figure, "", 0); err != nil {
				return err
			}
		}
		return r.settleRate()
	}
	s, err := r.findRequests(ctx)
	if err != nil {
		return err
	}
	counted := r.selector(s.counter, s.matchers...)
	r.note("Requests are as %s counts them, in %s.", s.from, s.counter)
	window, err := r.window(ctx, counted)
	if err != nil {
		return err
	}
	if err := r.read(ctx, history.Rate, total(counted, window), window); err != nil {
		return err
	}
	if err := r.readErrors(ctx, s, window); err != nil {
		return err
	}
	if err := r.readLatency(ctx, s, window); err != nil {
		return err
	}
	return r.settleRate()
}

// nearlyAll is an assumed share of a period.
const nearlyAll = 0.9

// settleRate takes a fleet of none to have served nothing, since no pod was there to count.
func (r *reader) settleRate() error {
	rates, replicas := r.Values[history.Rate], r.Values[history.Replicas]
	if !slices.ContainsFunc(rates, history.Known) {
		return errors.New("the query of the rate has no values in that time: check history.queries.rate")
	}
	for i, rate := range rates {
		if replicas[i] == 0 && !history.Known(rate) {
			rates[i] = 0
		}
	}
	if covered := units.Of(len(known(rates)), len(known(replicas))); covered < nearlyAll {
		r.note("Requests were counted for only %s of the time, and the rest is left out.", covered)
	}
	return nil
}

// candidate is a series that the server has, with its rate at those of a few times that have one.
type candidate struct {
	requestSeries
	rates []float64
}

func (c candidate) traffic() float64 { return floats.Sum(c.rates) / float64(max(1, len(c.rates))) }

// findRequests takes the first that is as good as the others. One may count only health checks, or be of a mesh
// that has since been taken out.
func (r *reader) findRequests(ctx context.Context) (requestSeries, error) {
	const enoughTraffic = 0.5 // assumed: of the busiest's
	all, err := r.candidates(ctx)
	if err != nil {
		return requestSeries{}, err
	}
	busiest := slices.MaxFunc(all, func(a, b candidate) int { return cmp.Compare(a.traffic(), b.traffic()) })
	all = slices.DeleteFunc(all, func(c candidate) bool { return c.traffic() < enoughTraffic*busiest.traffic() })
	longest := slices.MaxFunc(all, func(a, b candidate) int { return len(a.rates) - len(b.rates) })
	first := slices.IndexFunc(all, func(c candidate) bool {
		return float64(len(c.rates)) >= nearlyAll*float64(len(longest.rates))
	})
	return all[first].requestSeries, nil
}

func (r *reader) candidates(ctx context.Context) (all []candidate, _ error) {
	var tried []string
	for _, s := range r.usualSeries() {
		tried = append(tried, s.counter)
		counted := r.selector(s.counter, s.matchers...)
		found, err := r.exists(ctx, counted)
		if found && err == nil {
			var rates []float64
			rates, err = r.series(ctx, total(counted, overview), r.grid.sample())
			all = append(all, candidate{s, known(rates)})
		}
		if err != nil {
			return nil, err
		}
	}
	if len(all) == 0 {
		slices.Sort(tried)
		return nil, fmt.Errorf("it has none of the usual request series for %s/%s, %v: "+
			"give the requests a second as history.queries.rate", r.Namespace, r.Deployment, slices.Compact(tried))
	}
	return all, nil
}

// readErrors asks for their rate, and makes a share of it.
func (r *reader) readErrors(ctx context.Context, s requestSeries, window time.Duration) error {
	if r.Queries[history.Errors] != "" || s.failed == "" {
		return r.read(ctx, history.Errors, "", 0)
	}
	failed := r.selector(s.counter, append(slices.Clone(s.matchers), s.failed)...)
	if err := r.read(ctx, history.Errors, total(failed, window), window); err != nil {
		return err
	}
	shares := r.Values[history.Errors]
	if !slices.ContainsFunc(shares, history.Known) {
		return nil // there were none, or the label has another name
	}
	for i, all := range r.Values[history.Rate] {
		if !history.Known(shares[i]) {
			shares[i] = 0
		}
		shares[i] = min(1, shares[i]/all)
	}
	return nil
}

func (r *reader) readLatency(ctx context.Context, s requestSeries, window time.Duration) error {
	if r.Queries[history.Latency] != "" {
		return r.read(ctx, history.Latency, "", 0)
	}
	buckets := r.selector(s.duration+"_bucket", s.matchers...)
	bounds, err := r.labelValues(ctx, "le", buckets)
	var highest float64
	for _, text := range bounds {
		if bound, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(bound, 0) {
			highest = max(highest, bound/float64(s.perSecond))
		}
	}
	if err != nil || highest == 0 {
		return err
	}
	usual := fmt.Sprintf("histogram_quantile(%s, %s) / %d",
		units.Exact(r.slo.Quantile()), total(buckets, window), s.perSecond)
	r.lastBucket = units.Seconds(highest)
	return r.read(ctx, history.Latency, usual, window)
}
