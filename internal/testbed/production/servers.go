package production

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/testbed"
)

// Server starts a real one on loopback, with the series that a function writes, and returns its URL.
type Server func(t testing.TB, write func(io.Writer)) string

// Prometheus is a Server.
func Prometheus(t testing.TB, write func(io.Writer)) string {
	t.Helper()
	need(t, "prometheus", "promtool")
	dir := t.TempDir()
	series, err := os.Create(filepath.Join(dir, "series"))
	must(t, err)
	buffered := bufio.NewWriter(series)
	write(buffered)
	_, err = buffered.WriteString("# EOF\n")
	must(t, errors.Join(err, buffered.Flush(), series.Close()))
	must(t, os.WriteFile(filepath.Join(dir, "empty.yml"), nil, 0o644))
	backfill := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=1000h",
		"series", "data")
	backfill.Dir = dir
	if said, err := backfill.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return serve(t, dir, "/-/ready", "prometheus", "--web.listen-address=",
		"--config.file=empty.yml", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y")
}

// VictoriaMetrics is a Server.
func VictoriaMetrics(t testing.TB, write func(io.Writer)) string {
	t.Helper()
	need(t, "victoria-metrics")
	url := serve(t, t.TempDir(), "/health", "victoria-metrics", "-httpListenAddr=",
		"-storageDataPath=data", "-retentionPeriod=100y", "-search.latencyOffset=1s")
	from, to := io.Pipe()
	go func() {
		buffered := bufio.NewWriter(to)
		write(buffered)
		_ = to.CloseWithError(buffered.Flush())
	}()
	resp, err := http.Post(url+"/api/v1/import/prometheus", "text/plain", from)
	must(t, err)
	must(t, resp.Body.Close())
	if resp.StatusCode != http.StatusNoContent || !answers(url+"/internal/force_flush") {
		t.Fatalf("the import gave %s", resp.Status)
	}
	return url
}

func need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, missing := exec.LookPath(program)
		testbed.Need(t, missing)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t testing.TB, dir, ready, program, listenFlag string, args ...string) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), program, append(args, listenFlag+free.Addr().String())...)
	cmd.Dir = dir
	must(t, errors.Join(free.Close(), cmd.Start()))
	t.Cleanup(func() { _ = cmd.Wait() })
	url := "http://" + free.Addr().String()
	for end := time.Now().Add(time.Minute); !answers(url + ready); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("%s did not start", program)
		}
	}
	return url
}

func answers(url string) bool {
	resp, err := http.Get(url)
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}
