// Package staged writes a folder that appears whole or not at all, and never takes the place of a user's own files.
package staged

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// manifest names the kind of folder and lists its files. It is what allows a later folder of that kind to replace them.
const manifest = ".tracesim"

// Folder is a folder that is being written beside its final place.
type Folder struct {
	kind, given string
	dir, stage  string
	names       []string
}

// Create starts a folder of a kind, which may replace an empty folder or an earlier one of that kind.
func Create(dir, kind string) (*Folder, error) {
	f := &Folder{kind: kind, given: dir}
	var err error
	if f.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(f.dir); err == nil {
		f.dir = target // a link stays a link
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(f.dir), 0o777); err != nil {
		return nil, err
	}
	if f.stage, err = os.MkdirTemp(filepath.Dir(f.dir), ".tracesim-"); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Folder) check() error {
	there, err := os.Stat(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if here, err := os.Stat("."); err == nil && os.SameFile(here, there) {
		return fmt.Errorf("%s is the current folder, and a %s replaces its folder; name another", f.given, f.kind)
	}
	if err == nil && !there.IsDir() {
		return fmt.Errorf("%s is a file, and a %s needs a folder", f.given, f.kind)
	}
	list, _ := os.ReadFile(filepath.Join(f.dir, manifest)) // without one, no file is ours
	ours := strings.Split(string(list), "\n")
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		if name := entry.Name(); ours[0] != f.kind || entry.IsDir() || name != manifest && !slices.Contains(ours[1:], name) {
			return fmt.Errorf("%s holds %s, which is not part of a %s; name another folder, or move that away", f.given, name, f.kind)
		}
	}
	return err
}

// Add creates a file in the folder.
func (f *Folder) Add(name string) (*os.File, error) {
	fresh := filepath.Join(f.stage, "new")
	if err := os.MkdirAll(fresh, 0o777); err != nil {
		return nil, err
	}
	f.names = append(f.names, name)
	return os.Create(filepath.Join(fresh, name))
}

// AddLines writes a whole file of text.
func (f *Folder) AddLines(name string, lines []string) error {
	file, err := f.Add(name)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	return errors.Join(err, file.Close())
}

// Commit puts the folder in its place.
func (f *Folder) Commit() error {
	if err := errors.Join(f.AddLines(manifest, append([]string{f.kind}, f.names...)), f.check()); err != nil {
		return err
	}
	old := filepath.Join(f.stage, "old")
	if err := os.Rename(f.dir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.Rename(filepath.Join(f.stage, "new"), f.dir)
	if err != nil {
		_ = os.Rename(old, f.dir) // put the earlier folder back, if there was one
	}
	return err
}

// Close removes what has not been committed, or else what was replaced.
func (f *Folder) Close() error { return os.RemoveAll(f.stage) }
