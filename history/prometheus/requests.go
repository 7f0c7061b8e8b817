package prometheus

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	prom "github.com/prometheus/common/model"

	"github.com/setpoint/setpoint/history"
	"github.com/setpoint/setpoint/internal/units"
)

// rate mends the resets of each counter, and so comes before any sum.
func rate(selector string, window time.Duration) string {
	return fmt.Sprintf("rate(%s[%s])", selector, prom.Duration(window))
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
	if r.Source.Queries[history.Rate] != "" {
		// The usual series may count other requests, so their errors and latency would not go with this rate.
		for _, figure := range []history.Column{history.Rate, history.Errors, history.Latency} {
			if err := r.read(ctx, figure, "", 0); err != nil {
				return err
			}
		}
		return r.checkRate()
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
	if err := r.read(ctx, history.Rate, "sum("+rate(counted, window)+")", window); err != nil {
		return err
	}
	if err := r.readErrors(ctx, s, window); err != nil {
		return err
	}
	if err := r.readLatency(ctx, s, window); err != nil {
		return err
	}
	return r.checkRate()
}

func (r *reader) checkRate() error {
	if !slices.ContainsFunc(r.Values[history.Rate], history.Known) {
		return errors.New("the query of the rate has no values in that time: check history.queries.rate")
	}
	return nil
}

func (r *reader) findRequests(ctx context.Context) (requestSeries, error) {
	var tried []string
	for _, s := range r.usualSeries() {
		if found, err := r.exists(ctx, r.selector(s.counter, s.matchers...)); found || err != nil {
			return s, err
		}
		tried = append(tried, s.counter)
	}
	slices.Sort(tried)
	return requestSeries{}, fmt.Errorf("it has none of the usual request series for %s/%s, %v: "+
		"give the requests a second as history.queries.rate", r.Namespace, r.Deployment, slices.Compact(tried))
}

// readErrors asks for their rate, and makes a share of it.
func (r *reader) readErrors(ctx context.Context, s requestSeries, window time.Duration) error {
	if r.Source.Queries[history.Errors] != "" || s.failed == "" {
		return r.read(ctx, history.Errors, "", 0)
	}
	failed := r.selector(s.counter, append(slices.Clone(s.matchers), s.failed)...)
	if err := r.read(ctx, history.Errors, "sum("+rate(failed, window)+")", window); err != nil {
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
	if r.Source.Queries[history.Latency] != "" {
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
	usual := fmt.Sprintf("histogram_quantile(%s, sum by (le) (%s)) / %d",
		units.Exact(r.slo.Quantile()), rate(buckets, window), s.perSecond)
	if err := r.read(ctx, history.Latency, usual, window); err != nil {
		return err
	}
	// Beyond the last bucket a quantile reads as its bound, which would pass for meeting the SLO.
	for i, v := range r.Values[history.Latency] {
		if v >= highest && units.Seconds(highest) <= r.slo.Latency {
			r.Values[history.Latency][i] = history.Unknown
		}
	}
	return nil
}
