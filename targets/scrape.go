package targets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/setpoint/setpoint/internal/model"
)

// Limits on one scrape.
const (
	scrapeTimeout  = 2 * time.Second
	maxScrapeBytes = 8 << 20
)

func (c *client) scrape(ctx context.Context, addr, path string, wanted []Selector) (families, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	resp, err := c.get(ctx, addr, path, http.Header{"Accept": {"text/plain;version=0.0.4"}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", resp.Status)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxScrapeBytes))
	if err != nil {
		return nil, err
	}
	return parseMetrics(strings.NewReader(linesOf(string(body), wanted)))
}

// linesOf keeps the samples of some metrics, after the type of each. The parser is stricter than
// Prometheus itself, which takes comments that are repeated or come late.
func linesOf(body string, wanted []Selector) string {
	types := map[string]string{}
	var samples strings.Builder
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if !slices.ContainsFunc(wanted, func(s Selector) bool { return s.isAbout(line) }) {
			continue
		}
		if words := strings.Fields(line); len(words) > 2 && words[1] == "TYPE" {
			types[words[2]] = line + "\n"
		} else if line[0] != '#' {
			samples.WriteString(line + "\n")
		}
	}
	return strings.Join(slices.Collect(maps.Values(types)), "") + samples.String()
}

// scraped holds one replica's readings of one selector.
type scraped struct {
	series
	once    sync.Once
	counter bool
}

func (s *scraped) record(at time.Time, v float64, counter bool) {
	s.once.Do(func() { s.counter = counter })
	s.add(at, v)
}

func (s *scraped) read(span Span) (float64, bool) {
	mean, ok := s.mean(span)
	if ok && s.counter {
		return s.rate(span)
	}
	return mean, ok
}

// CheckMetrics scrapes a ready replica once, and says which selector found nothing.
func (f *Fleet) CheckMetrics(ctx context.Context) error {
	if len(f.spec.Selectors) == 0 {
		return nil
	}
	pick := f.Picker(model.Random, model.Clients{})
	addr, done, ok := pick()
	if !ok {
		return errors.New("no replica is ready to be scraped")
	}
	defer done(false)
	all, err := f.client.scrape(ctx, addr, f.spec.MetricsPath, f.spec.Selectors)
	if err != nil {
		return fmt.Errorf("scraping %s (service.metrics) failed:\n%w", f.spec.MetricsPath, err)
	}
	for _, s := range f.spec.Selectors {
		if _, _, found := s.read(all); !found {
			return fmt.Errorf("%s has no gauge or counter that matches %s (of a histogram, name its _count or _sum)",
				f.spec.MetricsPath, s)
		}
	}
	return nil
}

func (f *Fleet) scrapeInto(ctx context.Context, r *replica, addr string) {
	all, err := f.client.scrape(ctx, addr, f.spec.MetricsPath, f.spec.Selectors)
	if err != nil {
		return // a missing reading, which readers allow for
	}
	for _, s := range f.spec.Selectors {
		if v, counter, found := s.read(all); found {
			r.scraped[s.text].record(time.Now(), v, counter)
		}
	}
}
