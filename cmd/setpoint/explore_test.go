package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/setpoint/setpoint/internal/testbed"
)

// explored runs the command with no argument, and returns the address that it prints and the root of that.
func explored(t *testing.T) (address, root string) {
	t.Helper()
	out, in := io.Pipe()
	cmd := exploreCommand()
	cmd.SetArgs([]string{})
	cmd.SetOut(in)
	cmd.SetErr(io.Discard)
	go func() { in.CloseWithError(cmd.ExecuteContext(t.Context())) }()
	line, err := bufio.NewReader(out).ReadString('\n')
	address = strings.TrimSpace(strings.TrimPrefix(line, "Open"))
	if !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Fatalf("it printed %q (%v)", line, err)
	}
	root, _, _ = strings.Cut(address, "?")
	return address, root
}

func TestExploreAnswersOnlyItsOwnPage(t *testing.T) {
	_, root := explored(t)
	for name, c := range map[string]struct {
		host, header, value string
		want                int
	}{
		"its own":                    {"", "Sec-Fetch-Site", "same-origin", http.StatusOK},
		"a name pointed at loopback": {"shop.example", "Sec-Fetch-Site", "same-origin", http.StatusForbidden},
		"another site":               {"", "Sec-Fetch-Site", "cross-site", http.StatusForbidden},
		"another port":               {"", "Origin", "http://127.0.0.1:1", http.StatusForbidden},
	} {
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, root+"answer?load=launch", nil)
		r.Host = c.host
		r.Header.Set(c.header, c.value)
		got, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		_ = got.Body.Close()
		if got.StatusCode != c.want {
			t.Errorf("%s: %s", name, got.Status)
		}
	}
}

func TestExploreInABrowser(t *testing.T) {
	chromium, missing := exec.LookPath("chromium")
	testbed.Need(t, missing)
	address, root := explored(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.NoSandbox, chromedp.WindowSize(1300, 900))
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	// after takes some steps, and waits for a condition. In it, text gives an element's.
	after := func(what, condition string, steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		err := chromedp.Do(ctx, steps...)
		if err == nil {
			script := "(text => " + condition + ")(id => document.getElementById(id)?.textContent ?? '')"
			_, err = chromedp.Run(ctx, chromedp.Poll[bool](script, chromedp.WithPollingInterval(20*time.Millisecond)))
		}
		if err != nil {
			t.Fatalf("want that %s: %v", what, err)
		}
	}
	after("it opens on a fleet that thrashes",
		`text('tried').includes('thrashes') && text('recommended').includes('passed')`,
		chromedp.Navigate(address))
	after("pointing gives a reason",
		`/^At .*from \d+ to \d+: rps is/.test(text('reason'))`,
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 700, 420))
	after("the first stop of the keyboard resets it",
		`text('tried').includes('passed') && location.search === ''`,
		chromedp.KeyEvent(kb.Tab+kb.Enter))
	after("an arrow key moves a slider, the address and the config",
		`location.search === '?min=3' && text('config').includes('min: 3')`,
		chromedp.Focus("#min-slider"), chromedp.KeyEvent(kb.ArrowRight))
	after("the keyboard gives a reason",
		`text('reason').includes('from 3 to 4')`,
		chromedp.Focus("#chart"), chromedp.KeyEvent(kb.Home))
	after("the config is copied",
		`text('copy') === 'Copied'`,
		chromedp.Focus("#copy"), chromedp.KeyEvent(kb.Enter))
	after("a value out of range gets a message",
		`text('problem').includes('Max is 7000: want 1 to')`,
		chromedp.Focus("#max"), chromedp.KeyEvent(kb.End+"000"+kb.Enter))
	after("an address brings its settings back",
		`text('file') === 'hpa.yaml' && text('config').includes('maxReplicas: 3') && `+
			`text('tried').includes('failed') && document.querySelector('path.breach').getAttribute('d') !== ''`,
		chromedp.EmulateViewport(360, 700), chromedp.Navigate(root+"?platform=hpa&max=3"))
	after("it fits a phone",
		`document.documentElement.scrollWidth <= 360 && document.getElementById('figures').offsetWidth <= 336`)
	after("text stays text",
		`text('problem').includes('<img') && !document.querySelector('img')`,
		chromedp.Navigate(root+"?load=%3Cimg+src%3Dx%3E"))

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const page = `<html><p id="got"></p><script>` +
			`fetch(%q).then(() => 'read', () => 'refused').then(said => got.textContent = said)</script>`
		_, _ = fmt.Fprintf(w, page, root+"answer")
	}))
	defer other.Close()
	after("another site cannot read from it", `text('got') === 'refused'`, chromedp.Navigate(other.URL))
}
