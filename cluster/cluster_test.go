// Package cluster_test holds the tests that need a real Kubernetes. `make test-kube` runs them.
package cluster_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/setpoint/setpoint/internal/testbed"
)

var (
	kubeContext = os.Getenv("SETPOINT_TEST_CONTEXT")
	image       = cmp.Or(os.Getenv("SETPOINT_TEST_IMAGE"), "setpoint:test")
	postgres    = cmp.Or(os.Getenv("SETPOINT_TEST_POSTGRES"), "setpoint-postgres:test")
)

// place is a namespace and a folder that last as long as a test.
type place struct {
	*testing.T
	namespace, dir string
	// env is added to the program's.
	env []string
}

func newPlace(t *testing.T) place {
	t.Helper()
	if kubeContext == "" {
		t.Skip("`make test-kube` runs this")
	}
	p := place{T: t, namespace: fmt.Sprintf("setpoint-test-%x", rand.Uint32()), dir: t.TempDir()}
	p.kubectl("", "create", "namespace", p.namespace)
	t.Cleanup(func() { p.kubectl("", "delete", "namespace", p.namespace, "--wait=false") })
	return p
}

func (p place) kubectl(input string, args ...string) string {
	p.Helper()
	var problem bytes.Buffer
	where := []string{"--context", kubeContext, "--namespace", p.namespace}
	cmd := exec.Command("kubectl", append(where, args...)...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &problem
	out, err := cmd.Output()
	if err != nil {
		p.Fatalf("kubectl %s: %v: %s\n%s", args, err, &problem, input)
	}
	return strings.TrimSpace(string(out))
}

// ours lists what Setpoint has in the namespace.
func (p place) ours() string {
	const kinds = "jobs,pods,deployments,replicasets,hpa,configmaps"
	return p.kubectl("", "get", kinds, "--selector", "setpoint/run", "--output", "name")
}

func (p place) write(name, text string) string {
	p.Helper()
	path := filepath.Join(p.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		p.Fatal(err)
	}
	return path
}

// scenario fills in IMAGE, POSTGRES and WHERE, the keys that every cluster needs.
func (p place) scenario(text string) string {
	where := fmt.Sprintf("context: %q, namespace: %s, generators: {image: %q, cpu: 100m}",
		kubeContext, p.namespace, image)
	blanks := strings.NewReplacer("WHERE", where, "IMAGE", image, "POSTGRES", postgres)
	return p.write("scenario.yaml", blanks.Replace(text))
}

// running is the program, and all that it has printed.
type running struct {
	*exec.Cmd
	mu  sync.Mutex
	out bytes.Buffer
}

func (r *running) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.out.Write(data)
}

func (r *running) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.out.String()
}

func (p place) start(args ...string) *running {
	p.Helper()
	program, _ := filepath.Abs("../bin/setpoint")
	r := &running{Cmd: exec.CommandContext(p.Context(), program, args...)}
	r.Dir = p.dir
	r.Stdout, r.Stderr = r, r
	r.WaitDelay = time.Minute
	r.Env = append(os.Environ(), p.env...)
	r.Cancel = func() error { return r.Process.Signal(os.Interrupt) }
	if err := r.Start(); err != nil {
		p.Fatal(err)
	}
	return r
}

// ends waits for an exit code, with some words printed and nothing left behind.
func (p place) ends(r *running, code int, words string) {
	p.Helper()
	_ = r.Wait()
	unwrapped := strings.Join(strings.Fields(r.String()), " ")
	if got := r.ProcessState.ExitCode(); got != code || !strings.Contains(unwrapped, words) {
		p.Errorf("want exit code %d and %q, got %d:\n%s", code, words, got, r)
	}
	testbed.Eventually(p.T, "nothing is left", func() bool { return p.ours() == "" })
}
