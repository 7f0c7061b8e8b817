package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestPagesInABrowser(t *testing.T) {
	b := openBrowser(t)
	for command, page := range map[string]string{
		"tune ../../examples/from-traffic/scenario.yaml":              "report.html",
		"report ../../calibrate/result/testdata/version1-proved.json": "report.html",
		"simulate testdata/golden/faults.yaml":                        "report.html",
		"plan testdata/golden/measured.yaml --months 6":               "plan.html",
	} {
		dir := t.TempDir()
		if code := run(t.Context(), append(strings.Fields(command), "-o", dir), io.Discard, io.Discard); code > failed {
			t.Fatalf("%s exits with %d", command, code)
		}
		t.Log(command)
		b.after("the first screen has the whole answer, and the top of the picture",
			`all('.answer dt').length >= 4 && all('figure')[0].getBoundingClientRect().top < innerHeight`,
			onADesk, inMedium("screen", "light"), chromedp.Navigate("file://"+filepath.Join(dir, page)))
		b.after("the method comes last, and is folded",
			`all('main > details').at(-1).innerText.trim() === 'Method and assumptions'`)
		b.after("the keyboard unfolds a section",
			`document.activeElement.parentElement.open`,
			script(`document.querySelector('details:not([open]) > summary').focus()`), chromedp.KeyEvent(kb.Enter))
		b.after("paper is white, and has what is folded",
			`background() > 240 && all('main > details > :is(p, ul, table)').every(e => e.checkVisibility())`,
			inMedium("print", "dark"))
		b.after("the dark theme has light text in the plots too",
			`background() < 40 && all('svg text').every(e => brightness(getComputedStyle(e).fill) > 150)`,
			inMedium("screen", "dark"))
		b.after("a phone shows every verdict and figure, with nothing to scroll sideways",
			`document.documentElement.scrollWidth <= 360 && all('td .verdict').length > 0 && `+
				`all('td:not(:empty), .verdict').every(inSight)`,
			onAPhone, script(`document.querySelectorAll('details').forEach(d => d.open = true)`))
	}
}
