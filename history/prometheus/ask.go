package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prom "github.com/prometheus/common/model"

	"github.com/setpoint/setpoint/history"
)

// grid is the times that are asked for.
type grid struct {
	start time.Time
	step  time.Duration
	size  int
}

func (g grid) at(i int) time.Time { return g.start.Add(time.Duration(i) * g.step) }

func (g grid) end() time.Time { return g.at(g.size) }

func (g grid) later(by time.Duration) grid {
	g.start = g.start.Add(by)
	return g
}

// sample has a few times that are spread over it.
func (g grid) sample() grid {
	const looks = 24 // assumed
	step := max(time.Second, (g.end().Sub(g.start) / looks).Truncate(time.Second))
	return grid{start: g.start.Add(step), step: step, size: looks}
}

func known(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !history.Known(v) })
}

// Both are assumed. The first is well under any server's limit of points.
const longestPiece, shortestPiece = 5040, 120

// series asks for a query that gives one, in pieces. A piece that the server gives up on is halved.
func (r *reader) series(ctx context.Context, query string, g grid) ([]float64, error) {
	values := slices.Repeat([]float64{history.Unknown}, g.size)
	for from, piece := 0, longestPiece; from < g.size; {
		size := min(piece, g.size-from)
		err := r.piece(ctx, query, grid{start: g.at(from), step: g.step, size: size}, values[from:from+size])
		switch {
		case errors.Is(err, errTooMuch) && size > shortestPiece:
			piece = size / 2
		case err != nil:
			return nil, err
		default:
			from += size
		}
	}
	return values, nil
}

func (r *reader) piece(ctx context.Context, query string, g grid, into []float64) error {
	answer, warnings, _, err := r.api.QueryRange(ctx, query, v1.Range{Start: g.start, End: g.at(g.size - 1), Step: g.step})
	if err := cmp.Or(err, checkWarnings(warnings)); err != nil {
		return err
	}
	all, _ := answer.(prom.Matrix) // any other answer has no series
	for _, s := range all {
		for _, sample := range s.Values {
			i := int(math.Round(float64(sample.Timestamp.Time().Sub(g.start)) / float64(g.step)))
			switch v := float64(sample.Value); {
			case i < 0 || i >= g.size || math.IsInf(v, 0):
			case len(all) > 1 && history.Known(into[i]):
				return fmt.Errorf("it gives %d series: want one, as sum() gives", len(all))
			default:
				into[i] = v
			}
		}
	}
	return nil
}

// labelValues lists those that a label has, in the period, in the series that some selectors match.
func (r *reader) labelValues(ctx context.Context, label string, selectors ...string) (all []string, err error) {
	values, warnings, _, err := r.api.LabelValues(ctx, label, selectors, r.grid.start, r.grid.end())
	for _, v := range values {
		all = append(all, string(v))
	}
	return all, cmp.Or(err, checkWarnings(warnings))
}

func (r *reader) exists(ctx context.Context, selector string) (bool, error) {
	names, err := r.labelValues(ctx, "__name__", selector)
	return len(names) > 0, err
}

// overview is the time that a look at a counter covers. It is assumed to hold several scrapes.
const overview = 10 * time.Minute

// window is the shortest over which a counter's rate can be taken at each step.
func (r *reader) window(ctx context.Context, selector string) (time.Duration, error) {
	const (
		// scrapesInWindow is derived: a rate needs two samples, and one may be late or lost.
		scrapesInWindow = 3
		// usualScrapes is assumed where none is seen. It is Prometheus' default of one a minute.
		usualScrapes = 10
	)
	scrapes := fmt.Sprintf("max(count_over_time(%s[%s]))", selector, prom.Duration(overview))
	counts, err := r.series(ctx, scrapes, r.grid.sample())
	most := slices.Max(append(known(counts), 0))
	apart := min(overview/time.Duration(cmp.Or(most, usualScrapes)), r.grid.end().Sub(r.grid.start)/scrapesInWindow)
	return max(r.grid.step, (scrapesInWindow * apart).Round(5*time.Second)), err
}
