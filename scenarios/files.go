package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/setpoint/setpoint/internal/textfile"
	"github.com/setpoint/setpoint/internal/units"
)

// resolve makes a path in the file relative to the file.
func (d *decoder) resolve(name string) string { return relativeTo(d.dir, name) }

// existing resolves the files in a list, and leaves out those that it reports as missing.
func (d *decoder) existing(key string, names []string) (paths []string) {
	for i, name := range names {
		if _, err := os.Stat(d.resolve(name)); err != nil {
			d.bad(index(key, i), "want a file, relative to the scenario: %v", cause(err))
		} else {
			paths = append(paths, d.resolve(name))
		}
	}
	return paths
}

func relativeTo(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// cause strips the file's name, which may have come from the environment.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// The stated limits on what is read of a scenario, and of a body or a targets file.
const (
	maxFile units.Bytes = 1 << 20
	maxBody units.Bytes = 16 << 20
)

func readFile(path string, limit units.Bytes) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if units.Bytes(len(data)) > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("it is larger than the limit of %s", limit)}
	}
	return data, err
}

// decodeText gives a file's content as UTF-8, whatever its byte-order mark says.
func decodeText(data []byte) ([]byte, error) {
	return io.ReadAll(textfile.Decode(bytes.NewReader(data)))
}
