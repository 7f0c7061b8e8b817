// Package outdir writes an output folder by one rule: a file is replaced or removed only if Setpoint
// wrote it and nobody has changed it since. Any other that is in the way is moved under kept/.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/setpoint/setpoint/internal/model"
)

// KeptDir is never changed, but for being added to.
const KeptDir = "kept"

// Set is files that are replaced together, so that a folder never shows parts of two.
type Set struct {
	// Main is the file from which the rest were drawn.
	Main string
	// Drawn matches the rest. In a folder that has Main and no record of it, they are taken to go with it.
	Drawn []string
}

// Folder is open until it is closed.
type Folder struct {
	root   *os.Root // no name can lead out of it
	record record
	// batch is where under KeptDir this command's files go, once there is one.
	batch string
	// Kept lists the files that were saved there.
	Kept []string
}

// Open makes the folder if need be, and checks that it can be written to.
func Open(dir string) (*Folder, error) {
	root, err := openWritable(dir)
	if err != nil {
		return nil, fmt.Errorf("the output folder cannot be written to: %w", err)
	}
	return &Folder{root: root, record: readRecord(root)}, nil
}

func openWritable(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	probe, err := os.CreateTemp(dir, ".probe-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// Close cannot lose anything, since each write is finished by itself.
func (f *Folder) Close() { _ = f.root.Close() }

func (f *Folder) matching(patterns []string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(f.root.FS(), pattern) // the patterns are constants
		names = append(names, found...)
	}
	return names
}

// Has reports whether there is anything of that name.
func (f *Folder) Has(name string) bool {
	_, err := f.root.Lstat(name)
	return err == nil
}

// Refuse is an error if somebody else's file matches one of the patterns. It lets a command
// stop before its work, where Replace would move the file aside after it.
func (f *Folder) Refuse(set Set, patterns ...string) error {
	f.adopt(set)
	for _, name := range f.matching(patterns) {
		if !f.record.covers(name) {
			return fmt.Errorf("%s was not written by Setpoint: move it, or choose another output folder with -o",
				filepath.Join(f.root.Name(), name))
		}
	}
	return nil
}

// Replace writes a set's files in their order, and takes away its earlier ones, other than those to spare.
func (f *Folder) Replace(set Set, files []model.File, spare func(name string) bool) error {
	f.record = readRecord(f.root) // another command may have finished meanwhile
	f.adopt(set)
	var errs []error
	for _, file := range files {
		if err := f.write(set, file); err != nil {
			return errors.Join(err, f.record.save(f.root))
		}
	}
	for name, entry := range f.record {
		written := slices.ContainsFunc(files, func(file model.File) bool { return file.Name == name })
		if entry.Set == set.Main && !written && !spare(name) {
			errs = append(errs, f.remove(name))
		}
	}
	return errors.Join(append(errs, f.record.save(f.root))...)
}

func (f *Folder) write(set Set, file model.File) error {
	content := []byte(file.Content)
	if now := f.digestOf(file.Name); f.Has(file.Name) && now != digest(content) && !f.record.matches(file.Name, now) {
		if err := f.moveAside(file.Name); err != nil {
			return err
		}
	}
	if err := f.root.MkdirAll(path.Dir(file.Name), 0o755); err != nil {
		return err
	}
	if err := renameio.WriteFile(file.Name, content, 0o644, renameio.WithRoot(f.root)); err != nil {
		return err
	}
	f.record[file.Name] = entry{Set: set.Main, Digest: digest(content)}
	return nil
}

// remove leaves a file that has been edited where it is.
func (f *Folder) remove(name string) (err error) {
	switch {
	case !f.Has(name):
	case f.record[name].Digest == "":
		err = f.moveAside(name)
	case f.record.matches(name, f.digestOf(name)):
		err = f.root.Remove(name)
	default:
		return nil
	}
	delete(f.record, name)
	return err
}

// Keep saves a copy of a file that could not be made again.
func (f *Folder) Keep(name string) error { return f.intoKept(name, f.copy) }

func (f *Folder) moveAside(name string) error { return f.intoKept(name, f.root.Rename) }

func (f *Folder) copy(from, to string) error {
	content, err := f.root.ReadFile(from)
	if err != nil {
		return err
	}
	return f.root.WriteFile(to, content, 0o644)
}

func (f *Folder) intoKept(name string, transfer func(from, to string) error) error {
	if f.batch == "" {
		f.batch = path.Join(KeptDir, time.Now().UTC().Format("20060102-150405.000000"))
	}
	to := path.Join(f.batch, name)
	if err := f.root.MkdirAll(path.Dir(to), 0o755); err != nil {
		return err
	}
	if err := transfer(name, to); err != nil {
		return err
	}
	if to = filepath.Join(f.root.Name(), to); !slices.Contains(f.Kept, to) {
		f.Kept = append(f.Kept, to)
	}
	return nil
}
