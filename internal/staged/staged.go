// Package staged writes files and folders that appear whole or not at all. A folder never takes the place of a user's own files.
package staged

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// manifest names the kind of folder and lists its files. It is what allows a later folder of that kind to replace them.
const manifest = ".tracesim"

// Folder is a folder that is being written beside its final place.
type Folder struct {
	mutex       sync.Mutex // for names, so that files can be added side by side
	kind, given string
	dir, stage  string
	names       []string
}

// Check returns an error if Create would refuse the folder.
func Check(dir, kind string) error {
	_, err := resolve(dir, kind)
	return err
}

// Create starts a folder of a kind, which may replace an empty folder or an earlier one of that kind.
// A kind is a noun for messages, such as "tracesim export", which the version of its format may follow.
func Create(dir, kind string) (*Folder, error) {
	f := &Folder{kind: kind, given: dir}
	var err error
	if f.dir, err = resolve(dir, kind); err != nil {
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

// resolve returns the real path of a folder that may be replaced, so that a link to it stays a link.
func resolve(given, kind string) (string, error) {
	dir, err := filepath.Abs(given)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return dir, nil
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	there, err := os.Stat(dir)
	if err != nil {
		return "", err
	}
	noun := strings.TrimRight(kind, " 0123456789")
	if here, err := os.Stat("."); err == nil && os.SameFile(here, there) {
		return "", fmt.Errorf("%s is the current folder, which a %s would replace; name another", given, noun)
	}
	if !there.IsDir() {
		return "", fmt.Errorf("%s is a file, and cannot hold a %s", given, noun)
	}
	ours := listed(dir, kind)
	return dir, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
		isOurs := func(file string) bool {
			if entry.IsDir() {
				return strings.HasPrefix(file, name+"/")
			}
			return file == name
		}
		if !slices.ContainsFunc(ours, isOurs) {
			return fmt.Errorf("%s holds %s, which is not part of a %s; name another folder, or move that away", given, name, noun)
		}
		return nil
	})
}

// listed returns the files that an earlier folder of a kind left.
func listed(dir, kind string) []string {
	list, _ := os.ReadFile(filepath.Join(dir, manifest)) // without one, no file is ours
	lines := strings.Split(string(list), "\n")
	if lines[0] != kind {
		return nil
	}
	return append(lines[1:], manifest)
}

// Add creates a file in the folder. Its name may have forward slashes, and must be new.
func (f *Folder) Add(name string) (*os.File, error) {
	path := filepath.Join(f.stage, "new", filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	f.mutex.Lock()
	f.names = append(f.names, name)
	f.mutex.Unlock()
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
}

// AddWhole writes a whole file.
func (f *Folder) AddWhole(name string, write func(io.Writer) error) error {
	file, err := f.Add(name)
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", filepath.Join(f.given, name), err)
	}
	return nil
}

// AddLines writes a whole file of text.
func (f *Folder) AddLines(name string, lines []string) error {
	return f.AddWhole(name, func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
		return err
	})
}

// Commit puts the folder in its place.
func (f *Folder) Commit() error {
	slices.Sort(f.names)
	if err := errors.Join(f.AddLines(manifest, append([]string{f.kind}, f.names...)), Check(f.given, f.kind)); err != nil {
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
