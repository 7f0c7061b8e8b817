package reports

import (
	"encoding/xml"
	"errors"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/internal/model"
)

// demo is a result of the Docker demo.
func demo(t *testing.T) *result.Result {
	t.Helper()
	r, err := result.Read("../calibrate/result/testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func save(t *testing.T, dir string, files []model.File, err error) {
	t.Helper()
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(f.Content), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// written draws a result, checks that each plot is well-formed XML, and returns
// the page and the plots' text by file name.
func written(t *testing.T, dir string, r *result.Result) (string, map[string]string) {
	t.Helper()
	drawn, err := Files(r)
	save(t, dir, drawn, err)
	path := filepath.Join(dir, ReportPage)
	texts := map[string]string{}
	files, _ := filepath.Glob(filepath.Join(dir, "plots", "*.svg"))
	for _, file := range files {
		svg := fileText(t, file)
		if len(svg) > 200<<10 || regexp.MustCompile(`NaN|Inf`).MatchString(svg) {
			t.Errorf("%s has %d bytes, or a coordinate that is no number", file, len(svg))
		}
		text, err := xmlText(svg)
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		texts[filepath.Base(file)] = text
	}
	return fileText(t, path), texts
}

// xmlText is the text between the tags.
func xmlText(document string) (string, error) {
	var all strings.Builder
	d := xml.NewDecoder(strings.NewReader(document))
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return all.String(), nil
		}
		if err != nil {
			return "", err
		}
		if text, ok := token.(xml.CharData); ok {
			all.Write(text)
		}
	}
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var tag = regexp.MustCompile(`<[^>]*>`)

// pageText is a page without its markup.
func pageText(page string) string { return html.UnescapeString(tag.ReplaceAllString(page, " ")) }

// reads checks for phrases, however the text is wrapped or its columns are spaced.
func reads(t *testing.T, what, text string, wants ...string) {
	t.Helper()
	contains(t, what, strings.Join(strings.Fields(text), " "), wants...)
}

func omits(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	text = strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%s has %q", what, phrase)
		}
	}
}

func contains(t *testing.T, what, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q", what, want)
		}
	}
}

func TestReportsOfTheDemo(t *testing.T) {
	r := demo(t)
	page, plots := written(t, t.TempDir(), r)
	contains(t, "the page", page,
		"Use a request rate target of 49/s", "database db is out of CPU", "Reaction time, at worst", "with 24 h played in")
	contains(t, "capacity", plots["capacity.svg"], "p95 latency", "SLO 250 ms", "CPU, millicores")
	contains(t, "scaling", plots["scaling.svg"], "limit "+r.Profile.Ceiling.RPS.String(), "db CPU")
	contains(t, "warm-up", plots["warmup.svg"], "seconds from launch")
	contains(t, "the step", plots["load-1-step.svg"], "sent", "served", "needed", "asked for", "ready", "SLO missed")
	if n := strings.Count(page, "<svg"); n != 2*len(plots) || len(plots) != 6 {
		t.Errorf("the page has %d figures for %d plots", n, len(plots))
	}
	if link := regexp.MustCompile(`(src|href)="[^#]|url\(|<script|<link`).FindString(page); link != "" {
		t.Errorf("the page is not self-contained: %s", link)
	}

	lines := strings.Split(Summary(r), "\n")
	wide := slices.ContainsFunc(lines, func(l string) bool { return len([]rune(l)) > terminalWidth })
	if !strings.HasPrefix(lines[0], "Recommended: ") || slices.Index(lines, "Why these values") > 34 || wide {
		t.Errorf("the summary's first screen does not have the answer:\n%s", Summary(r))
	}
}

func TestTheHeadlineNeverRecommendsWhatDidNotWork(t *testing.T) {
	for want, spoil := range map[string]func(*result.Result){
		"No settings can meet":      func(r *result.Result) { r.Recommendation.Feasible = false },
		"Do not apply these":        func(r *result.Result) { r.Runs[1].Verdict = result.Failed },
		"Unconfirmed: do not apply": func(r *result.Result) { r.Runs[1].Verdict = result.Inconclusive },
		"Partial result":            func(r *result.Result) { r.Partial = true },
		"Your settings": func(r *result.Result) {
			r.Runs[2].Config = result.Current
			r.Judged = result.Current
		},
		"One replica can serve": func(r *result.Result) {
			r.Recommendation = nil
			r.Runs = nil
		},
	} {
		r := demo(t)
		spoil(r)
		if got := Summary(r); !strings.HasPrefix(got, want) {
			t.Errorf("want %q first, got:\n%s", want, got)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const nasty = "../</text></svg></title><script>alert(1)</script>&\x1b[2J\x00"
	r := demo(t)
	r.Name = nasty
	r.Runs[0].Load = nasty
	r.Runs[0].Why = nasty
	r.Notes = []string{nasty}
	r.Findings[0].Message = nasty
	r.Profile.Scaling.Fleets[0].Dependencies[0].Name = nasty
	page, plots := written(t, t.TempDir(), r)
	if strings.Contains(page, "<script") || strings.ContainsAny(Summary(r), "\x1b\x00") {
		t.Error("markup or a terminal escape got through")
	}
	files, _ := Files(r) // written has checked for an error
	omits(t, "the Markdown", strings.ReplaceAll(files[1].Content, `\<`, ""), "<script", "</svg", "\x1b")
	contains(t, "the page", page, "&lt;script&gt;alert(1)&lt;/script&gt;&amp;")
	contains(t, "the plot", plots["load-1-text-svg-title-script-alert-1-script-2j.svg"], "<script>alert(1)</script>&")
}
