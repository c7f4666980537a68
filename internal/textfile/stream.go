package textfile

import (
	"bufio"
	"bytes"
	"io"

	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Stream returns the text of a file that is too large to hold. It may be compressed with xz, gzip or zstd,
// and may start with a byte order mark. Closing the stream leaves the file open.
func Stream(file io.Reader) (io.ReadCloser, error) {
	plain, err := unpack(bufio.NewReader(file))
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(plain, unicode.BOMOverride(encoding.Nop.NewDecoder())), plain}, nil
}

func unpack(r *bufio.Reader) (io.ReadCloser, error) {
	if magic, _ := r.Peek(6); !bytes.Equal(magic, []byte("\xfd7zXZ\x00")) { // a shorter file is not xz
		return decompress(r)
	}
	plain, err := xz.NewReader(r)
	return io.NopCloser(plain), err
}
