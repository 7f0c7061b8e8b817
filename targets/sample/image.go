package sample

import (
	"debug/elf"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/prometheus/procfs"
)

// WriteImageContext fills dir so that it builds, with no registry, into an image
// that has this program as /setpoint.
func WriteImageContext(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	files := map[string]string{"/setpoint": self}
	if runtime.GOOS != "linux" {
		files["/setpoint"] = self + "-linux"
		if _, err := os.Stat(self + "-linux"); err != nil {
			return errors.New("the sample's image needs a Linux build beside this one, which `make build` makes")
		}
	} else if err := addLibraries(files, self); err != nil {
		return err
	}
	for to, from := range files {
		if err := copyFile(filepath.Join(dir, "root", to), from); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte("FROM scratch\nCOPY root /\n"), 0o644)
}

// addLibraries adds the loader and the libraries of a dynamically linked build,
// which is what `go install` makes.
func addLibraries(files map[string]string, self string) error {
	binary, err := elf.Open(self)
	if err != nil {
		return err
	}
	defer func() { _ = binary.Close() }()
	section := binary.Section(".interp")
	if section == nil {
		return nil
	}
	name, err := section.Data()
	if err != nil {
		return err
	}
	loader := strings.TrimRight(string(name), "\x00")
	files[loader] = loader

	proc, err := procfs.Self()
	if err != nil {
		return err
	}
	mapped, err := proc.ProcMaps()
	for _, m := range mapped {
		if strings.Contains(filepath.Base(m.Pathname), ".so") {
			files[m.Pathname] = m.Pathname
		}
	}
	return err
}

func copyFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
