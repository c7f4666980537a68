package stats

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// manifest lists the files of a result folder. It is what allows a later run to replace them.
const (
	manifest       = ".tracesim"
	manifestHeader = "tracesim result folder 1"
)

type file struct {
	name  string // with forward slashes
	write func(io.Writer) error
}

func (r *Run) files(ctx context.Context, buffers bool) []file {
	files := r.tables()
	for _, b := range r.Buffers {
		if buffers {
			files = append(files, file{"buffers/" + b.Name + ".npy", func(w io.Writer) error { return b.writeNPY(ctx, w) }})
		}
	}
	list := manifestHeader + "\n"
	for _, f := range files {
		list += f.name + "\n"
	}
	return append(files, file{manifest, func(w io.Writer) error {
		_, err := io.WriteString(w, list)
		return err
	}})
}

// WriteFolder writes the tables, and the buffers if asked. The folder appears whole or not at all,
// and takes the place only of an empty folder or of an earlier result.
func (r *Run) WriteFolder(ctx context.Context, dir string, buffers bool) error {
	dir, err := checkFolder(dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(filepath.Dir(dir), ".tracesim-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	fresh, old := filepath.Join(stage, "new"), filepath.Join(stage, "old")
	for _, f := range r.files(ctx, buffers) {
		if err := writeFile(filepath.Join(fresh, filepath.FromSlash(f.name)), f.write); err != nil {
			return fmt.Errorf("writing %s: %w", filepath.Join(dir, f.name), err)
		}
	}
	if err := errors.Join(ctx.Err(), CheckFolder(dir)); err != nil {
		return err
	}
	if err := os.Rename(dir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(fresh, dir); err != nil {
		_ = os.Rename(old, dir) // put the earlier result back, if there was one
		return err
	}
	return nil
}

func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}

// CheckFolder returns an error if WriteFolder would refuse the folder, so that a long run need not find out at its end.
func CheckFolder(dir string) error {
	_, err := checkFolder(dir)
	return err
}

// checkFolder also returns the folder's real path: a link to a folder stays a link.
func checkFolder(given string) (string, error) {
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
	if here, err := os.Stat("."); err == nil {
		if there, err := os.Stat(dir); err == nil && os.SameFile(here, there) {
			return "", fmt.Errorf("%s is the current folder, and results replace their folder; name another", given)
		}
	}
	list, _ := os.ReadFile(filepath.Join(dir, manifest)) // without one, no file is ours
	ours := strings.Split(string(list), "\n")
	return dir, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
		switch {
		case err != nil:
			return err
		case path == dir && !entry.IsDir():
			return fmt.Errorf("%s is a file, not a folder for results", given)
		case path == dir, ours[0] == manifestHeader && (name == manifest || name == "buffers" || slices.Contains(ours[1:], name)):
			return nil
		}
		return fmt.Errorf("%s holds %s, which is not part of a tracesim result; name another folder, or move that away", given, name)
	})
}

// writeNPY writes version 1.0 of NumPy's format. The libraries for it have no 16-bit floats.
func (b Buffer) writeNPY(ctx context.Context, w io.Writer) error {
	const magic, alignment, piece = "\x93NUMPY\x01\x00", 64, 64 << 20
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d,), }", b.DType, b.Count)
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...)); err != nil {
		return err
	}
	for bytes := range slices.Chunk(b.Bytes, piece) {
		if _, err := w.Write(bytes); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return nil
}
