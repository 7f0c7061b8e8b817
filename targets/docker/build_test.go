package docker

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/targets"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o755))
}

// The Dockerfile has what only BuildKit can build. The one credential helper fails, as one does whose login has ended.
func TestBuildsUseBuildKit(t *testing.T) {
	b := open(t)
	p := stubImage(t)
	dockerfile := filepath.Join(p.Build, "docker", "web")
	write(t, dockerfile, "FROM --platform=$BUILDPLATFORM scratch AS web\nARG PORT\nCOPY --chmod=755 root /\n"+
		"EXPOSE $PORT\nFROM scratch\nEXPOSE 1\n")
	p.BuildOptions = &targets.BuildOptions{Dockerfile: dockerfile, Target: "web", Args: map[string]string{"PORT": "7005"}}
	config := t.TempDir()
	write(t, filepath.Join(config, "config.json"), `{"credHelpers": {"registry.example": "absent"}}`)
	t.Setenv("DOCKER_CONFIG", config)
	build := func(t *testing.T) {
		if built, err := b.Prepare(t.Context(), p); err != nil || built.Port != 7005 {
			t.Errorf("got the port %d, %v", built.Port, err)
		}
	}
	t.Run("with buildx", func(t *testing.T) {
		plugin, missing := exec.LookPath("docker-buildx")
		testbed.Need(t, missing)
		check(t, os.Mkdir(filepath.Join(config, "cli-plugins"), 0o755))
		check(t, os.Symlink(plugin, filepath.Join(config, "cli-plugins", "docker-buildx")))
		build(t)
	})
	t.Run("with only an engine", func(t *testing.T) {
		t.Setenv("PATH", "")
		build(t)
	})
}

func TestTheCurrentContextNamesTheEngine(t *testing.T) {
	_, missing := exec.LookPath("docker")
	testbed.Need(t, missing)
	config := t.TempDir()
	write(t, filepath.Join(config, "config.json"), `{"currentContext": "laptop"}`)
	write(t, fmt.Sprintf("%s/contexts/meta/%x/meta.json", config, sha256.Sum256([]byte("laptop"))),
		`{"Name": "laptop", "Metadata": {}, "Endpoints": {"docker": {"Host": "unix://`+config+`/stopped.sock"}}}`)
	t.Setenv("DOCKER_CONFIG", config)
	t.Setenv("DOCKER_HOST", "")
	if _, err := Connect(t.Context()); err == nil || !strings.Contains(err.Error(), "the Docker context laptop") {
		t.Errorf("with that context's engine stopped, got %v", err)
	}
}

func TestOnlyAnImagesOwnRegistryIsAskedFor(t *testing.T) {
	config := t.TempDir()
	write(t, filepath.Join(config, "config.json"),
		`{"credHelpers": {"expired.example": "absent"}, "auths": {"team.example": {"auth": "YTpi"}}}`)
	t.Setenv("DOCKER_CONFIG", config)
	if login, err := loginFor("team.example/shop:1"); err != nil || login == "" {
		t.Errorf("got %q, %v", login, err)
	}
}

// Testcontainers reads its settings once, so the test runs again in a process that has a prefix.
func TestAMirrorIsForNamesAndNotForIDs(t *testing.T) {
	const variable, prefix = "TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX", "mirror.example/hub/"
	b := open(t)
	if os.Getenv(variable) == "" {
		again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), variable+"="+prefix)
		if out, err := again.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	if mirrored("redis:7", prefix) != prefix+"redis:7" || mirrored("team.example/a", prefix) != "team.example/a" {
		t.Error("want it only on a name that has no registry")
	}
	p, err := b.Prepare(t.Context(), stubImage(t))
	check(t, err)
	_, err = b.Launch(t.Context(), p)
	check(t, err)
}
