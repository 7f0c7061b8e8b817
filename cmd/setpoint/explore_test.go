package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/setpoint/setpoint/calibrate/result"
)

// explored runs the command, and returns the address that it prints and the root of that.
func explored(t *testing.T, args ...string) (address, root string) {
	t.Helper()
	out, in := io.Pipe()
	cmd := exploreCommand()
	cmd.SetArgs(append([]string{}, args...))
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
	b := openBrowser(t)
	address, root := explored(t)
	press := func(id string) step { return chromedp.Steps(chromedp.Focus("#"+id), chromedp.KeyEvent(kb.Enter)) }
	b.after("it opens on a fleet that thrashes, with the cause beside a control",
		`text('tried').includes('thrashes') && text('recommended').includes('passed') && `+
			`text('scaleInWindow-cure').includes('removed in a dip')`,
		onADesk, chromedp.Navigate(address))
	b.after("pointing gives a reason",
		`/^At .*from \d+ to \d+: rps is/.test(text('reason'))`,
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 700, 480))
	b.after("a run can be pinned", `idle() && text('pinned').includes('thrashes')`, press("pin"))
	b.after("tuning cures it, and moves the controls",
		`idle() && /^These settingspassedpassed/.test(text('tried')) && value('scaleInWindow') > 0`, press("tune"))
	b.after("the address restores the settings and the pinned run",
		`idle() && text('tried').includes('passedpassed') && text('pinned').includes('thrashes')`, chromedp.Reload())
	b.after("it can be reset", `idle() && !text('pinned') && location.search === ''`, press("pin"), press("reset"))
	b.after("an arrow key moves a slider, the address and the config",
		`idle() && location.search === '?min=3' && text('config').includes('min: 3')`,
		chromedp.Focus("#min-slider"), chromedp.KeyEvent(kb.ArrowRight))
	b.after("the keyboard gives a reason",
		`text('reason').includes('from 3 to 4')`,
		chromedp.Focus("#chart"), chromedp.KeyEvent(kb.Home))
	b.after("Copy waits for the change that was made just before it",
		`text('copy') === 'Copied' && window.copied.includes('min: 4')`,
		script(`navigator.clipboard.writeText = async text => { window.copied = text };
			const box = document.getElementById('min');
			box.value = 4;
			box.dispatchEvent(new Event('change'));
			document.getElementById('copy').click()`))
	b.after("a min over max takes max along",
		`idle() && value('max') === '15' && value('max-slider') === '15' && !text('problem')`,
		chromedp.Focus("#min"), chromedp.KeyEvent(kb.End+kb.Backspace+"15"+kb.Enter))
	b.after("a value out of range gets a message, and nothing to copy",
		`text('problem').includes('Max is 15000: want 1 to') && document.getElementById('copy').disabled`,
		chromedp.Focus("#max"), chromedp.KeyEvent(kb.End+"000"+kb.Enter))
	b.after("an address brings its settings back, and a miss is called one",
		`text('file') === 'hpa.yaml' && text('config').includes('maxReplicas: 3') && text('why').includes('fail on') && `+
			`all('path.breach')[0].getAttribute('d') !== '' && all('path.desired').length === 1`,
		onAPhone, inMedium("screen", "dark"), chromedp.Navigate(root+"?platform=hpa&max=3"))
	b.after("it fits a phone, in the dark",
		`document.documentElement.scrollWidth <= 360 && all('td').every(inSight) && background() < 40`)
	b.after("text stays text",
		`text('problem').includes('<img') && !document.querySelector('img')`,
		chromedp.Navigate(root+"?load=%3Cimg+src%3Dx%3E"))

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const page = `<html><p id="got"></p><script>` +
			`fetch(%q).then(() => 'read', () => 'refused').then(said => got.textContent = said)</script>`
		_, _ = fmt.Fprintf(w, page, root+"answer")
	}))
	defer other.Close()
	b.after("another site cannot read from it", `text('got') === 'refused'`, chromedp.Navigate(other.URL))
}

const ownHPA = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: checkout, namespace: payments} # ours
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout-v2}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 75}}}
    - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 90}}}
`

func TestTheExplorerAgreesWithTune(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/hpa.yaml", ownHPA)
	writeFile(t, dir+"/s.yaml", "slo: {latency: 250ms}\nautoscaler: {file: hpa.yaml}\n"+
		"profile: {capacity: 40/s, cpu: 80%, memory: 30%, ready: 20s}\n"+
		"loads: [{diurnal: {trough: 40/s, peak: 200/s, period: 2h}}]\n")
	for source, seed := range map[string]string{"/s.yaml": "1", "/out/result.json": "7"} {
		r, _ := printed[result.Result](t, "tune", dir+"/s.yaml", "--seed", seed, "-o", dir+"/out")
		tuned, err := os.ReadFile(dir + "/out/config/tuned/hpa.yaml")
		if err != nil {
			t.Fatal(err)
		}
		_, root := explored(t, dir+source)
		if a := answered(t, root+"answer"); a.Config.Content != string(tuned) {
			t.Errorf("%s: tune wrote\n%s\nand the explorer has\n%s", source, tuned, a.Config.Content)
		}
		moved := strings.Replace(string(tuned), "minReplicas: 2", "minReplicas: 3", 1)
		if a := answered(t, root+"answer?min=3"); a.Config.Content != moved {
			t.Errorf("%s: with another min, the explorer has\n%s", source, a.Config.Content)
		}
		for query, row := range map[string]result.Kind{"": result.Winner, "from=current": result.Own} {
			a := answered(t, root+"answer?"+query)
			want := r.Find(a.Load, result.Config(row), result.Simulated)
			got := a.Tried
			sameRun := got.Verdict == want.Verdict && got.Requests == want.Requests && got.Bad == want.Bad
			if !sameRun || got.ReplicaSeconds != want.ReplicaSeconds || a.Test != r.Recommendation.Row(row).Verdict {
				t.Errorf("%s, %s: the explorer says %q, and the report has %s and %s",
					source, row, a.Outcome, want.Verdict, r.Recommendation.Row(row).Verdict)
			}
		}
	}
}

func answered(t *testing.T, address string) (a result.Answer) {
	t.Helper()
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	got, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = got.Body.Close() }()
	body, _ := io.ReadAll(got.Body) // a short one fails to decode
	if err := json.Unmarshal(body, &a); err != nil {
		t.Fatalf("%s: %s", address, body)
	}
	return a
}
