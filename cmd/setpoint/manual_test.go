package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/testbed/production"
)

// Each page of the manual is followed from top to bottom, in a folder with the examples and a user's own files.
// A whole scenario on it becomes scenario.yaml, and each line of a shell block is run as it is written.
func TestTheManualRunsAsWritten(t *testing.T) {
	_, missing := exec.LookPath("helm")
	testbed.Need(t, missing)
	const length = 3 * time.Hour
	shop := production.Shop(time.Hour)
	prometheus := production.Prometheus(t, func(w io.Writer) {
		start := time.Now().Add(-length).Truncate(time.Minute)
		production.Scrape{Start: start, Every: time.Minute}.Write(w, shop, shop.Run(length))
	})
	for name, page := range manual(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newReader(t, "PROMETHEUS="+prometheus)
			for _, m := range fenced.FindAllStringSubmatch(page, -1) {
				r.follow(m[1], m[2])
			}
		})
	}
}

// reader is someone who follows a page.
type reader struct {
	t   *testing.T
	dir string
	env []string
}

func newReader(t *testing.T, env ...string) reader {
	t.Helper()
	r := reader{t: t, dir: t.TempDir() + "/project"}
	r.env = slices.Concat(os.Environ(), env, []string{"DOCKER_HOST=unix://" + r.dir + "/no-engine", "API_KEY=k3y"})
	program, err := exec.LookPath("setpoint")
	err = errors.Join(err,
		os.CopyFS(r.dir, os.DirFS("testdata/docs")), os.CopyFS(r.dir+"/examples", os.DirFS("../../examples")),
		os.Mkdir(r.dir+"/bin", 0o755), os.Symlink(program, r.dir+"/bin/setpoint"))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r reader) follow(language, block string) {
	if language == "yaml" && hasSLO.MatchString(block) {
		writeFile(r.t, filepath.Join(r.dir, "scenario.yaml"), block)
	}
	for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", " ")) {
		typed, prompted := strings.CutPrefix(line, "$ ")
		if language == "sh" || prompted {
			r.enter(strings.TrimSpace(typed))
		}
	}
}

// installs are the programs that would change this machine, or need an archive or an image.
var installs = []string{"docker", "go", "shasum", "sudo", "tar"}

func (r reader) enter(line string) {
	words := strings.Fields(line)
	switch {
	case len(words) == 0, slices.Contains(installs, words[0]):
	case words[0] == "make":
		repository, _ := filepath.Abs("../..") // the test has a working folder
		r.run("make --dry-run -C " + repository + strings.TrimPrefix(line, "make"))
	case strings.HasPrefix(line, "git worktree"):
		r.run("git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm base && " +
			"git update-ref refs/remotes/origin/main HEAD && " + line)
	default:
		r.run(line)
	}
}

var (
	exitsWith = regexp.MustCompile(`# exits with (\d)`)
	// underWay marks a command that has accepted its input, and would go on for minutes or for good.
	underWay = regexp.MustCompile(`Starting the fleet|^Open http`)
)

// run interrupts a command once it is under way, since the live tests cover the rest.
func (r reader) run(line string) {
	cmd := exec.Command("bash", "-c", line)
	cmd.Dir, cmd.Env = r.dir, r.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err = cmp.Or(err, cmd.Start()); err != nil {
		r.t.Fatal(err)
	}
	var said strings.Builder
	var interrupted bool
	for lines := bufio.NewScanner(out); lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		if !interrupted && underWay.MatchString(lines.Text()) {
			interrupted = true
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) // it may have ended by itself, for want of Docker
		}
	}
	_ = cmd.Wait() // its exit code is what counts
	want, got := "0", cmd.ProcessState.ExitCode()
	if m := exitsWith.FindStringSubmatch(line); m != nil {
		want = m[1]
	}
	if got == int(badInput) || !interrupted && strconv.Itoa(got) != want {
		r.t.Errorf("%s exits with %d:\n%s", line, got, &said)
	}
}
