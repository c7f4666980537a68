package accelsim

import (
	"bufio"
	"bytes"
	"io"

	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decompress returns the text of a file that may be compressed with xz and may start with a byte order mark.
func decompress(file io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReader(file)
	plain := io.Reader(buffered)
	if magic, _ := buffered.Peek(6); bytes.Equal(magic, []byte("\xfd7zXZ\x00")) { // a shorter file is plain text
		var err error
		if plain, err = xz.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return io.NopCloser(transform.NewReader(plain, unicode.BOMOverride(encoding.Nop.NewDecoder()))), nil
}
