// Package textfile reads the text files that users bring, and names places in them.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a fault in an input file.
type Error struct {
	Path string
	Line int // zero if the fault has no one line
	Err  error
}

// Errorf returns an Error for a line of a file.
func Errorf(path string, line int, format string, args ...any) error {
	return &Error{path, line, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// List joins the items for a message, and only counts those that are too many to read.
func List(items []string) string {
	const most = 40
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// ErrTooLarge is wrapped by the error for a file past its limit.
var ErrTooLarge = errors.New("past the size limit")

// Read returns a file's text, which may be compressed with gzip or zstd and may start with a byte order mark.
// It drops a terminal's colour codes, and refuses text of more than limit bytes.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return ReadFrom(path, file, limit)
}

// escapes are a terminal's sequences: control (colours among them), operating system command, and character set.
var escapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|\([0-~])`)

// ReadFrom is Read for a file that is open. The name is for messages.
func ReadFrom(name string, file fs.File, limit int64) (string, error) {
	var all strings.Builder
	if info, err := file.Stat(); err == nil {
		all.Grow(int(max(min(info.Size(), limit), 0)))
	}
	plain, err := decompress(bufio.NewReader(file))
	if err == nil {
		defer func() { _ = plain.Close() }()
		_, err = io.Copy(&all, io.LimitReader(transform.NewReader(plain, unicode.BOMOverride(encoding.Nop.NewDecoder())), limit+1))
	}
	text := all.String()
	switch {
	case err != nil:
		return "", &Error{Path: name, Err: err}
	case int64(len(text)) > limit:
		return "", Errorf(name, 0, "%w of %d MiB", ErrTooLarge, limit>>20)
	case strings.Contains(text, "\x00"):
		return "", Errorf(name, 0, "holds zero bytes, so it is a binary file or UTF-16 without a byte order mark; save it as UTF-8 text")
	}
	if strings.Contains(text, "\x1b") {
		text = escapes.ReplaceAllString(text, "")
	}
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n"), nil // lines that end in CR alone
	}
	return text, nil
}

func decompress(r *bufio.Reader) (io.ReadCloser, error) {
	magic, _ := r.Peek(4) // a shorter file is plain text
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(r)
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(r), nil
}
