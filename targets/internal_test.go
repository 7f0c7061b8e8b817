package targets

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

func TestReachingADependency(t *testing.T) {
	for written, want := range map[string][2]string{ // in a container, and as a local process
		"postgres://app:app@db/db?x=db":   {"", "postgres://app:app@127.0.0.1:40001/db?x=db"},
		"jdbc:postgresql://db:5432/app":   {"", "jdbc:postgresql://127.0.0.1:40001/app"},
		"redis://db":                      {"", "redis://127.0.0.1:40001"},
		"--store=db:5432":                 {"", "--store=127.0.0.1:40001"},
		"host=${db.host} port=${db.port}": {"host=db port=5432", "host=127.0.0.1 port=40001"},
		"postgres://db:secret@other/db":   {},
		"http://db.example/":              {},
		"db":                              {},
	} {
		for i, addr := range []string{"db:5432", "127.0.0.1:40001"} {
			p := Program{Command: []string{written}, Env: map[string]string{"A": written}}.pointedAt("db", addr)
			if want := cmp.Or(want[i], written); p.Command[0] != want || p.Env["A"] != want {
				t.Errorf("%q at %s became %q and %q, want %q", written, addr, p.Command[0], p.Env["A"], want)
			}
		}
	}
}

func TestSelectors(t *testing.T) {
	all, err := parseMetrics(strings.NewReader(`# TYPE jobs gauge
jobs{queue="a",zone="1"} 2
jobs{zone="2",queue="a"} 3
jobs{queue="b"} 10
jobs{queue="c"} NaN
# TYPE done counter
done 7
bare_total 4
bare 5
# TYPE took histogram
took_bucket{le="+Inf"} 6
took_sum 1.5
took_count 6
`))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{ // the sum, whether it is a counter, and whether it was found
		"jobs":            "15 false true",
		`jobs{queue="a"}`: "5 false true",
		`jobs{queue="c"}`: "0 false false",
		"done":            "7 true true",
		"bare_total":      "4 true true",
		"bare":            "5 false true",
		"took_count":      "6 true true",
		"took_sum":        "1.5 true true",
		"took":            "0 false false",
		"absent":          "0 false false",
		"jobs_count":      "0 false false",
	} {
		s, err := ParseSelector(text)
		if got := fmt.Sprint(s.read(all)); err != nil || got != want {
			t.Errorf("%s reads %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "rate(done[1m])", `jobs{queue=~"a"}`, "jobs 1", "# jobs"} {
		if _, err := ParseSelector(text); err == nil {
			t.Errorf("%q was taken as a selector", text)
		}
	}
}

func TestACounterThatRestarts(t *testing.T) {
	var s series
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	for second, v := range []float64{100, 110, 120, 10, 20} {
		s.add(at(second), v)
	}
	if got, ok := s.rate(Span{at(0), at(5)}); !ok || got != 10 {
		t.Errorf("rate is %v, %v; want 10", got, ok)
	}
	if _, ok := s.rate(Span{at(4), at(9)}); ok {
		t.Error("one reading gave a rate")
	}
}

func TestOwner(t *testing.T) {
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	owner := ownerOf(child.Process.Pid)
	if Self().Gone() || owner.Gone() {
		t.Error("a live run is taken for gone")
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	if !owner.Gone() {
		t.Error("a killed run is taken for live")
	}
	if ("elsewhere" + owner).Gone() || Owner("").Gone() {
		t.Error("a run on another machine is taken for gone")
	}
}

func TestTailKeepsWholeLastLines(t *testing.T) {
	var tail Tail
	for i := range 10_000 {
		_, _ = fmt.Fprintf(&tail, "line %d\n", i)
	}
	got := tail.String()
	if !strings.HasPrefix(got, "line 9980\n") || !strings.HasSuffix(got, "line 9999") || len(tail.data) > 32<<10 {
		t.Errorf("kept %d bytes, showing %q", len(tail.data), got)
	}
}

// throttled keeps the share of its CPU that it was last given.
type throttled struct {
	Instance
	share units.Share
}

func (in *throttled) Throttle(_ context.Context, share units.Share) error {
	in.share = share
	return nil
}

func TestAFaultAndStandInsShareADependencysCPU(t *testing.T) {
	in := new(throttled)
	d := dependency{instance: in}
	for _, step := range []struct{ cut, taken, want units.Share }{
		{0, 0.5, 0.5}, {0.5, 0.5, 0.25}, {1, 0.5, 0}, {1, 0, 0}, {0.75, 0, 0.25}, {1, 0, 0}, {0, 0, 1},
	} {
		err := d.changeQuota(t.Context(), func(q *quota) {
			q.cut = step.cut
			q.taken = step.taken
		})
		if err != nil || in.share != step.want {
			t.Errorf("at %+v it has %v, %v", step, in.share, err)
		}
	}
}
