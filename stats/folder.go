package stats

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tracesim/tracesim/internal/staged"
)

// folderKind marks a result folder, which allows a later run to replace it.
const folderKind = "tracesim result folder 1"

type file struct {
	name  string // with forward slashes
	write func(io.Writer) error
}

// WriteFolder writes the tables, and the buffers if asked. The folder appears whole or not at all,
// and takes the place only of an empty folder or of an earlier result.
func (r *Run) WriteFolder(ctx context.Context, dir string, buffers bool) error {
	return r.WriteFolderWithIssues(ctx, dir, buffers, nil)
}

// WriteFolderWithIssues also adds the table of issues from the run's log, unless that is nil.
func (r *Run) WriteFolderWithIssues(ctx context.Context, dir string, buffers bool, issues *IssueLog) error {
	folder, err := staged.Create(dir, folderKind)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	files := r.tables()
	if issues != nil {
		files = append(files, file{issuesFile, func(w io.Writer) error { return issues.copyTo(w, r.metadata()) }})
	}
	for _, b := range r.Buffers {
		if buffers {
			files = append(files, file{"buffers/" + b.Name + ".npy", func(w io.Writer) error { return b.writeNPY(ctx, w) }})
		}
	}
	group, rest := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		group.Go(func() error {
			if err := rest.Err(); err != nil {
				return err
			}
			return folder.AddWhole(f.name, f.write)
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	return folder.Commit()
}

// CheckFolder returns an error if WriteFolder would refuse the folder, so that a long run need not find out at its end.
func CheckFolder(dir string) error { return staged.Check(dir, folderKind) }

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
